"""The HTML report, and a report as the output of a notebook's cell."""

import os
import subprocess
import sys
import unittest
from pathlib import Path

import dsvalidate
from browser import CHROMIUM, Browser
from package_support import GOOD, STICKS_OUT, SWAPPED, PackageTest

MARKUP = "\"'></iframe><img src=x onerror=top.hit=1>&amp;"


class PageTest(PackageTest):
    def test_it_is_the_commands_page_wherever_the_program_has_moved(self):
        path = self.boxes(SWAPPED, STICKS_OUT)
        report = dsvalidate.lint(path, ignore="box-swapped")
        os.chdir("data")
        self.assertEqual(
            report.to_html(), self.cli("lint", path, "--ignore=box-swapped", "--format=html").stdout
        )

    def test_data_that_has_changed_is_not_shown_as_the_report(self):
        report = dsvalidate.lint(self.boxes(SWAPPED))
        self.boxes(GOOD)
        self.assertRaisesRegex(dsvalidate.Error, "changed", report.to_html)
        self.assertRegex(report._repr_html_(), r"(?s)^<pre.*changed.*error\[box-swapped\]")

    def test_showing_a_report_does_not_write_its_baseline_again(self):
        report = dsvalidate.lint(self.boxes(SWAPPED), write_baseline="known.json", baseline_all=True)
        written = Path("known.json").read_bytes()
        self.boxes(SWAPPED, STICKS_OUT)
        self.assertRaisesRegex(dsvalidate.Error, "changed", report.to_html)
        self.assertEqual(Path("known.json").read_bytes(), written)

    def test_standard_input_is_not_read_again(self):
        program = "import dsvalidate; print(dsvalidate.lint('-')._repr_html_())"
        with open(self.boxes(SWAPPED, kind="tfrecord"), "rb") as file:
            shown = subprocess.check_output([sys.executable, "-Bc", program], stdin=file, text=True)
        self.assertRegex(shown, r"(?s)^<pre.*a second time.*error\[box-swapped\]")

    def test_a_fix_is_shown_as_text(self):
        shown = dsvalidate.fix(self.boxes(SWAPPED, folder="<b>"))._repr_html_()
        self.assertIn("Wrote &lt;b&gt;/boxes.fixed.csv", shown)


@unittest.skipUnless(CHROMIUM, "needs Chromium")
class CellTest(PackageTest):
    def test_the_report_runs_in_its_frame_and_touches_nothing_else(self):
        cell = dsvalidate.lint(self.boxes(SWAPPED, kind="coco", label=MARKUP))._repr_html_()
        browser = Browser()
        self.addCleanup(browser.close)
        browser.open(self.write("notebook.html", f"<!doctype html><body>{cell}"))
        self.assertEqual(browser.each("body *", "localName"), ["div", "iframe", "small"])
        self.assertIsNone(browser.value("window.hit"))

        browser.enter_frame()
        self.assertEqual(browser.each("h1"), ["1 error to fix before training"])
        self.assertIn(MARKUP, browser.value("document.getElementById('rules').textContent"))
        self.assertEqual(len(browser.each("#rules img")), 2)  # Before the fix, and after.
        self.assertRaisesRegex(RuntimeError, "SecurityError", browser.value, "parent.document")
        self.assertEqual(browser.each("nav a", "href")[0], "about:srcdoc#findings")
