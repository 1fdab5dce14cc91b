"""dsvalidate.yaml."""

import re
import shlex

from datasets import Image, csv_text, records
from support import ROOT, CliTest

GOOD = ("cat", 10, 10, 90, 60)
NARROW = ("cat", 100, 10, 105, 60)
SWAPPED = ("dog", 90, 10, 20, 60)


class ConfigTest(CliTest):
    def setUp(self):
        super().setUp()
        self.write("data/boxes.csv", csv_text([Image("a.png", [GOOD, NARROW])]))
        self.write("other/boxes.csv", csv_text([Image("b.png", [GOOD, SWAPPED])]))
        (self.dir / "src/deep").mkdir(parents=True)

    def configure(self, text, name="dsvalidate.yaml"):
        self.write(name, text + "\nimage-check: none\n")

    def test_is_found_upward_and_its_paths_start_at_its_folder(self):
        self.configure("datasets: [data]\nmin-size: 8px\nfail-on: warning")
        report = self.json("lint", cwd=self.dir / "src/deep", status=1)
        self.assertEqual(report["config"], "../../dsvalidate.yaml")
        self.assertEqual([d["path"] for d in report["datasets"]], ["../../data/boxes.csv"])
        self.assertEqual(report["summary"]["by_rule"], {"box-too-small": 1})
        self.assertIn("dsvalidate.yaml", self.cli("lint").stdout)

    def test_flags_win(self):
        self.configure("datasets: data\nmin-size: 8px\nfail-on: warning")
        self.cli("lint", "--fail-on", "error", status=0)
        self.assertEqual(self.rules("--min-size", "2px"), {})
        self.assertEqual(self.rules("other"), {"box-swapped": 1})
        self.assertNotIn("config", self.json("lint", "data", "--no-config", status=0))

    def test_a_model_flag_replaces_the_configured_pipeline(self):
        self.configure("datasets: data\npipeline: absent.config")
        self.assertIn("absent.config", self.cli("lint", status=2).stderr)
        self.cli("lint", "--model", "centernet", status=0)

    def test_rule_levels(self):
        self.configure("min-size: 8px\nrules:\n  box-swapped: off\n  box-too-small: error")
        findings = self.json("lint", "data", "other", status=1)["findings"]
        self.assertEqual([(f["rule"], f["severity"]) for f in findings], [("box-too-small", "error")])
        self.assertEqual(self.rules("other", "--select", "box-swapped"), {"box-swapped": 1})

    def test_an_excluded_path_starts_at_the_configs_folder(self):
        self.write("src/other/boxes.csv", csv_text([Image("c.png", [GOOD])]))
        for pattern, left in [("./other", ["data", "src/other"]), ("other", ["data"])]:
            self.configure(f"exclude: [{pattern}]")
            paths = [d["path"] for d in self.json("lint")["datasets"]]
            self.assertEqual(paths, [f"{folder}/boxes.csv" for folder in left])

    def test_min_size_makes_fix_drop_nothing(self):
        self.configure("datasets: data\nmin-size: 8px")
        summary = self.json("fix", "--all", "--ignore", "image-missing")["summary"]
        self.assertEqual((summary["changes"], summary["by_rule"]), (0, {"box-too-small": 1}))

    def test_the_suggested_command_works(self):
        self.configure("datasets: ../other", name="src/my settings.yaml")
        here = self.dir / "src/deep"
        last_line = self.cli(
            "lint", "--config", "../my settings.yaml", cwd=here, status=1
        ).stdout.splitlines()[-1]
        self.cli(*shlex.split(last_line)[1:], cwd=here, status=0)
        self.assertTrue((self.dir / "other/boxes.fixed.csv").exists())

    def test_other_commands_read_it(self):
        self.write("train.record", records([Image("a.png", [GOOD])]))
        self.write("dsvalidate.yaml", "datasets: train.record\n")
        self.assertIn("a.png", self.cli("show", "--record", 0, cwd=self.dir / "src", status=0).stdout)

    def test_windows_encodings_and_an_empty_file(self):
        for content in ["fail-on: never\r\n".encode(codec) for codec in ("utf-8-sig", "utf-16")]:
            self.write("dsvalidate.yaml", content)
            self.cli("lint", "other", status=0)
        self.write("dsvalidate.yaml", "# nothing yet\n")
        self.cli("lint", "other", status=1)

    def test_the_manual_lists_every_key(self):
        self.write("dsvalidate.yaml", "zzzzzzzz: 1\n")
        keys = self.cli("lint", status=2).stderr.split("the keys are ")[1].strip().split(", ")
        manual = (ROOT / "docs/configuration.md").read_text().split("## Baselines")[0]
        self.assertCountEqual(re.findall(r"^\| `([\w-]+)` \|", manual, re.MULTILINE), keys)

    def test_a_path_that_is_not_utf8_is_refused_and_a_comment_is_not(self):
        self.write("dsvalidate.yaml", "# données\nfail-on: never\n".encode("cp1252"))
        self.cli("lint", "other", status=0)
        self.write("dsvalidate.yaml", "exclude: données\n".encode("cp1252"))
        self.assertIn("not UTF-8", self.cli("lint", status=2).stderr)

    def test_mistakes_are_named(self):
        for text, words in [
            ("fail-on: note\nmin_size: 4px", ["dsvalidate.yaml:2", '"min-size"']),
            ("rules:\n  box-swaped: off", ["dsvalidate.yaml:2", '"box-swapped"']),
            ("rules:\n  box-swapped: warnig", ['"warning"']),
            ("rules: [box-swapped]", ["rule-id: level"]),
            ("model: ssd-mobilnet", ['"ssd-mobilenet"']),
            ("min-size: 16", ["min-size"]),
            ("baseline:", ["one value"]),
            ("datasets: {a: b}", ["list of paths"]),
            ("fail-on: note\nfail-on: never", ["twice"]),
            ("future: 1\nversion: 2", ["version 1"]),
            ("- data", ["key: value"]),
            ("datasets: [data", ["dsvalidate.yaml:"]),
        ]:
            with self.subTest(text):
                self.write("dsvalidate.yaml", text + "\n")
                message = self.cli("lint", status=2).stderr
                for word in words:
                    self.assertIn(word, message)
        self.assertIn("absent.yaml", self.cli("lint", "--config", "absent.yaml", status=2).stderr)
