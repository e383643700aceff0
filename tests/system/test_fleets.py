"""Fleets, the grid, waivers, and the answers that build on them."""

import json

from support import BUILD, Case, library, ops, package


def node(name, **labels):
    labels = {
        "nvidia.com/" + key.replace("__", "-").replace("_", "."): value
        for key, value in labels.items()
    }
    return {
        "kind": "Node",
        "metadata": {"name": name, "labels": labels | {"kubernetes.io/arch": "amd64"}},
    }


def torch(version, code, toolkit):
    return package("torch", version, {"torch/lib/libtorch_cuda.so": library(code, toolkit=toolkit)})


class Fleets(Case):
    def fleet(self, contents):
        report = self.report(
            self.write("a.so", library("sm_75")), "--fleet", self.write("fleet", contents)
        )
        return [
            tuple(target[key] for key in ("name", "compute_capability", "driver", "count"))
            for target in report["targets"]
        ]

    def test_toml_as_people_write_it(self):
        for text in (
            '[target.small]\ngpu = "T4"\ndriver = 535.10\ncount = 3\n',
            '\ufeff[[Targets]]\r\nName = "small"\r\nGPU = "tesla t4"\r\ndriver = "535.10"\r\ncount = "3"',
        ):
            self.assertEqual(self.fleet(text), [("small", "7.5", "535.10", 3)])
        self.assertEqual(
            self.fleet('[targets]\nbig = "p5.48xlarge,driver=570.86"'.encode("utf-16")),
            [("big", "9.0", "570.86", 1)],
        )

    def test_mistakes_are_refused_with_the_line(self):
        for text, cause in {
            '[target.a]\ngpu = "a1000x"': "fleet:2: 'gpu' of \"a\" is wrong: unknown target",
            '[target.a]\ngpu = "t4"\ndrivr = 535': "fleet:3: 'drivr'",
            '[target.a]\ngpu = "t4"\ndriver = 12.4': "fleet:3: 'driver'",
            "format = 2": "upgrade imgcheck",
            "": "it is empty",
            json.dumps(node("cpu")): "no machine in it",
            "name, driver_version\nTesla T4, 535.10\nNVIDIA Z1, 535.10": "fleet:3: unknown target",
            '{"items": [\n{': "line 2: its JSON is cut short",
            json.dumps(
                node("n1", gpu_present="true")
            ): "node n1: it has a GPU, and no label says which",
        }.items():
            self.refused(cause, "a.so", "--fleet", self.write("fleet", text))

    def test_kubernetes_in_both_generations_of_labels(self):
        a100 = {"gpu_compute_major": "8", "gpu_compute_minor": "0"}
        nodes = [
            node("cpu"),
            node(
                "a",
                gpu_product="NVIDIA-A100-SXM4-40GB-MIG-1g.5gb",
                cuda_driver__version_full="550.54.15",
                **a100,
            ),
            node(
                "b",
                gpu_product="A100-SXM4-40GB-SHARED",
                cuda_driver_major="550",
                cuda_driver_minor="54",
                cuda_driver_rev="15",
                **a100,
            ),
            node(
                "c",
                gpu_product="NVIDIA-Z1",
                gpu_compute_major="14",
                gpu_compute_minor="0",
                cuda_driver__version_major="700",
                cuda_driver__version_minor="06",
                cuda_driver__version_revision="",
            ),
        ]
        self.assertEqual(
            self.fleet(json.dumps({"kind": "List", "items": nodes})),
            [("a100", "8.0", "550.54.15", 2), ("NVIDIA-Z1", "14.0", "700.06", 1)],
        )

    def test_nvidia_smi(self):
        row = "NVIDIA H100 80GB HBM3, 9.0, 570.86.15, 81559 MiB\r\n"
        header = "name, compute_cap, driver_version, memory.total [MiB]\r\n"
        for text in (
            header + row + header + row,
            row + row,
            (header + row + row).replace(", ", ";").replace("9.0", "9"),
        ):
            self.assertEqual(self.fleet(text), [("h100", "9.0", "570.86.15", 2)])

    def test_a_spreadsheet_of_machines(self):
        for text, expected in {
            "Host,GPU,NVIDIA Driver\nn1,A100,535.161.08": ("a100", "8.0", "535.161.08", 1),
            "instance_type,driver_ver,nodes\ng5.xlarge,550.90,40": (
                "g5.xlarge",
                "8.6",
                "550.90",
                40,
            ),
            "A100, 580": ("a100", "8.0", "580.178.04", 1),
        }.items():
            self.assertEqual(self.fleet(text), [expected])

    def test_shares_and_variants_of_a_gpu_are_that_gpu(self):
        self.write("a.so", library("sm_75"))
        for name, capability in {
            "nvidia-tesla-t4-vws": "7.5",
            "GRID T4-16Q": "7.5",
            "Tesla-T4-SHARED": "7.5",
            "NVIDIA-A100-SXM4-40GB-MIG-1g.5gb": "8.0",
            "NVIDIA A10-24Q": "8.6",
            "NVIDIA GeForce RTX 4070 Ti SUPER": "8.9",
            "nvidia-h100-mega-80gb": "9.0",
        }.items():
            (target,) = self.report("a.so", "--target", name)["targets"]
            self.assertEqual(target["compute_capability"], capability, name)

    def test_host_snapshots(self):
        self.env |= {
            "LD_LIBRARY_PATH": str(BUILD / "tests/fake"),
            "FAKE_GPUS": "Tesla T4:75,Tesla T4:75",
        }
        snapshot = self.imgcheck("host", "--format=json", "--probe=off").stdout
        self.assertEqual(
            self.fleet(snapshot * 3), [("t4", "7.5", json.loads(snapshot)["driver"], 3)]
        )


