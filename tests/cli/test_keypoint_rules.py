"""Rules on keypoints, frames and body parts."""

import json

from datasets import (
    Image,
    coco_document,
    dlc_rows,
    write_dlc,
)
from support import CliTest

BOX = ("cat", 10, 10, 110, 60)


class Keypoints(CliTest):
    def coco(self, points, total=None):
        document = coco_document([Image("a.png", [BOX])])
        document["categories"][0]["keypoints"] = ["a", "b", "c", "d"]
        labelled = sum(flag != 0 for flag in points[2::3])
        document["annotations"][0].update(
            keypoints=points, num_keypoints=labelled if total is None else total
        )
        return self.write("a.json", json.dumps(document))

    def test_points_that_miss_their_boxes_throughout(self):
        boxes = [("cat", 120 + i, 10, 160 + i, 40) for i in range(12)]
        for place, severity, phrase in [
            (lambda x, y: (x, y), None, None),
            (lambda x, y: (x, y + 15), None, None),
            (lambda x, y: (y, x), "error", "x and y change places"),
            (lambda x, y: (x / 200, y / 100), "error", "first pixel"),
            (lambda x, y: (x / 2, y / 2), "warning", "another scale"),
        ]:
            document = coco_document([Image(f"{i}.png", [box]) for i, box in enumerate(boxes)])
            document["categories"][0]["keypoints"] = ["a", "b"]
            for entry in document["annotations"]:
                x, y = entry["bbox"][:2]
                entry.update(keypoints=[*place(x + 5, y + 5), 2, *place(x + 35, y + 25), 2], num_keypoints=2)
            path = self.write("a.json", json.dumps(document))
            found = self.json("lint", path, "--select", "keypoint-box-mismatch")["findings"]
            with self.subTest(phrase):
                self.assertEqual(
                    [(f["severity"], phrase in f["message"]) for f in found],
                    [(severity, True)] if severity else [],
                )

    def test_coco_points(self):
        three = [20, 20, 2, 60, 50, 1, 90, 30, 2]
        nan = float("nan")
        cases = [
            (three + [0, 0, 0], {}),
            (three + [200, 100, 2], {}),
            ([0, 0, 0] * 4, {}),
            (three + [nan, nan, 0], {"keypoint-unlabelled": 1}),
            (three + [nan, 5, 2], {"keypoint-not-finite": 1}),
            (three + [None, None, 1], {"keypoint-not-finite": 1}),
            (three + [30, 30, 3], {"keypoint-visibility": 1}),
            (three + [220, 30, 2], {"keypoint-out-of-bounds": 1}),
            (three + [0, 0, 2], {"keypoint-at-origin": 1}),
            (three, {"keypoint-count": 1}),
            (three[:6] + [0, 0, 0] * 2, {"keypoint-no-scale": 1}),
            ([20, 20, 2, 60, 20, 2, 90, 20, 2, 0, 0, 0], {"keypoint-no-scale": 1}),
        ]
        for points, expected in cases:
            self.assertEqual(self.rules(self.coco(points), "--select", "keypoint"), expected, points)
        self.assertEqual(
            self.rules(self.coco(three + [0, 0, 0], total=4), "--select", "keypoint"), {"keypoint-total": 1}
        )

    def test_clearing_a_point_zeroes_it_and_updates_the_total(self):
        three = [20, 20, 2, 60, 50, 1, 90, 30, 2]
        expected = self.coco(three + [0, 0, 0]).read_text()
        for bad, flags in [([float("inf"), 5, 2], []), ([220, 30, 2], ["--drop", "keypoint-out-of-bounds"])]:
            path = self.coco(three + bad)
            self.cli("fix", path, "--in-place", *flags, status=0)
            self.assertEqual(path.read_text(), expected)

    def test_a_point_outside_the_frame_is_never_clamped(self):
        rows = dlc_rows(1, 3)
        rows[1][0] = "-40"
        path = write_dlc(self, rows)
        self.assertEqual(self.json("fix", path, "--all")["changes"], [])
        self.assertIn(
            'body part "nose"', self.cli("fix", path, "--in-place", "--drop", "keypoint-out-of-bounds").stdout
        )
        rows[1][:2] = ["", ""]
        self.assertEqual(path.read_text(), write_dlc(self, rows, "right").read_text())

    def test_frames_and_body_parts_without_labels(self):
        rows = [row[:-2] + ["", ""] for row in dlc_rows(2, 3)] + [[""] * 8]
        expected = {"frame-unlabelled": 1, "bodypart-unlabelled": 1, "keypoint-unlabelled": 1}
        self.assertEqual(self.rules(write_dlc(self, rows), "--image-check", "none"), expected)

    def test_a_stray_click_stands_out_by_the_datasets_own_proportions(self):
        rows = dlc_rows(3, 20)
        self.assertEqual(self.rules(write_dlc(self, rows), "--select", "keypoint"), {})
        rows[7][2] = str(float(rows[7][2]) + 250)
        found = self.json("lint", write_dlc(self, rows), "--select", "keypoint", status=0)["findings"]
        self.assertEqual(
            [(f["rule"], f["line"], f["keypoint"]) for f in found], [("keypoint-outlier", 11, "ear")]
        )
        # A part that is always that far away is no stray.
        for row in rows[:7] + rows[8:]:
            row[2] = str(float(row[2]) + 250)
        self.assertEqual(self.rules(write_dlc(self, rows), "--select", "keypoint"), {})
