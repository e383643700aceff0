"""Builds the Dockerfiles of docker/ with buildah, on a base made of this machine's shell."""

import json
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from support import BUILD, IMGCHECK, ROOT, SANITIZED, Case, needs, ops, run


def may_mount():
    return (
        subprocess.run(["unshare", "--mount", "true"], capture_output=True, check=False).returncode
        == 0
    )


@needs("buildah")
@unittest.skipIf(SANITIZED, "the image would lack the sanitizer's set-up")
@unittest.skipUnless(
    may_mount(), "buildah needs to mount, as root outside a chroot or container may"
)
class Dockerfiles(Case):
    def buildah(self, *arguments, status=0):
        storage = [
            "--root",
            self.dir / "store",
            "--runroot",
            self.dir / "run",
            "--storage-driver",
            "vfs",
        ]
        ran = subprocess.run(
            ["buildah", *storage, *arguments],
            cwd=self.dir,
            env=self.env | {"BUILDAH_ISOLATION": "chroot"},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(ran.returncode, status, ran.stdout + ran.stderr)
        return ran

    def build(self, dockerfile, base, context=ROOT / "docker", tag="built", **options):
        return self.buildah(
            "bud",
            "--pull-never",
            "-f",
            ROOT / "docker" / dockerfile,
            f"--build-arg=BASE={base}",
            "-t",
            tag,
            context,
            **options,
        )

    def from_files(self, tag, files):
        self.write(
            tag, self.system | files | {"Dockerfile": "FROM scratch\nCOPY --chmod=755 . /\n"}
        )
        self.buildah("bud", "-t", tag, tag)

    def start(self, gpu, *command, **options):
        environment = ["--env=LD_LIBRARY_PATH=/driver", f"--env=FAKE_GPUS={gpu}"]
        environment += ["--env=FAKE_FAULT=fatbin:209"] if "T4" in gpu else []
        return self.buildah(
            "run",
            *environment,
            f"--volume={BUILD}/tests/fake:/driver:ro",
            self.buildah("from", "built").stdout.strip(),
            "--",
            *command,
            **options,
        )

    def setUp(self):
        super().setUp()
        programs = ["/bin/sh", "/bin/true"]
        libraries = re.findall(
            r"\s(/\S+) \(",
            run("ldd", *programs, IMGCHECK, BUILD / "tests/fake/libcuda.so.1", text=True),
        )
        self.system = {path[1:]: Path(path).read_bytes() for path in programs + libraries}
        self.from_files("base", {"etc/ssl/certs/ca-certificates.crt": b""})
        (self.dir / "dist").mkdir()
        shutil.copy(IMGCHECK, self.dir / "dist")
        self.build("Dockerfile", "base", "dist", tag="imgcheck")
        self.from_files("app", ops("sm_80"))

    def test_entrypoint(self):
        self.build("entrypoint.Dockerfile", "app")
        entrypoint = json.loads(self.buildah("inspect", "--type=image", "built").stdout)["OCIv1"][
            "config"
        ]["Entrypoint"]
        command = [*entrypoint, "sh", "-c", "echo started"]
        self.assertEqual(self.start("A100:80", *command).stdout, "started\n")
        refused = self.start("Tesla T4:75", *command, status=1)
        self.assertEqual((refused.stdout, "no-kernel-image" in refused.stderr), ("", True))

    def test_drop_in(self):
        self.build("nvidia.Dockerfile", "app")
        command = [
            "sh",
            "-c",
            "for script in /opt/nvidia/entrypoint.d/*.sh; do . $script; done; echo started",
        ]
        self.assertEqual(self.start("A100:80", *command).stdout, "started\n")
        self.assertEqual(self.start("Tesla T4:75", *command, status=1).stdout, "")

    def test_check_at_build_time(self):
        self.assertIn(
            "myops 1.2.0 has no code", self.build("build-check.Dockerfile", "app", status=1).stdout
        )
        self.from_files("wider", ops("sm_75 sm_80"))
        self.build("build-check.Dockerfile", "wider")
