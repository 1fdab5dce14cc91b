"""--write-baseline and --baseline."""

import json

from datasets import BOX_FORMATS, Image, broken_images, coco_document, csv_text, records, write_dataset
from support import DATA, CliTest, png

GOOD = ("cat", 10, 10, 90, 60)
TINY = ("dog", 100, 10, 101, 60)
SWAPPED = ("dog", 90, 10, 20, 60)
GATE = ("--image-check", "none", "--fail-on", "warning")


class BaselineTest(CliTest):
    def label(self, *boxes):
        self.write("boxes.csv", csv_text([Image("a.png", list(boxes))]))

    def accept(self, *flags, status=0):
        self.cli("lint", *GATE, "--write-baseline", "known.json", *flags, status=status)
        return json.loads((self.dir / "known.json").read_text())["entries"]

    def gate(self, *flags):
        """What is reported by rule, and how many findings are hidden, stale and refused."""
        summary = self.json("lint", *GATE, "--baseline", "known.json", *flags)["summary"]
        return summary["by_rule"], [summary["baseline"][key] for key in ("hidden", "stale", "refused")]

    def test_only_new_findings_are_reported(self):
        self.label(GOOD, TINY)
        (entry,) = self.accept()
        self.assertEqual((entry["rule"], entry["image"], entry["label"]), ("box-too-small", "a.png", "dog"))
        self.assertEqual(self.gate(), ({}, [1, 0, 0]))
        self.label(GOOD, ("dog", 120, 10, 121, 60))
        self.assertEqual(self.gate(), ({"box-too-small": 1}, [0, 1, 0]))
        self.assertEqual(self.gate("--ignore", "box-too-small"), ({}, [0, 0, 0]))

    def test_one_more_copy_is_new(self):
        self.label(GOOD, GOOD, GOOD)
        self.assertEqual([entry["count"] for entry in self.accept()], [2])
        self.label(GOOD, GOOD, GOOD, GOOD)
        self.assertEqual(self.gate(), ({"box-duplicate": 1}, [2, 0, 0]))

    def comes_back(self, rule, name, accepted, later, *flags):
        """The file is accepted in one state. Returns whether the rule is reported in the other."""
        self.write(name, accepted)
        self.accept("--baseline-all", *flags)
        self.assertEqual(self.gate(*flags)[0], {})
        self.write(name, later)
        self.assertIn(rule, self.json("lint", *GATE, *flags)["summary"]["by_rule"])
        return rule in self.gate(*flags)[0]

    def test_an_error_that_grows_is_new(self):
        table = "filename,width,height,class,xmin,ymin,xmax,ymax\na.png,{},100,cat,10,10,230,60\n"
        self.assertTrue(self.comes_back("box-out-of-bounds", "a.csv", table.format(220), table.format(212)))

    def test_a_finding_that_is_made_more_severe_comes_back(self):
        self.label(GOOD, TINY)
        self.accept()
        self.write("dsvalidate.yaml", "rules:\n  box-too-small: error\n")
        self.assertEqual(self.gate()[0], {"box-too-small": 1})

    def test_another_bad_row_of_the_same_file_is_new(self):
        table = csv_text([Image("a.png", [GOOD])])
        self.assertTrue(self.comes_back("file-malformed", "a.csv", table + "b.png,1\n", table + "c.png,1\n"))

    def test_another_bad_polygon_is_new(self):
        rows = "0 .1 .1 .3 .1 .3 .3 .1{}\n0 .6 .6 .9 .6 .9 .9 .6{}\n"
        self.assertTrue(
            self.comes_back("mask-invalid", "labels/a.txt", rows.format("", " .9"), rows.format(" .3", ""))
        )

    def test_a_second_bad_polygon_of_an_annotation_is_new(self):
        document = coco_document([Image("a.png", [GOOD])])
        states = []
        for second in ([10, 10, 90, 10, 90, 60], [10, 10]):
            document["annotations"][0]["segmentation"] = [[10, 10, 90], second]
            states.append(json.dumps(document))
        self.assertTrue(self.comes_back("mask-invalid", "a.json", *states))

    def test_another_broken_point_is_new(self):
        row = "0 .5 .5 .4 .4 {} 2 {} 2 .4 .6 2\n".format
        states = row("nan nan", ".6 .4"), row(".4 .4", "nan nan")
        self.assertTrue(self.comes_back("keypoint-not-finite", "labels/a.txt", *states))

    def test_a_sum_may_fall_but_not_rise(self):
        def mistyped(count, images):
            document = coco_document([Image(f"{i}.png", [GOOD]) for i in range(images)])
            for annotation in document["annotations"][:count]:
                annotation["image_id"] = str(annotation["image_id"])
            return json.dumps(document)

        self.assertFalse(self.comes_back("field-type", "a.json", mistyped(3, 5), mistyped(2, 9)))
        self.assertTrue(self.comes_back("field-type", "a.json", mistyped(3, 5), mistyped(4, 5)))

    def test_another_image_behind_the_name_is_new(self):
        self.label(GOOD)
        flags = ("--image-check", "header")
        self.write("a.png", png(300, 100))
        self.cli("lint", *flags, "--write-baseline", "known.json", "--baseline-all")
        self.write("a.png", png(400, 100))
        summary = self.json("lint", *flags, "--baseline", "known.json")["summary"]
        self.assertEqual(summary["by_rule"], {"image-size-mismatch": 1})

    def test_reordering_changes_no_byte(self):
        for kind in BOX_FORMATS:
            with self.subTest(kind):
                images = broken_images(1)
                turned = [Image(image.name, image.boxes[::-1]) for image in images[::-1]]
                self.accept(write_dataset(self, kind, images, kind), "--baseline-all")
                before = (self.dir / "known.json").read_text()
                self.accept(write_dataset(self, kind, turned, kind), "--baseline-all")
                self.assertEqual((self.dir / "known.json").read_text(), before)
                lines = before.splitlines()[1:-1]
                self.assertGreater(len(lines), 5)
                self.assertEqual(lines, sorted(lines))

    def test_survives_resharding(self):
        images = broken_images(2)
        self.accept(self.write("one/train.record", records(images)), "--baseline-all")
        for i in range(3):
            self.write(f"many/train.record-0000{i}-of-00003", records(images[i::3]))
        reported, (hidden, stale, _) = self.gate("many", "--ignore", "image-duplicate")
        self.assertEqual((reported, stale), ({}, 0))
        self.assertGreater(hidden, 5)

    def test_what_breaks_training_needs_baseline_all(self):
        self.label(GOOD, TINY, SWAPPED)
        self.assertEqual([entry["rule"] for entry in self.accept(status=1)], ["box-too-small"])
        self.assertEqual(self.gate()[0], {"box-swapped": 1})
        self.accept("--baseline-all")
        self.assertEqual(self.gate(), ({}, [2, 0, 0]))

    def test_a_model_that_crashes_on_an_accepted_finding_brings_it_back(self):
        self.label(GOOD, ("dog", 100, 10, 100, 60))
        self.assertEqual([entry["rule"] for entry in self.accept("--model", "openpifpaf")], ["box-empty"])
        reported, counts = self.gate("--model", "torchvision-faster-rcnn", "--select", "box-empty")
        self.assertEqual((reported, counts), ({"box-empty": 1}, [0, 0, 1]))

    def test_the_configured_baseline_can_be_made_and_remade(self):
        self.write("dsvalidate.yaml", "baseline: known.json\n")
        self.label(GOOD, TINY)
        self.assertIn("--write-baseline", self.cli("lint", status=2).stderr)
        self.assertEqual(len(self.accept()), 1)
        self.label(GOOD, GOOD, TINY)
        self.assertEqual(len(self.accept()), 2)
        self.cli("lint", *GATE, "--no-baseline", status=1)

    def test_decides_the_exit_status_of_fix(self):
        self.label(GOOD, TINY)
        self.accept()
        self.label(GOOD, TINY, SWAPPED)
        self.cli("fix", *GATE, "--dry-run", status=1)
        self.cli("fix", *GATE, "--baseline", "known.json", status=0)

    def test_never_replaces_another_file(self):
        self.label(GOOD, TINY)
        before = (self.dir / "boxes.csv").read_bytes()
        self.assertIn("the input", self.cli("lint", "--write-baseline", "boxes.csv", status=2).stderr)
        self.assertEqual((self.dir / "boxes.csv").read_bytes(), before)

    def test_damage_is_named(self):
        self.label(GOOD)
        head = '{"format": "dsvalidate-baseline", "version": '
        for text, words in [
            ("", "line 1"),
            ('{"images": []}', "other JSON"),
            (head + '2, "entries": [7]}', "version 1"),
            (head + "1}", "no list"),
            (head + '1, "entries": [{"rule": "box-empty", "id": "xyz"}]}', "entry 1"),
            (head + '1, "entries": [\n<<<<<<< HEAD\n', "merge conflict"),
            ("[" * 100_000, "nested"),
        ]:
            with self.subTest(words):
                self.write("known.json", text)
                self.assertIn(words, self.cli("lint", "--baseline", "known.json", status=2).stderr)

    def test_version_1_files_still_open(self):
        # Two copies, a swapped box, a box 3 px wide, and "Dog" beside "dog".
        summary = self.json("lint", cwd=DATA / "gate-v1", status=0)["summary"]
        self.assertEqual((summary["baseline"]["hidden"], summary["baseline"]["stale"]), (5, 0))
