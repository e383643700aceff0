"""A newcomer's slips: none may pass in silence, or destroy anything."""

from support import Case, library, ops


class Slips(Case):
    def setUp(self):
        super().setUp()
        self.write("a.so", library("sm_80 compute_80"))

    def test_what_was_meant_is_suggested(self):
        for arguments, hint in {
            ("help",): "did you mean '--help'",
            ("a.so", "list"): "the command must come first",
            ("a.so", "a100"): "did you mean --target a100",
            ("a.so", "--gpu", "a100"): "did you mean '--target'",
            ("a.so", "--target=80"): "did you mean 'sm_80'",
            (
                "a.so",
                "--fleet",
                self.write("f.toml", "[target.a]\ndriver = 535.104.05"),
            ): "needs quotes",
        }.items():
            self.refused(hint, *arguments)

    def test_a_broken_wheel_in_a_directory_is_not_passed_over(self):
        self.write("dist", {"a.so": library("sm_80"), "b.whl": "PK"})
        self.refused("b.whl: it is not a tar or zip file", "dist", "--target=a100")

    def test_a_pass_that_may_not_mean_what_it_seems_says_so(self):
        for arguments, remark in {
            ("a.so", "--target=12.4"): "not a CUDA version",
            ("a.so", "--target=a100,driver=5350"): "the newest known branch",
            ("a.so", "--target=t4", "--shard=1/2"): "nothing is checked",
        }.items():
            self.assertIn(remark, self.imgcheck(*arguments, status=0).stderr)

    def test_a_shard_does_not_let_a_command_start_unchecked(self):
        self.imgcheck("a.so", "--target=t4", "--shard=1/2", "--", "true", status=1)

    def test_platform_holds_for_an_image_that_has_only_another(self):
        self.image(ops("sm_80"))
        self.assertIn(
            "wrong-cpu",
            self.imgcheck("image", "--target=a100", "--platform=linux/arm64", status=1).stdout,
        )

    def test_scan_does_not_overwrite_its_source(self):
        self.refused("would overwrite", "scan", "a.so", "-o", "./a.so")
        self.refused("takes -o FILE", "scan", "a.so", "-o", "json=b.json")
        self.imgcheck("a.so", "--target=a100", status=0)

    def test_the_directory_that_scan_filled_is_a_source(self):
        self.imgcheck("scan", "a.so", self.image(ops("sm_90")), "-o", "saved/", status=0)
        verdicts = [one["verdict"] for one in self.report("saved", "--target=a100")["targets"]]
        self.assertEqual(verdicts, ["pass", "fail"])

    def test_what_a_file_on_its_own_lacks_is_from_outside(self):
        self.write("b.so", library("sm_80", "libcublas.so.12"))
        self.assertIn(
            "libcublas.so.12 => expected from the system",
            self.imgcheck("b.so", "--target=a100", "-v").stdout,
        )
