"""Rules on images, labels and keypoints, and those that span datasets."""

import json

from datasets import (
    Image,
    coco_document,
    dlc_rows,
    example,
    features_of,
    framed,
    healthy_images,
    records,
    voc_xml,
    write_dataset,
    write_dlc,
)
from support import DATA, CliTest, png

BOX = ("cat", 10, 10, 110, 60)
LABEL_MAP = "item { id: 1 name: 'cat' }\nitem { id: 2 name: 'dog' }\n"


def pictured(seeds):
    return [Image(f"img{i}.png", [BOX], picture=png(200, 100, seed)) for i, seed in enumerate(seeds)]


class GoldenRecords(CliTest):
    def test_counts_places_and_verdicts_are_the_manifests(self):
        for entry in json.loads((DATA / "records/manifest.json").read_text()):
            with self.subTest(entry["path"]):
                status = {"pass": 0, "fail": 1}.get(entry.get("verdict"), (0, 1))
                report = self.json("lint", DATA / "records" / entry["path"], status=status)
                found = report["summary"]["by_rule"]
                self.assertEqual({rule: found.get(rule, 0) for rule in entry["defects"]}, entry["defects"])
                for finding in report["findings"]:
                    if entry["defects"].get(finding["rule"]):
                        self.assertIn(
                            {"record": finding["record"], "object": finding.get("object")}, entry["where"]
                        )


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
        result = self.json("fix", path, "--drop", "image-duplicate")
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


class Labels(CliTest):
    def test_a_rare_spelling_is_cited_for_each_object(self):
        boxes = [
            (name, 10 * i, 10, 110, 60)
            for i, name in enumerate(["dog", "Dog", "dog", "dog", "Dog", "a", "A"])
        ]
        found = self.json("lint", write_dataset(self, "csv", [Image("a.png", boxes)]), "--select", "label")[
            "findings"
        ]
        self.assertEqual(
            [(f["rule"], f["line"]) for f in found], [("label-spelling", 3), ("label-spelling", 6)]
        )

    def test_an_unknown_class_gets_the_nearest_name(self):
        path = write_dataset(self, "csv", [Image("a.png", [("Cat", *BOX[1:])])])
        report = self.json("lint", path, "--label-map", self.write("map.pbtxt", LABEL_MAP), status=1)
        self.assertIn('did you mean "cat"', report["findings"][0]["message"])
        self.assertEqual(report["summary"]["by_rule"]["class-unused"], 2)

    def test_relabel_takes_ids_from_the_text(self):
        features = features_of(Image("a.png", [BOX, ("dog", 80, 20, 190, 90)]))
        path = self.write("a.record", framed(example({**features, "image/object/class/label": [0, 1]})))
        self.assertEqual(self.rules(path), {"label-background": 1})
        self.assertIn("--label-map", self.cli("fix", path, "--relabel", status=2).stderr)
        self.write("label_map.pbtxt", LABEL_MAP)
        self.assertEqual(self.rules(path), {"label-mismatch": 2})
        self.cli("fix", path, "--relabel", "--in-place", status=0)
        self.assertEqual(path.read_bytes(), framed(example(features)))


class Keypoints(CliTest):
    def coco(self, points, total=None):
        document = coco_document([Image("a.png", [BOX])])
        document["categories"][0]["keypoints"] = ["a", "b", "c", "d"]
        labelled = sum(flag != 0 for flag in points[2::3])
        document["annotations"][0].update(
            keypoints=points, num_keypoints=labelled if total is None else total
        )
        return self.write("a.json", json.dumps(document))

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
