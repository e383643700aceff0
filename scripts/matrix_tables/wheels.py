"""Wheels on a package index, and what imgcheck reads in them.

What was read is kept by the wheel's hash, so a run that was interrupted goes on where it stopped.
"""

import fnmatch
import functools
import hashlib
import http.client
import io
import json
import os
import shutil
import sys
import tempfile
import urllib.parse
import urllib.request
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpus_cache import CACHE, IMGCHECK, run
from packaging.utils import parse_wheel_filename
from packaging.version import Version

INDEX = os.environ.get("PIP_INDEX_URL", "https://pypi.org/simple").rstrip("/")
CPUS = ("x86_64", "aarch64")


@dataclass(frozen=True)
class Wheel:
    file_name: str
    url: str
    sha256: str
    version: Version
    cpu: str
    python_tag: str
    abi_tag: str
    platforms: tuple[str, ...]
    requires_python: str
    uploaded: str


@functools.cache
def wheels_of(package: str) -> list[Wheel]:
    """Gives the Linux wheels of a package's final releases, the oldest first."""
    page = f"{INDEX}/{package}/"
    request = urllib.request.Request(
        page, headers={"Accept": "application/vnd.pypi.simple.v1+json"}
    )
    with urllib.request.urlopen(request) as response:
        files = json.load(response)["files"]
    wheels = []
    for file in files:
        if not file["filename"].endswith(".whl") or file.get("yanked"):
            continue
        _, version, _, tags = parse_wheel_filename(file["filename"])
        tag = min(tags, key=str)
        cpu = next((cpu for cpu in CPUS if tag.platform.endswith(cpu)), None)
        is_free_threaded = tag.abi.endswith("t")
        if cpu and "manylinux" in tag.platform and not (version.is_prerelease or is_free_threaded):
            wheels.append(
                Wheel(
                    file["filename"],
                    urllib.parse.urljoin(page, file["url"]),
                    file["hashes"]["sha256"],
                    version,
                    cpu,
                    tag.interpreter,
                    tag.abi,
                    tuple(one.platform for one in tags),
                    file.get("requires-python") or "",
                    file.get("upload-time", ""),
                )
            )
    return sorted(wheels, key=lambda wheel: (wheel.version, wheel.file_name))


def wheel_for(package: str, version: Version, cpu: str) -> Wheel | None:
    """The wheels of one release for several Pythons hold the same GPU code, so any one will do."""
    fitting = [one for one in wheels_of(package) if (one.version, one.cpu) == (version, cpu)]
    return fitting[0] if fitting else None


def last_of_each_minor(package: str, since: str = "") -> list[Version]:
    recent = [wheel.version for wheel in wheels_of(package) if wheel.uploaded >= since]
    return list({version.release[:2]: version for version in recent}.values())


@contextmanager
def downloaded(wheel: Wheel) -> Iterator[Path]:
    print(f"reading {wheel.file_name}", file=sys.stderr)
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as directory:
        path = Path(directory) / wheel.file_name
        digest = hashlib.sha256()
        with urllib.request.urlopen(wheel.url) as response, path.open("wb") as file:
            while piece := response.read(1 << 20):
                digest.update(piece)
                file.write(piece)
        if digest.hexdigest() != wheel.sha256:
            sys.exit(f"{wheel.file_name} does not have the hash that the index states")
        yield path


def unpacked(wheel: Wheel) -> Path:
    directory = CACHE / "matrix" / wheel.sha256
    if not directory.exists():
        with downloaded(wheel) as path, zipfile.ZipFile(path) as archive:
            archive.extractall(path.with_name("contents"))
            directory.parent.mkdir(exist_ok=True)
            path.with_name("contents").rename(directory)
    return directory


class RemoteFile(io.RawIOBase):
    """A file on a server, of which only the parts that are read are downloaded."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.position = 0
        with self.request(0, 1) as response:
            self.size = int(response.headers["Content-Range"].split("/")[1])

    def request(self, start: int, count: int) -> http.client.HTTPResponse:
        headers = {"Range": f"bytes={start}-{start + count - 1}"}
        response: http.client.HTTPResponse = urllib.request.urlopen(
            urllib.request.Request(self.url, headers=headers)
        )
        return response

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self.position = offset + (0, self.position, self.size)[whence]
        return self.position

    def read(self, size: int = -1) -> bytes:
        with self.request(self.position, self.size if size < 0 else size) as response:
            piece: bytes = response.read()
        self.position += len(piece)
        return piece


@contextmanager
def one_member(wheel: Wheel, pattern: str) -> Iterator[Path]:
    """The zip file's own checksum stands in for the hash, which would take the whole wheel."""
    print(f"reading {pattern} of {wheel.file_name}", file=sys.stderr)
    with (
        tempfile.TemporaryDirectory(dir=CACHE) as directory,
        zipfile.ZipFile(RemoteFile(wheel.url)) as archive,
    ):
        name = fnmatch.filter(archive.namelist(), pattern)[0]
        path = Path(directory) / Path(name).name
        with archive.open(name) as member, path.open("wb") as file:
            shutil.copyfileobj(member, file, 32 << 20)
        yield path


def inventory_of(wheel: Wheel, member: str = "") -> dict[str, Any]:
    """Gives what `imgcheck scan` saves of a wheel, or of the one member that matches a pattern."""
    saved = CACHE / "matrix" / f"{wheel.sha256}.json"
    if not saved.exists():
        saved.parent.mkdir(parents=True, exist_ok=True)
        with one_member(wheel, member) if member else downloaded(wheel) as path:
            run(IMGCHECK, "scan", "--quiet", "--no-cache", path, "-o", saved)
    inventory: dict[str, Any] = json.loads(saved.read_text())["inventories"][0]
    return inventory
