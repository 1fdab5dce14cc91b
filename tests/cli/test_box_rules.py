"""Box rules, whole-dataset causes and their repairs. Images are 200x100 unless a test says otherwise."""

import json
import shutil

from datasets import (
    BOX_FORMATS,
    Image,
    coco_document,
    csv_text,
    healthy_images,
    records,
    voc_xml,
    write_dataset,
)
from support import CliTest, png, tree

GOOD = ("cat", 10, 10, 110, 60)
CAUSES = "coords,size-transposed"


def mapped(images, change):
    return [Image(i.name, [(n, *change(*box)) for n, *box in i.boxes], i.width, i.height) for i in images]


class BoxCase(CliTest):
    def dataset(self, kind, images):
        shutil.rmtree(self.dir / "data", ignore_errors=True)
        return write_dataset(self, kind, images)


class OneBox(BoxCase):
    def test_each_defect_gives_the_same_finding_in_every_format(self):
        cases = [
            ((0, 0, 200, 100), []),
            ((150, 20, 50, 80), [("box-swapped", "error", "--swap-coords")]),
            ((50, 20, 50, 80), [("box-empty", "error", "--drop-invalid")]),
            ((150, 20, 50, 20), [("box-swapped", "error", "--swap-coords")]),
            ((50, 20, 202, 80), [("box-out-of-bounds", "note", "--clip")]),
            ((50, 20, 203, 80), [("box-out-of-bounds", "error", "--clip")]),
            ((50, -1, 150, 80), [("box-out-of-bounds", "note", "--clip")]),
            ((210, 20, 260, 80), [("box-out-of-bounds", "error", "--drop-invalid")]),
            ((50, float("nan"), 300, 20), [("box-not-finite", "error", "--drop-invalid")]),
            (GOOD[1:], [("box-duplicate", "warning", "--drop-invalid")]),
            ((50, 20, 52, 22), []),
            ((50, 20, 51.5, 80), [("box-too-small", "warning", None)]),
        ]
        for kind in BOX_FORMATS:
            for box, expected in cases:
                with self.subTest(format=kind, box=box):
                    path = self.dataset(kind, [Image("a.png", [GOOD, ("cat", *box)], picture=png(200, 100))])
                    found = self.json("lint", path, "--ignore", "box-no-anchor")["findings"]
                    # No usual trainer is harmed by a thin box, and Ultralytics removes a duplicate.
                    harmless = {"coco": {"box-too-small"}, "yolo": {"box-too-small", "box-duplicate"}}.get(
                        kind, ()
                    )
                    wanted = [
                        (r, "note" if r in harmless and s == "warning" else s, f) for r, s, f in expected
                    ]
                    self.assertEqual([(f["rule"], f["severity"], f.get("fix")) for f in found], wanted)
                    self.assertTrue(all((f["image"][0], f["object"]) == ("a", 1) for f in found))

    def test_repairs_give_the_file_that_a_correct_export_would(self):
        for kind in BOX_FORMATS:
            with self.subTest(format=kind):
                broken = [("cat", 150, 80, 50, 20), ("dog", 5, 5, 5, 9), ("dog", -20, 30, 230, 90)]
                right = [("cat", 50, 20, 150, 80), ("dog", 0, 30, 200, 90)]
                expected = tree(self.dataset(kind, [Image("a.png", right)]))
                path = self.dataset(kind, [Image("a.png", broken)])
                self.cli("fix", path, "--all", "--in-place", status=0)
                # The annotation that follows the dropped one keeps its id.
                got = tree(path).replace(b'"id": 3', b'"id": 2') if kind == "coco" else tree(path)
                self.assertEqual(got, expected)

    def test_a_moved_value_keeps_its_spelling_and_a_computed_one_its_decimals(self):
        path = self.write("a.xml", voc_xml(Image("a.png", [("cat", "1.5e2", "20", "050", "130.25")])))
        self.cli("fix", path, "--in-place", status=0)
        self.assertEqual(path.read_text(), voc_xml(Image("a.png", [("cat", "050", "20", "1.5e2", "100.00")])))
        path = self.dataset("coco", [Image("a.png", [("cat", 150.5, 20, 50.25, 80)])])
        self.cli("fix", path, "--in-place", status=0)
        self.assertIn('"bbox": [50.25, 20, 100.25, 60]', path.read_text())

    def test_min_size_takes_shares_and_pixels(self):
        path = self.dataset("voc", [Image("a.png", [GOOD, ("dog", 0, 0, 30, 50), ("dog", 0, 0, 29, 50)])])
        for size, count in [("0.15", 1), ("15%", 1), ("30px", 1), ("31px", 2), ("29px", 0)]:
            self.assertEqual(self.rules(path, "--min-size", size).get("box-too-small", 0), count, size)
        self.assertIn("16px", self.cli("lint", path, "--min-size", "16", status=2).stderr)


