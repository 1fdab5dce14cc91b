"""COCO as its trainers load it, and the repairs that make it load. The outcomes are those of real runs."""

import json
import struct
import zlib

from support import CliTest, png

NAN = float("nan")
INF = float("inf")
BOX_MODELS = {
    "tv": "torchvision-faster-rcnn",
    "hf": "hf-detr",
    "d2": "detectron2-faster-rcnn",
    "mm": "mmdet-faster-rcnn",
}
MASK_MODELS = ("torchvision-mask-rcnn", "detectron2-mask-rcnn", "mmdet-mask-rcnn")
POSE_MODELS = ("torchvision-keypoint-rcnn", "detectron2-keypoint-rcnn", "openpifpaf")
CRASH, WRONG, FINE = {"crash"}, {"silently-wrong"}, set()


def document(images=3, masks=False, poses=False):
    """Two objects on each image of 96x64."""
    data = {
        "info": {},
        "images": [
            {"id": i, "file_name": f"{i}.png", "width": 96, "height": 64} for i in range(1, images + 1)
        ],
        "annotations": [],
        "categories": [{"id": 1, "name": "cart", "supercategory": "yard"}],
    }
    for number in range(2 * images):
        x, y = 10 + 40 * (number % 2), 12
        entry = {"id": number + 1, "image_id": number // 2 + 1, "category_id": 1, "bbox": [x, y, 30, 36]}
        entry.update(area=540 if masks else 1080, iscrowd=0)
        entry["segmentation"] = [[x, y, x + 30, y, x, y + 36]] if masks else []
        if poses:
            entry.update(keypoints=[x + 1, 14, 2, x + 20, 20, 2, x + 9, 40, 2], num_keypoints=3)
        data["annotations"].append(entry)
    if poses:
        data["categories"][0]["keypoints"] = ["front", "back", "wheel"]
    return data


def changed(data, *gone, **members):
    """With the first annotation changed."""
    data["annotations"][0].update(members)
    for name in gone:
        del data["annotations"][0][name]
    return data


class CocoCase(CliTest):
    def save(self, data, folder="d", name="train.json", **layout):
        for number in range(1, len(data["images"]) + 1):
            self.write(f"{folder}/{number}.png", png(96, 64, number))
        return self.write(f"d/{name}", json.dumps(data, **layout))

    def findings(self, path, model=None, least=("error",)):
        report = self.json("lint", path, *(["--model", model] if model else []))
        return [finding for finding in report["findings"] if finding["severity"] in least]

    def effects(self, path, model=None):
        return {finding["effect"] for finding in self.findings(path, model)}

    def loads(self, path, model):
        (load,) = self.json("lint", path, "--model", model)["datasets"][0]["loads"]
        return load["images"], load["objects"], load["backgrounds"]

    def fixed(self, path, *flags, status=0):
        dry = self.json("fix", path, *flags, "--dry-run", status=status)
        self.assertEqual(
            self.json("fix", path, *flags, "--in-place", status=status)["changes"], dry["changes"]
        )
        return json.loads(path.read_text("utf-8"))


class Trainers(CocoCase):
    def test_a_defect_of_a_box_under_each_trainer_and_under_none(self):
        cases = [
            # torchvision, Hugging Face, detectron2, MMDetection; whether it fails with no model named.
            ({"bbox": [40, 12, -30, 36]}, (CRASH, WRONG, FINE, WRONG), True),
            ({"bbox": [NAN, 12, 30, 36]}, ({"nan-loss"}, WRONG, WRONG, WRONG), True),
            ({"bbox": [None, 12, 30, 36]}, (CRASH, CRASH, CRASH, CRASH), True),
            ({"bbox": [10, 12, INF, 36]}, (CRASH, WRONG, WRONG, WRONG), True),
            ({"bbox": [70, 12, 50, 36]}, (WRONG, FINE, FINE, FINE), True),
            ({"bbox": [97, 12, 4, 36]}, (WRONG, WRONG, WRONG, WRONG), True),
            ({"bbox": [66.4, 12, 30, 36]}, (FINE, FINE, FINE, FINE), False),
            ({"bbox": [10, 12, 0.4, 36]}, (FINE, FINE, FINE, WRONG), False),
            ({"bbox": ["10", 12, 30, 36]}, (CRASH, CRASH, CRASH, CRASH), True),
            ({"area": 0}, (FINE, FINE, FINE, WRONG), False),
            ({"area": None}, (FINE, CRASH, FINE, CRASH), True),
            ({"iscrowd": "0"}, (FINE, WRONG, WRONG, WRONG), True),
            ({"category_id": 7}, (CRASH, CRASH, CRASH, WRONG), True),
            ({"category_id": -1}, (WRONG, CRASH, CRASH, WRONG), True),
            ({"image_id": "1"}, (WRONG, WRONG, WRONG, WRONG), True),
            ({"id": 6}, (WRONG, WRONG, CRASH, CRASH), True),
            ({"segmentation": [[]]}, (FINE, FINE, WRONG, FINE), False),
        ]
        for members, effects, fails in cases:
            with self.subTest(members):
                path = self.save(changed(document(), **members))
                self.assertEqual(tuple(self.effects(path, model) for model in BOX_MODELS.values()), effects)
                self.assertEqual(bool(self.findings(path)), fails)

    def test_defects_of_masks(self):
        good = [10, 12, 40, 12, 10, 48]
        cases = [
            ([[10, 12, 40, 48]], (CRASH, WRONG, WRONG)),
            ([[*good, 5]], (WRONG, WRONG, WRONG)),
            ([good, [1, 2]], (FINE, FINE, FINE)),
            ([[1, 2], good], (CRASH, FINE, FINE)),
            (good, (CRASH, CRASH, CRASH)),
            (None, (CRASH, CRASH, CRASH)),
        ]
        for segmentation, effects in cases:
            with self.subTest(segmentation):
                path = self.save(changed(document(masks=True), segmentation=segmentation))
                self.assertEqual(tuple(self.effects(path, model) for model in MASK_MODELS), effects)
                self.assertEqual(bool(self.findings(path)), effects.count(FINE) < 2)
                self.assertEqual(self.findings(path, BOX_MODELS["tv"], ("error", "warning")), [])

    def test_run_lengths_are_held_against_the_real_size_where_none_is_declared(self):
        data = changed(document(masks=True), segmentation={"size": [2, 2], "counts": [1, 3]})
        del data["images"][0]["width"], data["images"][0]["height"]
        self.assertEqual(
            [f["rule"] for f in self.findings(self.save(data), MASK_MODELS[0])], ["mask-size-mismatch"]
        )

    def test_defects_of_poses(self):
        cases = [
            ([NAN, 14, 2], (WRONG, WRONG, CRASH)),
            ([None, None, 0], (CRASH, CRASH, FINE)),
            ([-1, -1, 0], (FINE, FINE, FINE)),
            ([11, 14, 0.7], (FINE, FINE, FINE)),
            ([], (CRASH, CRASH, CRASH)),
        ]
        for first, effects in cases:
            with self.subTest(first):
                path = self.save(changed(document(poses=True), keypoints=[*first, 30, 20, 2, 19, 40, 2]))
                self.assertEqual(tuple(self.effects(path, model) for model in POSE_MODELS), effects)
                self.assertEqual(bool(self.findings(path)), effects.count(FINE) < 2)

    def test_only_the_pose_models_vote_on_a_pose_without_area(self):
        self.assertEqual(self.findings(self.save(changed(document(poses=True), "area"))), [])

    def test_a_model_of_masks_or_poses_on_a_file_of_boxes(self):
        path = self.save(document())
        for model, rule in [
            ("mmdet-mask-rcnn", "mask-missing"),
            ("detectron2-keypoint-rcnn", "keypoint-missing"),
        ]:
            self.assertEqual([f["rule"] for f in self.findings(path, f"hf-detr,{model}")], [rule])

    def test_healthy_exports_are_quiet(self):
        data = changed(document(), id=0)
        data["categories"] += [{"id": 0, "name": "yard", "supercategory": "none"}]
        data["annotations"][1]["segmentation"] = [[50, 12, 80, 12, 50, 48]]
        for model in (None, "rf-detr", "torchvision-faster-rcnn"):
            self.assertEqual(self.findings(self.save(data), model, ("error", "warning")), [])
        self.assertEqual(self.effects(self.save(data), "pycocotools"), WRONG)

    def test_what_few_trainers_lose_does_not_empty_a_split(self):
        data = document()
        for entry in data["annotations"]:
            entry["segmentation"] = [[]]
        found = self.findings(self.save(data), None, ("error", "warning"))
        self.assertEqual([(f["rule"], f["severity"]) for f in found], [("mask-invalid", "warning")])

    def test_albumentations_allows_only_what_numpy_calls_close(self):
        for x, width, effects in [(66.01, 30, CRASH), (66.0005, 30, FINE), (-0.0005, 30, CRASH)]:
            path = self.save(changed(document(), bbox=[x, 12, width, 36]))
            self.assertEqual(self.effects(path, "hf-detr,albumentations"), effects)
            self.assertEqual(self.findings(path, None, ("error", "warning", "note")), [])
            self.fixed(path, "--clip", "--model", "albumentations")

    def test_sixteen_bit_grey(self):
        path = self.save(document())
        header = b"IHDR" + struct.pack(">IIBBBBB", 96, 64, 16, 0, 0, 0, 0)
        self.write(
            "d/1.png", png(96, 64)[:12] + header + struct.pack(">I", zlib.crc32(header)) + png(192, 64)[33:]
        )
        effects = [self.effects(path, model) for model in (None, *BOX_MODELS.values())]
        self.assertEqual(effects, [WRONG, WRONG, WRONG, WRONG, FINE])

    def test_a_list_that_occurs_twice(self):
        path = self.save(document())
        path.write_text('{"annotations": [], ' + path.read_text()[1:])
        self.assertEqual([f["rule"] for f in self.findings(path)], ["field-repeated"])

    def test_what_each_loader_yields(self):
        data = document(images=4)
        del data["annotations"][6:]
        data["annotations"][0]["iscrowd"] = 1
        data["annotations"][2]["bbox"] = [10, 12, 0.5, 36]
        data["annotations"][4]["bbox"] = [40, 12, -30, 36]
        train = [self.loads(self.save(data), model) for model in BOX_MODELS.values()]
        self.assertEqual(train, [(4, 6, 1), (4, 4, 1), (3, 5, 0), (3, 3, 0)])
        self.assertEqual(self.loads(self.save(data, name="val.json"), BOX_MODELS["d2"]), (4, 5, 1))
        self.assertEqual(self.loads(self.save(changed(data, id=2)), BOX_MODELS["d2"]), (0, 0, 0))


class Habits(CocoCase):
    def test_one_mistake_of_an_exporter_is_one_finding(self):
        mistakes = {
            "id-duplicate": lambda entry: entry.update(id=1),
            "area-invalid": lambda entry: entry.pop("area"),
            "field-type": lambda entry: entry.update(bbox=list(map(str, entry["bbox"])), area="1080"),
            "mask-invalid": lambda entry: entry.update(segmentation=entry["segmentation"][0]),
            "reference-dangling": lambda entry: entry.update(category_id=2),
        }
        for rule, mistake in mistakes.items():
            with self.subTest(rule):
                data = document(images=1200, masks=True)
                for entry in data["annotations"]:
                    mistake(entry)
                path = self.write("train.json", json.dumps(data))
                (finding,) = self.findings(path)
                self.assertEqual(finding["rule"], rule)
                self.assertRegex(finding["message"], "2,399|2,400|12,000")

    def test_a_baseline_accepts_fewer_cases_and_not_more(self):
        def quote(*rows):
            data = document()
            for row in rows:
                data["annotations"][row]["area"] = "1080"
            return self.save(data)

        self.cli("lint", quote(0, 1), "--baseline-all", "--write-baseline", "known.json", status=0)
        self.cli("lint", quote(3), "--baseline", "known.json", status=0)
        self.cli("lint", quote(0, 1, 3), "--baseline", "known.json", status=1)


class Names(CocoCase):
    def renamed(self, pattern, folder="d", count=3):
        data = document()
        for image in data["images"][:count]:
            image["file_name"] = pattern.format(image["id"])
        return self.save(data, folder)

    def names(self, path, status=0):
        return [image["file_name"] for image in self.fixed(path, "--fix-paths", status=status)["images"]]

    def test_stale_names_are_one_error_and_are_mended(self):
        for pattern in (
            "/content/yard/{}.png",
            "D:\\yard\\{}.png",
            "../../media/upload/{}.png",
            "{}.PNG",
            "{}",
        ):
            with self.subTest(pattern):
                path = self.renamed(pattern)
                self.assertEqual(
                    [(f["rule"], f["fix"]) for f in self.findings(path)], [("image-path", "--fix-paths")]
                )
                self.assertEqual(self.names(path), ["1.png", "2.png", "3.png"])

    def test_names_that_some_folder_makes_right(self):
        for pattern in ("./{}.png", "d/{}.png", "work/d/{}.png", "../d/{}.png", f"{self.dir}/d/{{}}.png"):
            self.assertEqual(self.findings(self.renamed(pattern)), [], pattern)

    def test_backslashes_keep_their_folders_and_their_escapes(self):
        path = self.renamed("images\\é🐈\\{}.png", "d/images/é🐈")
        self.assertEqual(self.names(path)[0], "images/é🐈/1.png")
        self.assertTrue(path.read_bytes().isascii())

    def test_a_mended_name_starts_where_the_working_ones_do(self):
        self.assertEqual(
            self.names(self.renamed("/content/{}.png", "d/images", 1)), ["1.png", "2.png", "3.png"]
        )

    def test_a_file_that_may_be_another_entry_s_is_not_taken(self):
        self.assertEqual(self.names(self.renamed("video{}/1.png"), status=1)[1], "video2/1.png")

    def test_a_file_of_another_size_is_not_taken(self):
        path = self.renamed("/content/{}.png")
        self.write("d/1.png", png(200, 100))
        self.assertEqual(self.names(path, status=1), ["/content/1.png", "2.png", "3.png"])


class Mends(CocoCase):
    def test_text_is_saved_as_python_reads_it(self):
        data = document(masks=True, poses=True)
        data["categories"][0]["name"] = "手推车"
        clean = json.dumps(data, ensure_ascii=False)
        for entry in data["annotations"]:
            entry["segmentation"] = [list(map(str, entry["segmentation"][0]))]
            entry.update({name: list(map(str, entry[name])) for name in ("bbox", "keypoints")})
            entry.update(
                {name: str(entry[name]) for name in ("area", "iscrowd", "image_id", "num_keypoints")}
            )
        data["annotations"][0].update(bbox=[" 10", "+12", "30 ", 36], category_id="1")
        data["images"][0].update(id="1", width="96")
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            with self.subTest(encoding):
                path = self.save(data)
                path.write_text(json.dumps(data, ensure_ascii=False), encoding)
                self.fixed(path, "--fix-text")
                self.assertEqual(path.read_bytes(), clean.encode())

    def test_ids_in_quotes_on_the_listed_side(self):
        data = document()
        for entry in data["images"] + data["categories"]:
            entry["id"] = str(entry["id"])
        self.assertEqual(self.fixed(self.save(data), "--fix-text"), document())

    def test_a_change_tells_numbers_from_text(self):
        path = self.save(changed(document(), "iscrowd", area="1080"))
        changes = self.json("fix", path, "--fix-text", "--fix-fields", "--dry-run")["changes"]
        expected = [({"iscrowd": None}, {"iscrowd": 0}), ({"area": "1080"}, {"area": 1080})]
        self.assertEqual([(change["old"], change["new"]) for change in changes], expected)

    def test_the_area_of_a_polygon_that_is_cut(self):
        data = changed(document(images=20, masks=True), "area", bbox=[76, 12, 30, 36])
        data["annotations"][0]["segmentation"] = [["76", 12, "106", 12, 76, 48]]
        after = self.fixed(self.save(data), "--fix-text", "--fix-fields", "--clip")["annotations"][0]
        self.assertEqual((after["bbox"], after["area"]), ([76, 12, 20, 36], 540 - 60))

    def test_images_named_by_words_get_numbers_with_their_annotations(self):
        data = document()
        for entry in data["images"]:
            entry["id"] = f"shot{entry['id']}"
        for entry in data["annotations"]:
            entry["image_id"] = f"shot{entry['image_id']}"
        self.assertEqual(self.fixed(self.save(data), "--fix-fields"), document())
        data["scenes"] = [{"image_id": "shot1"}]
        self.assertEqual(self.fixed(self.save(data), "--fix-fields", status=1), data)

    def test_missing_members_are_added_in_the_file_s_own_layout(self):
        for masks in (False, True):
            for layout in ({}, {"indent": 2}, {"separators": (",", ":")}):
                data = document(masks=masks)
                for entry in data["annotations"]:
                    del entry["area"], entry["iscrowd"]
                path = self.save(data, **layout)
                self.fixed(path, "--fix-fields")
                self.assertEqual(path.read_text(), json.dumps(document(masks=masks), **layout))

    def test_area_follows_the_final_box(self):
        data = document(images=20)
        first, second, third, fourth = data["annotations"][:4]
        first.update(bbox=["40", "12", "-30", "36"], area=-1080)
        second.update(bbox=["70", 12, "30", 36], area=None)
        third.update(bbox=["NaN", "12", 30, 36], id=1, iscrowd=None)
        fourth.update(bbox=[70, 12, 30, 36])
        del third["area"]
        flags = ("--fix-text", "--fix-fields", "--swap-coords", "--clip", "--drop-invalid")
        after = self.fixed(self.save(data), *flags)["annotations"]
        expected = [([10, 12, 30, 36], 1080), ([70, 12, 26, 36], 936), ([70, 12, 26, 36], 936)]
        self.assertEqual([(entry["bbox"], entry["area"]) for entry in after[:3]], expected)
        self.assertEqual(after[3:], data["annotations"][4:])

    def test_a_mask_gives_the_box_and_the_area(self):
        runs = {"size": [64, 96], "counts": [64 * 10 + 12, 36, 28, 36, 64 * 84 + 16]}
        data = changed(document(masks=True), "bbox", "area", segmentation=runs)
        data["annotations"][1].update(segmentation=data["annotations"][1]["segmentation"][0], area=0)
        expected = changed(document(masks=True), segmentation=runs, bbox=[10, 12, 2, 36], area=72)
        self.assertEqual(self.fixed(self.save(data), "--fix-fields"), expected)

    def test_only_the_ids_that_need_it_change(self):
        data = document()
        for entry, number in zip(data["annotations"], [0, 5, 5, 9, 0, None]):
            entry["id"] = number
        after = self.fixed(self.save(data), "--fix-fields")["annotations"]
        self.assertEqual([entry["id"] for entry in after], [10, 5, 11, 9, 12, 13])

    def test_all_leaves_what_is_no_error(self):
        data = changed(document(), "iscrowd", id=0)
        self.assertEqual(self.fixed(self.save(data), "--all"), data)

    def test_points_are_counted_after_they_are_cleared(self):
        data = changed(document(images=20, poses=True), keypoints=[NAN, 14, 2, None, None, 0, 19, 40, 2])
        data["annotations"][1]["num_keypoints"] = 17
        after = self.fixed(self.save(data), "--fix-fields", "--clear-keypoints")
        expected = changed(
            document(images=20, poses=True), keypoints=[0, 0, 0, 0, 0, 0, 19, 40, 2], num_keypoints=1
        )
        self.assertEqual(after, expected)

    def test_class_zero_moves_only_for_a_model_that_takes_it_for_background(self):
        data = changed(document(), category_id=0)
        data["categories"].append({"id": 0, "name": "lamp"})
        self.assertEqual(
            self.fixed(self.save(data), "--fix-fields", "--model", "torchvision-retinanet"), data
        )
        after = self.fixed(self.save(data), "--all", "--model", "torchvision-faster-rcnn")
        self.assertEqual(
            {entry["name"]: entry["id"] for entry in after["categories"]}, {"cart": 1, "lamp": 2}
        )
        self.assertEqual([entry["category_id"] for entry in after["annotations"]], [2, 1, 1, 1, 1, 1])
