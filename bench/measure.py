"""Timing of whole commands, for the benchmarks beside this file."""

import os
import re
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

Command = Sequence[str | Path]


def seconds(command: Command) -> float:
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def medians(commands: Sequence[Command], runs: int) -> list[float]:
    """Warm times. The commands take turns, so that a busy moment costs them all alike."""
    rounds = [[seconds(command) for command in commands] for _ in range(runs + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def counters(command: Command) -> dict[str, int]:
    """The kernel's I/O counters for one run, and its peak memory as `max_rss`."""
    script = '/usr/bin/time -f "max_rss: %M" "$@" 2>&1 >/dev/null; cat /proc/$$/io'
    output = subprocess.run(
        ["sh", "-c", script, "sh", *command], capture_output=True, text=True, check=True
    )
    values = {name: int(value) for name, value in re.findall(r"(?m)^(\w+): (\d+)$", output.stdout)}
    return values | {"max_rss": values["max_rss"] * 1024}


def evict(path: Path) -> None:
    """Drops the contents of the files at or below `path` from the page cache."""
    for file in [path, *path.rglob("*")]:
        if file.is_file():
            with file.open("rb") as opened:
                os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def compare(what: str, ours: float, peer: str, theirs: float, most: float) -> bool:
    """Prints a ratio against its limit, and returns whether it is met."""
    ratio = ours / theirs
    met = ratio <= most
    shown = (
        f"{ratio:.2f} times, limit {most:g}"
        if most >= 1
        else f"1/{1 / ratio:.0f}, limit 1/{1 / most:.0f}"
    )
    print(
        f"{what}: {ours * 1e3:.1f} ms; {peer}: {theirs * 1e3:.1f} ms; {shown}{'' if met else '  MISSED'}"
    )
    return met
