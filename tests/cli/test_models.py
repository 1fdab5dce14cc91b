"""Linting against a named model, held against what the real trainers did with the same records."""

import json

from support import DATA, CliTest

RECORDS = DATA / "records"
PRESETS = {
    "ssd": ["ssd-mobilenet", "ssd-fpn", "ssd-fpnlite", "efficientdet"],
    "faster_rcnn": ["faster-rcnn"],
    "legacy_ssd": ["ssd-mobilenet-legacy"],
    "legacy_faster_rcnn": ["faster-rcnn-legacy"],
}
EFFECTS = {
    "harmless": [set()],
    "crash": [{"crash"}],
    "silently_wrong": [{"silently-wrong"}],
    "silently_dropped": [{"silently-wrong"}],
    "nan_or_inf_loss": [{"nan-loss"}],
    "nan_or_inf_loss_or_crash": [{"nan-loss"}, {"crash"}],
}


class ModelTest(CliTest):
    def lint(self, *arguments, **options):
        return self.cli("lint", *arguments, "--format", "json", cwd=RECORDS, **options)

    def effects(self, rule, *arguments):
        findings = json.loads(self.lint(*arguments).stdout)["findings"]
        return [finding["effect"] for finding in findings if finding["rule"] == rule]


class PresetTest(ModelTest):
    def test_effects_are_those_of_the_real_trainers(self):
        for entry in json.loads((RECORDS / "manifest.json").read_text()):
            for trainer, presets in PRESETS.items():
                outcome = entry["trainer_outcome"].get(trainer)
                for preset in presets if outcome else []:
                    with self.subTest(entry["path"], preset=preset):
                        result = self.lint(entry["path"], "--model", preset)
                        found = {finding["effect"] for finding in json.loads(result.stdout)["findings"]}
                        self.assertIn(found - {"advice"}, EFFECTS[outcome])
                        self.assertEqual(result.returncode, 0 if outcome == "harmless" else 1)

    def test_one_trainers_limits_need_its_name(self):
        for path in ("clean_gzip.record.gz", "too_many_boxes.record", "image_extreme_aspect.record"):
            self.assertEqual(self.lint(path).returncode, 0, path)

    def test_torchvision_stops_on_an_empty_box(self):
        self.assertEqual(
            self.effects("box-empty", "zero_width.record", "--model", "torchvision-retinanet"), ["crash"]
        )

    def test_an_unknown_preset_lists_the_known_ones(self):
        result = self.lint("clean.record", "--model", "efficentdet", status=2)
        self.assertIn("efficientdet", result.stderr)


class ConfigTest(ModelTest):
    def config(self, name, record, *replacements):
        """A reference config that reads one of the reference records."""
        text = (DATA / "anchors" / f"{name}.config").read_text()
        paths = [
            ("train.record", str(RECORDS / record)),
            ("label_map.pbtxt", str(RECORDS / "label_map.pbtxt")),
        ]
        for old, new in [*paths, *replacements]:
            self.assertIn(old, text)
            text = text.replace(old, new)
        return self.write(f"{name}/pipeline.config", text)

    def test_a_config_names_its_model(self):
        ssd = self.config("ssd_mobilenet_v1_300", "over_1_3.record")
        rcnn = self.config("faster_rcnn_resnet101_600_1024", "over_1_3.record")
        self.assertEqual(self.effects("box-out-of-bounds", ssd), ["silently-wrong"])
        self.assertEqual(self.effects("box-out-of-bounds", rcnn), ["crash"])

    def test_a_preset_beside_a_config_picks_the_trainer(self):
        config = self.config("faster_rcnn_resnet101_600_1024", "swapped_x.record")
        self.assertEqual(self.effects("box-swapped", config), ["crash"])
        self.assertEqual(self.effects("box-swapped", config, "--model", "faster-rcnn-legacy"), ["nan-loss"])

    def test_the_box_limit_is_the_configs(self):
        limit = ("train_input_reader {", "train_input_reader { max_number_of_boxes: 107")
        config = self.config("ssd_mobilenet_v1_300", "too_many_boxes.record", limit)
        self.assertEqual(len(self.effects("box-count", config)), 3)  # The image has 110.

    def test_clipped_anchors_survive_a_thin_image(self):
        name, record = "faster_rcnn_resnet101_600_1024", "image_extreme_aspect.record"
        clip = ("num_classes: 3", "num_classes: 3 clip_anchors_to_image: true")
        self.assertEqual(self.effects("image-no-anchor", self.config(name, record)), ["crash"])
        self.assertEqual(self.effects("image-no-anchor", self.config(name, record, clip)), [])

    def test_an_unknown_extractor_is_said_and_not_guessed(self):
        other = ("ssd_mobilenet_v1", "ssd_mine")
        result = self.lint(self.config("ssd_mobilenet_v1_300", "caltech_pedestrians.record", other))
        self.assertIn("Anchors were not checked", result.stdout)
        self.assertNotIn("box-no-anchor", json.loads(result.stdout)["summary"]["by_rule"])

    def test_a_zero_stride_is_refused_with_its_line(self):
        zero = ("height_stride: 16", "height_stride: 0")
        result = self.lint(self.config("faster_rcnn_resnet101_600_1024", "clean.record", zero), status=2)
        self.assertIn("pipeline.config:15: height_stride is 0", result.stderr)
