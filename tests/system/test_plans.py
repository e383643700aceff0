"""Plans and suggestions. scripts/follow-plans does the same with real packages."""

from support import SITE, Case, base, library, ops, package, tar


def torch(version, code, cuda):
    files = {
        "torch/lib/libtorch_cuda.so": library(code, toolkit=cuda, name="libtorch_cuda.so"),
        "torch/version.py": f"cuda = '{cuda}'\n".encode(),
    }
    return package("torch", version, files)


def user_of(requirement):
    return package("app", "1", {"app/a.py": b""}) | requiring("app", "1", requirement)


def requiring(name, version, *requirements):
    lines = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {r}" for r in requirements)]
    return {f"{SITE}/{name}-{version}.dist-info/METADATA": "\n".join(lines).encode()}


def cupy(cuda):
    core = library("sm_80", f"libcublas.so.{cuda}", toolkit=f"{cuda}.0")
    return package(f"cupy_cuda{cuda}x", "14.2.0", {"cupy/cuda/thrust.so": core})


def flags(targets):
    return [f"--target={target}" for target in targets.split()]


class Plans(Case):
    def plan(self, files, targets):
        plan = self.report(self.image(files), *flags(targets))["sources"][0]["plan"]
        # These tiny packages also lack much of what their profiles ask for.
        repairs = ("fix the packages", "fix the system")
        return [step for step in plan if not step["title"].startswith(repairs)]

    def test_one_build_serves_the_fleet(self):
        old = torch("2.5.1", "sm_70 sm_75 sm_80 sm_90", "12.4")
        (step,) = self.plan(old, "t4,driver=535 h100 b200")
        self.assertRegex(step["title"], r"^install torch 2\.\d+\.\d for CUDA 12\.8: ")
        self.assertEqual(self.plan(old, "t4 h100"), [])
        titles = [step["title"] for step in self.plan(old, "k80 b200")]
        self.assertEqual(len(titles), 2)
        self.assertIn("no single build runs on the whole fleet, so in an image for k80", titles[0])

    def test_pins_are_respected(self):
        old = torch("2.5.1", "sm_80", "12.4")
        (step,) = self.plan(old | user_of("torch<2.9"), "b200")
        self.assertIn("torch==2.8.0", step["title"])
        (step,) = self.plan(old | user_of("torch==2.5.1"), "b200")
        self.assertIn("app requires torch==2.5.1", step["cautions"][0])

    def test_a_pin_that_came_with_an_extra_counts(self):
        old = torch("2.5.1", "sm_80", "12.4")
        (step,) = self.plan(old | user_of("torch<2.9; extra == 'gpu'"), "b200")
        self.assertIn("torch==2.8.0", step["title"])

    def test_an_image_gets_no_layer_on_top_of_the_wrong_build(self):
        (step,) = self.plan(torch("2.5.1", "sm_80", "12.4"), "b200,driver=570")
        self.assertRegex(step["title"], r"made layer 2 \(RUN step2\) to install torch==2\.[\d.]+$")
        self.assertEqual(step["commands"], [])
        on_top = step["alternatives"][0]["commands"]
        self.assertRegex(on_top[-1], r"^RUN /opt/venv/bin/python -m pip install torch==2")

    def commands_in_venv(self, files, target):
        report = self.report(self.write("root.tar", tar(base() | files)), "--target", target)
        return [line for step in report["sources"][0]["plan"] for line in step["commands"]]

    def test_nothing_is_installed_for_a_build_that_is_replaced(self):
        commands = self.commands_in_venv(cupy(13), "a100,driver=570")
        self.assertRegex(commands[1], r"install 'cupy-cuda12x\[ctk\]==[\d.]+'$")
        self.assertNotIn("==13.*", str(commands))
        self.assertIn("nvidia-cublas==13.*", str(self.commands_in_venv(cupy(13), "a100")))

    def test_what_stays_installed_keeps_its_pins(self):
        pinning = torch("2.10.0", "sm_80", "12.8") | requiring(
            "torch", "2.10.0", "nvidia-nccl-cu12==2.27.5", "nvidia-cufft-cu12==11.3.3.83"
        )
        self.assertIn(
            " torch==2.10.0", self.commands_in_venv(pinning | cupy(13), "a100,driver=570")[1]
        )
        # To name PyTorch would put back the NCCL that the user has replaced.
        nccl = package(
            "nvidia_nccl_cu12",
            "2.28.9",
            {"nvidia/nccl/lib/libnccl.so.2": library("sm_80", name="libnccl.so.2")},
        )
        command = self.commands_in_venv(pinning | cupy(13) | nccl, "a100,driver=570")[1]
        self.assertRegex(command, r"' nvidia-cufft-cu12==11.3.3.83$")

    def test_conda_is_told_of_a_gpu_that_the_builder_lacks(self):
        site = "opt/env/lib/python3.12/site-packages/"
        files = package("torch", "2.5.1", {"torch/lib/libtorch_cpu.so": library("")}, site) | {
            site + "torch-2.5.1.dist-info/INSTALLER": b"conda",
            "opt/env/conda-meta/history": b"# cmd: /bin/micromamba create -c https://a/t/secret/b\n",
        }
        self.assertRegex(
            self.commands_in_venv(files, "a100,driver=570")[0],
            r"^CONDA_OVERRIDE_CUDA=1[\d.]+ micromamba install -y -p /opt/env "
            r"'cuda-version>=11.0,<=12.9' 'pytorch=\*=\*cuda\*'$",
        )

    def test_a_repair_that_the_job_needs_comes_before_a_rebuild_that_it_does_not(self):
        image = self.image(ops("compute_80!", "libcublas.so.12"))
        plan = self.report(image, "--target=h100")["sources"][0]["plan"]
        self.assertEqual([step["title"].split()[0] for step in plan], ["fix", "rebuild"])

    def test_reports_show_the_failure_before_its_fix(self):
        image = self.image(ops("sm_80"))
        for form in ("markdown", "html"):
            page = self.imgcheck(image, "--target=t4", "--format", form).stdout
            self.assertLess(page.index("Findings"), page.index("To fix"))

    def test_an_old_driver_has_three_ways_out(self):
        new = torch("2.11.0", "sm_80 sm_86", "13.0")
        (step,) = self.plan(new, "a100,driver=570")
        self.assertIn("for CUDA 12.8", step["title"])
        others = " ".join(f"{one['title']} {one['commands']}" for one in step["alternatives"])
        self.assertIn("move a100 to driver 580.65.06 or later", others)
        self.assertIn("apt-get install -y cuda-compat-13", others)
        self.assertNotIn("compat", str(self.plan(new, "rtx3090,driver=570")))

    def test_own_code_is_rebuilt(self):
        (step,) = self.plan(ops("sm_80"), "t4 a100")
        self.assertIn('CMAKE_CUDA_ARCHITECTURES="75;80"', step["title"])
        (step,) = self.plan(ops("sm_75 sm_80", toolkit="13.0"), "t4,driver=535 a100")
        self.assertEqual(step["title"], "move t4 to driver 580.65.06 or later")

    def test_what_follows_from_a_cause_is_folded_beneath_it(self):
        files = torch("2.11.0", "sm_75 sm_80", "13.0") | ops("sm_75 sm_80", toolkit="13.0")
        text = self.imgcheck(self.image(files), *flags("t4,driver=535 a100,driver=550")).stdout
        self.assertEqual(text.count("error[driver-too-old]"), 1)
        self.assertIn("also affects torch 2.11.0", text)


