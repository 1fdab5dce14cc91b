"""Verdicts on whole splits, what a loader yields, and the presets as a whole."""

from datasets import PARTS, Image, dlc_rows, example, features_of, framed, records, voc_xml, write_dlc
from support import DATA, CliTest, png
from test_pipelines import CONFIG, Workspace

CAT, DOG = ("cat", 10, 10, 90, 60), ("dog", 100, 20, 190, 90)


def errors(report):
    return [(f["rule"], f["effect"]) for f in report["findings"] if f["severity"] == "error"]


class Presets(CliTest):
    def test_each_is_listed_with_its_version_and_can_be_named(self):
        self.write("a.record", records([Image("a.png", [CAT])]))
        models = self.json("models")["models"]
        self.assertLessEqual({"deeplabcut", "ssd-mobilenet"}, {model["name"] for model in models})
        for model in models:
            self.assertTrue(model["version"], model["name"])
            self.assertIn(model["name"], self.cli("models").stdout)
        self.cli("lint", "a.record", "--model", ",".join(model["name"] for model in models))

    def test_of_several_the_worst_counts(self):
        """Only Faster R-CNN gets a NaN from a swapped box, and stops on an image too thin for anchors."""
        thin = DATA / "records/image_extreme_aspect.record"
        self.assertEqual(errors(self.json("lint", thin, "--model", "ssd-mobilenet")), [])
        swapped = DATA / "records/swapped_x.record"
        for models in ("ssd-mobilenet-legacy,faster-rcnn-legacy", "faster-rcnn-legacy, ssd-mobilenet-legacy"):
            self.assertEqual(
                errors(self.json("lint", swapped, "--model", models)), [("box-swapped", "nan-loss")]
            )
        for models in ("faster-rcnn,ssd-mobilenet", "ssd-mobilenet,faster-rcnn"):
            self.assertEqual(
                errors(self.json("lint", thin, "--model", models)), [("image-no-anchor", "crash")]
            )

    def test_a_misspelt_one_among_several(self):
        self.assertIn('"faster-rcnn"', self.cli("lint", "--model", "centernet,fastr-rcnn", status=2).stderr)


class Splits(CliTest):
    def record(self, name, *boxes):
        self.write(name, records([Image(f"{name}{i}.png", b, 200 + len(name)) for i, b in enumerate(boxes)]))

    def test_a_split_of_backgrounds(self):
        self.record("train.record", [CAT], [])
        self.record("val.record", [], [])
        self.record("test.record", [], [])
        report = self.json("lint", ".")
        self.assertEqual(errors(report), [("split-empty", "silently-wrong")])
        self.assertEqual(report["findings"][0]["file"], "val.record")

    def test_an_error_in_another_split_explains_nothing(self):
        self.write("d/data.yaml", "train: images/train\nval: images/val\nnames: [dog]\n")
        labels = {
            "train/a": "0 0.5 0.5 0.2 0.2\n",
            "train/b": "0 1.5 0.5 0.2 0.2\n",
            "val/c": "",
            "val/d": "",
        }
        for seed, (name, text) in enumerate(labels.items()):
            self.write(f"d/images/{name}.png", png(64, 48, seed))
            self.write(f"d/labels/{name}.txt", text)
        self.assertEqual(self.rules("d", "--ignore", "box"), {"split-empty": 1})

    def test_backgrounds_beside_other_records_of_the_split(self):
        self.record("train.record", [CAT], [DOG])
        self.record("train_negatives.record", [], [])
        self.cli("lint", ".", status=0)

    def test_one_background_image_named_by_itself(self):
        self.write("train/a.xml", voc_xml(Image("a.png", [])))
        self.cli("lint", "train/a.xml", status=0)


class Loads(Workspace):
    def test_unknown_classes_and_boxes_past_the_limit_are_not_loaded(self):
        bird = ("bird", 20, 20, 80, 80)
        self.write(
            "ws/data/a.record", records([Image("a.png", [CAT, bird], 250), Image("b.png", [bird], 251)])
        )
        self.config(extra="max_number_of_boxes: 1")
        expected = [
            [{"split": "train", "images": 2, "objects": 1, "backgrounds": 1}],
            [{"split": "val", "images": 3, "objects": 3, "backgrounds": 0}],
        ]
        for flags in ([], ["--ignore", "label-unknown"], ["--cache", "cache"], ["--cache", "cache"]):
            self.assertEqual([d["loads"] for d in self.json("lint", CONFIG, *flags)["datasets"]], expected)
        self.assertIn(
            "loads 2 images and 1 of 3 objects (1 image as background)", self.cli("lint", CONFIG).stdout
        )

    def test_none_without_a_trainer(self):
        self.assertNotIn("loads", self.json("lint", "ws/data/a.record")["datasets"][0])


