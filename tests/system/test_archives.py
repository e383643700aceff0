"""Archives inside a source are read or named, and so is every source that is given."""

import gzip
import io
import os
import resource
import struct
import subprocess
import tarfile
import unittest
import zipfile

from support import SANITIZED, Case, base, for_arm, library, needs, ops, package, run, tar

NOISE = os.urandom(20_000)
GIB = 1 << 30


def zipped(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return out.getvalue()


def wheel(name, code):
    return zipped(package(name, "1.0", {f"{name}/_C.so": library(code)}, site=""))


class Inside(Case):
    def beside_a_healthy_library(self, files, **options):
        """Gives the problems, which must be the same in a root, an image and an inventory."""
        files = ops("sm_80") | files
        run("rm", "-rf", self.dir / "root")
        self.write("root", base() | files)
        self.imgcheck("scan", self.image(files), "-o", "saved")
        problems = self.problems("--root=root", **options)
        for source in ("image", "saved"):
            self.assertEqual(self.problems(source, **options), problems)
        return problems

    def unchecked(self, *source):
        return [
            one["path"] for one in self.report(*source, "--target=a100")["sources"][0]["unchecked"]
        ]

    def test_each_kind_that_runs_where_it_lies(self):
        old = {"lib/x.so": library("sm_70")}
        script = b"#!/usr/bin/env python3\n"
        for name, contents, inner in (
            ("app.jar", zipped(old), ""),
            ("boot.jar", b"#!/bin/bash\n" + b"#" * 9000 + zipped(old), ""),
            ("app.war", zipped({"a.jar": zipped(old)}), "a.jar!/"),
            ("fat.jar", zipped({"a.jar": zipped(old)}, zipfile.ZIP_STORED), "a.jar!/"),
            ("app", script + zipped(old), ""),
            ("app.egg", zipped(old), ""),
            ("app.zip", zipped(old | {"__main__.py": ""}), ""),
        ):
            self.assertEqual(
                self.beside_a_healthy_library({f"opt/{name}": contents}),
                [f"no-kernel-image /opt/{name}!/{inner}lib/x.so"],
            )
        listed = [one["path"] for one in self.report("list", "image")["files"]]
        self.assertIn("/opt/app.zip!/lib/x.so", listed)

    def test_members_find_their_libraries_in_the_image_and_in_jars(self):
        jar = {"opt/a.jar": zipped({"libx.so": library("sm_80", "liby.so")})}
        self.assertEqual(
            self.beside_a_healthy_library(jar), ["missing-library /opt/a.jar!/libx.so"]
        )
        needed = library("", name="liby.so")
        for more in ({"usr/lib/liby.so": needed}, {"opt/b.jar": zipped({"liby.so": needed})}):
            self.assertEqual(self.beside_a_healthy_library(jar | more), [])

    def test_a_jar_has_builds_for_other_systems(self):
        files = {
            "linux/x86_64/libx.so": library("sm_80"),
            "linux/aarch64/libx.so": for_arm(library("sm_80")),
            "aix/libx.so": b"\x01\xf7" + NOISE,
        }
        self.assertEqual(self.beside_a_healthy_library({"a.jar": zipped(files)}), [])

    def test_a_jar_that_a_later_layer_removes_is_gone(self):
        jar = {"opt/a.jar": zipped({"x.so": library("sm_70")})}
        self.assertEqual(self.problems(self.image(ops("sm_80") | jar, {"opt/.wh.a.jar": b""})), [])
        (finding,) = self.report(self.image(jar), "--target=a100")["targets"][0]["findings"]
        self.assertEqual(finding["layer"]["number"], 2)

    def test_what_only_lies_there_is_listed_in_one_line(self):
        files = {
            "a.whl": wheel("a", "sm_70"),
            "b.tar.gz": gzip.compress(tar({"x.so": library("sm_70"), "noise": NOISE})),
            "cut.zip": zipped({"x.so": library("sm_70")})[:-30],
            "plain.jar": zipped({"A.class": b""}),
            "pure.whl": zipped({"a.py": b""}),
            "weights.pt": zipped({"data/0": NOISE}),
        }
        self.assertEqual(self.beside_a_healthy_library(files), [])
        for source in ("--root=root", "image", "saved"):
            self.assertEqual(self.unchecked(source), ["/a.whl", "/b.tar.gz", "/cut.zip"])
        for form in ("text", "markdown", "html", "sarif"):
            out = self.imgcheck("image", "--target=a100", f"--format={form}", status=0).stdout
            self.assertEqual(out.count("not checked: a.whl, b.tar.gz and cut.zip"), 1)
        self.assertIn("not checked: a.whl", self.imgcheck("requires", "image").stdout)
        self.assertIn(
            "3 files not checked", self.imgcheck("image", "--target=a100", "--", "true").stderr
        )
        self.imgcheck("--libs=root/a.whl", "--target=a100", status=2)

    def test_limits_and_damage(self):
        nested = zipped({"x.so": library("sm_70")})
        for _ in range(4):
            nested = zipped({"a.jar": nested})
        self.assertEqual(self.beside_a_healthy_library({"a.jar": nested}), [])
        self.assertEqual(self.unchecked("image"), ["/a.jar" + "!/a.jar" * 4])
        damaged = zipped({"x.so": library("sm_80")}, zipfile.ZIP_STORED).replace(b"GCC", b"gcc")
        self.assertEqual(
            self.beside_a_healthy_library({"a.jar": damaged}), ["unreadable-file /a.jar"]
        )
        self.image(
            {"a.jar": zipped({"a.jar": zipped({"x.so": library("sm_80") + bytes(50 << 20)})})}
        )
        ran = self.imgcheck("image", "--target=a100", "--max-expansion=1M", status=2)
        self.assertIn("decompression bomb", ran.stdout)

    def streamed(self, name, head, size, tail=b""):
        """Checks a tar file of one huge member from a pipe, where no file may grow past 1 MiB."""
        member = tarfile.TarInfo(name)
        member.size = len(head) + size + len(tail)
        self.write(
            "head",
            tar(base() | ops("sm_80")).rstrip(b"\0").ljust(1 << 16, b"\0") + member.tobuf() + head,
        )
        self.write("tail", tail + bytes(-member.size % 512 + 1024))
        script = f"cat head; head -c {size} /dev/zero; cat tail"
        with subprocess.Popen(["sh", "-c", script], cwd=self.dir, stdout=subprocess.PIPE) as source:
            return self.problems(
                "-",
                stdin=source.stdout,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20,) * 2),
            )

    @unittest.skipIf(SANITIZED, "it takes too long under a sanitizer")
    def test_huge_models_are_not_copied(self):
        engine = struct.pack(
            "<4s12xQ4B4s88x4I", b"ftrt", 9 * GIB, 10, 3, 0, 1, b"rtrt", 0x18007, 7, 0x18007, 5
        )
        self.assertEqual(self.streamed("net.plan", engine, 9 * GIB), ["model-mismatch /net.plan"])
        weights = zipfile.ZipInfo("m/data/weights/0")
        weights.CRC, weights.file_size, weights.compress_size = 0, GIB, GIB
        kernels = zipped({"m/data/aotinductor/m/k.so": library("sm_70")})
        self.assertEqual(
            self.streamed("m.pt2", weights.FileHeader(), GIB, kernels),
            ["model-mismatch /m.pt2!/m/data/aotinductor/m/k.so"],
        )
        self.assertEqual(self.streamed("weights.pt", weights.FileHeader(), GIB, kernels), [])