class AgeOfFacts(Case):
    def test_an_old_matrix_is_named_and_fails_nothing(self):
        date = self.imgcheck("--version").stdout.splitlines()[1].removeprefix("matrix of ")
        check = [self.image(ops("sm_80")), "--target=a100", "--fail-on=warning", "--today"]
        self.assertNotIn("matrix", self.imgcheck(*check, date, status=0).stdout)
        next_year = f"{int(date[:4]) + 1}{date[4:8]}28"
        self.assertRegex(self.imgcheck(*check, next_year, status=0).stdout, r"is 1[12] months old")
        self.refused("--today takes a date", *check, "soon")

    def test_what_is_newer_than_the_matrix_is_named(self):
        text = self.imgcheck(
            self.image(torch("9.0.0", "sm_80", "12.8")), "--target=a100,driver=999.1"
        ).stdout
        self.assertIn("torch 9.0.0 is newer than the matrix", text)
        self.assertIn("driver 999.1 is newer than the matrix", text)
        known = self.image(torch("2.10.0", "sm_80", "12.8"))
        self.assertNotIn("newer than", self.imgcheck(known, "--target=a100").stdout)


class Suggestions(Case):
    def suggest(self, packages, targets, status=0):
        arguments = ["suggest", *packages.split(), *flags(targets), "--python=3.11"]
        return self.report(*arguments, status=status)

    def commands(self, *arguments, **options):
        return [step["commands"][-1] for step in self.suggest(*arguments, **options)["plan"]]

    def test_releases_fit_the_targets_and_each_other(self):
        self.assertEqual(
            self.commands("torch<2.11 torchvision", "v100 b200"),
            ["python3 -m pip install torch==2.10.0 torchvision==0.25.0"],
        )
        self.assertIn("nvidia-cudnn-cu12==9.10.", self.commands("jax", "v100")[0])
        self.assertIn("==1.28.0", self.commands("onnxruntime-gpu<1.33", "b200")[0])

    def test_the_fewest_builds_cover_a_fleet(self):
        report = self.suggest("torch", "k80 t4 b200 v100", status=1)
        self.assertFalse(report["one_fit"])
        self.assertEqual(len(report["plan"]), 2)
        self.assertEqual(sum(len(step["targets"]) for step in report["plan"]), 4)
        self.assertEqual(len(self.suggest("vllm", "k80 h100", status=1)["unserved"]), 1)

    def test_each_driver_branch_has_a_release_of_each_project(self):
        for project in (
            "vllm",
            "torch",
            "torchvision",
            "torchaudio",
            "tensorflow",
            "jax",
            "onnxruntime-gpu",
            "cupy",
        ):
            with self.subTest(project):
                report = self.suggest(project, "a100,driver=535 l4,driver=570 h100,driver=580")
                self.assertGreater(len(report["known"][0]["releases"]), 5)
        text = self.imgcheck("suggest", "vllm", "--target=a100,driver=570", "--python=3.12").stdout
        self.assertIn("pip install vllm==0.19.1", text)
        self.assertRegex(text, r"# chosen from \d+ releases of vllm, 0.7.3 to ")

    def test_an_unknown_package(self):
        self.refused("did you mean 'torch'", "suggest", "torhc", "--target=t4")