class Grid(Case):
    def test_packages_against_targets_with_each_finding_once(self):
        self.image(ops("sm_80 compute_80"))
        lines = self.imgcheck(
            "image", "--target=v100", "--target=t4", "--target=a100", "--target=h100", status=1
        ).stdout.splitlines()
        self.assertIn(
            ["myops", "1.2.0", "FAIL", "FAIL", "ok", "jit"], [line.split() for line in lines]
        )
        self.assertEqual(sum("no-kernel-image" in line for line in lines), 1)
        self.assertIn("  on v100 and t4", lines)

    def test_images_against_targets(self):
        names = [self.image(ops(code), name=code) for code in ("sm_75", "sm_80")]
        rows = [
            line.split()
            for line in self.imgcheck(
                *names, "gone", "--target=t4", "--target=a100", status=1
            ).stdout.splitlines()
        ]
        self.assertEqual(
            rows[2:5],
            [["sm_75", "ok", "FAIL"], ["sm_80", "FAIL", "ok"], ["gone", "UNKNOWN", "UNKNOWN"]],
        )

    def test_a_finding_on_several_targets_has_the_fix_for_each(self):
        self.write("a.so", library("sm_75", "libcudnn.so.7"))
        out = " ".join(self.imgcheck("a.so", "--target=a100", "--target=b200").stdout.split())
        self.assertIn("for a100, install a build for CUDA 11.0 or later and cuDNN", out)
        self.assertIn("for b200, install a build for CUDA 12.8 or later and cuDNN", out)

    def fix(self, layer, *targets):
        report = self.report(self.image(layer), *(f"--target={target}" for target in targets))
        return " ".join(fix["help"] for fix in report["sources"][0]["fixes"])

    def test_fixes_for_the_whole_fleet(self):
        old = torch("2.5.1", "sm_70 sm_75 sm_80 sm_90", "12.4")
        fix = self.fix(old, "t4,driver=535", "h100", "b200")
        self.assertIn("install PyTorch 2.7 for CUDA 12.8 (cu128)", fix)
        self.assertIn('TORCH_CUDA_ARCH_LIST="7.5;9.0;10.0" on CUDA 12.8 to 12.9', fix)
        self.assertIn('CMAKE_CUDA_ARCHITECTURES="75;80"', self.fix(ops("sm_80"), "t4", "a100"))
        self.assertIn(
            "move t4 to driver 580.65.06 or later",
            self.fix(ops("sm_75 sm_80", toolkit="13.0"), "t4,driver=535", "a100"),
        )
        self.assertIn(
            "no single build can serve this fleet: k80 needs CUDA 11", self.fix(old, "k80", "b200")
        )
        self.assertEqual(self.fix(old, "t4", "h100"), "")


