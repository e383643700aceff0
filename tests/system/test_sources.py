"""Every form of source gives the same findings."""

import bz2
import gzip
import io
import json
import lzma
import os
import random
import struct
import unittest
import zipfile

from support import (
    ARCH,
    SITE,
    Blobs,
    Case,
    Link,
    base,
    digest,
    for_arm,
    library,
    needs,
    ops,
    package,
    run,
    tar,
)

NO_CODE = [f"no-kernel-image /{SITE}/myops/_C.so"]


def zstd(data):
    return run("zstd", "-c", input=data)


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def docker_save(*layers):
    config = json.dumps({"rootfs": {"diff_ids": [digest(layer) for layer in layers]}}).encode()
    name = digest(config)[7:] + ".json"
    files = {f"{index:064x}/layer.tar": layer for index, layer in enumerate(layers)}
    manifest = [{"Config": name, "RepoTags": ["app:1"], "Layers": list(files)}]
    return files | {name: config, "manifest.json": json.dumps(manifest).encode()}


class Forms(Case):
    def test_image_archives_compressed_or_piped(self):
        # The larger layer is read as it passes; the smaller is held until it is asked for.
        layers = [tar(base() | {"big": bytes(2 << 20)}), tar(ops("sm_70"))]
        blobs = Blobs()
        for form in (docker_save(*layers), blobs.layout(blobs.image(*layers, compress=bytes))):
            for pack in (bytes, gzip.compress, zstd, lzma.compress, bz2.compress):
                with self.subTest(form=list(form)[-1], pack=pack):
                    data = pack(tar(form))
                    self.assertEqual(
                        self.problems(self.write("archive", data), "--no-cache"), NO_CODE
                    )
                    self.assertEqual(self.problems("-", input=data), NO_CODE)

    def test_layer_compressions(self):
        def two_members(plain):
            return gzip.compress(plain[:700]) + gzip.compress(plain[700:]) + bytes(10)

        for compress in (bytes, zstd, two_members):
            self.assertEqual(
                self.problems(self.image(ops("sm_70"), {}, compress=compress)), NO_CODE
            )

    @needs("skopeo")
    def test_what_skopeo_writes(self):
        self.image(ops("sm_70"))
        for prefix in ("docker-archive", "oci-archive", "dir"):
            run(
                "skopeo",
                "--insecure-policy",
                "copy",
                "oci:image",
                f"{prefix}:{prefix}",
                cwd=self.dir,
            )
            self.assertEqual(self.problems(f"{prefix}:{prefix}"), NO_CODE)

    def test_root_tarball_squashfs_and_sif(self):
        script = 'export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:-"/opt/a"}"\nexport LD_LIBRARY_PATH=$LD_LIBRARY_PATH:/opt/b\n'
        files = (
            base()
            | ops("sm_70", "libx.so")
            | {
                ".singularity.d/env/10-docker.sh": script.encode(),
                "opt/b/libx.so": library("", name="libx.so"),
            }
        )
        self.assertEqual(self.problems(self.write("root.tgz", gzip.compress(tar(files)))), NO_CODE)
        run("mksquashfs", self.write("root", files), "squashed", cwd=self.dir)
        self.assertEqual(self.problems("squashed"), NO_CODE)
        squashed = (self.dir / "squashed").read_bytes()
        header = struct.pack(
            "<32s32s8q",
            b"#!/usr/bin/env run-singularity\n",
            b"SIF_MAGIC",
            0,
            0,
            0,
            1,
            4096,
            585,
            8192,
            0,
        )
        descriptor = struct.pack("<I?12x2q168x2I376x", 0x4004, True, 8192, len(squashed), 1, 2)
        sif = header.ljust(4096, b"\0") + descriptor.ljust(4096, b"\0") + squashed
        self.assertEqual(self.problems(self.write("app.sif", sif)), NO_CODE)
        self.write("absurd", squashed[:16] + b"\xff" * 4 + squashed[20:])
        self.refused("more fragments", "absurd", "--target=t4")
        self.refused("cut short", self.write("cut.sif", sif[:8400]), "--target=t4")

    def test_wheel_and_both_conda_packages(self):
        code = {"myops/_C.so": library("sm_70", "libcublas.so.12")}
        info = {
            "info/index.json": b'{"name": "myops", "version": "1.2.0", "build": "0"}',
            "info/paths.json": b'{"paths": [{"_path": "myops/_C.so"}]}',
        }
        for data in (
            zipped(package("myops", "1.2.0", code, site="")),
            bz2.compress(tar(code | info)),
            zipped({"info-a.tar.zst": zstd(tar(info)), "pkg-a.tar.zst": zstd(tar(code))}),
        ):
            report = self.report(self.write("package", data), "--target=a100", status=1)
            (finding,) = report["targets"][0]["findings"]
            self.assertEqual(
                [finding[key] for key in ("package", "version", "path")],
                ["myops", "1.2.0", "myops/_C.so"],
            )
            self.assertEqual(report["sources"][0]["needs_from_outside"], ["libcublas.so.12"])

    def test_local_store_through_save(self):
        self.write("saved", tar(docker_save(tar(base() | ops("sm_70")))))
        self.write(
            "bin/podman",
            '#!/bin/sh\n[ "$*" = "save app:1" ] && exec cat saved\necho no such image >&2\nexit 1\n',
        )
        (self.dir / "bin/podman").chmod(0o755)
        self.env["PATH"] = f"{self.dir}/bin:{self.env['PATH']}"
        self.assertEqual(self.problems("podman:app:1"), NO_CODE)
        self.refused("podman save failed: no such image", "podman:app:2", "--target=t4")

    def test_a_local_image_without_a_tag_is_the_latest(self):
        self.write("saved", tar(docker_save(tar(base() | ops("sm_70")))))
        self.write("bin/docker", '#!/bin/sh\necho "$2" >>asked\ncat saved\n')
        (self.dir / "bin/docker").chmod(0o755)
        self.env["PATH"] = f"{self.dir}/bin:{self.env['PATH']}"
        for name in ("app", "host:5000/app", "0123456789ab"):
            self.assertEqual(self.problems(f"docker-daemon:{name}"), NO_CODE)
        self.assertEqual(
            (self.dir / "asked").read_text().split(),
            ["app:latest", "host:5000/app:latest", "0123456789ab"],
        )

    def test_squashfs_as_enroot_makes_it(self):
        generator = random.Random(1)
        pieces = [generator.randbytes(generator.randrange(1, 900)) for _ in range(200)]
        padding = b"".join(
            generator.choice(pieces)[: generator.randrange(900)] for _ in range(3000)
        )
        variables = (
            b"LD_LIBRARY_PATH=/opt/b\nNVIDIA_VISIBLE_DEVICES=all\nNVIDIA_DRIVER_CAPABILITIES=all\n"
        )
        files = (
            base()
            | ops("sm_70", "libx.so")
            | {"opt/b/libx.so": library("", name="libx.so") + padding}
        )
        self.write("root", files | {"etc/rc": b"", "etc/fstab": b"", "etc/environment": variables})
        for options in (["-noD"], ["-Xalgorithm", "lzo1x_1"], ["-b", "1M"]):
            run("mksquashfs", "root", "a.sqsh", "-noappend", "-comp", "lzo", *options, cwd=self.dir)
            self.assertEqual(self.problems("a.sqsh", "--no-cache"), NO_CODE)
        self.assertEqual(self.report("a.sqsh", "--target=t4")["targets"][0]["runtime"], "enroot")

    @needs("umoci")
    def test_a_layer_whose_last_file_has_no_padding(self):
        self.image()
        index = json.loads((self.dir / "image/index.json").read_text())
        index["manifests"][0]["annotations"] = {"org.opencontainers.image.ref.name": "a"}
        self.write("image/index.json", json.dumps(index))
        self.write("a.so", library("sm_70") + b"odd")
        run(
            "umoci", "insert", "--rootless", "--image", "image:a", "a.so", "/opt/a.so", cwd=self.dir
        )
        self.assertEqual(self.problems("image"), ["no-kernel-image /opt/a.so"])
        whole = tar({"a.so": library("sm_70") + b"odd"}).rstrip(b"\0")
        self.assertEqual(self.problems(self.image(whole)), ["no-kernel-image /a.so"])
        self.refused("cut short", self.image(whole[:-1]), "--target=t4")

    def test_scan_saves_the_platforms_that_were_pulled(self):
        blobs = Blobs()
        absent = Blobs().image(base(), arch="arm64")
        index = blobs.index(absent, blobs.image(base() | ops("sm_70"), arch="amd64"))
        self.imgcheck(
            "scan", self.write("saved.tar", tar(blobs.layout(index))), "-o", "out", status=0
        )
        self.assertEqual(self.problems("out"), NO_CODE)
        self.refused("no platform linux/arm64", "out", "--target=gh200")

    @needs("buildah")
    @unittest.skipUnless(os.geteuid() == 0, "buildah needs root here")
    def test_a_layer_of_many_steps_is_blamed_on_none(self):
        self.write("context/a.so", library("sm_70"))
        self.write("context/Dockerfile", "FROM scratch\nCOPY a.so /opt/\nLABEL a=b\n")
        buildah = ["buildah", "--root", self.dir / "store", "--storage-driver", "vfs"]
        for options, step in (([], ""), (["--layers"], "COPY")):
            run(
                *buildah,
                "bud",
                "--isolation=chroot",
                *options,
                "-t",
                "app",
                "context",
                cwd=self.dir,
            )
            run(*buildah, "push", "app", f"oci:built{step}", cwd=self.dir)
            (finding,) = self.report(f"built{step}", "--target=a100")["targets"][0]["findings"]
            self.assertEqual(finding["layer"]["step"][:4], step)

    def test_a_library_shows_nothing_of_the_one_before_it(self):
        whole = library("sm_80") + b"x" * (2 << 20)
        far = struct.pack("<Q", 1 << 20)
        # The first has its table of sections at 1 MiB, where the second has only zeros.
        (table,) = struct.unpack_from("<Q", whole, 0x28)
        head = whole[:0x28] + far + whole[0x30 : 1 << 19]
        first = head.ljust(1 << 20, b"x") + whole[table:]
        second = head.ljust(3 << 20, b"\0")
        alone = self.report("list", self.image({"b.so": second}))["files"]
        both = self.report("list", self.image({"a.so": first, "b.so": second}))["files"]
        self.assertEqual([one for one in both if one["path"] == "/b.so"], alone)

    def test_list_and_libs_look_inside(self):
        self.image(ops("sm_70"), {"opt/good.so": library("sm_80")})
        listed = {file["path"]: file["sass"] for file in self.report("list", "image")["files"]}
        self.assertEqual(
            listed, {"/opt/good.so": {"sm_80": 1}, f"/{SITE}/myops/_C.so": {"sm_70": 1}}
        )
        self.assertEqual(self.problems("image", "--libs=/opt/good.so"), [])


