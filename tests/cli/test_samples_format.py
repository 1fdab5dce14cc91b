"""The format `samples`: JSON Lines of what a loader yields."""

import json

from support import CliTest

SIZE = {"width": 200, "height": 100}
GOOD = {**SIZE, "boxes": [[120, 40, 190, 90]], "labels": [1]}
SWAPPED = {**SIZE, "boxes": [[190, 40, 120, 90]], "labels": [1]}
HEADER = {"box_format": "xyxy"}


def text_of(*lines):
    return "".join((line if isinstance(line, str) else json.dumps(line)) + "\n" for line in lines)


class SamplesFormatTest(CliTest):
    def lint(self, *lines):
        return self.json("lint", "-", "--input-format", "samples", input=text_of(*lines).encode())

    def found(self, *lines):
        return [(each["rule"], each["record"], each["line"]) for each in self.lint(*lines)["findings"]]

    def test_a_record_counts_samples_unless_it_has_an_index(self):
        self.assertEqual(
            self.found(HEADER, GOOD, "", SWAPPED, {**SWAPPED, "index": 70}),
            [("box-swapped", 1, 4), ("box-swapped", 70, 5)],
        )

    def test_the_header_gives_the_convention(self):
        for name, box in (
            ("xywh", [120, 40, 70, 50]),
            ("cxcywh", [155, 65, 70, 50]),
            ("yxyx", [40, 120, 90, 190]),
        ):
            self.assertEqual(self.found({"box_format": name}, {**GOOD, "boxes": [box]}), [])
        fractions = {"box_format": "xyxy", "normalized": True}
        self.assertEqual(self.found(fractions, {**GOOD, "boxes": [[0.6, 0.4, 0.95, 0.9]]}), [])
        self.assertEqual(self.found(fractions, GOOD), [("box-out-of-bounds", 0, 2)])

    def test_a_bad_line_is_a_finding_and_the_rest_is_read(self):
        for line, rule in (
            ('{"boxes": [[1, 2', "file-malformed"),
            ("[1]", "file-malformed"),
            ('{"boxes": []} {"boxes": []}', "file-malformed"),
            ({**SIZE, "rects": []}, "field-missing"),
            ({**SIZE, "boxes": None}, "field-type"),
            ({**GOOD, "boxes": [[1, 2, 3]]}, "field-type"),
            ({**GOOD, "boxes": [["120", 40, 190, 90]]}, "field-type"),
            ({**GOOD, "boxes": [[None, 40, 190, 90]]}, "box-not-finite"),
            ({**GOOD, "labels": [0.5]}, "field-type"),
            ({**GOOD, "labels": [-1]}, "label-unknown"),
            ({**GOOD, "labels": [1, None]}, "list-length-mismatch"),
            ({**GOOD, "index": -1}, "field-type"),
            ({**GOOD, "width": 0, "boxes": [], "labels": []}, "image-size-invalid"),
            ({**SIZE, "keypoints": [[[5, 5, True]], [[5, 5], [9, 9]]]}, "keypoint-count"),
        ):
            with self.subTest(line):
                found = self.found(GOOD, line, SWAPPED)
                self.assertEqual(
                    [each for each in found if each[0] != "box-out-of-bounds"],
                    [(rule, 1, 2), ("box-swapped", 2, 3)],
                )

    def test_a_bad_header_ends_the_run(self):
        for header in (
            {"box_format": "coco"},
            {**HEADER, "normalized": 1},
            {**HEADER, **GOOD},
            '{"box_format"',
        ):
            done = self.cli(
                "lint", "-", "--input-format", "samples", input=text_of(header).encode(), status=2
            )
            self.assertIn("-:1: ", done.stderr)

    def test_line_ends_and_a_mark_change_nothing_across_many_pieces(self):
        text = text_of(HEADER, *({**GOOD, "image": "x" * (i % 9)} for i in range(3000)), SWAPPED)
        for saved in (text, "\ufeff" + text.replace("\n", "\r\n"), text.replace("\n", "\r"), text.strip()):
            report = self.json("lint", self.write("samples.jsonl", saved))
            self.assertEqual([(each["record"], each["line"]) for each in report["findings"]], [(3000, 3002)])
            self.assertEqual(report["datasets"][0]["images"], 3001)
        self.assertIn(
            "UTF-16", self.cli("lint", self.write("wide.jsonl", text.encode("utf-16")), status=2).stderr
        )

    def test_what_was_not_checked_is_remarked(self):
        remarks = " ".join(self.lint({"boxes": GOOD["boxes"]})["remarks"])
        self.assertIn("no image size", remarks)
        self.assertIn("no labels", remarks)

    def test_no_fix_is_offered_or_made(self):
        path = self.write("samples.jsonl", text_of(HEADER, SWAPPED))
        self.assertNotIn("dsvalidate fix", self.cli("lint", path, status=1).stdout)
        self.assertIn("cannot be fixed", self.cli("fix", path, status=2).stderr)
        self.assertEqual(list(self.dir.iterdir()), [path])
