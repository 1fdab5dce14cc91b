import base64
import json

from outlines import POLYGON_FORMATS, coco_with, flat, sound_polygons, write_polygons
from support import CliTest, png

SQUARE = [(20, 20), (80, 20), (80, 80), (20, 80)]


class ShapeRules(CliTest):
    def found(self, *args):
        findings = self.json("lint", *args, "--image-check", "none")["findings"]
        return [(f["rule"], f["severity"]) for f in findings]

    def found_in_coco(self, *args, **members):
        document = coco_with([SQUARE, *sound_polygons()])
        document["annotations"][0].update(members)
        return self.found(self.write("a.json", json.dumps(document)), *args)

    def test_ordinary_outlines_are_no_defects(self):
        outlines = [
            [(20, 20), (80, 80), (80, 20), (20, 80)],  # A figure of eight, whose signed area is 0.
            [(20, 20), (50, 50), (80, 20), (80, 80), (50, 50), (20, 80)],  # It touches itself.
            [*SQUARE, (20, 20), (40, 40), (40, 60), (60, 60), (60, 40), (40, 40)],  # A hole.
            [(20, 20), (20, 20), (50, 20), (80, 20), (80, 80), (20, 20)],  # Repeats, and closed.
            [(5, 5), (195, 94), (195, 95), (5, 6)],  # A wire.
            [(0, 0), (200.001, 0), (200, 100), (100, 90), (0, 100)],
        ]
        for kind in POLYGON_FORMATS:
            with self.subTest(kind):
                self.assertEqual(self.found(write_polygons(self, kind, outlines + sound_polygons())), [])

    def test_an_outline_without_area(self):
        for polygon in [
            [(10, 10), (50, 50), (90, 90)],
            [(10, 10), (43.33, 36.67), (110, 90)],
            [(10, 10), (90, 20), (90, 90), (90, 20)],  # There and back.
        ]:
            for kind in POLYGON_FORMATS:
                with self.subTest(kind=kind, polygon=polygon):
                    path = write_polygons(self, kind, [polygon, *sound_polygons(3)])
                    self.assertEqual(self.found(path), [("mask-empty", "error")])

    def test_a_polygon_in_fractions_beside_a_box_in_pixels(self):
        small = [flat([(x / 200, y / 100) for x, y in SQUARE])]
        self.assertEqual(self.found_in_coco(segmentation=small), [("mask-empty", "error")])
        self.assertEqual(self.found_in_coco("--model", "hf-detr", segmentation=small), [])

    def test_too_few_points_or_one_that_is_not_finite(self):
        for polygon in [SQUARE[:2], [*SQUARE, (float("inf"), 5)]]:
            for kind in ("labelme", "cvat", "label-studio"):
                with self.subTest(kind=kind, polygon=polygon):
                    path = write_polygons(self, kind, [polygon, *sound_polygons(3)])
                    self.assertEqual(self.found(path), [("mask-invalid", "error")])

    def test_one_part_with_an_area_is_enough(self):
        self.assertEqual(self.found_in_coco(segmentation=[[30, 30, 40, 40, 50, 50], flat(SQUARE)]), [])

    def test_an_empty_mask_does_not_harm_a_model_of_boxes(self):
        line = [[20, 20, 50, 50, 80, 80]]
        self.assertEqual(self.found_in_coco("--model", "torchvision-faster-rcnn", segmentation=line), [])

    def test_runs_that_are_all_background(self):
        runs = {"size": [100, 200], "counts": [20000]}
        self.assertIn(("mask-empty", "error"), self.found_in_coco(segmentation=runs))

    def test_a_polygon_outside_whose_box_was_cut(self):
        for right, expected in [(200.005, []), (201, ["note"]), (230, ["warning"])]:
            with self.subTest(right):
                polygon = [180, 20, right, 20, right, 80, 180, 80]
                found = self.found_in_coco(segmentation=[polygon], bbox=[180, 20, 20, 60])
                self.assertEqual(found, [("mask-out-of-bounds", severity) for severity in expected])

    def test_a_polygon_outside_with_its_box_is_one_finding(self):
        found = self.found_in_coco(segmentation=[[180, 20, 230, 20, 180, 80]], bbox=[180, 20, 50, 60])
        self.assertEqual(found, [("box-out-of-bounds", "error")])

    def test_a_polygon_wholly_outside_leaves_no_mask(self):
        found = self.found_in_coco(segmentation=[[220, 20, 280, 20, 280, 80]])
        self.assertIn(("mask-empty", "error"), found)

    def test_oriented_boxes_are_held_against_the_real_image(self):
        self.write("d/images/P1.png", png(200, 100))
        for row, expected in [
            ("185 50 210 60 205 80 180 70", {}),
            ("195 50 250 60 245 80 190 70", {"mask-out-of-bounds": 1}),
            ("295 50 350 60 345 80 290 70", {"mask-empty": 1}),
            ("10 10 30 30 50 50 20 20", {"mask-empty": 1}),
        ]:
            with self.subTest(row):
                self.write("d/labelTxt/P1.txt", f"{row} ship 0\n")
                self.assertEqual(self.rules("d"), expected)

    def test_a_labelme_mask_fills_its_corners(self):
        file = write_polygons(self, "labelme", [SQUARE]) / "000.json"
        document = json.loads(file.read_text())
        for picture, expected in [
            (png(31, 21), []),
            (png(30, 20), [("mask-size-mismatch", "error")]),
            (b"no picture", [("mask-invalid", "error")]),
        ]:
            mask = base64.b64encode(picture).decode()
            document["shapes"][0].update(shape_type="mask", points=[[10, 10], [40, 30.5]], mask=mask)
            file.write_text(json.dumps(document))
            self.assertEqual(self.found(file), expected)
