"""Waivers."""

from support import Case, ops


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
