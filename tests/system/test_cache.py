"""The cache of layers, and saved inventories."""

import json
import subprocess

from support import IMGCHECK, ROOT, Case, library, ops


class Cache(Case):
    def test_damage_is_repaired(self):
        expected = self.report(self.image(ops("sm_70")), "--target=a100")
        for damage in (
            lambda data: data[:-1],
            lambda data: data[:20] + b"xx" + data[22:],
            lambda _: b"",
        ):
            entries = {path: path.read_bytes() for path in self.cache.iterdir()}
            self.assertTrue(entries)
            for path, data in entries.items():
                path.write_bytes(damage(data))
            self.assertEqual(self.report("image", "--target=a100"), expected)
            self.assertEqual({path: path.read_bytes() for path in self.cache.iterdir()}, entries)

    def test_it_is_optional_and_limited(self):
        self.image(*({f"{number}.so": library("sm_80")} for number in range(20)))
        self.imgcheck("image", "--target=a100", "--no-cache", status=0)
        self.assertFalse(self.cache.exists())
        self.imgcheck("image", "--target=a100", "--cache-size=2K", status=0)
        self.assertIn(sum(path.stat().st_size for path in self.cache.iterdir()), range(1, 2049))
        self.env["XDG_CACHE_HOME"] = "/dev/null"
        self.imgcheck("image", "--target=a100", status=0)

    def test_runs_side_by_side_and_killed(self):
        self.image(*({f"{number}.so": library("sm_80")} for number in range(30)))
        command = [IMGCHECK, "image", "--target=a100", "--cache-size=8K", "-q"]
        runs = [subprocess.Popen(command, cwd=self.dir, env=self.env) for _ in range(8)]
        self.assertEqual(runs[0].wait(), 0)
        for one in runs[4:]:
            one.kill()
        self.assertEqual([one.wait() for one in runs][:4], [0] * 4)
        self.assertEqual(len(self.report("image", "--target=a100")["targets"][0]["files"]), 30)

    def test_a_matrix_that_changes_the_scan_has_its_own_entries(self):
        self.assertEqual(
            self.problems(self.image(ops("sm_80"), {"libx.so": library("sm_70")})),
            ["no-kernel-image /libx.so"],
        )
        before = len(list(self.cache.iterdir()))
        self.write("matrix.toml", '[library.x]\nfiles = ["libx"]\nrole = "tool"\n')
        self.assertEqual(self.problems("image", "--matrix=matrix.toml"), [])
        self.assertEqual(len(list(self.cache.iterdir())), before + 3)


class Inventories(Case):
    def setUp(self):
        super().setUp()
        others = {
            "usr/lib/libx.so": library("", name="libx.so"),
            "usr/lib/libunrelated.so": library(""),
        }
        self.image(
            others,
            ops("sm_70 compute_70", "libx.so", "libgone.so"),
            env=["TOKEN=hush", "CUDA_VERSION=12.4.1"],
        )
        self.imgcheck("scan", "image", "-o", "saved", status=0)
        self.saved = (self.dir / "saved").read_text()

    def test_same_report_as_its_source(self):
        options = [
            "-v",
            "--target=v100",
            "--target=a100,driver=535",
            "--target=h100,runtime=gke",
            "--env=CUDA_DISABLE_PTX_JIT=1",
        ]
        self.assertEqual(self.report("saved", *options), self.report("image", *options))

    def test_it_holds_no_secret_and_nothing_unrelated(self):
        self.assertNotIn("hush", self.saved)
        self.assertNotIn("unrelated", self.saved)

    def test_what_it_cannot_answer_is_refused(self):
        self.refused("pass it to imgcheck scan", "saved", "--target=t4", "--env=LD_LIBRARY_PATH=/x")
        newer = json.dumps(json.loads(self.saved) | {"format": 3})
        for cause, text in {
            "upgrade imgcheck": newer,
            "cut short": self.saved[:-50],
            "damaged": self.saved.replace('"to":', '"to":9'),
        }.items():
            self.refused(cause, self.write("bad", text), "--target=t4")

    def test_format_1_still_opens(self):
        kept = ROOT / "tests/data/format-1"
        report = self.report(
            kept / "inventory.json",
            "--fleet",
            kept / "fleet.toml",
            "--fleet",
            kept / "host.json",
            "--waivers",
            kept / "waivers.toml",
            "--matrix",
            kept / "matrix.toml",
        )
        found = {
            target["name"]: [
                (one["rule"], one["waived"])
                for one in target["findings"]
                if one["severity"] == "error"
            ]
            for target in report["targets"]
        }
        missing = ("missing-library", True)
        self.assertEqual(
            found,
            {
                "old": [("require-unsatisfied", False), ("driver-too-old", False), missing],
                "new": [missing],
                "h200": [missing],
            },
        )

    def test_shards_combine_and_leave_no_gap(self):
        self.write(
            "list",
            "# images\r\nimage\n"
            + "\n".join(self.image(ops("sm_80"), name=name) for name in "ab")
            + "\ngone\n",
        )
        for shard, status in (("0/2", 0), ("1/2", 2), ("8/9", 0)):
            self.imgcheck("scan", "--sources=list", "--shard", shard, "-o", "out", status=status)
        report = self.report(*sorted((self.dir / "out").iterdir()), "--target=a100", status=1)
        self.assertEqual(
            [target["verdict"] for target in report["targets"]], ["pass", "pass", "unknown", "fail"]
        )
