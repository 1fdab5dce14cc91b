"""Keywords, and the flags that they become."""

import os
import re
import typing

import dsvalidate
from package_support import GOOD, STICKS_OUT, SWAPPED, PackageTest
from support import tree

OPTIONS = {"lint": dsvalidate.LintOptions, "fix": dsvalidate.FixOptions}
# These choose what is printed, or serve the pieces of a distributed run.
NO_KEYWORD = {"help", "format", "diff", "partial", "stdin_name"}


class AgreementTest(PackageTest):
    def flags(self, command):
        """By keyword, what --help shows of each flag's value: nothing for a switch."""
        usage = self.cli(command, "--help", status=0).stdout
        listed = re.findall(r"^ {1,10}(?:-\w, ?)?--([\w-]+)(?: (\S+))?", usage, re.MULTILINE)
        return {name.replace("-", "_"): value for name, value in listed}

    def test_each_flag_is_a_keyword_and_each_keyword_a_flag(self):
        for command, kind in OPTIONS.items():
            with self.subTest(command):
                printing = {"output"} if command == "lint" else set()
                flags = set(self.flags(command)) - NO_KEYWORD - printing
                self.assertEqual({*kind.__annotations__, "storage_options"}, flags)

    def test_the_switches_are_the_bools_and_the_choices_the_literals(self):
        for command, kind in OPTIONS.items():
            flags = self.flags(command)
            for name, annotation in kind.__annotations__.items():
                with self.subTest(command=command, keyword=name):
                    self.assertEqual(annotation is bool, flags[name] == "")
                    for member in typing.get_args(annotation):
                        if typing.get_origin(member) is typing.Literal:
                            self.assertEqual(
                                set(typing.get_args(member)), set(re.findall(r"\w+", flags[name]))
                            )


class ValueTest(PackageTest):
    def test_rules_as_text_or_as_a_list(self):
        path = self.boxes(SWAPPED, STICKS_OUT, (10, 10, 11, 11))
        for rules in ("box-swapped,box-too-small", ["box-swapped", "box-too-small"]):
            self.assertEqual(set(dsvalidate.lint(path, ignore=rules).summary.by_rule), {"box-out-of-bounds"})

    def test_several_exclusions(self):
        for folder in ("a", "b", "c"):
            self.boxes(GOOD, folder=folder)
        self.assertEqual(
            [each.path for each in dsvalidate.lint(exclude=["a", "c"]).datasets], ["b/boxes.csv"]
        )

    def test_a_size_as_a_fraction_or_with_a_unit(self):
        path = self.boxes(GOOD)  # Half the image each way: 100x50 px.
        for size, warnings in {0.6: 1, 0.4: 0, 1e-7: 0, "60%": 1, "51px": 1, "49px": 0, None: 0}.items():
            self.assertEqual(dsvalidate.lint(path, min_size=size).summary.warnings, warnings, size)

    def test_a_cache_changes_no_finding(self):
        path = self.boxes(SWAPPED, kind="tfrecord")
        os.utime(path, (1e9, 1e9))
        first, second = (dsvalidate.lint(path, cache="kept") for _ in range(2))
        self.assertTrue(tree(self.dir / "kept"))
        self.assertEqual([first.findings, second.findings], [dsvalidate.lint(path).findings] * 2)
        self.assertIn("box-swapped", second.to_html())

    def test_the_binary_judges_values(self):
        path = self.boxes(GOOD)
        for options in ({"select": "box-swaped"}, {"fail_on": "eror"}, {"min_size": 16}, {"fail_on": ""}):
            with self.subTest(options):
                self.assertRaises(dsvalidate.Error, dsvalidate.lint, path, **options)

    def test_a_misspelt_keyword(self):
        self.assertRaisesRegex(TypeError, "did you mean 'min_size'", dsvalidate.lint, minsize="2%")

    def test_a_value_of_the_wrong_kind_writes_nothing(self):
        path = self.boxes(SWAPPED)
        before = tree(self.dir)
        for options in ({"in_place": "no"}, {"output": False}, {"output": object()}, {"output": ["a", "b"]}):
            with self.subTest(options):
                self.assertRaisesRegex(TypeError, next(iter(options)), dsvalidate.fix, path, **options)
        self.assertRaises(TypeError, dsvalidate.lint, path, write_baseline=True)
        self.assertEqual(tree(self.dir), before)

    def test_a_repair_that_is_declined_never_runs(self):
        path = self.boxes(SWAPPED, STICKS_OUT)
        for options in ({"clip": False}, {"all": True, "clip": False}, {"drop": []}):
            with self.subTest(options):
                self.assertRaises(ValueError, dsvalidate.fix, path, **options)
        report = dsvalidate.fix(path, swap_coords=True, clip=False)
        self.assertEqual(report.summary.by_action, {"swap-coords": 1})
