"""requires, diff and explain."""

from support import Case, ops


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

    def test_check_and_requires_name_the_same_drivers(self):
        requirement = "NVIDIA_REQUIRE_CUDA=cuda>=12.6 brand=tesla,driver>=470,driver<471"
        self.image(ops("sm_80", toolkit="11.8"), env=[requirement])
        (target,) = self.report("image", "--target=a100")["targets"]
        (support,) = self.report("requires", "image", "--target=a100")["support"]
        ranges = [{"from": "470.42.01", "to": "470.256.02"}, {"from": "560.28.03", "to": None}]
        for answer in (target, support):
            self.assertEqual((answer["oldest_driver"], answer["drivers"]), ("470.42.01", ranges))
        for command in ("check", "requires"):
            self.assertIn(
                "470.42.01 to 470.256.02, and 560.28.03 or later",
                self.imgcheck(command, "image", "--target=a100").stdout,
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
        self.image(ops("sm_80 compute_80!", version="2.0", toolkit="13.0"), name="new")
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
        self.refused("cannot compare", "diff", "old", self.write("cut.so", b"\x7fELF"))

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
        self.refused("is not a known rule", "explain", "make: *** [all] Error 2")

    def test_explain_knows_what_jobs_print(self):
        for message, cause in {
            "RuntimeError: Failed to find C compiler. Please specify via CC": "a C compiler",
            "fatal error: Python.h: No such file or directory": "Python.h",
            "Could not find nvcc and default cuda_home='/usr/local/cuda'": "lacks nvcc",
            "libm.so.6: version `GLIBC_2.38' not found": "newer glibc",
            "<jemalloc>: Unsupported system page size": "64 kB pages",
        }.items():
            self.assertIn(cause, self.report("explain", message)["errors"][0]["cause"])