class Choices(Case):
    def test_one_of_several_images_is_named(self):
        blobs = Blobs()
        images = [
            blobs.image(base(), ops(code))
            | {"annotations": {"org.opencontainers.image.ref.name": code}}
            for code in ("sm_70", "sm_80")
        ]
        self.write("image", blobs.layout(*images))
        self.refused("it holds sm_70 and sm_80", "image", "--target=a100")
        self.assertEqual(self.problems("oci:image:sm_70"), NO_CODE)
        self.assertEqual(self.problems("oci:image:sm_80"), [])

    def test_the_targets_processor_picks_the_platform(self):
        if ARCH != "amd64":
            self.skipTest("the libraries are made for x86-64")
        blobs = Blobs()
        attestation = blobs.image({}) | {"platform": {"os": "unknown", "architecture": "unknown"}}
        intel = blobs.image(base(), ops("sm_80"))
        arm = blobs.image(base(), {"a.so": for_arm(library("sm_90"))}, arch="arm64")
        self.write("both", blobs.layout(blobs.index(attestation, arm, intel)))
        self.write("one", blobs.layout(blobs.index(attestation, intel)))
        self.imgcheck("scan", "both", "-o", "saved", status=0)
        for source in ("both", "saved"):
            self.imgcheck(source, "--target=a100", "--target=gh200", status=0)
        ran = self.refused(
            "no platform linux/arm64", "one", "--target=a100", "--target=gh200", "--format=json"
        )
        self.assertEqual(
            [target["verdict"] for target in json.loads(ran.stdout)["targets"]], ["pass", "unknown"]
        )


