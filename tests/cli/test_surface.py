"""What users' scripts depend on. A release may add to these lists, and never takes from them."""

import re

from support import DATA, SAMPLES, CliTest

INPUT = """--input-format --exclude --pipeline --model --label-map --images --image-check --config --no-config
    -j --jobs --encoding"""
RULE = "--select --ignore --min-size --min-iou"
GATE = "--fail-on --max-findings --baseline --no-baseline"
REPORT = "--format -o --output --write-baseline --baseline-all"
FLAGS = {
    "lint": f"{INPUT} {RULE} {GATE} {REPORT} --cache --partial --stdin-name",
    "merge": f"{INPUT} {RULE} {GATE} {REPORT} --expect",
    "fix": f"""{INPUT} {RULE} {GATE} --format -o --output --in-place --force --dry-run --diff --all
        --swap-coords --clip --clear-keypoints --normalize --fix-sizes --relabel --drop-invalid --drop
        --drop-empty-images --sync-from --insist --fix-text --fix-paths --fix-fields --map-class
        --align-classes""",
    "anchors": f"{INPUT} --format --per-box --write-config --force",
    "diagnose": f"{INPUT} {RULE} --format --env",
    "stats": f"{INPUT} --format",
    "show": f"{INPUT} {RULE} --record --image --rule --limit --after-fix -o --output",
    "rules": "--format",
    "explain": "",
    "completion": "",
    "man": "",
}
CHOICES = {
    "--format": "text json sarif junit github html",
    "--fail-on": "error warning note never",
    "--image-check": "none header decode",
    "--model": """centernet deeplabcut efficientdet faster-rcnn faster-rcnn-legacy openpifpaf ssd-fpn
        ssd-fpnlite ssd-mobilenet ssd-mobilenet-legacy torchvision-faster-rcnn torchvision-retinanet""",
}
FORMATS = "tfrecord voc coco dlc yolo csv"
RULE_IDS = """
    annotation-id-zero area-invalid bodypart-unlabelled box-count box-duplicate box-empty
    box-mask-mismatch box-no-anchor box-not-finite box-out-of-bounds box-swapped box-too-small
    class-count class-ids-differ class-unused config-path-missing coords-normalized coords-not-normalized
    coords-wrong-convention dataset-empty dlc-config-mismatch dlc-file-name dlc-folder-unused
    dlc-h5-mismatch dlc-h5-missing dlc-predictions field-missing field-type file-malformed
    frame-duplicate frame-unlabelled frame-unlisted id-duplicate image-corrupt image-duplicate
    image-exif-rotated image-format image-missing image-no-anchor image-size-invalid image-size-mismatch
    iscrowd-invalid keypoint-at-origin keypoint-count keypoint-half-labelled keypoint-no-scale
    keypoint-not-finite keypoint-out-of-bounds keypoint-outlier keypoint-total keypoint-unlabelled
    keypoint-visibility label-background label-map-invalid label-mismatch label-spelling label-unknown
    list-length-mismatch mask-invalid mask-size-mismatch record-compressed record-corrupt record-layout
    record-truncated reference-dangling shard-missing shard-spec-unsupported size-transposed
    skeleton-invalid split-leak text-encoding weight-not-finite
"""

RECORDS = SAMPLES / "tfrecord/broken"
DATASETS = {"datasets": "path format images objects keypoints"}
TOTALS = "errors warnings notes by_rule"
# For each command line: the fields of the report itself (""), and those of its objects and lists.
FIELDS = {
    ("lint", RECORDS, SAMPLES / "coco/broken", SAMPLES / "dlc/broken", SAMPLES / "pedestrians"): {
        **DATASETS,
        "summary": TOTALS,
        "findings": """rule severity effect message consequence fix file record line offset image object label
            annotation point keypoint best_iou""",
    },
    ("fix", RECORDS / "train.record", "--all", "-o", "out.record"): {
        "": "outputs left_alone warnings next_steps findings",
        **DATASETS,
        "summary": f"{TOTALS} changes by_action dropped_by_class images_left_empty images_partly_labelled",
        "changes": "action rule file record image object label old new",
    },
    ("anchors", RECORDS, "--per-box"): {
        "": "datasets model model_assumed threshold boxes matched anchor_count best_iou",
        "input_size": "width height",
        "by_class": "name boxes matched",
        "by_size": "name boxes matched",
    },
    ("diagnose", DATA / "logs/ssd-nan.log", RECORDS): {
        "": "failed verdict",
        "failure": "file line text",
        "causes": "kind id confidence summary evidence advice",
    },
    ("stats", RECORDS, SAMPLES / "dlc/healthy"): {
        **DATASETS,
        "total": "images empty_images objects keypoints classes",
        "splits": "name images objects classes",
        "objects_per_image": "min median mean max histogram",
        "image_sizes": "distinct most_common",
        "boxes": "valid invalid by_pixels by_share by_shape",
        "keypoint_coverage": "name objects labelled occluded",
    },
    ("rules",): {"rules": "id severity effect needs_model summary"},
}


