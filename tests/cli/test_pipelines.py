"""Following a pipeline config to its records and label maps."""

import shutil

from datasets import Image, healthy_images, records, write_dataset
from support import CliTest

MODEL = """model {
  ssd {
    num_classes: %d
    image_resizer { fixed_shape_resizer { height: 300 width: 300 } }
    feature_extractor { type: "ssd_mobilenet_v2_keras" }
    anchor_generator { ssd_anchor_generator { aspect_ratios: [1.0, 2.0, 0.5] } }
  }
}
"""
CLASSES_LINE, MAP_LINE, TRAIN_LINE = 3, 10, 11
LABEL_MAP = "item { id: 1 name: 'cat' }\nitem { id: 2 name: 'dog' }\n"
CONFIG = "ws/models/ssd/pipeline.config"


def reader(name, paths, label_map, extra=""):
    inputs = " ".join(f'input_path: "{path}"' for path in ([paths] if isinstance(paths, str) else paths))
    return (
        f'{name} {{ {extra}\n  label_map_path: "{label_map}"\n  tf_record_input_reader {{ {inputs} }}\n}}\n'
    )


class Workspace(CliTest):
    """The tutorials' layout: records in ws/data/, and the config in ws/models/ssd/."""

    def setUp(self):
        super().setUp()
        self.pictures = 0
        self.write("ws/data/map.pbtxt", LABEL_MAP)
        self.record("ws/data/a.record", 5)
        self.record("ws/data/b.record", 3)

    def record(self, name, count, boxes=(("cat", 10, 10, 90, 60), ("dog", 100, 20, 190, 90))):
        """Each file's pictures have a size of their own, so none is a copy of another's."""
        self.pictures += 1
        images = [Image(f"{self.pictures}-{i}.png", list(boxes), 200 + self.pictures) for i in range(count)]
        return self.write(name, records(images))

    def shards(self, numbers=(0, 1, 2)):
        for number in numbers:
            self.record(f"ws/data/s.record-{number:05}-of-00003", 2)

    def config(
        self, train="data/a.record", val="data/b.record", label_map="data/map.pbtxt", classes=2, extra=""
    ):
        text = MODEL % classes + reader("train_input_reader", train, label_map)
        return self.write(CONFIG, text + reader("eval_input_reader", val, label_map, extra))

    def lint(self, *args, **options):
        """The images of each dataset by split, and the findings."""
        report = self.json("lint", *(args or [CONFIG]), **options)
        return [(d.get("split"), d["images"]) for d in report["datasets"]], report["findings"]

    def assert_found(self, findings, *expected):
        self.assertEqual([(f["severity"], f["rule"], f.get("line")) for f in findings], list(expected))


BOTH = [("train", 5), ("val", 3)]


class Paths(Workspace):
    def test_a_relative_path_is_found_from_wherever_lint_runs(self):
        config = self.config()
        for folder in [".", "ws", "ws/models", "ws/models/ssd"]:
            self.assertEqual(self.lint(config, cwd=self.dir / folder), (BOTH, []), folder)
        self.assertEqual(self.lint("pipeline.config", cwd=config.parent), (BOTH, []))

    def test_the_current_folder_comes_first_as_for_the_trainer(self):
        self.config()
        self.record("data/a.record", 7)
        self.assertEqual(self.lint(), ([("train", 7), ("val", 3)], []))

    def test_spellings_of_a_path(self):
        absolute = str(self.dir / "ws/data/a.record")
        for path in [absolute, "./data/a.record", "../../data/a.record", "data//a.record", r"data\\a.record"]:
            self.config(path)
            self.assertEqual(self.lint(), (BOTH, []), path)

    def test_a_single_backslash_is_followed_and_pointed_out(self):
        self.config(r"data\a.record")
        datasets, findings = self.lint(status=1)
        self.assertEqual(datasets, BOTH)
        self.assert_found(findings, ("error", "config-path-missing", TRAIN_LINE))
        self.assertIn("forward slashes", findings[0]["message"])

    def test_another_machines_path_is_an_error_and_the_local_file_is_checked(self):
        for start in ["/content/drive/My Drive/ws/", "C:\\\\Users\\\\me\\\\", "C:/ws/", "gs://bucket/"]:
            self.config(start + "data/a.record")
            datasets, findings = self.lint(status=1)
            self.assertEqual(datasets, BOTH, start)
            self.assert_found(findings, ("error", "config-path-missing", TRAIN_LINE))
            self.assertIn("ws/data/a.record", findings[0]["message"])

    def test_a_path_that_finds_nothing_is_an_error_and_the_rest_is_checked(self):
        for train, datasets in [("data/typo.record", BOTH[1:]), (["data/a.record", "data/x*"], BOTH)]:
            self.config(train)
            found = self.lint(status=1)
            self.assertEqual(found[0], datasets)
            self.assert_found(found[1], ("error", "config-path-missing", TRAIN_LINE))

    def test_a_folder_is_no_input_path(self):
        self.config("data")
        self.assert_found(self.lint(status=1)[1], ("error", "config-path-missing", TRAIN_LINE))

    def test_a_placeholder_is_an_error_even_with_its_file_at_hand(self):
        self.config("PATH_TO_BE_CONFIGURED/data/a.record")
        datasets, findings = self.lint(status=1)
        self.assertEqual(datasets, BOTH)
        self.assert_found(findings, ("error", "config-path-missing", TRAIN_LINE))
        self.assertIn("placeholder", findings[0]["message"])

    def test_a_stock_config_fails_when_named_and_is_a_note_when_met(self):
        self.config(*["PATH_TO_BE_CONFIGURED"] * 3)
        self.assertIn(f"pipeline.config:{TRAIN_LINE}", self.cli("lint", CONFIG, status=2).stderr)
        datasets, findings = self.lint("ws", status=0)
        self.assertEqual([images for _, images in datasets], [5, 3])
        self.assert_found(findings, ("note", "config-path-missing", None))

    def test_records_that_a_search_meets_too_are_counted_once(self):
        self.config()
        self.assertEqual(self.lint("ws"), (BOTH, []))
        self.assertEqual(self.lint(CONFIG, "ws/data/a.record"), (BOTH, []))

    def test_evaluating_on_the_training_records_is_a_leak(self):
        self.config(val="data/a.record")
        self.assertEqual(self.rules(CONFIG), {"split-leak": 5})

    def test_a_syntax_error_names_its_line(self):
        config = self.config()
        config.write_text(config.read_text().replace("num_classes: 2", "num_classes: two"))
        self.assertIn(f"pipeline.config:{CLASSES_LINE}", self.cli("lint", CONFIG, status=2).stderr)
        self.assert_found(self.lint("ws", status=1)[1], ("error", "file-malformed", CLASSES_LINE))


