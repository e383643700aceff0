"""Each format is valid, and nothing from an image is more than text in it."""

import html.parser
import json
import os
import re
import unittest
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
from support import BUILD, ROOT, Case, library, ops

NASTY = '<script>a</script>|"&]]>[b](c)@d\x1b[2J\udcff\n.so'.replace("/", "")


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags = []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))


class Merging(Case):
    def test_builds_for_two_cuda_releases_are_two_findings(self):
        images = [self.image(ops("sm_80", toolkit=cuda), name=cuda) for cuda in ("12.4", "13.0")]
        text = self.imgcheck(*images, "--target=a100,driver=470", "--target=a10,driver=470").stdout
        self.assertEqual(text.count("error[driver-too-old]"), 2)
        for cuda in ("12.4", "13.0"):
            self.assertIn(f"is built for CUDA {cuda},", text)

    def test_alike_files_are_one_finding_in_every_format(self):
        ptx = b".version 8.0\n.target sm_90\n.entry kernel() {}\n"
        self.write("store", {f"{number}.ptx": ptx for number in range(30)})
        for name in ("text", "json", "junit", "sarif", "markdown"):
            report = self.imgcheck("store", "--target=t4", "-v", "--format", name).stdout
            self.assertEqual(report.count("also affects 29 similar files"), 1, name)
            self.assertNotIn("in 17.ptx", report)
        page = self.imgcheck("store", "--target=t4", "--format=html").stdout
        self.assertEqual(page.split("<h2>Findings")[1].count("no-kernel-image"), 1)
        self.assertEqual(len(self.report("store", "--target=t4")["targets"][0]["files"]), 30)


class Reports(Case):
    def setUp(self):
        super().setUp()
        self.image(ops("sm_80 compute_80!"), {NASTY: library("sm_75 sm_80")})
        self.write(
            "waivers",
            '[[waiver]]\nrule = "ptx-jit"\nreason = "<b>slow</b>"\n[[waiver]]\nrule = "wrong-cpu"\nreason = "none"',
        )
        outputs = [
            f"--output={name}={name}" for name in ("json", "junit", "sarif", "markdown", "html")
        ]
        self.text = self.imgcheck(
            "image",
            "--target=t4",
            "--target=a100",
            "--target=h100",
            "--waivers=waivers",
            "-v",
            *outputs,
            status=1,
        ).stdout

    def read(self, name):
        return (self.dir / name).read_text(encoding="utf-8")

    def test_no_control_character_gets_through(self):
        for text in (self.text, *map(self.read, ("json", "junit", "sarif", "markdown", "html"))):
            self.assertNotIn("\x1b", text)
            self.assertIn("script", text)

    def test_json_of_every_command_fits_its_schema(self):
        schema = json.loads((ROOT / "docs/imgcheck.schema.json").read_text())
        jsonschema.Draft202012Validator.check_schema(schema)
        self.env |= {"LD_LIBRARY_PATH": str(BUILD / "tests/fake"), "FAKE_GPUS": "Tesla T4:75"}
        old = self.image(ops("sm_90"), name="old")
        commands = {
            "listing": ["list", "-v", "image"],
            "host": ["host"],
            "targets": ["targets"],
            "requirements": ["requires", "image"],
            "difference": ["diff", old, "image"],
            "explanation": ["explain", "209"],
            "check": ["image", "gone"],
        }
        reports = [(kind, self.report(*command)) for kind, command in commands.items()] + [
            ("check", json.loads(self.read("json")))
        ]
        self.env["FAKE_GPUS"] = ""
        # Users' validators must let new keys through. This one must not, so that none goes undescribed.
        strict = json.loads(
            json.dumps(schema).replace(
                '"properties":', '"additionalProperties": false, "properties":'
            )
        )
        for kind, report in [*reports, ("check", self.report("image"))]:
            jsonschema.validate(report, schema)
            jsonschema.validate(report, {"$defs": strict["$defs"], "$ref": f"#/$defs/{kind}"})
        self.assertRaises(
            jsonschema.ValidationError,
            jsonschema.validate,
            reports[-1][1] | {"verdict": "fine"},
            schema,
        )

    def test_junit(self):
        suites = ElementTree.fromstring(self.read("junit"))
        self.assertEqual((suites.get("tests"), suites.get("failures")), ("3", "2"))
        self.assertEqual(
            [case.find("failure") is None for case in suites.iter("testcase")], [False, True, False]
        )
        self.assertIn("unused waiver", suites.find("testsuite/system-err").text)

    def test_sarif(self):
        (sarif,) = json.loads(self.read("sarif"))["runs"]
        # GitHub goes by the level and by its own fingerprint alone.
        self.assertEqual([one["level"] for one in sarif["results"]], ["error", "error", "note"])
        for one in sarif["results"]:
            self.assertRegex(one["partialFingerprints"]["primaryLocationLineHash"], "^[0-9a-f]+:1$")
        self.assertEqual(
            [
                (one["ruleId"], one["properties"]["targets"], "suppressions" in one)
                for one in sarif["results"]
            ],
            [
                ("no-kernel-image", ["t4"], False),
                ("no-kernel-image", ["h100"], False),
                ("ptx-jit", ["h100"], True),
            ],
        )
        self.assertIn("ptx-jit", [rule["id"] for rule in sarif["tool"]["driver"]["rules"]])

    @unittest.skipUnless(
        "SARIF_SCHEMA" in os.environ, "SARIF_SCHEMA names no copy of OASIS's schema"
    )
    def test_sarif_fits_its_schema(self):
        jsonschema.validate(
            json.loads(self.read("sarif")), json.loads(Path(os.environ["SARIF_SCHEMA"]).read_text())
        )

    def test_markdown(self):
        rows = [line for line in self.read("markdown").splitlines() if line.startswith("|")]
        self.assertEqual({row.replace("\\|", "").count("|") for row in rows}, {5})
        self.assertIn("| myops 1.2.0 | **FAIL** | ok | waived |", rows)
        prose = re.sub(r"\n\n(    .*\n)+", "", self.read("markdown"))  # An indented block is code.
        for markup in ("<script", "<b>", "[b](c)", "@d"):
            self.assertNotIn(markup, prose)

    def test_html_stands_alone_and_each_cell_has_its_details(self):
        tags = Page(self.read("html")).tags
        self.assertFalse(
            [
                tag
                for tag, attributes in tags
                if tag in ("script", "b", "link") or "src" in attributes
            ]
        )
        links = {attributes["href"] for tag, attributes in tags if tag == "a"} - {"#-"}
        self.assertEqual(
            links, {"#" + attributes["id"] for tag, attributes in tags if tag == "aside"}
        )
        self.assertEqual(len(links), 9)
