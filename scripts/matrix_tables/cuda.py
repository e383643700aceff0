"""CUDA releases from their own ptxas, and driver branches from NVIDIA's compat drivers."""

import ctypes
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from corpus_cache import fetch, run
from packaging.version import Version

from .toml_text import Row, Rows, read_table, write_tables
from .wheels import last_of_each_minor, unpacked, wheel_for

NVCC_WHEELS = ("nvidia-cuda-nvcc-cu11", "nvidia-cuda-nvcc-cu12", "nvidia-cuda-nvcc")
COMPAT_PACKAGE = "cuda-compat-impl"


def newest_isa(ptxas: Path) -> str:
    """ptxas names its own ISA version when it is given a later one."""
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "a.ptx").write_text(".version 99.9\n.target sm_75\n.address_size 64\n")
        said = subprocess.run([ptxas, "a.ptx"], cwd=directory, capture_output=True, text=True)
    return str(re.findall(r"current version is '([\d.]+)'", said.stdout + said.stderr)[0])


def read_releases() -> Rows:
    rows: Rows = {}
    for package in NVCC_WHEELS:
        for release in last_of_each_minor(package):
            wheel = wheel_for(package, release, "x86_64")
            ptxas = next(unpacked(wheel).rglob("bin/ptxas"), None) if wheel else None
            if not wheel or not ptxas:
                continue
            ptxas.chmod(0o755)
            targets = sorted({int(sm) for sm in re.findall(r"'sm_(\d+)", run(ptxas, "--help"))})
            rows[f"{release.major}.{release.minor}"] = {
                "ptx_isa": newest_isa(ptxas),
                "compiles_for": [f"{sm // 10}.{sm % 10}" for sm in targets],
                "wheels": [f"{wheel.file_name} sha256:{wheel.sha256}"],
            }
    return rows


def compat_drivers() -> dict[str, Path]:
    """Gives the real libcuda of each release that conda-forge has."""
    found = json.loads(run("micromamba", "search", "-c", "conda-forge", "--json", COMPAT_PACKAGE))
    libraries = {}
    for version in sorted({package["version"] for package in found["result"]["pkgs"]}):
        directory = fetch(f"{COMPAT_PACKAGE}-{version}", {"conda": [f"{COMPAT_PACKAGE}={version}"]})
        libraries[version] = next(directory.rglob(f"libcuda.so.{version}"))
    return libraries


def read_driver(version: str, libcuda: Path) -> Row:
    number = ctypes.c_int()
    ctypes.CDLL(str(libcuda)).cuDriverGetVersion(ctypes.byref(number))
    branches = re.findall(rb'"driver":\[([\d,]+)\]', libcuda.read_bytes())[0]
    return {
        "cuda": f"{number.value // 1000}.{number.value % 1000 // 10}",
        "compat_works_on": branches.decode().split(","),
        "note": f"read from libcuda.so.{version}",
    }


def report_disagreements(releases: Rows) -> None:
    for capability, row in read_table("architectures.toml", "architecture").items():
        for cuda, release in releases.items():
            first, last = Version(row["first_cuda"]), Version(row.get("last_cuda", "99"))
            if (first <= Version(cuda) <= last) != (capability in release["compiles_for"]):
                print(
                    f"ptxas {cuda} and architectures.toml differ on {capability}", file=sys.stderr
                )


def write() -> None:
    releases = read_releases()
    report_disagreements(releases)
    kept = read_table("cuda.toml", "cuda")
    for cuda in releases.keys() - kept.keys():
        print(f"CUDA {cuda} is left out until cuda.toml has its drivers", file=sys.stderr)
    drivers = compat_drivers().items()
    write_tables(
        "toolkits_generated.toml",
        "It has what each CUDA release's ptxas says of itself, and what each compat driver does.",
        {
            "cuda": {cuda: row for cuda, row in releases.items() if cuda in kept},
            "driver": {version[:3]: read_driver(version, path) for version, path in drivers},
        },
    )


def known_releases() -> dict[str, Version]:
    newest = list(read_table("toolkits_generated.toml", "cuda").values())[-1]
    return {NVCC_WHEELS[-1]: Version(newest["wheels"][0].split("-")[1])}
