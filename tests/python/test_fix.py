"""fix(), and the report that it returns."""

import math
from pathlib import Path

import dsvalidate
from package_support import GOOD, STICKS_OUT, SWAPPED, PackageTest
from support import SAMPLES, tree


class FixTest(PackageTest):
    def test_a_bare_fix_writes_a_corrected_copy(self):
        path = self.boxes(SWAPPED, STICKS_OUT)
        before = Path(path).read_text()
        report = dsvalidate.fix(path)
        self.assertEqual((report.ok, report.outputs), (True, ("data/boxes.fixed.csv",)))
        after = before.replace("90,10,20,60", "20,10,90,60").replace("240", "200")
        self.assertEqual([Path(each).read_text() for each in (path, *report.outputs)], [before, after])
        self.assertEqual(
            [(each.action, each.line, each.old, each.new) for each in report.changes],
            [
                ("swap-coords", 2, {"xmin": 90, "xmax": 20}, {"xmin": 20, "xmax": 90}),
                ("clip", 3, {"xmax": 240}, {"xmax": 200}),
            ],
        )
        self.assertIn("Wrote data/boxes.fixed.csv", str(report))

    def test_naming_a_repair_runs_just_that_and_the_rest_remains(self):
        report = dsvalidate.fix(self.boxes(SWAPPED, STICKS_OUT), clip=True, output=Path("out.csv"))
        self.assertEqual((report.summary.by_action, report.outputs), ({"clip": 1}, ("out.csv",)))
        self.assertRaisesRegex(dsvalidate.FindingsError, "box-swapped", report.raise_for_errors)

    def test_classes_are_renamed_by_a_mapping_or_by_the_flags_words(self):
        path = self.boxes(GOOD, label="a=b")
        for renames in ({"a=b": "dog"}, "a=b=dog", ["a=b=dog"]):
            (change,) = dsvalidate.fix(path, map_class=renames, insist=False, dry_run=True).changes
            self.assertEqual((change.old, change.new), ({"class": "a=b"}, {"class": "dog"}))
        self.assertRaises(ValueError, dsvalidate.fix, path, map_class={"a": "b=dog"})
        self.assertRaises(ValueError, dsvalidate.fix, path, map_class={})

    def test_a_dry_run_writes_nothing_and_nan_is_a_float(self):
        path = self.boxes(GOOD, (10, math.nan, 50, 50), kind="tfrecord")
        before = tree(self.dir)
        report = dsvalidate.fix(path, drop_invalid=True, dry_run=True)
        self.assertEqual((report.outputs, report.would_write), ((), ("data/boxes.fixed.record",)))
        self.assertEqual(tree(self.dir), before)
        (change,) = report.changes
        self.assertTrue(math.isnan(change.old["ymin"]))
        self.assertEqual((change.new, report.summary.dropped_by_class), (None, {"cat": 1}))

    def test_in_place_names_the_backup(self):
        path = self.boxes(SWAPPED)
        before = Path(path).read_bytes()
        (backup,) = dsvalidate.fix(path, in_place=True).backups
        self.assertIn(before, [file.read_bytes() for file in Path(backup).rglob("*.csv")])
        self.assertTrue(dsvalidate.lint(path).ok)

    def test_a_refusal_is_reported(self):
        # A CSV keeps an image's last row.
        report = dsvalidate.fix(self.boxes(GOOD, (10, 10, 10, 50)), drop_invalid=True)
        self.assertEqual([(each.count, each.line) for each in report.left_alone], [(1, 3)])
        self.assertIn(report.left_alone[0].reason, str(report))

    def test_dropping_every_object_does_not_pass(self):
        report = dsvalidate.fix(self.boxes(GOOD, kind="tfrecord"), min_size=0.9)
        self.assertRaisesRegex(dsvalidate.FindingsError, "(?i)no object", report.raise_for_errors)

    def test_an_output_is_replaced_only_by_force(self):
        path = self.boxes(SWAPPED)
        output = self.write("out.csv", "mine")
        self.assertRaisesRegex(dsvalidate.Error, "out.csv", dsvalidate.fix, path, output=output)
        self.assertEqual(output.read_text(), "mine")
        dsvalidate.fix(path, output=output, force=True)
        self.assertIn("20,10,90,60", output.read_text())

    def test_no_field_of_the_json_is_lost(self):
        paths = sorted(SAMPLES.glob("*/broken"))
        document = self.json("fix", *paths, "--all", "--dry-run")
        report = dsvalidate.fix(paths, all=True, dry_run=True)
        pairs = [(document, report), (document["summary"], report.summary)]
        for key in ("changes", "left_alone"):
            self.assertEqual(len(document[key]), len(getattr(report, key)))
            pairs += zip(document[key], getattr(report, key))
        self.assertEqual(
            [key for fields, record in pairs for key in fields if not hasattr(record, key)], ["schema"]
        )
