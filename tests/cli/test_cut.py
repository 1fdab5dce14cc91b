"""--clip on polygons."""

import json
import random

from outlines import (
    HEIGHT,
    POLYGON_FORMATS,
    WIDTH,
    coco_with,
    distance,
    encloses,
    extent,
    flat,
    random_polygon,
    read_polygons,
    signed_area,
    sound_polygons,
    sutherland_hodgman,
    write_polygons,
)
from support import CliTest, png, tree

TRIANGLE = [(160, 20), (220, 50), (160, 80)]
HORSESHOE = [(160, 20), (215, 20), (215, 80), (160, 80), (160, 70), (205, 70), (205, 30), (160, 30)]


class Cutting(CliTest):
    def cut(self, kind, polygons, *flags):
        """The objects afterwards. The gate is then green, and a second fix changes nothing."""
        folder = write_polygons(self, kind, polygons)
        self.cli("fix", folder, "--clip", "--in-place", *flags, status=0)
        self.assertEqual(self.json("fix", folder, "--dry-run", *flags).get("changes", []), [])
        return read_polygons(kind, folder)

    def fixed_text(self, name, text, *flags):
        file = self.write(name, text)
        self.cli("fix", file, "--in-place", *flags, status=0)
        return file.read_text()

    def assert_covers_the_same(self, before, parts, rng):
        left, top, right, bottom = extent([point for part in parts for point in part])
        self.assertTrue(left >= 0 and top >= 0 and right <= WIDTH and bottom <= HEIGHT, parts)
        left, top, right, bottom = extent(sutherland_hodgman(before))
        for _ in range(40):
            x, y = rng.uniform(left, right), rng.uniform(top, bottom)
            if encloses(before, x, y) != any(encloses(part, x, y) for part in parts):
                self.assertLess(distance(before, x, y), 0.02, (before, parts, x, y))

    def test_simple_polygons_against_another_cutter(self):
        rng = random.Random(16)
        polygons = [random_polygon(rng) for _ in range(60)]
        for kind in POLYGON_FORMATS:
            with self.subTest(kind):
                for before, parts in zip(polygons, self.cut(kind, polygons, "--insist")):
                    expected = signed_area(sutherland_hodgman(before))
                    self.assertAlmostEqual(sum(map(signed_area, parts)), expected, delta=0.5, msg=before)
                    self.assert_covers_the_same(before, parts, rng)
                    kept = {(round(x, 3), round(y, 3)) for part in parts for x, y in part}
                    self.assertLessEqual(
                        {(x, y) for x, y in before if 0 < x < WIDTH and 0 < y < HEIGHT}, kept
                    )
        entries = json.loads((self.dir / "coco/a.json").read_text())["annotations"]
        for entry, parts in zip(entries, read_polygons("coco", self.dir / "coco")):
            x, y, width, height = entry["bbox"]
            for got, wanted in zip((x, y, x + width, y + height), extent(sum(parts, []))):
                self.assertAlmostEqual(got, wanted, delta=0.011)
            self.assertAlmostEqual(entry["area"], abs(sum(map(signed_area, parts))), delta=0.011)
        self.assertTrue(any(len(entry["segmentation"]) > 1 for entry in entries))

    def test_tangled_polygons_cover_the_same_pixels(self):
        rng = random.Random(61)
        polygons = [random_polygon(rng, tangled=True) for _ in range(40)]
        for kind in ("coco", "yolo"):
            with self.subTest(kind):
                for before, parts in zip(polygons, self.cut(kind, polygons, "--insist")):
                    self.assert_covers_the_same(before, parts, rng)

    def test_a_shape_that_falls_apart_stays_one_object(self):
        arms = self.cut("coco", [HORSESHOE, *sound_polygons()])[0]
        self.assertEqual([signed_area(arm) for arm in arms], [400, 400])
        (joined,) = self.cut("labelme", [HORSESHOE, *sound_polygons()])[0]
        self.assertEqual(signed_area(joined), 800)
        # The line between the arms runs along the edge.
        self.assertGreater(distance(joined, 180, 50), 19)

    def test_a_hole_and_a_bay_stay_empty(self):
        hole = [
            (150, 10),
            (215, 10),
            (215, 90),
            (150, 90),
            (150, 10),
            (160, 40),
            (160, 60),
            (180, 60),
            (180, 40),
            (160, 40),
        ]
        # An earlier cut at y = 0 closed this bay with a line there and back.
        bay = [(150, 0), (150, 60), (215, 60), (215, 0), (160, 0), (190, 0), (190, 40), (160, 40), (160, 0)]
        for kind in ("coco", "yolo"):
            (holed,), (bayed,), *_ = self.cut(kind, [hole, bay, *sound_polygons(60)])
            self.assertAlmostEqual(abs(signed_area(holed)), 50 * 80 - 400)
            self.assertAlmostEqual(abs(signed_area(bayed)), 50 * 60 - 1200)

    def test_only_what_is_cut_is_spelled_anew(self):
        def text(segmentation, bbox, area):
            entry = f'"segmentation": {segmentation}, "area": {area}, "bbox": {bbox}'
            return json.dumps(coco_with([TRIANGLE])).replace(
                '"bbox": [160, 20, 60, 60], "area": 1800.0, "iscrowd": 0, '
                '"segmentation": [[160, 20, 220, 50, 160, 80]]',
                f'"iscrowd": 0, {entry}',
            )

        inside, outside = "[150,20 , 155,20,150,30]", "[210, 10, 215, 10, 215, 20]"
        before = text(
            f"[{outside}, [1.6e2, 20.00, 220, 50, 160, 80], {inside}]", "[150, 10, 70, 70]", "1850.0"
        )
        after = text(
            f"[[1.6e2, 20.00, 200.0, 40.0, 200.0, 60.0, 160, 80], {inside}]", "[150, 20, 50, 60]", "1625.0"
        )
        self.assertEqual(self.fixed_text("a.json", before), after)

    def test_an_indented_file_keeps_its_layout(self):
        before, after = coco_with([HORSESHOE]), coco_with([HORSESHOE])
        arms = [[160, 20, 200, 20, 200, 30, 160, 30], [160, 80, 160, 70, 200, 70, 200, 80]]
        after["annotations"][0].update(segmentation=arms, area=800.0, bbox=[160, 20, 40, 60])
        self.assertEqual(self.fixed_text("a.json", json.dumps(before, indent=2)), json.dumps(after, indent=2))

    def test_a_yolo_row_keeps_its_numbers_and_its_line_end(self):
        file = self.write("labels/a.txt", "0 .8 0.2 1.1 0.5 0.80 0.8\r\n")
        self.cli("fix", "labels", "--in-place", status=0)
        self.assertEqual(file.read_bytes(), b"0 .8 0.2 1.000000 0.400000 1.000000 0.600000 0.80 0.8\r\n")

    def test_a_yolo_row_is_cut_and_mended_at_once(self):
        for row in ("0 0,8 0,2 1,1 0,5 0,8 0,8\n", "0,0.8,0.2,1.1,0.5,0.8,0.8\n"):
            file = self.write("labels/a.txt", row)
            self.cli("fix", "labels", "--clip", "--fix-text", "--in-place", status=0)
            self.assertEqual(file.read_text(), "0 0.8 0.2 1.000000 0.400000 1.000000 0.600000 0.8 0.8\n")

    def test_four_corners_among_other_polygons_are_a_polygon(self):
        corners = [(170, 30), (210, 50), (200, 70), (160, 50)]
        self.assertEqual(extent(self.cut("yolo", [corners, *sound_polygons()])[0][0])[2], WIDTH)

    def test_numbers_in_quotes_leave_valid_json(self):
        polygon = [("160", 20), (220, "50"), (160, "80")]
        for flags in ([], ["--fix-text"]):
            self.assertEqual(
                self.cut("labelme", [polygon, *sound_polygons()], *flags)[0],
                [[(160, 20), (200, 40), (200, 60), (160, 80)]],
            )

    def test_a_missing_area_is_that_of_the_cut_polygon(self):
        document = coco_with([TRIANGLE, *sound_polygons()])
        del document["annotations"][0]["area"]
        fixed = json.loads(self.fixed_text("a.json", json.dumps(document), "--clip", "--fix-fields"))
        self.assertEqual(fixed["annotations"][0]["area"], 1600)

    def test_a_polygon_is_cut_where_only_its_box_was(self):
        document = coco_with([TRIANGLE, *sound_polygons()])
        document["annotations"][0]["bbox"] = [160, 20, 40, 60]
        entry = json.loads(self.fixed_text("a.json", json.dumps(document)))["annotations"][0]
        self.assertEqual(entry["segmentation"], [[160, 20, 200, 40, 200, 60, 160, 80]])

    def test_the_reports_show_the_cut(self):
        folder = write_polygons(self, "coco", [TRIANGLE, *sound_polygons()])
        (change,) = self.json("fix", folder, "--dry-run")["changes"]
        self.assertEqual(change["old"], {"width": 60, "area": 1800, "polygons": [flat(TRIANGLE)]})
        self.assertEqual(
            change["new"], {"width": 40, "area": 1600, "polygons": [[160, 20, 200, 40, 200, 60, 160, 80]]}
        )
        diff = self.cli("fix", folder, "--diff").stdout
        self.assertIn("- width 60, area 1800, 1 polygon of 3 points with (220, 50)\n", diff)
        self.assertIn("+ width 40, area 1600, 1 polygon of 4 points with (200, 40) (200, 60)\n", diff)


