"""DataFrames."""

import importlib.util
import sys
import unittest
from unittest import mock

import dsvalidate
from package_support import GOOD, STICKS_OUT, SWAPPED, PackageTest


@unittest.skipUnless(importlib.util.find_spec("pandas"), "needs pandas")
class FrameTest(PackageTest):
    def test_a_row_a_finding_and_whole_numbers_with_gaps_stay_whole(self):
        paths = [self.boxes(GOOD, SWAPPED, kind="tfrecord"), self.boxes(STICKS_OUT, folder="more")]
        frame = dsvalidate.lint(paths, select="box").to_pandas().set_index("rule")
        self.assertEqual(sorted(frame.index), ["box-out-of-bounds", "box-swapped"])
        self.assertEqual(frame["record"].dropna().to_dict(), {"box-swapped": 1})
        self.assertEqual(frame["line"].dropna().to_dict(), {"box-out-of-bounds": 2})
        self.assertEqual(str(frame["record"].dtype), "Int64")

    def test_a_clean_report_has_the_same_columns(self):
        clean = dsvalidate.lint(self.boxes(GOOD, folder="good")).to_pandas()
        self.assertEqual(len(clean.query("severity == 'error'")), 0)
        self.assertEqual(dict(clean.dtypes), dict(dsvalidate.lint(self.boxes(SWAPPED)).to_pandas().dtypes))

    def test_changes(self):
        frame = dsvalidate.fix(self.boxes(STICKS_OUT), dry_run=True).changes_to_pandas()
        self.assertEqual(
            frame[["action", "old", "new"]].values.tolist(), [["clip", {"xmax": 240}, {"xmax": 200}]]
        )


class WithoutPandasTest(PackageTest):
    def test_only_the_frame_needs_it(self):
        with mock.patch.dict(sys.modules, pandas=None):
            report = dsvalidate.lint(self.boxes(SWAPPED))
            self.assertRaisesRegex(ImportError, "needs pandas", report.to_pandas)
