"""Prints seeded requirements, each with what Python's packaging library makes of it, as JSON."""

import json
import random

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

pick = random.Random(1).choice


def release():
    return pick(["1.0", "1.0.0", "1.2", "1.2.3", "1.10", "2.0", "2.0.1"])


def public_version():
    pre = pick(["", "", "", "a1", "b2", "rc1", "-RC.2", ".alpha"])
    # Only whole versions get an epoch: packaging 23.0 mistakes one in a prefix.
    epoch = pick(["", "", "", "1!"])
    return (
        epoch
        + release()
        + pre
        + pick(["", "", "", ".post1", "-2", "rev3"])
        + pick(["", "", ".dev4"])
    )


def version():
    return public_version() + pick(["", "", "+cu130", "+cpu.1", "+2"])


def specifier():
    return pick(
        [
            pick(["==", "!= "]) + pick([version(), release() + ".*"]),
            pick(["<", "<=", ">", ">= "]) + public_version(),
            "~=" + release(),
        ]
    )


def marker(depth=0):
    if depth < 2 and pick([True, False]):
        return f"({marker(depth + 1)} {pick(['and', 'or'])} {marker(depth + 1)}) or os_name=='nt'"
    return pick(
        [
            f"python_version {pick(['<', '>=', '==', '!='])} '3.{pick([9, 10, 12, 13])}'",
            f'sys_platform {pick(["==", "!="])} "{pick(["linux", "win32"])}"',
            f"'{pick(['lin', 'dar'])}' {pick(['in', 'not in'])} sys_platform",
            f"extra == '{pick(['and-cuda', 'And_Cuda', 'test'])}'",
        ]
    )


def is_version(text):
    try:
        return bool(Version(text))
    except InvalidVersion:
        return False


def case():
    specifiers = ", ".join(specifier() for _ in range(pick([0, 1, 1, 2])))
    line = pick(["torch", "NVIDIA_cuDNN.cu12", "a--b"]) + pick(["", "[x]", " [A_b, c]"])
    line += pick([specifiers, f" ({specifiers})" if specifiers else " @ https://example.com/a;b "])
    line += pick(["", "; " + marker()])
    parsed, first, second = Requirement(line), version(), version()
    values = {"python_version": "3.12", "sys_platform": "linux", "os_name": "posix"}
    values["extra"] = pick(["", "and-cuda"])
    mangled = first + pick(["", "x", "+", "..1"])
    return {
        "line": line,
        "name": canonicalize_name(parsed.name),
        "extras": sorted(map(canonicalize_name, parsed.extras)),
        "values": values,
        "applies": parsed.marker is None or parsed.marker.evaluate(values),
        "first": first,
        "second": second,
        "allows_first": parsed.specifier.contains(first, prereleases=True),
        "first_is_less": Version(first) < Version(second),
        "mangled": mangled,
        "mangled_is_version": is_version(mangled),
    }


print(json.dumps([case() for _ in range(3000)]))