class Declining(CliTest):
    def assert_declined(self, path, reason, *flags):
        before = tree(path)
        report = self.json("fix", path, "--clip", "--in-place", *flags)
        self.assertEqual(tree(path), before)
        self.assertIn(reason, " ".join(entry["reason"] for entry in report["left_alone"]))

    def test_polygons_of_a_larger_image(self):
        larger = [[(x * 1.5, y * 1.2) for x, y in polygon] for polygon in sound_polygons()]
        for kind in POLYGON_FORMATS:
            with self.subTest(kind):
                self.assert_declined(write_polygons(self, kind, larger), "resized")

    def test_the_same_where_the_exporter_cut_their_boxes(self):
        document = coco_with([[(x * 1.5, y * 1.2) for x, y in polygon] for polygon in sound_polygons()])
        for entry in document["annotations"]:
            x, y, width, height = entry["bbox"]
            entry["bbox"] = [x, y, min(width, WIDTH - x), min(height, HEIGHT - y)]
        self.assert_declined(self.write("a.json", json.dumps(document)), "resized")

    def test_an_image_of_another_size(self):
        folder = write_polygons(self, "labelme", [TRIANGLE, *sound_polygons()])
        self.write("labelme/0.png", png(400, 200))
        self.assert_declined(folder, "not its real one")

    def test_pixels_among_fractions(self):
        folder = write_polygons(self, "yolo", sound_polygons())
        self.write("yolo/labels/000.txt", "0 0 0 60 10 30 70\n")
        self.assert_declined(folder, "looks like pixels")

    def test_oriented_boxes(self):
        corners = [(170, 30), (210, 50), (200, 70), (160, 50)]
        # One row that lost a corner does not make polygons of the others.
        folder = write_polygons(self, "yolo", [corners, corners, [(10, 10), (50, 10), (30, 40)]])
        for model in ([], ["--model", "ultralytics"], ["--model", "ultralytics-detect"]):
            self.assert_declined(folder, "oriented box", "--insist", *model)
        file = write_polygons(self, "labelme", [corners]) / "000.json"
        file.write_text(file.read_text().replace('"polygon"', '"oriented_rectangle"'))
        self.assert_declined(file, "oriented box", "--insist")

    def test_what_cannot_be_cut_well(self):
        rng = random.Random(1)
        for polygon, reason in [
            ([(190, -10), (210, -10), (210, 10), (205, 10), (205, -5), (190, -5)], "none of the polygon"),
            ([(rng.randint(100, 210), rng.randint(0, 100)) for _ in range(3000)], "crosses itself too often"),
            ([(100, 50), (160, 50), (160, 20), (220, 50), (160, 80), (160, 50)], "has no width"),
            ([(160, 20), (1e200, 50), (160, 80)], "too large"),
        ]:
            with self.subTest(reason):
                folder = write_polygons(self, "labelme", [polygon, *sound_polygons()])
                self.assert_declined(folder, reason, "--insist")

    def test_a_polygon_wholly_outside_can_be_dropped(self):
        folder = write_polygons(self, "labelme", [[(x + 45, y) for x, y in TRIANGLE], *sound_polygons()])
        self.assert_declined(folder, "none of the polygon")
        self.cli("fix", folder, "--drop-invalid", "--in-place", status=0)
        self.assertEqual(json.loads((folder / "000.json").read_text())["shapes"], [])
