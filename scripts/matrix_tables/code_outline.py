"""The `code` of a build: what the rules need to know of its files, as lines of text.

docs/matrix.md describes the lines, and src/matrix/build_load.cpp reads them.
"""

import re
from collections import Counter, defaultdict
from typing import Any

from .toml_text import read_table

Saved = dict[str, Any]
PTX, CUBIN = 1, 2
NVIDIA_LIBRARY = re.compile(r"lib(cudart|cublas|cudnn|cufft|curand|cusolver|cusparse|nvrtc)\.so\.")


def dotted(release: Saved) -> str:
    return f"{release.get('major', 0)}.{release.get('minor', 0)}"


def arch_of(code: Saved) -> str:
    return f"{code['sm']}" + {"none": "", "family": "f", "specific": "a"}[code["suffix"]]


def name_of(code: Saved) -> str:
    """PTX whose text was written for another GPU is "compute_90>90a"."""
    name = ("sm_" if code["kind"] == CUBIN else "compute_") + arch_of(code)
    return f"{name}>{arch_of(code['text_arch'])}" if "text_arch" in code else name


def groups_of(file: Saved) -> list[Saved]:
    return [group for group in file["binary"].get("shapes", []) if group.get("kernels")]


def entries_of(group: Saved) -> list[tuple[Saved, int]]:
    entries = zip(group["codes"], group["bytes"], strict=True)
    return [(code, size) for code, size in entries if code["kind"] in (PTX, CUBIN)]


def kernel_classes(groups: list[Saved]) -> list[list[int]]:
    """The rules only ask which groups share kernels, so those in the same groups count as one."""
    holders = defaultdict(list)
    for index, group in enumerate(groups):
        for kernel in group.get("kernel_set", []):
            holders[kernel].append(index)
    classes = sorted({tuple(indexes) for indexes in holders.values()})
    return [[n for n, one in enumerate(classes) if index in one] for index in range(len(groups))]


def words(values: dict[str, Any]) -> str:
    def word(name: str, value: object) -> str:
        return f"{name}={','.join(map(str, value)) if isinstance(value, list) else value}"

    return " ".join(word(name, value) for name, value in values.items() if value)


def group_line(group: Saved, kernel_set: list[int]) -> str:
    entries = entries_of(group)
    ptx = [(code, size) for code, size in entries if code["kind"] == PTX]
    return "  " + words(
        {
            "fatbins": group["fatbins"],
            "kernels": group["kernels"],
            "code": list(dict.fromkeys(name_of(code) for code, _ in entries)),
            "size": sum(size for _, size in entries),
            "ptx_size": max((size for _, size in ptx), default=0),
            "isa": max((dotted(code.get("isa", {})) for code, _ in ptx), default=""),
            "zstd": int(any(code["compression"] == "zstd" for code, _ in entries)),
            "placement": "" if group["placement"] == "registered" else group["placement"],
            "kernel_set": kernel_set,
            "named_for_target": int(group.get("is_named_for_target", False)),
        }
    )


def outline_of(inventory: Saved) -> list[str]:
    rows = read_table("driver_functions.toml", "cuda").values()
    dated = {name for row in rows for name in row["driver_functions"]}
    linkage = inventory["linkages"][0][1]
    imports = {one.get("file", 0): one["names"] for one in linkage.get("driver_imports", [])}
    lines = []
    for index, file in enumerate(inventory["files"]):
        binary = file["binary"]
        names = binary.get("dynamic", {}).get("needed", []) + binary.get("opens", [])
        needs = list(dict.fromkeys(filter(NVIDIA_LIBRARY.match, names)))
        groups = [group for group in groups_of(file) if entries_of(group)]
        if binary["kind"] == "shared-library" and groups:
            functions = [name for name in imports.get(index, []) if name in dated]
            lines.append(words({"file": file["path"], "needs": needs, "imports": functions}))
            lines += map(group_line, groups, kernel_classes(groups))
    return lines


def shares_of(file: Saved) -> dict[str, float]:
    """Gives the share of a file's fatbins that has each target, such as "sm_90a"."""
    groups = [group for group in groups_of(file) if group["placement"] != "relocatable"]
    counts: Counter[tuple[bool, int, str]] = Counter()
    for group in groups:
        codes = [code for code, _ in entries_of(group)]
        for key in {(code["kind"] == PTX, code["sm"], name_of(code)) for code in codes}:
            counts[key] += group["fatbins"]
    total = sum(group["fatbins"] for group in groups)
    return {name: count / total for (_, _, name), count in sorted(counts.items())}


def describe_shares(shares: dict[str, float]) -> list[str]:
    return [f"{name} {share:.1%}" for name, share in shares.items()]


def main_file(files: list[Saved]) -> Saved:
    return max(files, key=lambda file: sum(sum(group["bytes"]) for group in groups_of(file)))