class Given(Case):
    def test_a_file_of_another_kind_is_named_and_cannot_be_waived(self):
        self.write("waivers", '[[waiver]]\nrule = ["no-gpu-code", "unreadable-file"]\nreason = "a"')
        image = tar(base() | ops("sm_80"))
        for name, contents, cause in (
            ("Dockerfile", "FROM debian", "a Dockerfile"),
            ("empty", "", "an empty file"),
            ("disk", b"<<< Oracle VM VirtualBox Disk Image >>>" + NOISE, "a disk image"),
            ("a.gz", gzip.compress(b"words"), "seems to hold text"),
            ("scan.json.gz", gzip.compress(b"{}"), "inventory as an uncompressed file"),
            ("artifact.zip", zipped({"image.tar": image}), "outside image.tar"),
        ):
            self.refused(cause, self.write(name, contents), "--target=a100", "--waivers=waivers")

    def test_a_directory_of_wheels_or_of_images(self):
        self.write(
            "wheels", {"a-1.0.whl": wheel("a", "sm_70"), "pure-1.0.whl": zipped({"a.py": ""})}
        )
        self.assertEqual(self.problems("wheels"), ["no-kernel-image a-1.0.whl!/a/_C.so"])
        self.assertEqual(
            self.report("wheels", "--target=v100", status=0)["sources"][0]["unchecked"], []
        )
        self.write(
            "images", {f"{code}.tar": tar(base() | ops(code)) for code in ("sm_70", "sm_80")}
        )
        self.write("images/SHA256SUMS", "")
        self.imgcheck("scan", "images", "-o", "saved/", status=0)
        self.write("saved/.gitkeep", "")
        for directory in ("images", "saved"):
            targets = self.report(directory, "--target=a100")["targets"]
            self.assertEqual([one["verdict"] for one in targets], ["fail", "pass"])

    @needs("dpkg-deb", "rpmbuild")
    def test_deb_and_rpm(self):
        control = "Package: a\nVersion: 1\nArchitecture: all\nMaintainer: a\nDescription: a\n"
        self.write("files", {"DEBIAN/control": control, "opt/x.so": library("sm_70")})
        run("dpkg-deb", "--build", "files", "a.deb", cwd=self.dir)
        self.write(
            "a.spec",
            "Name: a\nVersion: 1\nRelease: 1\nSummary: a\nLicense: MIT\n%description\n%install\n"
            f"cp -r {self.dir}/files/opt %buildroot\nln %buildroot/opt/x.so %buildroot/opt/y.so\n%files\n/opt/*\n",
        )
        settings = (
            f"_topdir {self.dir}/rpm",
            f"_rpmdir {self.dir}",
            "_rpmfilename a.rpm",
            "_build_id_links none",
            "__os_install_post %nil",
        )
        run(
            "rpmbuild",
            "-bb",
            *(f"--define={one}" for one in settings),
            "a.spec",
            cwd=self.dir,
            env=self.env,
        )
        for name in ("a.deb", "a.rpm"):
            self.assertRegex("|".join(self.problems(name)), r"^no-kernel-image opt/[xy].so$")
            whole = (self.dir / name).read_bytes()
            self.imgcheck(self.write("cut" + name, whole[:-300]), "--target=v100", status=2)

    def test_no_name_hides_a_library(self):
        for path in ("dev/x.so", "a" * 64 + "/x.so", "b" * 64):
            files = {"good.so": library("sm_80"), path: library("sm_70")}
            for contents in (tar(files), gzip.compress(tar(files)), zipped(files)):
                self.assertEqual(
                    self.problems(self.write("archive", contents)), [f"no-kernel-image {path}"]
                )

    def test_an_archive_is_read_to_its_end_or_refused(self):
        good, bad = {"good.so": library("sm_80")}, {"bad.so": library("sm_70")}
        self.assertEqual(
            self.problems(self.write("joined", tar(good) + tar(bad))), ["no-kernel-image bad.so"]
        )
        whole = tar(good | bad)
        at = whole.index(b"bad.so")
        self.write("zeroed", whole[:at] + bytes(512) + whole[at + 512 :])
        self.refused("damaged", "zeroed", "--target=a100")
        whole = zipped(good | bad)
        for broken in (b"PK\5\6", b"XXXX"):
            at = whole.rindex(b"PK\1\2")
            self.write("a.whl", whole[:at] + broken + whole[at + 4 :])
            self.refused("damaged", "a.whl", "--target=a100")
