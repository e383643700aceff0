"""Asks NVIDIA's assembler, which needs no GPU, whether PTX really compiles for a GPU."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpus_cache import cuobjdump, ptxas

Json = dict[str, Any]


def number_of(entry: Json) -> int:
    return int(entry["name"].partition("_")[2].rstrip("af"))


def ptx_to_compile(container: Json, sm: int) -> Json | None:
    """The entry that the driver would compile, going by the headers. None when SASS fits."""
    fitting = []
    for entry in container["entries"]:
        name, number = entry["name"], number_of(entry)
        is_plain_ptx = name.startswith("compute_") and name[-1].isdigit()
        if name.endswith("a"):
            fits = number == sm
        else:
            fits = number <= sm and (is_plain_ptx or number // 10 == sm // 10)
        if fits and name.startswith("sm_"):
            return None
        if fits and name.startswith("compute_"):
            fitting.append(entry)
    return max(fitting, key=number_of, default=None)


def extract(file: Path, container: Json, entry: Json, work: Path) -> Path:
    """Cuts the fatbin out, since cuobjdump does not look for one among a file's data."""
    with file.open("rb") as opened:
        opened.seek(container["offset"])
        (work / "one.fatbin").write_bytes(opened.read(container["size"]))
    for major in (13, 12):
        command: list[str | Path] = [cuobjdump(major), "--extract-ptx", "all", "one.fatbin"]
        ran = subprocess.run(command, cwd=work, capture_output=True, text=True, check=False)
        if ran.returncode == 0:
            break
    extracted: list[str] = re.findall(r"\S+\.ptx", ran.stdout)
    names = [one["name"] for one in container["entries"] if one["name"].startswith("compute_")]
    return work / extracted[names.index(entry["name"])]


def refusal(file: Path, container: Json, entry: Json, sm: int) -> str:
    """What ptxas has against the entry. It is empty when the entry compiles."""
    assembler = ptxas(13 if sm >= 75 else 12)
    with tempfile.TemporaryDirectory() as work:
        is_bare = container["place"] == "file" and file.suffix == ".ptx"
        text = file if is_bare else extract(file, container, entry, Path(work))
        # The driver compiles for all the features of its GPU, and links afterwards.
        target = f"sm_{sm}a" if sm >= 90 else f"sm_{sm}"
        command: list[str | Path] = [
            assembler,
            "-arch",
            target,
            "-c",
            "-O0",
            text,
            "-o",
            f"{work}/out",
        ]
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
    return ran.stderr.strip()[-200:] if ran.returncode != 0 else ""


def samples(listed: Json, sm: int) -> list[tuple[Json, Json]]:
    """For each place, target and ISA of a file's PTX, an entry of a size that holds some code."""
    by_kind: dict[tuple[str, str, str], list[tuple[Json, Json]]] = {}
    for container in listed["containers"]:
        if entry := ptx_to_compile(container, sm):
            kind = (container["place"], entry["name"], entry["isa"])
            by_kind.setdefault(kind, []).append((container, entry))
    return [
        min(alike, key=lambda pair: abs(pair[1]["size"] - 50_000)) for alike in by_kind.values()
    ]


def check_with_ptxas(directory: Path, listing: Json, report: Json) -> Iterator[str]:
    """PTX that is said to run must compile, and a file said to have invalid PTX must have some."""
    files = {file["path"]: file for file in listing["files"]}
    tried = 0
    for target in report["targets"]:
        sm = int(target["compute_capability"].replace(".", ""))
        said: dict[str, set[str]] = {}
        for finding in target["findings"]:
            for path in [finding["path"], *finding.get("alike_paths", [])[:1]]:
                said.setdefault(path, set()).add(finding["rule"])
        for path, rules in said.items():
            if path not in files or not rules & {"ptx-jit", "invalid-ptx"}:
                continue
            answers = [refusal(directory / path, *one, sm) for one in samples(files[path], sm)]
            tried += len(answers)
            if any(answers) != ("invalid-ptx" in rules):
                yield f"{target['id']}: {path}: ptxas says: {max(answers, default='') or 'fine'}"
    print(f"  gave {tried} entries to ptxas")
