"""SARIF, JUnit and GitHub reports, and --output."""

import json
import os
import re
import xml.etree.ElementTree as ET
from urllib.parse import unquote, unquote_to_bytes

from datasets import Image, csv_text, records
from support import SAMPLES, CliTest, png, tree

GOOD = ("cat", 10, 10, 90, 60)
TINY = ("dog", 100, 10, 101, 60)
SWAPPED = ("dog", 90, 10, 20, 60)
HOSTILE = b'<a>&"\n::error::x\r\x1b[2J\xff\xef\xbf\xbf]]>{0}[a](b)%0A##[group]`,'


class CiReportTest(CliTest):
    def setUp(self):
        super().setUp()
        self.write("data/boxes.csv", csv_text([Image("a.png", [GOOD, TINY, SWAPPED])]))

    def report(self, kind, *args, **options):
        env = {**os.environ, "GITHUB_STEP_SUMMARY": str(self.dir / "summary.md")}
        return self.cli("lint", "--image-check", "none", "--format", kind, *args, env=env, **options).stdout

    def sarif(self, *args, **options):
        return json.loads(self.report("sarif", *args, **options))["runs"][0]

    def test_sarif_locates_from_the_repository_root_and_puts_errors_first(self):
        (self.dir / ".git").mkdir()
        run = self.sarif(cwd=self.dir / "data", status=1)
        places = [(r["ruleId"], r["level"], r["locations"][0]["physicalLocation"]) for r in run["results"]]
        file = {"artifactLocation": {"uri": "data/boxes.csv"}}
        self.assertEqual(
            places,
            [
                ("box-swapped", "error", {**file, "region": {"startLine": 4}}),
                ("box-too-small", "warning", {**file, "region": {"startLine": 3}}),
            ],
        )
        rules = run["tool"]["driver"]["rules"]
        self.assertEqual([rule["id"] for rule in rules], ["box-swapped", "box-too-small"])
        self.assertIn("--swap-coords", rules[0]["help"]["text"])

    def test_sarif_fingerprints_are_distinct_and_survive_reordering(self):
        prints = []
        for boxes in ([GOOD, GOOD, GOOD, SWAPPED], [SWAPPED, GOOD, GOOD, GOOD]):
            self.write("data/boxes.csv", csv_text([Image("a.png", boxes)]))
            prints.append(
                {r["partialFingerprints"]["primaryLocationLineHash"] for r in self.sarif()["results"]}
            )
        self.assertEqual(len(prints[0]), 3)
        self.assertEqual(*prints)

    def test_many_findings_stay_inside_the_limits_with_exact_totals(self):
        images = [Image(f"{i}.png", [GOOD, TINY, SWAPPED]) for i in range(1200)]
        self.write("data/boxes.csv", csv_text([*images, Image("last.png", [GOOD, ("cat", 5, 5, 5, 9)])]))
        self.write("dsvalidate.yaml", "version: 1\nrules: {coords-suspect: off}\n")
        run = self.sarif()
        self.assertEqual((len(run["results"]), run["properties"]["leftOut"]), (2001, 400))
        self.assertEqual(len(self.sarif("--max-findings", 0)["results"]), 2401)
        log = self.report("github")
        self.assertEqual(
            [len(re.findall(f"^::{level} ", log, re.M)) for level in ("error", "warning")], [10, 10]
        )
        self.assertIn("title=box-empty", log)
        self.assertIn("| 1200 | `box-swapped` |", (self.dir / "summary.md").read_text())

    def test_junit_fails_what_fails_the_run(self):
        for level, expected in [("error", (2, 1, 1)), ("warning", (2, 2, 0)), ("never", (3, 0, 2))]:
            suite = ET.fromstring(self.report("junit", "--fail-on", level)).find("testsuite")
            self.assertEqual(tuple(int(suite.get(key)) for key in ("tests", "failures", "skipped")), expected)
            tags = ("testcase", "testcase/failure", "testcase/skipped")
            self.assertEqual(tuple(len(suite.findall(tag)) for tag in tags), expected)

    def test_github_annotates_and_adds_to_the_summary(self):
        self.write("summary.md", "earlier\n")
        log = self.report("github", status=1)
        self.assertTrue(log.startswith("::error file=data/boxes.csv,line=4,title=box-swapped::"), log)
        self.assertRegex((self.dir / "summary.md").read_text(), r"\Aearlier\n\n## dsvalidate failed: 1 error")

    def test_hostile_names_stay_text(self):
        name = os.fsdecode(HOSTILE + b".record")
        self.write(name, records([Image(HOSTILE, [GOOD, (HOSTILE, 90, 10, 20, 60)])]))
        only = (name, "--select", "box-swapped")
        for kind in ("text", "json", "sarif", "junit", "github"):
            self.assertNotRegex(self.report(kind, *only, status=1), "[\x1b\r]")

        (result,) = self.sarif(*only)["results"]
        uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        self.assertRegex(uri, r"\A[\w.%]+\Z")
        self.assertEqual(unquote_to_bytes(uri), HOSTILE + b".record")
        self.assertIn(r"{{0}}\[a\](b)", result["message"]["text"])

        self.assertIn('<a>&"', ET.fromstring(self.report("junit", *only)).find(".//failure").text)

        annotation, *others = self.report("github", *only).splitlines()
        message = re.fullmatch(r"::error file=[^:,]+,title=box-swapped::(.*)", annotation).group(1)
        self.assertIn("%0A##[group]", unquote(message))
        self.assertFalse([line for line in others if line.lstrip().startswith("::") or "##[" in line])
        page = (self.dir / "summary.md").read_text().splitlines()
        self.assertEqual({line[:4] for line in page if "<a>" in line}, {"    "})

        self.cli("lint", *only, "--write-baseline", "known.json", "--baseline-all", status=0)
        self.assertEqual(len((self.dir / "known.json").read_text("ascii").splitlines()), 3)
        self.cli("lint", *only, "--baseline", "known.json", status=0)

    def test_output_takes_the_report_and_the_terminal_keeps_the_summary(self):
        shown = self.cli("lint", "--output", "report.sarif", status=1).stdout
        self.assertIn("Found 1 error", shown)
        self.assertEqual(json.loads((self.dir / "report.sarif").read_text())["version"], "2.1.0")

    def test_reports_are_not_taken_for_datasets(self):
        for name in ("report.xml", "report.json", "report.sarif", "report.txt", "report.xml"):
            self.cli("lint", "--output", name)
        self.assertEqual([d["path"] for d in self.json("lint")["datasets"]], ["data/boxes.csv"])

    def test_output_refuses_an_input_and_a_missing_folder(self):
        before = (self.dir / "data/boxes.csv").read_bytes()
        self.assertIn("input", self.cli("lint", "--output", "data/boxes.csv", status=2).stderr)
        self.assertEqual((self.dir / "data/boxes.csv").read_bytes(), before)
        self.assertIn("no folder", self.cli("lint", "--output", "absent/report.xml", status=2).stderr)

    def test_output_replaces_no_labels_whether_or_not_they_are_checked(self):
        for kind, suffix in [("voc", "xml"), ("coco", "json"), ("tfrecord", "record")]:
            folder = self.copy(SAMPLES / kind / "healthy", kind)
            before = tree(folder)
            labels = min(folder.rglob(f"*.{suffix}"))
            for checked in (folder, "data"):
                self.assertIn("not replaced", self.cli("lint", checked, "-o", labels, status=2).stderr)
            self.assertEqual(tree(folder), before)

    def test_output_replaces_no_other_part_of_a_dataset(self):
        parts = {
            "images/a.png": png(8, 8),
            "images/no_extension": png(8, 8),
            "images/damaged.JPG": b"half an upload",
            "classes.txt": b"cat\ndog\n",
            "obj.names": b"cat\n",
            "train.txt": b"images/a.png\r\n\r\nimages/b c.jpg\r\n",
            "ImageSets/Main/val.txt": b"000001\n",
            "map.pbtxt": b'item { id: 1 name: "cat" }',
            "pipeline.config": b"model { ssd { num_classes: 1 } }",
        }
        for name, content in parts.items():
            with self.subTest(name):
                path = self.write(f"other/{name}", content)
                self.assertIn("not replaced", self.cli("lint", "data", "-o", path, status=2).stderr)
                self.assertEqual(path.read_bytes(), content)

    def test_output_replaces_an_earlier_report(self):
        for suffix in ("txt", "json", "sarif", "xml", "html") * 2:
            self.cli("lint", "data", "--output", f"report.{suffix}", status=1)

    def test_a_long_name_is_cut_between_characters(self):
        for start in ("", "a", "ab"):
            self.write("data/boxes.csv", csv_text([Image(start + "\u732b" * 20_000, [GOOD, SWAPPED])]))
            for kind in ("sarif", "junit", "github"):
                report = self.report(kind, status=1)
                self.assertIn("\u732b...", report)
                self.assertLess(len(report), 10_000)