class Needs(Workspace):
    def lint_with(self, extra, masks=False, **features):
        image = Image("v.png", [CAT, DOG], 240)
        more = {f"image/object/{key.replace('_', '/')}": value for key, value in features.items()}
        self.write("ws/data/b.record", framed(example({**features_of(image), **more})))
        config = self.config(extra=extra)
        if masks:
            head = "box_predictor { mask_rcnn_box_predictor { predict_instance_masks: true } }"
            config.write_text(config.read_text().replace("ssd {", "ssd { " + head, 1))
        return [f["message"] for f in self.lint()[1] if f["rule"] == "config-needs"]

    def test_masks(self):
        as_png = "load_instance_masks: true mask_type: PNG_MASKS"
        pictures = [png(240, 100)] * 2
        self.assertEqual(self.lint_with(as_png, True, mask=pictures), [])
        self.assertEqual(self.lint_with(as_png), [])
        self.assertIn("2 of 2 objects have none", self.lint_with(as_png, True)[0])
        self.assertIn("lacks mask_type", self.lint_with("load_instance_masks: true", mask=pictures)[0])
        self.assertIn("floats", self.lint_with(as_png, mask=[0.0] * 8)[0])

    def test_keypoints(self):
        points = {"keypoint_x": [0.2, 0.3, 0.6, 0.7], "keypoint_y": [0.2, 0.3, 0.4, 0.5]}
        self.assertEqual(self.lint_with("num_keypoints: 2", **points), [])
        self.assertIn("have 2", self.lint_with("num_keypoints: 17", **points)[0])
        self.assertIn("have none", self.lint_with("num_keypoints: 17")[0])


class DeepLabCut(CliTest):
    def project(self, parts):
        self.write(
            "p/config.yaml", f"scorer: lab\nvideo_sets:\n  vid.mp4: {{}}\nbodyparts: [{', '.join(parts)}]\n"
        )
        text = write_dlc(self, dlc_rows(1, 3), "plain").read_text()
        self.write("p/labeled-data/vid/CollectedData_lab.csv", text)
        return errors(self.json("lint", "p", "--ignore", "dlc-h5-missing"))

    def test_the_configs_body_parts(self):
        self.assertEqual(self.project(PARTS[::-1]), [])
        self.assertEqual(self.project(PARTS[1:]), [("dlc-config-mismatch", "silently-wrong")])
        self.assertEqual(self.project([*PARTS, "paw"]), [("dlc-config-mismatch", "crash")])
        self.assertEqual(self.project([*PARTS, PARTS[0]]), [("file-malformed", "crash")])

    def test_a_folder_without_its_h5_is_not_loaded(self):
        self.project(PARTS)
        for i in range(3):
            self.write(f"p/labeled-data/vid/img{i:03}.png", png(640, 480, i))
        report = self.json("lint", "p", "--model", "deeplabcut")
        self.assertEqual(errors(report), [("dlc-h5-missing", "silently-wrong")])
        self.assertEqual(report["datasets"][0]["loads"][0]["images"], 0)

    def test_a_spreadsheets_csv_is_written_plainly_again(self):
        rows = dlc_rows(2, 12)
        rows[3][:2] = "", ""
        path = write_dlc(self, rows)
        plain = path.read_text()
        rows[3][0] = "inf"
        lines = write_dlc(self, rows).read_text().replace(",", ";").replace(".", ",").replace(",png", ".png")
        path.write_text("My labels\n" + lines.replace("scorer", "Scorer").replace("\n", ";\n") + ";;;\n")
        self.assertEqual(self.rules(path, "--select", "text"), {"text-syntax": 1})
        self.cli("fix", path, "--fix-text", "--clear-keypoints", "--in-place", status=0)
        self.assertEqual(path.read_text(), plain)
