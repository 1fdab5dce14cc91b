"""Roboflow's augmented copies of one photo in two splits, and the different photos that only share a name."""

import math
import random
import shutil

from datasets import BOX_FORMATS, CLASSES, Image, write_dataset
from support import CliTest, png, tree

SIDE = 416
CENTRED = [("cat", 108, 128, 308, 288)]
FLAG = "--image-check decode"


def photo(rng, count):
    boxes = []
    for _ in range(count):
        x, y = rng.randint(60, 250), rng.randint(60, 250)
        boxes.append((rng.choice(CLASSES), x, y, x + rng.randint(40, 110), y + rng.randint(40, 110)))
    return boxes


def moved(boxes, degrees=0, zoom=1, shift=0, mirror=1):
    """As an augmenter does it: the box around the moved corners, cut to the image, in whole pixels."""
    turn = zoom * complex(math.cos(math.radians(degrees)), math.sin(math.radians(degrees)))
    result = []
    for name, *edges in boxes:
        a, b, c, d = (edge - SIDE / 2 for edge in edges)
        corners = [complex(mirror * x, y) * turn + shift for x in (a, c) for y in (b, d)]
        xs, ys = [p.real for p in corners], [p.imag for p in corners]
        edges = (min(xs), min(ys), max(xs), max(ys))
        result.append((name, *(min(SIDE, max(0, round(edge + SIDE / 2))) for edge in edges)))
    return result


