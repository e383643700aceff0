"""The GPUs of each cuDNN release. They are those of libcudnn_ops, which every operation needs."""

from packaging.version import Version

from .code_outline import describe_shares, shares_of
from .toml_text import Rows, read_table, write_tables
from .wheels import inventory_of, last_of_each_minor, wheel_for

CUDA_MAJORS = (11, 12, 13)
# The part is libcudnn_ops.so.9, or libcudnn_ops_infer.so.8.
OPERATIONS = "*/libcudnn_ops[._][si]*"
# A release keeps a few cubins for GPUs that it has dropped.
LEAST_SHARE = 0.1


def capability(sm: int) -> str:
    return f"{sm // 10}.{sm % 10}"


def write(since: str) -> None:
    rows: Rows = {}
    for cuda in CUDA_MAJORS:
        package = f"nvidia-cudnn-cu{cuda}"
        for release in last_of_each_minor(package, since):
            wheel = wheel_for(package, release, "x86_64")
            if not wheel:
                continue
            shares = shares_of(inventory_of(wheel, OPERATIONS)["files"][0])
            common = [name for name, share in shares.items() if share >= LEAST_SHARE]
            cubins = [int(name[3:].rstrip("af")) for name in common if name.startswith("sm_")]
            rows[f"{release.major}.{release.minor}-cu{cuda}"] = {
                "version": f"{release.major}.{release.minor}",
                "release": str(release),
                "cuda": str(cuda),
                "min_capability": capability(min(cubins)),
                "max_capability": capability(max(cubins)),
                # NVIDIA promises that only for cuDNN 9 on CUDA 12 and later.
                "forward_compatible": release.major >= 9 and cuda >= 12,
                "shares": describe_shares(shares),
                "wheels": [f"{wheel.file_name} sha256:{wheel.sha256}"],
            }
    write_tables(
        "cudnn_generated.toml",
        "It has the GPUs of each cuDNN wheel, by the shares of the fatbins of libcudnn_ops.",
        {"cudnn": rows},
    )


def known_releases() -> dict[str, Version]:
    rows = read_table("cudnn_generated.toml", "cudnn").values()
    return {f"nvidia-cudnn-cu{row['cuda']}": Version(row["release"]) for row in rows}
