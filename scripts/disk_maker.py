"""Makes disk images from directories, with no root and no loop device."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

MIB = 1 << 20
# The arguments of qemu-img convert for each kind of file.
FORMATS = {
    "qcow2": "-O qcow2",
    "zstd.qcow2": "-O qcow2 -c -o compression_type=zstd",
    "vhd": "-O vpc -o force_size=on",
    "fixed.vhd": "-O vpc -o force_size=on,subformat=fixed",
    "vhdx": "-O vhdx",
    "vmdk": "-O vmdk",
    "stream.vmdk": "-O vmdk -o subformat=streamOptimized",
}


@dataclass
class Partition:
    files: Path
    # "ext4", "ext2" or "xfs", and any options for its mkfs.
    mkfs: str = "ext4"
    mebibytes: int = 16
    label: str = "root"


def tool(*command: str | Path, given: str = "") -> None:
    path = os.environ["PATH"] + ":/usr/sbin:/sbin"
    subprocess.run(
        command, input=given.encode(), stdout=subprocess.DEVNULL, env={"PATH": path}, check=True
    )


def prototype(directory: Path) -> Iterator[str]:
    """Describes a directory for mkfs.xfs, which takes no name with a space in it."""
    for path in sorted(directory.iterdir()):
        status = path.lstat()
        owner = f"{status.st_uid} {status.st_gid}"
        if path.is_symlink():
            yield f"{path.name} l--777 0 0 {path.readlink()}"
        elif path.is_dir():
            yield f"{path.name} d--{status.st_mode & 0o777:o} {owner}"
            yield from prototype(path)
        else:
            yield f"{path.name} ---{status.st_mode & 0o777:o} {owner} {path}"
    yield "$"


def make_file_system(image: Path, partition: Partition) -> None:
    kind, *options = partition.mkfs.split()
    with image.open("wb") as file:
        file.truncate(partition.mebibytes * MIB)
    if kind != "xfs":
        tool(
            "mke2fs",
            "-q",
            "-t",
            kind,
            "-L",
            partition.label,
            *options,
            "-d",
            partition.files,
            image,
        )
        return
    listing = image.with_suffix(".prototype")
    listing.write_text("\n".join(["none", "0 0", "d--755 0 0", *prototype(partition.files), ""]))
    tool("mkfs.xfs", "-q", "-L", partition.label, *options, "-p", listing, image)
    listing.unlink()


def copy_data(source: Path, disk: Path, offset: int) -> None:
    """Leaves the holes of `source` as holes."""
    with source.open("rb") as given, disk.open("r+b") as out:
        end = 0
        while True:
            try:
                start = os.lseek(given.fileno(), end, os.SEEK_DATA)
            except OSError:
                return
            end = os.lseek(given.fileno(), start, os.SEEK_HOLE)
            while start < end:
                start += os.copy_file_range(
                    given.fileno(), out.fileno(), end - start, start, offset + start
                )


def make_disk(disk: Path, partitions: Sequence[Partition], table: str = "gpt") -> None:
    """With a "dos" table, all but the first are logical partitions."""
    lines = [f"label: {table}"]
    starts = [2]
    for partition in partitions:
        lines.append(f"start={starts[-1]}MiB, size={partition.mebibytes}MiB")
        starts.append(starts[-1] + partition.mebibytes + 1)
    if table == "dos" and len(partitions) > 1:
        lines.insert(2, f"start={starts[1] - 1}MiB, type=5")
    with disk.open("wb") as file:
        file.truncate((starts[-1] + 1) * MIB)
    tool("sfdisk", "-q", disk, given="\n".join(lines))
    for partition, start in zip(partitions, starts, strict=False):
        image = disk.with_suffix(".part")
        make_file_system(image, partition)
        copy_data(image, disk, start * MIB)
        image.unlink()


def convert(disk: Path, kind: str) -> Path:
    """`kind` is one of FORMATS, or "tar.gz" for Google's form of a file that is named disk.raw."""
    converted = disk.with_suffix("." + kind)
    if kind == "tar.gz":
        tool(
            "tar",
            "--format=oldgnu",
            "-S",
            "-I",
            "gzip -1",
            "-cf",
            converted,
            "-C",
            disk.parent,
            disk.name,
        )
    else:
        tool("qemu-img", "convert", "-f", "raw", *FORMATS[kind].split(), disk, converted)
    return converted