class Augmented(CliTest):
    def setUp(self):
        super().setUp()
        self.rng = random.Random(1)

    def others(self, count=8, boxes=3):
        return [(f"other{i}_jpg", photo(self.rng, boxes)) for i in range(count)]

    def export(self, train, valid, kind="coco", pictures=False):
        """Each image is a name and its boxes. A name gets a hash unless it ends in one."""
        shutil.rmtree(self.dir / "d", ignore_errors=True)
        for split, entries in (("train", train), ("valid", valid)):
            images = []
            for name, boxes in entries:
                whole = name if name.endswith(".png") else f"{name}.rf.{self.rng.getrandbits(128):032x}.png"
                picture = png(SIDE, SIDE, self.rng.getrandbits(24)) if pictures else b""
                images.append(Image(whole, boxes, SIDE, SIDE, picture))
            write_dataset(self, kind, images, f"d/{split}")
        if kind == "yolo":
            self.write("d/data.yaml", "train: ../train/images\nval: ../valid/images\nnames: [cat, dog]\n")

    def leaks(self):
        findings = self.json("lint", "d", "--select", "split-leak")["findings"]
        return sorted(f["image"].rpartition("/")[2].partition(".rf.")[0] for f in findings)

    def fixes_offered(self):
        findings = self.json("lint", "d", "--select", "split-leak")["findings"]
        return [finding["fix"] for finding in findings if finding.get("fix")]

    def test_a_copy_is_found_and_dropped_in_every_format_and_a_namesake_stays(self):
        for kind in BOX_FORMATS:
            with self.subTest(kind):
                boxes = photo(self.rng, 2)
                train = [*self.others(), ("1_jpg", boxes), ("2_jpg", photo(self.rng, 2))]
                valid = [("1_jpg", moved(boxes, mirror=-1)), ("2_jpg", photo(self.rng, 2))]
                self.export(train, valid, kind, pictures=True)
                self.assertEqual(self.leaks(), ["1_jpg"])
                self.assertEqual(self.fixes_offered(), ["--drop split-leak"])
                before = tree(self.dir / "d/train")
                self.cli("fix", "d", "--drop", "split-leak", "--in-place", "--force", status=0)
                self.assertEqual((self.leaks(), tree(self.dir / "d/train")), ([], before))
                self.assertEqual(sum(images for _, images, _ in self.counts("d")), 11)

    def test_each_augmentation(self):
        changes = {
            "brightened": {},
            "mirrored": {"mirror": -1},
            "upside_down": {"degrees": 180},
            "turned": {"degrees": 90},
            "cropped": {"zoom": 1.15, "shift": 12 - 9j},
            "rotated": {"degrees": -12},
            "everything": {"degrees": 277, "zoom": 1.1, "shift": 8j, "mirror": -1},
        }
        train = [(f"{name}_jpg", photo(self.rng, 4)) for name in changes]
        valid = [(name, moved(boxes, **how)) for (name, boxes), how in zip(train, changes.values())]
        self.export(train, valid)
        self.assertEqual(self.leaks(), sorted(name for name, _ in train))

    def test_the_forms_of_the_name(self):
        first = f"{self.rng.getrandbits(128):032x}"
        names = [
            ("a_png", "a_png"),
            ("b_jpeg", "b_jpeg"),
            ("c_JPG", "c_JPG"),
            ("d_png", "d_png_jpg"),
            ("e_jpg", f"e_jpg.rf.{first}_jpg"),
            ("f_jpg", f"f_jpg-rf-{first}_jpg"),
            ("g_jpg", "gg_jpg"),
            ("h.png", "h.png"),
        ]
        boxes = [photo(self.rng, 3) for _ in names]
        self.export(*([(pair[side], own) for pair, own in zip(names, boxes)] for side in (0, 1)))
        self.assertEqual([name[0] for name in self.leaks()], list("abcdef"))

    def test_partial_results_keep_the_boxes(self):
        boxes = photo(self.rng, 3)
        self.export([*self.others(), ("1_jpg", boxes)], [("1_jpg", moved(boxes, degrees=90))], "tfrecord")
        for split in ("train", "valid"):
            self.cli("lint", f"d/{split}/boxes.record", "--partial", f"{split}.part", status=0)
        merged = self.json("merge", "train.part", "valid.part")
        self.assertEqual(merged["summary"]["by_rule"]["split-leak"], 1)
        self.assertEqual(merged["findings"], self.json("lint", "d")["findings"])

    def test_merged_uploads_are_no_leak(self):
        for count in (1, 2, 6):
            for names in ([f"{i}_jpg" for i in range(150)], ["image_jpg"] * 150):
                with self.subTest(boxes=count, name=names[1]):
                    self.export(*([(name, photo(self.rng, count)) for name in names] for _ in range(2)))
                    self.assertEqual(self.leaks(), [])

    def test_a_copy_among_many_of_its_name(self):
        train, valid = ([("image_jpg", photo(self.rng, 3)) for _ in range(100)] for _ in range(2))
        self.export(train, [*valid, ("image_jpg", moved(train[40][1], mirror=-1))])
        self.assertEqual(self.leaks(), ["image_jpg"])

    def test_boxes_that_any_photo_may_have_prove_nothing(self):
        for boxes in ([], CENTRED, [("cat", 0, 0, SIDE, SIDE)], [("cat", 0, 0, SIDE, 300)]):
            with self.subTest(boxes):
                self.export([*self.others(), ("1_jpg", boxes)], [("1_jpg", boxes)])
                self.assertEqual(self.leaks(), [])

    def test_frames_of_a_fixed_camera_are_no_leak(self):
        scene = photo(self.rng, 6)
        for jitter in (0, 3):

            def frame(most=jitter):
                return [(name, *(e + self.rng.randint(-most, most) for e in edges)) for name, *edges in scene]

            self.export(*([(f"frame_{i}_jpg", frame()) for i in range(40)] for _ in range(2)))
            self.assertEqual(self.leaks(), [])

    def test_copies_within_one_split_are_what_augmentation_is_for(self):
        boxes = photo(self.rng, 3)
        self.export([("1_jpg", boxes), ("1_jpg", boxes)], self.others(), pictures=True)
        self.assertEqual(self.defects("d"), [])

    def assert_nothing_is_dropped(self):
        before = tree(self.dir / "d")
        self.assertEqual(self.fixes_offered(), [])
        report = self.cli("fix", "d", "--drop", "split-leak", "--in-place", "--force").stdout
        self.assertIn("may be another photo", report)
        self.assertEqual(tree(self.dir / "d"), before)

    def test_a_random_id_is_reported_and_not_dropped(self):
        names = ["0b47311f426ff926578c9d738d683e76_jpg", "IMG_20220405_090709_jpg"]
        self.export(*([*((name, []) for name in names), (split, CENTRED)] for split in "ab"))
        self.assertEqual(self.leaks(), names[:1])
        self.assert_nothing_is_dropped()

    def test_single_boxes_count_only_together(self):
        train = self.others(60, boxes=1)
        valid = [(name, moved(boxes, degrees=6, zoom=1.05)) for name, boxes in train]
        self.export(train, valid[:1])
        self.assertEqual(self.leaks(), [])
        self.export(train, valid)
        self.assertGreater(len(self.leaks()), 40)
        self.assert_nothing_is_dropped()

    def test_a_name_that_tells_the_class_is_no_sign_of_a_copy(self):
        def subject(name):
            x, y, side = self.rng.gauss(208, 10), self.rng.gauss(208, 10), self.rng.gauss(145, 15)
            return [(name, *map(round, (x - side, y - side, x + side, y + side)))]

        def upload():
            return [(f"kind{c}_{i}_jpg", subject(f"kind{c}")) for c in range(20) for i in range(10)]

        self.export(upload(), upload())
        self.assertEqual(self.leaks(), [])

    def test_the_summary_names_the_flag_only_where_pixels_could_show_a_leak(self):
        self.export(self.others(), [("1_jpg", CENTRED)], pictures=True)
        self.assertEqual(self.cli("lint", "d").stdout.count(FLAG), 1)
        for args in (["d", *FLAG.split()], ["d/train"], ["d", "--ignore", "split-leak"]):
            self.assertNotIn(FLAG, self.cli("lint", *args).stdout)
        self.export(self.others(), [("1_jpg", CENTRED)])
        self.assertNotIn(FLAG, self.cli("lint", "d").stdout)