class Waivers(Case):
    def waived(self, text, status):
        return self.report(
            self.image(ops("sm_80")),
            "--target=t4",
            "--target=a100",
            "--waivers",
            self.write("waivers", '[[waiver]]\nreason = "why"\n' + text),
            status=status,
        )

    def test_by_rule_package_path_and_target(self):
        for text in (
            'rule = "no-kernel-image"',
            'package = "MyOps"\ntarget = "Tesla T4"',
            'path = "myops/*.so"\ntargets = ["7.5"]\nexpires = 2999-01-01',
        ):
            report = self.waived(text, 0)
            self.assertEqual(
                (
                    report["verdict"],
                    report["targets"][0]["findings"][0]["waived"],
                    report["waivers"][0]["status"],
                ),
                ("pass", True, "used"),
            )
            self.assertIn(
                "waived[no-kernel-image]",
                self.imgcheck("image", "--target=t4", "--waivers=waivers").stdout,
            )

    def test_expired_and_unused_are_reported(self):
        for text, status in (
            ('package = "myops"\nexpires = "2020-02-29"', "expired"),
            ('package = "myops"\ntarget = "a100"', "unused"),
            ('rule = "ptx-*"', "unused"),
        ):
            self.assertEqual(self.waived(text, 1)["waivers"][0]["status"], status)
            self.assertIn(
                f"{status} waiver at waivers:1",
                self.imgcheck("image", "--target=a100", "--waivers=waivers", status=0).stdout
                if status == "expired"
                else self.imgcheck("image", "--target=t4", "--waivers=waivers").stdout,
            )

    def test_a_source_that_was_not_read_cannot_be_waived(self):
        self.refused(
            "gone",
            "gone",
            "--target=t4",
            "--waivers",
            self.write("waivers", '[[waiver]]\nrule = "*"\nreason = "why"'),
        )

    def test_an_unread_file_is_waived_only_by_name(self):
        self.write("cut.so", b"\x7fELF")
        for rule, status in (("*", 2), ("unreadable-file", 0)):
            self.write("waivers", f'[[waiver]]\nrule = "{rule}"\nreason = "why"')
            self.imgcheck("cut.so", "--target=t4", "--waivers=waivers", status=status)

    def test_targets_and_sources_as_people_name_them(self):
        self.image(ops("sm_90"))
        for target in ("a100", "p4de.24xlarge@535.10"):
            self.write(
                "waivers",
                f'[[waiver]]\npackage = "myops"\nsource = "image"\ntarget = "{target}"\nreason = "why"',
            )
            self.imgcheck(
                "./image/", "--target=p4de.24xlarge,driver=535.10", "--waivers=waivers", status=0
            )

    def test_mistakes(self):
        for text, cause in {
            'rule = "ptx-jit"': "'reason' of this entry is missing",
            'reason = "a"': "needs a rule",
            'rule = "ptx-jt"': "did you mean 'ptx-jit'",
            'rule = "ptx-jit"\nreason = "a"\nexpires = "2030-02-30"': "waivers:4: 'expires'",
            'rule = "ptx-jit"\nreason = "a"\npackage = ""': "is empty",
        }.items():
            self.refused(
                cause,
                "a.so",
                "--target=t4",
                "--waivers",
                self.write("waivers", "[[waiver]]\n" + text),
            )


