"""Plans and suggestions. scripts/follow-plans does the same with real packages."""

from support import SITE, Case, library, ops, package


def torch(version, code, cuda):
    files = {
        "torch/lib/libtorch_cuda.so": library(code, toolkit=cuda, name="libtorch_cuda.so"),
        "torch/version.py": f"cuda = '{cuda}'\n".encode(),
    }
    return package("torch", version, files)


def user_of(requirement):
    metadata = f"Name: app\nVersion: 1\nRequires-Dist: {requirement}\n"
    return package("app", "1", {"app/a.py": b""}) | {
        f"{SITE}/app-1.dist-info/METADATA": metadata.encode()
    }


def flags(targets):
    return [f"--target={target}" for target in targets.split()]


class Plans(Case):
    def plan(self, files, targets):
        plan = self.report(self.image(files), *flags(targets))["sources"][0]["plan"]
        # These tiny packages also lack much of what their profiles ask for.
        return [step for step in plan if not step["title"].startswith("repair")]

    def test_one_build_serves_the_fleet(self):
        old = torch("2.5.1", "sm_70 sm_75 sm_80 sm_90", "12.4")
        (step,) = self.plan(old, "t4,driver=535 h100 b200")
        self.assertRegex(step["title"], r"^install torch 2\.\d+\.\d for CUDA 12\.8$")
        self.assertRegex(step["commands"][-1], r"^RUN /opt/venv/bin/python -m pip install torch==2")
        self.assertEqual(self.plan(old, "t4 h100"), [])
        titles = [step["title"] for step in self.plan(old, "k80 b200")]
        self.assertEqual(len(titles), 2)
        self.assertIn("no single build can serve this fleet, so in an image for k80", titles[0])

    def test_pins_are_respected(self):
        old = torch("2.5.1", "sm_80", "12.4")
        (step,) = self.plan(old | user_of("torch<2.9"), "b200")
        self.assertIn("torch==2.8.0", step["commands"][-1])
        (step,) = self.plan(old | user_of("torch==2.5.1"), "b200")
        self.assertIn("app requires torch==2.5.1", step["cautions"][0])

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
        self.assertIn("the same goes for torch 2.11.0", text)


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

    def test_an_unknown_package(self):
        self.refused("did you mean 'torch'", "suggest", "torhc", "--target=t4")