class WhenNotToFix(BoxCase):
    def assert_left_alone(self, path, reason, *flags):
        before = tree(path)
        result = self.json("fix", path, "--in-place", *flags, status=1)
        self.assertEqual(tree(path), before)
        self.assertIn(reason, result["left_alone"][0]["reason"])

    def test_an_invalid_declared_size(self):
        path = self.dataset("voc", [Image("a.png", [GOOD], width=3, height=1)])
        self.assert_left_alone(path, "size is invalid", "--clip", "--drop-invalid")

    def test_a_declared_size_that_is_not_the_real_one(self):
        path = self.dataset("voc", [Image("a.png", [("cat", 10, 10, 90, 180)], picture=png(100, 200))])
        self.assert_left_alone(path, "not its real one", "--clip")
        self.cli("fix", path, "--in-place", "--all", status=0)
        right = Image("a.png", [("cat", 10, 10, 90, 180)], width=100, height=200)
        self.assertEqual((path / "Annotations/a.xml").read_text(), voc_xml(right))

    def test_a_real_size_that_the_boxes_do_not_fit(self):
        path = self.dataset("voc", [Image("a.png", [GOOD], picture=png(50, 25))])
        self.assert_left_alone(path, "do not fit", "--fix-sizes")

    def coco_with(self, box, **extra):
        document = coco_document([Image("a.png", [("cat", *box)])])
        document["annotations"][0].update(extra)
        return self.write("a.json", json.dumps(document))

    def test_a_box_that_disagrees_with_its_polygon(self):
        path = self.coco_with((100, 10, 260, 90), segmentation=[[10, 10, 60, 10, 60, 40]])
        self.assertIn("box-mask-mismatch", self.rules(path))
        self.assert_left_alone(path, "polygon", "--clip")

    def test_an_object_with_a_mask_or_points_is_not_invalid(self):
        path = self.coco_with((10, 10, 10, 40), segmentation=[[10, 10, 60, 10, 60, 40]])
        self.assert_left_alone(path, "usable mask", "--drop-invalid")
        path = self.coco_with((10, 10, 15, 10), keypoints=[12, 10, 2])
        self.assert_left_alone(path, "labelled keypoints", "--drop-invalid")

    def test_stray_pixels_among_fractions_are_not_clipped(self):
        path = self.write("a.record", records([Image("a.png", [("cat", 0, 0, 150, 80)])], divide=False))
        self.assert_left_alone(path, "looks like pixels", "--clip")

    def test_a_csv_keeps_an_images_last_row(self):
        images = [Image("a.png", [GOOD]), Image("b.png", [("cat", -1, -1, -1, -1)])]
        path = self.dataset("csv", images)
        self.assert_left_alone(path, "last row", "--drop-invalid")
        self.cli("fix", path, "--in-place", "--drop-invalid", "--drop-empty-images", status=0)
        self.assertEqual(path.read_text(), csv_text(images[:1]))


