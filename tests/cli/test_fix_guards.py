"""A fix must not turn the gate green on wrong labels, and must tell truly what it did."""

import json

from datasets import (
    Image,
    coco_document,
    example,
    features_of,
    framed,
    healthy_images,
    records,
    write_dataset,
)
from support import CliTest, png

BOX = ("dog", 20, 10, 160, 90)


class UnreadableRows(CliTest):
    def test_a_row_with_a_stray_separator_is_kept(self):
        for name, text in {
            "a.csv": "filename,class,xmin,ymin,xmax,ymax\na.png,cat,1,1,50,50\nb.png,car, parked,1,1,50,50\n",
            "CollectedData.csv": "scorer,me,me\nbodyparts,a,a\ncoords,x,y\na.png,1.5,2.5\nb.png,1,5,2,5\n",
        }.items():
            with self.subTest(name):
                path = self.write(name, text)
                findings = self.json("lint", path, "--select=file-malformed")["findings"]
                self.assertEqual([finding.get("fix") for finding in findings], [None])
                report = self.json("fix", path, "--all", "--in-place", status=1)
                self.assertIn("too many cells", report["left_alone"][0]["reason"])
                self.assertEqual(path.read_text(), text)
                self.cli("fix", path, "--drop=file-malformed", "--in-place")
                self.assertEqual(path.read_text(), text[: text.index("b.png")])

    def test_an_annotation_whose_box_can_be_read_is_kept(self):
        text = json.dumps(coco_document([Image("a.png", [BOX, BOX])]))
        path = self.write("a.json", text.replace('"bbox"', '"hard": False, "bbox"', 1))
        self.assertEqual(self.json("fix", path, "--all", status=1)["changes"], [])

    def test_dropping_every_annotation_as_unreadable_fails_the_gate(self):
        document = coco_document([Image("a.png", [BOX, BOX])])
        for annotation in document["annotations"]:
            annotation["bbox"] = None
        path = self.write("a.json", json.dumps(document).replace("null", "None"))
        warnings = self.json("fix", path, "--all", status=1)["warnings"]
        self.assertIn("loses 2 unreadable records", warnings[0])
        self.assertIn("No object remains", warnings[1])


class WrongUnit(CliTest):
    def test_pixels_that_start_outside_are_not_clipped_to_the_whole_image(self):
        path = self.write("a.record", records([Image("a.png", [("cat", -5, -3, 150, 80)])], divide=False))
        self.assertEqual(self.json("fix", path, "--all", status=1)["changes"], [])

    def test_pixel_corners_in_yolo_rows_are_neither_clipped_nor_dropped(self):
        for image in healthy_images(2):
            rows = "".join(f"0 {a} {b} {c} {d}\n" for _, a, b, c, d in image.boxes)
            self.write(f"data/labels/{image.name[:-4]}.txt", rows)
            self.write(f"data/images/{image.name}", png(200, 100))
        self.assertFalse(any("fix" in finding for finding in self.json("lint", "data")["findings"]))
        self.assertEqual(self.json("fix", "data", "--all", status=1)["changes"], [])

    def test_pixels_that_all_stay_under_a_hundred_may_be_percentages(self):
        for xmax, doubted in [(95, True), (400, False)]:
            images = [Image(f"{i}.png", [("cat", 5, 5, xmax, 80)], 640, 480) for i in range(10)]
            text = self.cli("lint", self.write("a.record", records(images, divide=False))).stdout
            self.assertEqual("percentages" in text, doubted)

    def test_a_lone_box_of_fractions_is_named_as_such(self):
        for box, named in [((0.1, 0.1, 0.5, 0.5), True), ((7, 7, 8, 8), False)]:
            path = write_dataset(self, "voc", [Image("a.png", [("cat", *box)])])
            self.assertEqual("look like fractions" in self.cli("lint", path).stdout, named)