class Surface(CliTest):
    def assert_has(self, pinned, present):
        self.assertEqual(set(pinned.split()) - set(present), set())

    def test_the_flag_of_the_workers_is_not_shown(self):
        for command in ("lint --help", "fix --help", "completion bash", "completion zsh", "man"):
            text = self.cli(*command.split(), status=0).stdout.replace("\\-", "-")
            self.assertEqual(("--encoding" in text, "--task" in text), (True, False), command)

    def test_commands_and_flags(self):
        for command, flags in FLAGS.items():
            with self.subTest(command):
                usage = self.cli(command, "--help", status=0).stdout
                listed = re.findall(r"^ +(?:(-\w), ?)?(--[\w-]+)", usage, re.MULTILINE)
                self.assert_has(flags, [name for names in listed for name in names])
        self.assertRegex(self.cli("--version", status=0).stdout, r"\d+\.\d+\.\d+")

    def test_the_values_of_flags(self):
        for flag, values in CHOICES.items():
            for value in values.split():
                self.cli("lint", SAMPLES / "csv/healthy", flag, value, status=(0, 1))
        for name in FORMATS.split():
            report = self.json("lint", SAMPLES / name / "healthy", "--input-format", name, status=0)
            self.assertEqual(report["datasets"][0]["format"], name)

    def test_rule_ids_severities_and_effects(self):
        rules = self.json("rules", status=0)["rules"]
        self.assert_has(RULE_IDS, [rule["id"] for rule in rules])
        self.assertEqual({rule["severity"] for rule in rules}, {"error", "warning", "note"})
        self.assertEqual(
            {rule["effect"] for rule in rules}, {"nan-loss", "crash", "silently-wrong", "advice"}
        )

    def test_json_fields(self):
        for args, pinned in FIELDS.items():
            report = self.json(*args)
            self.assertEqual(report["schema"], 1)
            for key, fields in pinned.items():
                with self.subTest(command=args[0], key=key):
                    part = report[key] if key else report
                    entries = part if isinstance(part, list) else [part]
                    self.assert_has(fields, [name for entry in entries for name in entry])

    def test_exit_codes(self):
        warnings_only = SAMPLES / "pedestrians"
        cases = {
            0: [
                ("lint", warnings_only),
                ("lint", RECORDS, "--fail-on", "never"),
                ("fix", RECORDS, "--all", "--dry-run"),
                ("diagnose", DATA / "logs/healthy-pytorch.log"),
                ("stats", RECORDS),
                ("explain", "box-swapped"),
            ],
            1: [
                ("lint", RECORDS),
                ("lint", warnings_only, "--fail-on", "warning"),
                ("fix", RECORDS, "--clip", "--dry-run"),
                ("diagnose", DATA / "logs/ssd-nan.log"),
            ],
            2: [
                ("lint",),
                ("lint", "absent.record"),
                ("lint", RECORDS, "--no-such-flag"),
                ("lint", RECORDS, "--select", "no-such-rule"),
                ("fix", RECORDS, "--all", "-o", "absent/out.record"),
                ("explain", "no-such-rule"),
                ("no-such-command",),
            ],
        }
        for status, commands in cases.items():
            for args in commands:
                done = self.cli(*args, status=status)
                self.assertEqual((bool(done.stdout), bool(done.stderr)), (status < 2, status == 2), args)
