"""lint(), and the report that it returns."""

import dataclasses
import json
import os
import pickle
from pathlib import Path

import dsvalidate
from package_support import GOOD, STICKS_OUT, SWAPPED, PackageTest
from support import SAMPLES


class ReportTest(PackageTest):
    def test_a_finding_has_its_place_and_repair(self):
        path = self.boxes(GOOD, SWAPPED)
        report = dsvalidate.lint(path)
        (finding,) = report.findings
        self.assertEqual((finding.rule, finding.severity), ("box-swapped", "error"))
        self.assertEqual(
            (finding.file, finding.line, finding.image, finding.label), (path, 3, "1.png", "cat")
        )
        self.assertEqual((finding.fix, finding.record), ("--swap-coords", None))
        self.assertEqual((report.ok, report.summary.by_rule), (False, {"box-swapped": 1}))
        self.assertEqual(
            [(each.format, each.images, each.objects) for each in report.datasets], [("csv", 2, 2)]
        )

    def test_no_field_of_the_json_is_lost(self):
        def given(record):
            fields = json.loads(json.dumps(dataclasses.asdict(record)))
            return {name: value for name, value in fields.items() if value is not None}

        paths = [*sorted(SAMPLES.glob("*/broken")), SAMPLES / "pedestrians"]
        self.cli("lint", *paths, "--select", "box-duplicate", "--write-baseline", "known.json")
        document = self.json("lint", *paths, "--baseline", "known.json")
        report = dsvalidate.lint(paths, baseline="known.json")
        self.assertEqual([given(each) for each in report.findings], document["findings"])
        self.assertEqual([given(each) for each in report.datasets], document["datasets"])
        self.assertEqual(given(report.summary), document["summary"])
        self.assertEqual([key for key in document if not hasattr(report, key)], ["schema"])

    def test_fields_of_a_later_binary_are_passed_over(self):
        document = self.json("lint", self.boxes(SWAPPED))
        for part in (document, document["summary"], document["findings"][0], document["datasets"][0]):
            part["novelty"] = 1
        self.assertEqual(dsvalidate.Report.from_json(document, ok=False).findings[0].rule, "box-swapped")

    def test_it_can_be_logged_as_plain_data(self):
        logged = json.loads(json.dumps(dataclasses.asdict(dsvalidate.lint(self.boxes(SWAPPED)))))
        self.assertEqual((logged["ok"], logged["findings"][0]["rule"]), (False, "box-swapped"))

    def test_totals_stay_exact_under_max_findings(self):
        report = dsvalidate.lint(self.boxes(SWAPPED, SWAPPED, SWAPPED), max_findings=1)
        self.assertEqual((len(report.findings), report.summary.errors), (1, 3))
        self.assertIn("(and 2 more)", str(report))

    def test_a_label_cannot_drive_the_terminal(self):
        report = dsvalidate.lint(self.boxes(SWAPPED, folder="a\x1b[2Jb"))
        for text in (str(report), repr(report), repr(report.findings[0])):
            self.assertIn(r"a\x1b[2Jb", text)
            self.assertNotIn("\x1b", text)


class GateTest(PackageTest):
    def test_errors_raise_with_the_place_and_the_repair(self):
        report = dsvalidate.lint(self.boxes(SWAPPED, STICKS_OUT))
        with self.assertRaises(dsvalidate.FindingsError) as caught:
            report.raise_for_errors()
        self.assertIs(caught.exception.report, report)
        for part in ("2 errors", "data/boxes.csv:2", "error[box-swapped]", "swap_coords=True", "clip=True"):
            self.assertIn(part, str(caught.exception))

    def test_a_report_is_true_only_if_it_passes(self):
        self.assertTrue(dsvalidate.lint(self.boxes(GOOD)))
        self.assertFalse(dsvalidate.lint(self.boxes(SWAPPED)))

    def test_warnings_pass_unless_fail_on_says_otherwise(self):
        path = self.boxes((10, 10, 11, 11))
        report = dsvalidate.lint(path)
        self.assertEqual((report.ok, report.summary.warnings), (True, 1))
        report.raise_for_errors()
        self.assertRaises(dsvalidate.FindingsError, dsvalidate.lint(path, fail_on="warning").raise_for_errors)

    def test_the_config_file_is_obeyed(self):
        self.write("dsvalidate.yaml", f"datasets: [{self.boxes(SWAPPED)}]\nrules: {{box-swapped: note}}\n")
        report = dsvalidate.lint()
        self.assertEqual((report.ok, report.summary.notes), (True, 1))
        self.assertFalse(dsvalidate.lint(no_config=True).ok)

    def test_a_job_not_done_is_an_error_and_no_report(self):
        with self.assertRaisesRegex(dsvalidate.Error, "absent.record") as caught:
            dsvalidate.lint("absent.record")
        self.assertNotIsInstance(caught.exception, dsvalidate.FindingsError)

    def test_the_exception_crosses_between_processes(self):
        report = dsvalidate.lint(self.boxes(SWAPPED))
        with self.assertRaises(dsvalidate.FindingsError) as caught:
            report.raise_for_errors()
        copy = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual((str(copy), copy.report), (str(caught.exception), report))


class PathTest(PackageTest):
    def test_every_way_to_name_paths(self):
        path = self.boxes(SWAPPED)
        for paths in (
            path,
            Path(path),
            os.fsencode(path),
            [path],
            Path("data").glob("*.csv"),
            "data/*.csv",
            None,
        ):
            with self.subTest(paths):
                self.assertEqual(dsvalidate.lint(paths).summary.by_rule, {"box-swapped": 1})

    def test_a_name_is_never_a_flag_or_shell_text(self):
        record = Path(self.boxes(SWAPPED, kind="tfrecord")).read_bytes()
        for name in ("--help", "-", "a b;$(c)'.record", "é\n.record"):
            with self.subTest(name):
                self.write(name, record)
                self.assertEqual(dsvalidate.lint(Path(name)).summary.by_rule, {"box-swapped": 1})

    def test_a_glob_that_matched_nothing_does_not_lint_the_working_folder(self):
        self.boxes(GOOD)
        self.assertRaisesRegex(ValueError, "empty", dsvalidate.lint, Path().glob("*.record"))

    def test_an_open_file_is_not_read_as_a_list_of_paths(self):
        with open(self.boxes(GOOD)) as file:
            self.assertRaises(TypeError, dsvalidate.lint, file)

    def test_more_paths_than_a_command_line_holds(self):
        paths = ["x" * 200] * (os.sysconf("SC_ARG_MAX") // 200 + 1)
        self.assertRaisesRegex(dsvalidate.Error, "too many paths", dsvalidate.lint, paths)