class WholeDatasetCauses(BoxCase):
    def assert_undone(self, path, rule, expected):
        report = self.json("lint", path, status=1)
        self.assertEqual(self.rules(path, "--select", CAUSES), {rule: 1})
        self.assertEqual((report["findings"][0]["rule"], report["findings"][0]["fix"]), (rule, "--normalize"))
        self.assertEqual([f for f in report["findings"] if f["rule"].startswith("box-") and "fix" in f], [])
        self.assertIn(f"error[{rule}]", self.cli("lint", path).stdout.splitlines()[1])
        before = tree(path)
        self.cli("fix", path, "--in-place", "--swap-coords", "--clip", "--drop-invalid", status=1)
        self.assertEqual(tree(path), before)
        self.cli("fix", path, "--in-place", "--normalize", status=0)
        self.assertEqual(tree(path), expected)

    def test_pixels_in_a_record(self):
        images = healthy_images(1)
        self.assert_undone(
            self.write("a.record", records(images, divide=False)), "coords-not-normalized", records(images)
        )

    def test_pixels_in_yolo_are_repaired_only_with_the_images(self):
        images = healthy_images(1)
        path = self.dataset("yolo", [Image(i.name, i.boxes, width=1, height=1) for i in images])
        first = self.json("lint", path)["findings"][0]
        self.assertEqual((first["rule"], first.get("fix")), ("coords-not-normalized", None))
        for i, image in enumerate(images):
            image.picture = png(200, 100, i)
            self.write(f"data/images/{image.name}", image.picture)
        self.assert_undone(path, "coords-not-normalized", tree(write_dataset(self, "yolo", images, "right")))

    def test_fractions_where_pixels_belong(self):
        images = healthy_images(2)
        sides = (200, 100, 200, 100)
        expected = tree(self.dataset("csv", mapped(images, lambda *box: [f"{v:.3f}" for v in box])))
        wrong = mapped(images, lambda *box: [f"{v / side:.3f}" for v, side in zip(box, sides)])
        self.assert_undone(self.dataset("csv", wrong), "coords-normalized", expected)

    def test_width_and_height_where_corners_belong(self):
        images = mapped(healthy_images(3), lambda a, b, c, d: (a // 2 + 100, b, a // 2 + 130, d))
        for kind in ("voc", "csv"):
            expected = tree(self.dataset(kind, images))
            path = self.dataset(kind, mapped(images, lambda a, b, c, d: (a, b, c - a, d - b)))
            self.assert_undone(path, "coords-wrong-convention", expected)

    def test_corners_where_width_and_height_belong(self):
        images = mapped(healthy_images(4), lambda a, b, c, d: (a // 2 + 100, b, a // 2 + 130, d))
        expected = tree(self.dataset("coco", images))
        path = self.dataset("coco", mapped(images, lambda a, b, c, d: (a, b, a + c, b + d)))
        self.assert_undone(path, "coords-wrong-convention", expected)

    def test_exchanged_sizes(self):
        images = mapped(healthy_images(5), lambda a, b, c, d: (a, b, 190, d))
        # Without the images, it may as well be the boxes whose x and y are exchanged.
        path = self.dataset("voc", [Image(i.name, i.boxes, width=100, height=200) for i in images])
        self.assertEqual(self.json("fix", path, "--all", status=1)["changes"], [])
        images = [Image(i.name, i.boxes, picture=png(200, 100, n)) for n, i in enumerate(images)]
        expected = tree(self.dataset("voc", images))
        path = self.dataset("voc", [Image(i.name, i.boxes, 100, 200, i.picture) for i in images])
        self.assert_undone(path, "size-transposed", expected)

    def test_what_must_not_set_one_off(self):
        healthy = healthy_images(6, 20)
        nine = [Image(f"{i}.png", [GOOD]) for i in range(9)]
        all_swapped = mapped(healthy, lambda a, b, c, d: (190, 95, a + 20, b + 10))
        for content in (
            records(nine, divide=False),
            records(healthy) + records(healthy[:6], divide=False),
            records(all_swapped),
        ):
            path = self.write("a.record", content)
            self.cli("lint", path, status=1)
            self.assertEqual(self.rules(path, "--select", CAUSES), {})
        ten = self.write("a.record", records([*nine, Image("9.png", [GOOD])], divide=False))
        self.assertEqual(self.rules(ten, "--select", CAUSES), {"coords-not-normalized": 1})