class Layers(Case):
    def seen(self, *layers):
        return [
            file["path"]
            for file in self.report(self.image(*layers), "--target=a100")["targets"][0]["files"]
        ]

    def test_whiteouts_hide_only_lower_layers(self):
        code = library("sm_80")
        lower = {"d/a.so": code, "d/sub/b.so": code, "e/c.so": code}
        self.assertEqual(self.seen(lower, {"d/.wh.sub": b""}), ["/d/a.so", "/e/c.so"])
        self.assertEqual(
            self.seen(lower, {"d/sub/new.so": code, "d/.wh..wh..opq": b""}),
            ["/d/sub/new.so", "/e/c.so"],
        )
        self.assertEqual(
            self.seen(lower, {"e/c.so": code, "e/.wh.c.so": b"", ".wh.d": b""}), ["/e/c.so"]
        )
        self.assertEqual(self.seen(lower, {"d": b"now a file", "e": None}), ["/e/c.so"])

    def test_the_last_of_a_name_counts_however_far_apart_they_stand(self):
        filler = {f"py/{number}.py": b"import os\n" * 10_000 for number in range(80)}
        code = library("sm_80")
        first = {"a.so": code, "b.so": b"not yet", "c.so": code}
        last = {
            "./a.so": b"no longer",
            "./b.so": code,
            "./c.so": b"gone",
            "d.so": Link("b.so", b"1"),
        }
        self.assertEqual(self.seen(first | filler | last | {"././b.so": b"replaced"}), ["/d.so"])

    def test_links(self):
        code = library("sm_80")
        self.assertEqual(self.seen({"lib/a.so": code}), ["/usr/lib/a.so"])
        self.assertEqual(
            self.seen({"usr/lib/a.so": code}, {"lib": None, "lib/.wh..wh..opq": b""}),
            ["/usr/lib/a.so"],
        )
        self.assertEqual(
            self.seen({"a.so": code}, {"b.so": Link("a.so", b"1")}, {".wh.a.so": b""}), ["/b.so"]
        )
        self.assertEqual(
            self.seen({"up": Link("../../.."), "up/a.so": code, "../../b.so": library("sm_86")}),
            ["/a.so", "/b.so"],
        )
        self.refused("hard link to gone", self.image({"b.so": Link("gone", b"1")}), "--target=t4")

    def test_a_finding_names_its_layer_and_step(self):
        self.image(ops("sm_80"), ops("sm_70"), {"later": b""})
        layer = self.report("image", "--target=a100")["targets"][0]["findings"][0]["layer"]
        self.assertEqual((layer["number"], layer["step"]), (3, "RUN step3"))
        self.assertIn(
            f"from layer 3 ({layer['digest'][:19]}): RUN step3",
            self.imgcheck("image", "--target=a100").stdout,
        )

    def test_the_images_environment_and_configuration_are_used(self):
        layer = ops("sm_80", "libx.so") | {"opt/x/libx.so": library("", name="libx.so")}
        self.env["LD_LIBRARY_PATH"] = "/opt/x"
        self.assertEqual(self.problems(self.image(layer)), [f"missing-library /{SITE}/myops/_C.so"])
        self.assertEqual(self.problems(self.image(layer, env=["LD_LIBRARY_PATH=/opt/x"])), [])
        linked = {"etc/ld.so.conf.d/x.conf": Link("/opt/x/x.conf"), "opt/x/x.conf": b"/opt/x\n"}
        self.image(layer, linked, env=["NVIDIA_REQUIRE_CUDA=cuda>=12.8"])
        self.assertEqual(self.problems("image", target="a100,driver=535"), ["require-unsatisfied"])

    def test_package_caches_are_not_judged(self):
        cache = {"opt/conda/pkgs/urls.txt": b"", "opt/conda/pkgs/old/lib/a.so": library("sm_70")}
        self.assertEqual(self.problems(self.image(ops("sm_80"), cache)), [])
        self.assertEqual(
            self.problems(self.image(cache, {"a.so": Link("/opt/conda/pkgs/old/lib/a.so")})),
            ["no-kernel-image /a.so"],
        )


