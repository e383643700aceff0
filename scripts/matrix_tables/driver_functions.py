"""The CUDA release whose driver brought each function, from link stubs, headers and drivers."""

import re
from collections import defaultdict
from pathlib import Path

from corpus_cache import fetch, run

from .cuda import compat_drivers, read_driver
from .toml_text import read_table, write_tables

Release = tuple[int, int]
DRIVER_STUBS = ["12.0.107", "12.1.105", "12.2.140", "12.4.127", "12.5.82", "12.6.77", "12.8.90"]
DRIVER_STUBS += ["12.9.79", "13.0.96", "13.1.80", "13.2.75"]
NVML_STUBS = ["12.1.105", "12.2.140", "12.4.127", "12.6.77", "12.8.90", "12.9.79", "13.1.115"]
NVML_STUBS += ["13.2.51"]
HEADERS = "cuda-cudart-dev_linux-64=13.2.75"
# Every driver that the matrix accepts for a CUDA 11 build has the functions of this release.
BASELINE = (11, 0)
# A late release of an older branch has these: 535.261.03 does.
BACKPORTED = {"nvmlDeviceGetLastBBXFlushTime", "nvmlDeviceGetSramEccErrorStatus"}


def release_of(version: str) -> Release:
    major, minor = version.split(".")[:2]
    return int(major), int(minor)


KNOWN = sorted(map(release_of, read_table("cuda.toml", "cuda")))


def functions_of(library: Path) -> set[str]:
    return set(re.findall(r" T ((?:cu|nvml)\w+)", run("nm", "-D", "--defined-only", library)))


def exports(package: str, version: str) -> set[str]:
    directory = fetch(f"{package}-{version}", {"conda": [f"{package}={version}"]})
    return functions_of(next(directory.rglob("stubs/lib*.so")))


def from_stubs(package: str, versions: list[str]) -> dict[str, Release]:
    """A function that one stub lacks and the next has came with some release after the first."""
    first: dict[str, Release] = {}
    seen = exports(package, versions[0])
    for before, version in zip(versions, versions[1:], strict=False):
        names = exports(package, version)
        first |= dict.fromkeys(names - seen, min(one for one in KNOWN if one > release_of(before)))
        seen |= names
    return first


def from_headers() -> dict[str, Release]:
    """PFN_cuMemAllocAsync_v11020 dates cuMemAllocAsync. It says nothing of a name with a suffix."""
    directory = fetch("cuda-headers", {"conda": [HEADERS]})
    typedefs = next(directory.rglob("cudaTypedefs.h")).read_text()
    first: dict[str, Release] = {}
    for name, number in re.findall(r"\*\s*PFN_(cu[A-Za-z0-9]+)_v(\d+)\b", typedefs):
        stated = (int(number) // 1000, int(number) % 1000 // 10)
        release = max((one for one in KNOWN if one <= stated), default=BASELINE)
        first[name] = min(release, first.get(name, release))
    return first


def correct_by_drivers(first: dict[str, Release]) -> None:
    """A real driver may have a function before any toolkit names it."""
    for version, libcuda in compat_drivers().items():
        release = release_of(read_driver(version, libcuda)["cuda"])
        for name in functions_of(libcuda) & first.keys():
            first[name] = min(first[name], release)


def write() -> None:
    first = from_stubs("cuda-driver-dev_linux-64", DRIVER_STUBS) | from_headers()
    first |= from_stubs("cuda-nvml-dev", NVML_STUBS)
    correct_by_drivers(first)
    by_release = defaultdict(list)
    for name, release in sorted(first.items()):
        if release > BASELINE and name not in BACKPORTED:
            by_release[release].append(name)
    rows = {
        f"{major}.{minor}": {"driver_functions": names}
        for (major, minor), names in sorted(by_release.items())
    }
    write_tables(
        "driver_functions.toml",
        "It has the functions of libcuda and NVML, by the CUDA release whose driver first has "
        "them. They are from the link stubs, cudaTypedefs.h and the compat drivers of conda-forge. "
        "Where those leave the release in doubt, the earliest one is given, so a function is never "
        "taken for newer than it is.",
        {"cuda": rows},
    )