class Spelling(CliTest):
    def test_a_voc_box_with_a_decimal_comma_is_explained_and_kept(self):
        path = write_dataset(self, "voc", [Image("a.png", [BOX, ("cat", "20,5", 10, 60, 50)])])
        text = self.cli("lint", path, status=1).stdout
        self.assertIn("decimal commas", text)
        self.assertNotIn("--drop-invalid", text)
        self.assertEqual(self.json("fix", path, "--all", status=0)["summary"]["by_action"], {"fix-text": 1})


class OddObjects(CliTest):
    def coco_with(self, **members):
        document = coco_document([Image("a.png", [BOX, BOX])])
        document["categories"][0]["keypoints"] = ["nose"]
        document["annotations"][1].update(members)
        return self.write("a.json", json.dumps(document))

    def test_a_box_kept_only_by_points_that_are_dropped_goes_in_the_same_run(self):
        path = self.coco_with(bbox=[300, 200, 20, 20], keypoints=[310, 210, 2], num_keypoints=1)
        self.cli("fix", path, "--in-place", "--drop-invalid", "--drop", "keypoint-out-of-bounds")
        self.assertEqual([entry["id"] for entry in json.loads(path.read_text())["annotations"]], [1])

    def test_a_yolo_pose_does_not_become_a_polygon_when_its_last_visible_point_is_cleared(self):
        # With no kpt_shape, ten numbers are either. Only the 2 tells.
        self.write("labels/b.txt", "0 0.5 0.5 0.2 0.2\n")
        for box, first in (("0.5", "0.4 nan 2"), ("0.5", "0 inf 2.000000"), ("0.%", "0.4 nan 2")):
            with self.subTest(box=box, first=first):
                path = self.write("labels/a.txt", f"0 {box} 0.5 0.2 0.2 {first} 0.55 0.55 1\n")
                self.cli("fix", "labels", "--in-place")
                self.assertEqual(path.read_text(), f"0 {box} 0.5 0.2 0.2 0.000000 0.000000 0 0.55 0.55 1\n")
                self.assertEqual(self.json("lint", "labels")["datasets"][0]["keypoints"], 1)

    def test_a_swap_that_would_overflow_is_not_made(self):
        path = self.coco_with(bbox=[-1e308, 1, -1e308, 20])
        before = path.read_bytes()
        self.assertIn("too large", self.cli("fix", path, "--in-place", "--swap-coords", status=1).stdout)
        self.assertEqual(path.read_bytes(), before)


class WhatItSays(CliTest):
    def test_dropping_a_duplicate_leaves_its_image_fully_labelled(self):
        path = write_dataset(self, "voc", [Image("a.png", [BOX, BOX])])
        text = self.cli("fix", path, "--drop-invalid", status=0).stdout
        self.assertIn("dropped 1 object", text)
        self.assertNotIn("partly labelled", text)

    def test_a_cut_record_is_not_said_to_be_shorter_than_what_is_left_of_it(self):
        whole = records([Image("a.png", [BOX])])
        text = self.cli("lint", self.write("a.record", whole[:-1]), status=1).stdout
        self.assertIn(f"{len(whole) - 1} bytes into a record of {len(whole) - 16} bytes plus 16", text)


class Relabel(CliTest):
    def record(self, folder, class_id):
        features = {**features_of(Image("a.png", [BOX])), "image/object/class/label": [class_id]}
        return self.write(f"{folder}/a.record", framed(example(features)))

    def test_a_dataset_without_a_map_does_not_stop_the_others(self):
        self.record("all/mapped", 1)
        self.write("all/mapped/map.pbtxt", "item { id: 1 name: 'cat' } item { id: 2 name: 'dog' }")
        self.record("all/bare", 1)
        self.assertIn("needs a label map", self.cli("fix", "all", "--relabel", "--in-place", status=0).stdout)
        self.assertNotIn("label-mismatch", self.rules("all"))

    def test_a_map_from_zero_does_not_make_objects_background(self):
        path = self.record("data", 1)
        self.write("data/map.pbtxt", "item { id: 0 name: 'dog' }")
        self.assertEqual(self.json("fix", path, "--relabel", status=1)["changes"], [])
