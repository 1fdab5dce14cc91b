"""`dsvalidate anchors`: exact IoUs, and proposals that a lint confirms."""

import json
import random
import re

from support import DATA, CliTest

SSD = DATA / "anchors" / "ssd_mobilenet_v1_300.config"


def upright_boxes(count, least_width, most_width):
    """Pedestrians on 640x480 images."""
    generator = random.Random(1)
    for _ in range(count):
        width = generator.uniform(least_width, most_width)
        height = width * generator.uniform(2.2, 2.8)
        left, top = generator.uniform(0, 640 - width), generator.uniform(0, 480 - height)
        yield 640, 480, "person", (left, top, left + width, top + height)


def without_generator(config):
    return re.sub(r"(ssd|multiscale|grid)_anchor_generator \{[^}]*\}", "", config.read_text())


class AnchorsTest(CliTest):
    def dataset(self, boxes):
        """A box CSV with an image for each box."""
        rows = ["filename,width,height,class,xmin,ymin,xmax,ymax"]
        for i, (width, height, label, corners) in enumerate(boxes):
            rows.append(",".join(map(str, [f"{i}.jpg", width, height, label, *corners])))
        return self.write("boxes.csv", "\n".join(rows) + "\n")

    def report(self, *arguments):
        return self.json("anchors", *arguments, status=0)

    def refusal(self, *arguments):
        return self.cli("anchors", *arguments, status=2).stderr

    def test_ious_and_counts_are_the_real_trainers(self):
        references = sorted((DATA / "anchors").glob("*.json"))
        self.assertTrue(references)
        for path in references:
            with self.subTest(path.stem):
                golden = json.loads(path.read_text())
                boxes = []
                for case in golden["cases"]:
                    width, height = case["image_width"], case["image_height"]
                    corners = [
                        value * side for value, side in zip(case["box"], [width, height] * 2, strict=True)
                    ]
                    boxes.append((width, height, case["kind"], corners))
                report = self.report(
                    self.dataset(boxes), "--pipeline", path.with_suffix(".config"), "--per-box"
                )
                expected = [case["best_iou"] for case in golden["cases"]]
                for found, wanted in zip(report["best_iou"], expected, strict=True):
                    self.assertAlmostEqual(found, wanted, delta=1e-4)
                self.assertEqual(report["boxes"], len(expected))
                self.assertEqual(
                    report["matched"], sum(iou >= golden["matched_threshold"] for iou in expected)
                )
                self.assertEqual(report["image_size"], {"width": 640, "height": 480})
                self.assertEqual(report["anchor_count"], golden["anchor_count"])

    def test_a_lint_with_the_written_config_confirms_the_promise(self):
        data = self.dataset(upright_boxes(100, 16, 50))
        for name in (
            "ssd_mobilenet_v1_300",
            "ssd_mobilenet_v2_fpnlite_320",
            "faster_rcnn_resnet101_600_1024",
        ):
            with self.subTest(name):
                config, written = DATA / "anchors" / f"{name}.config", self.dir / f"{name}.config"
                report = self.report(data, "--pipeline", config, "--write-config", written)
                proposal = report["proposal"]
                self.assertGreater(proposal["matched"], report["matched"] + 10)
                self.assertLessEqual(proposal["anchor_count"], 2 * report["anchor_count"])
                self.assertEqual(without_generator(written), without_generator(config))
                found = self.rules(data, "--pipeline", written, "--min-iou", report["threshold"])
                missed = found.get("box-no-anchor", 0)
                self.assertEqual(100 - missed, proposal["matched"])

    def test_boxes_are_counted_by_class_and_size(self):
        # At 300x300 the first two are SSD's smallest anchor on the middle cell, and the third is 3 px square.
        anchor = (135, 135, 165, 165)
        boxes = [(300, 300, "cat", anchor), (300, 300, "ant", anchor), (300, 300, "ant", (10, 10, 13, 13))]
        report = self.report(self.dataset(boxes), "--model", "ssd-mobilenet")
        rows = [(row["name"], row["boxes"], row["matched"]) for row in report["by_class"]]
        self.assertEqual(rows, [("ant", 2, 1), ("cat", 1, 1)])
        self.assertEqual(report["by_size"][0], {"name": "under 8 px", "boxes": 1, "matched": 0})
        self.assertAlmostEqual(report["smallest_box"]["width"], 30 * 0.5**0.5, places=3)

    def test_tiny_boxes_need_a_larger_input(self):
        text = self.cli("anchors", self.dataset(upright_boxes(40, 4, 8))).stdout
        self.assertIn("larger input or tiling", text)
        self.assertIn("No model was named", text)

    def test_no_side_is_rounded_to_nothing(self):
        text = self.cli("anchors", self.dataset(upright_boxes(40, 1, 2)), "--model", "ssd-fpnlite").stdout
        self.assertNotRegex(text, r"match: (0x|\d+x0 )")

    def test_matched_boxes_need_nothing(self):
        data = self.dataset([(300, 300, "cat", (135, 135, 165, 165))])
        written = self.dir / "new.config"
        report = self.report(data, "--pipeline", SSD, "--write-config", written)
        self.assertNotIn("proposal", report)
        self.assertNotIn("needs_larger_input", report)
        self.assertEqual(written.read_bytes(), SSD.read_bytes())

    def test_a_broken_box_keeps_its_place_in_the_list(self):
        report = self.report(DATA / "records" / "swapped_x.record", "--per-box")
        self.assertEqual((report["boxes"], report["left_out"]), (8, 1))
        self.assertEqual([i for i, iou in enumerate(report["best_iou"]) if iou is None], [4])

    def test_an_image_is_opened_only_for_a_size_that_is_not_declared(self):
        report = self.report(DATA / "records" / "missing_size.record", "--model", "faster-rcnn")
        self.assertEqual((report["boxes"], report["left_out"]), (9, 0))

    def test_an_existing_file_is_replaced_only_by_force(self):
        data = self.dataset(upright_boxes(5, 20, 40))
        written = self.dir / "new.config"
        written.write_text("mine")
        self.assertIn("--force", self.refusal(data, "--pipeline", SSD, "--write-config", written))
        self.assertEqual(written.read_text(), "mine")
        self.report(data, "--pipeline", SSD, "--write-config", written, "--force")
        self.assertIn("ssd_anchor_generator", written.read_text())

    def test_what_cannot_be_measured_is_refused(self):
        data = self.dataset(upright_boxes(5, 20, 40))
        self.assertIn("no anchors", self.refusal(data, "--model", "centernet"))
        self.assertIn("--pipeline", self.refusal(data, "--write-config", self.dir / "new.config"))
        self.assertIn(
            "no box can be measured", self.refusal(self.dataset([(640, 480, "cat", (50, 9, 20, 30))]))
        )