class Answers(Case):
    def test_requires_agrees_with_check_and_with_its_own_expression(self):
        report = self.report("requires", self.image(ops("sm_75 sm_80 compute_80")), status=0)
        support = {
            one["name"]: (one["runs"], one["jit"], one["oldest_driver"])
            for one in report["support"]
        }
        self.assertEqual(
            [support[name] for name in ("7.0", "7.5", "9.0")],
            [(False, False, None), (True, False, "525.60.13"), (True, True, "525.60.13")],
        )
        targets = [
            f"--target={gpu},driver={driver}"
            for gpu in ("v100", "t4", "l4", "h100")
            for driver in ("470", "525.60.13", "580")
        ]
        for target in self.report(
            "image", *targets, "--env=NVIDIA_REQUIRE_CUDA=" + report["nvidia_require_cuda"]
        )["targets"]:
            errors = {one["rule"] for one in target["findings"] if one["severity"] == "error"}
            self.assertEqual(
                "require-unsatisfied" in errors,
                bool(errors - {"require-unsatisfied"}),
                target["id"],
            )
        terms = report["node_affinity"]["requiredDuringSchedulingIgnoredDuringExecution"][
            "nodeSelectorTerms"
        ]
        self.assertEqual(
            [term["values"] for term in terms[0]["matchExpressions"]][:3], [["7"], ["5"], ["524"]]
        )

    def test_requires_shows_gaps_among_drivers(self):
        self.image(ops("sm_80"), env=["NVIDIA_REQUIRE_CUDA=cuda>=12.4 driver>=535,driver<536"])
        (support,) = self.report("requires", "image", "--target=a100")["support"]
        self.assertEqual(
            (support["oldest_driver"][:3], support["bad_driver_branches"]), ("535", [545])
        )

    def test_requires_gives_the_floor_and_not_the_targets_own_driver(self):
        report = self.report("requires", self.image(ops("sm_80")), "--target=a100,driver=580")
        self.assertEqual(report["support"][0]["oldest_driver"], "525.60.13")
        self.imgcheck("requires", "image", "--target=a100,driver=470", status=1)

    def test_requires_has_the_gpus_of_an_overlay(self):
        self.write("m.toml", '[gpu.X900]\ncapability = "14.0"')
        report = self.report("requires", self.image(ops("compute_80")), "--matrix=m.toml")
        self.assertEqual([report["support"][-1][key] for key in ("gpus", "runs")], [["X900"], True])

    def test_diff(self):
        self.image(ops("sm_75 sm_80 sm_90"), name="old")
        self.image(ops("sm_80 compute_80", version="2.0", toolkit="13.0"), name="new")
        changes = {
            (one["change"], one["name"], one["package"])
            for one in self.report("diff", "old", "new", status=1)["changes"]
        }
        self.assertLessEqual(
            {
                ("lost", "7.5", "myops"),
                ("driver-raised", "8.0", "myops"),
                ("now-jit", "9.0", "myops"),
                ("gained", "10.0", "myops"),
            },
            changes,
        )
        self.assertIn("the same GPUs", self.imgcheck("diff", "old", "old", status=0).stdout)
        self.imgcheck("diff", "old", "new", "--target=h100,driver=580", status=0)
        self.refused("cannot be compared", "diff", "old", self.write("cut.so", b"\x7fELF"))

    def test_explain(self):
        for question, answer in {
            "ptx-jit": "JIT cache",
            "209": "no-kernel-image",
            "Status: device kernel image is invalid": "compression-too-new",
            "CUBLAS_STATUS_ALLOC_FAILED": "imgcheck host",
            "failed with error 803": "compat-stale",
            "could not select device driver": "Container Toolkit",
            self.write("job.log", "step 1\nCUDA error: no kernel image is available\n"): "209",
        }.items():
            self.assertIn(answer, self.imgcheck("explain", question, status=0).stdout)
        self.refused("did you mean 'ptx-jit'", "explain", "ptx-jt")

    def test_explain_does_not_guess(self):
        for question, answer in {
            "failed call to cuInit: UNKNOWN ERROR (34)": "CUDA_ERROR_STUB_LIBRARY",
            "NCCL Error 2: unhandled system error": "ncclSystemError",
            "CUDNN_STATUS_NOT_SUPPORTED": "CUDNN_STATUS_NOT_SUPPORTED",
            "CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH": "CUDNN_STATUS_ARCH_MISMATCH",
        }.items():
            (error,) = self.report("explain", question)["errors"]
            self.assertIn(answer, error["names"])
        self.refused("is no rule", "explain", "make: *** [all] Error 2")
