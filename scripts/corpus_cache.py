"""Fetches the real packages of tests/corpus/answers.toml into a cache outside the repository."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
IMGCHECK = Path(os.environ.get("BUILD_DIR", ROOT / "build")) / "imgcheck"
# The benchmarks time the release, which scripts/release builds.
RELEASE = ROOT / "dist" / "imgcheck"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "imgcheck-corpus"
ENTRIES: dict[str, Any] = tomllib.loads((ROOT / "tests/corpus/answers.toml").read_text())
SWEEP: dict[str, Any] = tomllib.loads((ROOT / "tests/corpus/sweep.toml").read_text())
X86_PLATFORMS = [f"manylinux{tag}_x86_64" for tag in (2014, *(f"_2_{n}" for n in range(17, 40)))]
PIP = [sys.executable, "-m", "pip", "--quiet"]


def run(*command: str | Path) -> str:
    environment = os.environ | {"CONDA_OVERRIDE_CUDA": "13.0", "PIP_ONLY_BINARY": ":all:"}
    return subprocess.run(
        command, env=environment, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def conda_url(spec: str) -> str:
    """A URL gets a package past the solver, which refuses some of the old ones."""
    found = json.loads(run("micromamba", "search", "-c", "conda-forge", "--json", spec))
    return str(found["result"]["pkgs"][0]["url"])


def install(entry: dict[str, Any], into: Path) -> None:
    if "conda" in entry:
        run(
            "micromamba",
            "create",
            "-q",
            "-y",
            "--no-deps",
            "-p",
            into,
            *map(conda_url, entry["conda"]),
        )
    elif "conda_env" in entry:
        run(
            "micromamba", "create", "-q", "-y", "-c", "conda-forge", "-p", into, *entry["conda_env"]
        )
    elif "venv" in entry:
        version = entry.get("python", "3.12")
        python = fetch(f"python-{version}", {"conda_env": [f"python={version}"]})
        run(python / "bin/python", "-m", "venv", into)
        run(
            into / "bin/pip", "--quiet", "install", "--no-cache-dir", "--no-compile", *entry["venv"]
        )
    elif "pip" in entry:
        run(*PIP, "install", "--no-compile", "--target", into / "site-packages", *entry["pip"])
    else:
        wheel = entry["wheel"]
        with tempfile.TemporaryDirectory(dir=CACHE) as downloads:
            platforms = [wheel["platform"]] if "platform" in wheel else X86_PLATFORMS
            tags = [f"--python-version={wheel['python']}", *(f"--platform={p}" for p in platforms)]
            run(
                *PIP,
                "download",
                "--no-deps",
                "--only-binary=:all:",
                *tags,
                "-d",
                downloads,
                wheel["name"],
            )
            with zipfile.ZipFile(next(Path(downloads).iterdir())) as archive:
                archive.extractall(into)


def fetch(name: str, entry: dict[str, Any] | None = None) -> Path:
    entry = entry or (ENTRIES | SWEEP)[name]
    if "within" in entry:
        fetch(entry["within"].split("/")[0])
        return CACHE / str(entry["within"])
    directory = CACHE / name
    unfinished = CACHE / f"{name}.unfinished"
    if not directory.exists() or unfinished.exists():
        print(f"fetching {name}", file=sys.stderr)
        CACHE.mkdir(parents=True, exist_ok=True)
        unfinished.touch()
        shutil.rmtree(directory, ignore_errors=True)
        install(entry, directory)
        unfinished.unlink()
    return directory


def ptxas(major: int) -> Path:
    """Version 13 knows no GPU before Turing, and 12.9 cannot read newer PTX."""
    spec = {12: "cuda-nvcc-tools=12.9.86", 13: "cuda-nvcc-tools=13.3.33"}[major]
    return fetch(f"ptxas-{major}", {"conda": [spec]}) / "bin" / "ptxas"


def cuobjdump(major: int) -> Path:
    """Version 13 refuses files with Kepler code, and 12.4 does not know Blackwell."""
    spec = {12: "cuda-cuobjdump=12.4.127", 13: "cuda-cuobjdump=13.2.51"}[major]
    return fetch(f"cuobjdump-{major}", {"conda": [spec]}) / "bin" / "cuobjdump"
