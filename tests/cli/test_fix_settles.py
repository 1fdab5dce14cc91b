"""What a fix leaves reads as it did before, and gives a second fix nothing to do."""

import json
import shutil

from datasets import Image, healthy_images, with_pictures, write_dataset
from support import CliTest, png, tree
from test_huggingface import EMPTY, GOOD, line
from test_kitti import row
from test_label_studio import box, result, task


class Settles(CliTest):
    def fix_twice(self, *flags, status):
        """The report of the first run on the folder d."""
        first = self.json("fix", "d", "--in-place", *flags, status=status)
        once = tree(self.dir / "d")
        self.cli("fix", "d", "--in-place", *flags, status=status)
        self.assertEqual(tree(self.dir / "d"), once)
        return first


class Clips(Settles):
    def test_a_box_that_only_just_misses_the_image_is_not_turned_about(self):
        for corners in ((10, -5, 90, -0.005), (200.005, 10, 205, 80)):
            write_dataset(self, "voc", [Image("a.png", [("cat", *corners)]), *healthy_images(1, 100)], "d")
            before = tree(self.dir / "d")
            self.assertIn("clip", self.fix_twice("--clip", status=1)["left_alone"][0]["action"])
            self.assertEqual(tree(self.dir / "d"), before)

    def test_boxes_that_a_clip_makes_equal_are_one(self):
        pair = [("cat", -10, 20, 90, 80), ("cat", -9, 20, 90, 80)]
        images = with_pictures([Image("a.png", pair), *healthy_images(1, 100)])
        for kind in ("voc", "csv", "kitti", "labelme", "cvat", "coco", "tfrecord"):
            with self.subTest(kind):
                shutil.rmtree(self.dir / "d", ignore_errors=True)
                write_dataset(self, kind, images, "d")
                ((_, _, objects),) = self.counts("d")
                self.fix_twice("--clip", "--drop-invalid", status=0)
                self.assertEqual(self.counts("d"), [(kind, 101, objects - 1)])


class Rows(Settles):
    # The folder, a good row, one whose box has no area, and one that was cut short.
    KINDS = (
        ("label_2", row(), row("20 30 20 80"), "Car 0.00\n"),
        ("labelTxt", "1 1 9 1 9 9 1 9 ship 0\n", "5 5 5 5 5 5 5 5 ship 0\n", "ship 0\n"),
    )

    def test_a_drop_does_not_hide_a_broken_row(self):
        for folder, good, empty, cut in self.KINDS:
            with self.subTest(folder):
                self.write(f"d/{folder}/a.txt", good)
                path = self.write(f"d/{folder}/b.txt", empty + cut)
                report = self.fix_twice("--drop-invalid", status=1)
                self.assertIn("only rows that cannot be read", report["left_alone"][0]["reason"])
                self.assertEqual(path.read_text(), empty + cut)
                self.fix_twice("--drop-invalid", "--drop", "file-malformed", status=0)
                self.assertEqual(path.read_text(), "")

    def test_rows_that_were_appended_in_utf16_are_not_dropped(self):
        yolo = ("labels", "0 0.5 0.5 0.2 0.2\n", "0 0.5 0.5 0 0.2\n", "")
        for folder, good, empty, _ in (*self.KINDS, yolo):
            with self.subTest(folder):
                shutil.rmtree(self.dir / "d", ignore_errors=True)
                for number in range(40):
                    self.write(f"d/{folder}/{number}.txt", good)
                mixed = (empty + good).encode() + good.encode("utf-16-le")
                path = self.write(f"d/{folder}/b.txt", mixed)
                self.fix_twice("--drop-invalid", "--drop", "file-malformed", status=1)
                self.assertEqual(path.read_bytes(), mixed)

    def test_empty_rows_do_not_hide_labels(self):
        for folder, good, empty, _ in self.KINDS:
            with self.subTest(folder):
                self.write(f"{folder}.d/{folder}/a.txt", good)
                self.write(f"{folder}.d/{folder}/b.txt", "\n" * 30 + empty)
                self.write(f"{folder}.d/{folder}/c.txt", ";;;\n")
                self.assertEqual([count[1:] for count in self.counts(f"{folder}.d")], [(3, 2)])


class Tasks(Settles):
    def export(self, *results, **data):
        self.write("d/a.png", png(200, 100))
        whole = {**task(*results), "data": data or {"image": "a.png"}}
        return self.write("d/export.json", json.dumps([whole]))

    def test_a_region_on_a_second_image_is_not_given_the_size_of_the_first(self):
        empty = result(box(width=0), to_name="left")
        tall = result(box(), to_name="right", original_height=900)
        path = self.export(empty, tall, left="a.png", right="b.png")
        self.fix_twice("--all", status=0)
        self.assertEqual(json.loads(path.read_text())[0]["annotations"][0]["result"], [tall])

    def test_the_size_of_the_first_image_is_set_in_its_own_regions(self):
        tall = result(box(), to_name="right", original_height=900)
        doubled = result(box(), to_name="left", original_width=400, original_height=200)
        path = self.export(tall, doubled, left="a.png", right="b.png")
        self.fix_twice("--fix-sizes", status=0)
        after = json.loads(path.read_text())[0]["annotations"][0]["result"]
        self.assertEqual(after, [tall, result(box(), to_name="left")])

    def test_two_tags_may_show_one_image(self):
        size = {"original_width": 400, "original_height": 200}
        self.export(result(box(), to_name="one", **size), result(box(x=50), to_name="two", **size))
        self.assertEqual(self.defects("d"), [("image-size-mismatch", 1)])

    def test_a_region_is_not_dropped_while_sizes_differ(self):
        self.export(result(box(width=0)), result(box(x=50), original_width=640))
        report = self.fix_twice("--all", status=1)
        self.assertEqual(report["changes"], [])
        self.assertIn("several sizes", report["left_alone"][0]["reason"])


class Evidence(Settles):
    def test_an_image_that_is_dropped_still_counts_against_a_repair(self):
        self.write("d/a.png", png(200, 100))
        kept = line({"bbox": [GOOD, EMPTY], "category": [0, 0]})
        lost = line({"bbox": [EMPTY, [9, 9, 0, 9]], "category": [0, 0]}, "gone.png")
        path = self.write("d/metadata.jsonl", kept + lost)
        done = self.cli("fix", "d", "--in-place", "--drop-invalid", "--drop", "image-missing", status=1)
        self.assertIn("3 of 4 boxes", done.stdout)
        self.assertEqual(path.read_text(), kept)