class Damage(Case):
    def test_a_damaged_layer_is_never_a_pass_even_when_its_digest_is_cached(self):
        blobs = Blobs()
        manifest = blobs.image(base(), ops("sm_80"))
        name = blobs.layers_of(manifest)[1]
        good = blobs[name]
        for cause, data in {
            "cut short": good[:-9],
            "digest is wrong": good[:4] + b"time" + good[8:],
        }.items():
            for _ in ("before it is cached", "after"):
                blobs[name] = data
                self.refused(cause, self.write("image", blobs.layout(manifest)), "--target=a100")
                self.refused(
                    "layer 2 of 2", "-", "--target=a100", input=tar(blobs.layout(manifest))
                )
                blobs[name] = good
                self.assertEqual(self.problems(self.write("image", blobs.layout(manifest))), [])

    def test_cut_archives(self):
        whole = tar(base() | ops("sm_80"))
        saved = tar(docker_save(whole))
        for data in (
            whole[:1024],
            whole[:5000],
            gzip.compress(whole)[:-4],
            zstd(whole)[:-4],
            saved[:-12000],
            b"",
        ):
            self.refused("cut.tar: ", self.write("cut.tar", data), "--target=a100")
            self.refused("-: ", "-", "--target=a100", input=data)
        self.refused("cut short", self.image(tar(ops("sm_80"))[:3000]), "--target=a100")


class Kernels(Case):
    def test_a_container_image_that_holds_a_kernel_is_no_vm(self):
        self.assertEqual(
            self.problems(self.image(ops("sm_80"), {"boot/vmlinuz-6.8.0": b"kernel"})), []
        )