class Shards(Workspace):
    def test_a_glob_gives_one_dataset(self):
        self.shards()
        for glob in ["data/s.record-?????-of-00003", "data/s.record*", "d*/s.record-0000[0-2]-of-00003"]:
            self.config(glob)
            self.assertEqual(self.lint(), ([("train", 6), ("val", 3)], []), glob)

    def test_shards_listed_one_by_one_are_all_there(self):
        self.shards()
        self.config([f"data/s.record-{number:05}-of-00003" for number in range(3)])
        self.assertEqual(self.lint(), ([("train", 2)] * 3 + [("val", 3)], []))

    def test_a_set_shared_between_the_splits_is_complete_and_counted_once(self):
        self.shards()
        for name in "ab":
            (self.dir / f"ws/data/{name}.record").unlink()
        self.config("data/s.record-0000[01]-of-00003", "data/s.record-00002-of-00003")
        for path in [CONFIG, "ws"]:
            self.assertEqual(self.lint(path), ([("train", 4), ("val", 2)], []), path)

    def test_a_gap_in_the_set_is_found(self):
        self.shards([0, 2])
        self.config("data/s.record-?????-of-00003")
        self.assertEqual(self.rules(CONFIG), {"shard-missing": 1})

    def test_the_trainer_does_not_expand_a_shard_count(self):
        self.shards()
        self.config("data/s.record@3")
        datasets, findings = self.lint(status=1)
        self.assertEqual(datasets, [("train", 6), ("val", 3)])
        self.assert_found(findings, ("error", "shard-spec-unsupported", TRAIN_LINE))


class Settings(Workspace):
    def test_too_few_classes_are_reported_once(self):
        self.config(classes=1)
        self.assert_found(self.lint(status=1)[1], ("error", "class-count", CLASSES_LINE))

    def test_too_few_classes_for_a_map_beside_the_records(self):
        config = self.config(classes=1)
        config.write_text(config.read_text().replace('label_map_path: "data/map.pbtxt"', ""))
        self.assert_found(self.lint(status=1)[1], ("error", "class-count", CLASSES_LINE))

    def test_the_configs_map_wins_over_one_beside_the_records_and_the_flag_over_both(self):
        self.write("ws/cats.txt", "item { id: 1 name: 'cat' }")
        self.config(label_map="cats.txt")
        self.assertEqual(self.rules(CONFIG), {"label-unknown": 8})
        self.assertEqual(self.rules(CONFIG, "--label-map", "ws/data/map.pbtxt"), {})

    def test_a_broken_map_is_reported_once_with_its_line(self):
        self.write("ws/data/map.pbtxt", LABEL_MAP + "item { id: 3 name: bird }\n")
        self.config()
        self.assert_found(self.lint(status=1)[1], ("error", "label-map-invalid", 3))

    def test_a_missing_map_is_an_error_of_the_config(self):
        self.config(label_map="data/typo.pbtxt")
        findings = self.lint(status=1)[1]
        self.assertEqual({f["rule"] for f in findings}, {"config-path-missing"})
        self.assertEqual(findings[0]["line"], MAP_LINE)

    def test_each_reader_has_its_own_box_limit(self):
        self.config(extra="max_number_of_boxes: 1")
        self.assertEqual(
            [(f["rule"], f["file"]) for f in self.lint()[1]], [("box-count", "ws/data/b.record")] * 3
        )

    def test_the_pipeline_flag_ignores_input_paths(self):
        self.config("data/typo.record", label_map="typo.pbtxt")
        shutil.rmtree(self.dir / "ws/data")
        voc = write_dataset(self, "voc", healthy_images(1, 4))
        report = self.json("lint", voc, "--pipeline", CONFIG, "--image-check", "none", status=0)
        self.assertEqual([d["format"] for d in report["datasets"]], ["voc"])
        self.assert_found(report["findings"], ("note", "config-path-missing", MAP_LINE))

    def test_a_fix_writes_beside_the_records_and_names_the_path_to_edit(self):
        self.record("ws/data/a.record", 5, [("cat", 190, 10, 110, 60)])
        self.config()
        self.assertIn("input_path", self.cli("fix", CONFIG, status=0).stdout)
        self.config("data/a.fixed.record")
        self.assertEqual(self.lint(), (BOTH, []))
