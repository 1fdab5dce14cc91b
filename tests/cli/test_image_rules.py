"""Rules on images, with copies and leaks between splits."""

import json

from datasets import (
    Image,
    coco_document,
    healthy_images,
    records,
    voc_xml,
    write_dataset,
)
from support import DATA, CliTest, png

BOX = ("cat", 10, 10, 110, 60)
LABEL_MAP = "item { id: 1 name: 'cat' }\nitem { id: 2 name: 'dog' }\n"


def pictured(seeds):
    return [Image(f"img{i}.png", [BOX], picture=png(200, 100, seed)) for i, seed in enumerate(seeds)]


class Images(CliTest):
    def test_no_image_at_all_is_one_note_unless_a_folder_was_named(self):
        path = write_dataset(self, "voc", healthy_images(0, 3))
        self.assertEqual(
            [(f["rule"], f["severity"]) for f in self.json("lint", path)["findings"]],
            [("image-missing", "note")],
        )
        self.assertEqual(self.json("fix", path, "--drop", "image-missing")["changes"], [])
        (self.dir / "elsewhere").mkdir()
        self.assertEqual(self.json("lint", path, "--images", "elsewhere", status=1)["summary"]["errors"], 3)

    def test_a_missing_or_cut_image_among_good_ones(self):
        images = pictured([1, 2, 3])
        images[1].picture = b""
        images[2].picture = images[2].picture[:-30]
        path = write_dataset(self, "coco", images)
        found = [(f["rule"], f["image"]) for f in self.json("lint", path, status=1)["findings"]]
        self.assertEqual(found, [("image-missing", "img1.png"), ("image-corrupt", "img2.png")])
        self.assertEqual(self.rules(path, "--image-check", "none"), {})
        self.cli("fix", path, "--in-place", "--drop", "image-missing,image-corrupt", status=0)
        self.assertEqual(json.loads(path.read_text()), coco_document(images[:1]))

    def test_copies_within_a_dataset(self):
        for kind in ("tfrecord", "voc"):
            path = write_dataset(self, kind, pictured([1, 2, 1, 1]), kind)
            found = [(f["rule"], f["image"]) for f in self.json("lint", path)["findings"]]
            self.assertEqual(found, [("image-duplicate", "img2.png"), ("image-duplicate", "img3.png")])
            self.assertEqual(self.json("fix", path, "--drop", "image-duplicate")["datasets"][0]["images"], 2)

    def test_a_baseline_knows_copies_in_any_order(self):
        images = pictured([1, 2, 1, 1])
        self.cli("lint", self.write("a.record", records(images)), "--write-baseline", "known.json")
        self.write("a.record", records(images[::-1]))
        self.cli("lint", "a.record", "--fail-on", "warning", status=1)
        self.cli("lint", "a.record", "--fail-on", "warning", "--baseline", "known.json", status=0)

    def test_a_yolo_image_is_not_left_behind_as_background(self):
        path = write_dataset(self, "yolo", pictured([1, 1]))
        result = self.json("fix", path / "labels", "--drop", "image-duplicate")
        self.assertEqual(result["changes"], [])
        self.assertIn("background", result["left_alone"][0]["reason"])

    def test_images_that_differ_in_one_byte_are_not_copies(self):
        for kind in ("tfrecord", "voc"):
            images = pictured([1] * 8)
            for i, image in enumerate(images):
                filler = bytearray(b"x" * 60000)
                filler[7000 * i + 1234] = 0
                image.picture = (
                    image.picture[:-12]
                    + (60000).to_bytes(4, "big")
                    + b"teXt"
                    + filler
                    + bytes(4)
                    + image.picture[-12:]
                )
            self.assertEqual(self.rules(write_dataset(self, kind, images, kind)), {})

    def test_a_leak_needs_two_differently_named_splits(self):
        for name, seeds in [("train", [1, 2]), ("val", [3, 2]), ("extra", [1, 4]), ("train2", [1, 5])]:
            self.write(f"{name}.record", records(pictured(seeds)))
        found = [(f["rule"], f["file"], f["record"]) for f in self.json("lint")["findings"]]
        self.assertEqual(found, [("split-leak", "val.record", 1)])

    def test_a_leak_through_image_sets(self):
        path = write_dataset(self, "voc", pictured([1, 2, 3]))
        for name, ids in [
            ("train", "img0\nimg1\n"),
            ("val", "img1\nimg2\n"),
            ("trainval", "img0\nimg1\nimg2\n"),
        ]:
            self.write(f"data/ImageSets/Main/{name}.txt", ids)
        self.assertEqual(
            [(f["rule"], f["image"]) for f in self.json("lint", path)["findings"]],
            [("split-leak", "img1.png")],
        )

    def test_a_healthy_tutorial_workspace_has_no_warning(self):
        images = pictured(range(6))
        images[0].boxes = [BOX, ("dog", 80, 20, 190, 90)]
        for split, part in [("train", images[:4]), ("test", images[4:])]:
            self.write(f"annotations/{split}.record", records(part))
            for image in part:
                for folder in ("images", f"images/{split}"):
                    self.write(f"{folder}/{image.name}", image.picture)
                    self.write(f"{folder}/{image.name[:-4]}.xml", voc_xml(image))
        self.write("annotations/label_map.pbtxt", LABEL_MAP)
        config = (
            (DATA / "anchors/ssd_resnet50_fpn_640.config")
            .read_text()
            .replace("num_classes: 3", "num_classes: 2")
        )
        config += 'eval_input_reader { label_map_path: "label_map.pbtxt" '
        config += 'tf_record_input_reader { input_path: "test.record" } }'
        edited = stock = config
        for name in ("label_map.pbtxt", "train.record", "test.record"):
            edited = edited.replace(f'"{name}"', f'"annotations/{name}"')
            stock = stock.replace(f'"{name}"', '"PATH_TO_BE_CONFIGURED"')
        self.write("models/my_ssd/pipeline.config", edited)
        self.write("pre-trained-models/ssd/pipeline.config", stock)
        report = self.json("lint", "--fail-on", "warning", status=0)
        self.assertEqual(
            [(f["rule"], f["severity"]) for f in report["findings"]], [("config-path-missing", "note")]
        )
        self.assertEqual([d["images"] for d in report["datasets"] if d["format"] == "tfrecord"], [4, 2])


class VocNames(CliTest):
    def test_an_augmented_copy_is_held_against_its_own_image(self):
        for stem, size in (("a", (200, 100)), ("a_turned", (100, 200))):
            self.write(f"d/JPEGImages/{stem}.png", png(*size))
            self.write(f"d/Annotations/{stem}.xml", voc_xml(Image("a.png", [("cat", 10, 10, 90, 90)], *size)))
        self.assertEqual(self.rules("d"), {"image-path": 1})
        (self.dir / "d/JPEGImages/a.png").unlink()
        (self.dir / "d/Annotations/a.xml").unlink()
        self.assertEqual(self.rules("d"), {})

    def test_an_empty_list_of_a_split(self):
        write_dataset(self, "voc", [Image("a.png", [("cat", 10, 10, 90, 90)], picture=png(200, 100))], "d")
        for name, text in (("train", "a\n"), ("test", "")):
            self.write(f"d/ImageSets/Main/{name}.txt", text)
        self.assertEqual(self.rules("d"), {})
        self.write("d/ImageSets/Main/val.txt", "\n")
        self.assertEqual(self.rules("d"), {"split-empty": 1})
