"""`lint --format html`: the file, and the page in a browser."""

import base64
import json
import os
import re
import unittest

from browser import CHROMIUM, Browser
from datasets import BOX_FORMATS, Image, broken_images, healthy_images, records, write_dataset, write_dlc
from outlines import sound_polygons, write_polygons
from support import CliTest, png

MARKUP = '</script><!--<script><img src=x onerror="window.hit=1">&amp;\'{{data}}'


def pets():
    """Two swapped cats, a swapped dog, and a dog that sticks out by a fifth of the image."""
    boxes = [
        [("cat", 90, 10, 20, 60), ("dog", 100, 20, 180, 90)],
        [("cat", 95, 10, 20, 60), ("dog", 100, 20, 240, 90)],
        [("cat", 20, 10, 90, 60), ("dog", 180, 20, 100, 90), ("dog", 10, 10, 150, 90)],
    ]
    return [Image(f"img{i}.png", each, picture=png(200, 100, i)) for i, each in enumerate(boxes)]


class HtmlTest(CliTest):
    def html(self, *args, **options):
        return self.cli("lint", *args, "--format", "html", **options).stdout

    def examples(self, *args, **options):
        """By rule, from the data that the page holds."""
        text = re.search(r'type="application/json">(.*?)</script>', self.html(*args, **options)).group(1)
        return {rule["id"]: rule["examples"] for rule in json.loads(text)["rules"]}


class FileTest(HtmlTest):
    def test_verdict_and_command_need_no_script(self):
        write_dataset(self, "csv", pets())
        top = self.html("data/boxes.csv", status=1).split("<main>")[0]
        self.assertIn("<h1>4 errors to fix before training</h1>", top)
        self.assertIn(">dsvalidate fix data/boxes.csv --swap-coords --clip<", top)

    def test_an_output_named_html_gets_the_page(self):
        done = self.cli("lint", write_dataset(self, "csv", pets()), "-o", "report.html", status=1)
        self.assertIn("Found 4 errors", done.stdout)
        self.assertTrue((self.dir / "report.html").read_text().startswith("<!doctype html>"))

    def test_every_format_has_pictures_before_and_after(self):
        for kind in BOX_FORMATS:
            with self.subTest(kind):
                examples = self.examples(write_dataset(self, kind, pets(), kind))
                for example in examples["box-swapped"] + examples["box-out-of-bounds"]:
                    self.assertNotEqual(example["before"], example["after"])

    def test_a_cut_polygon_is_shown_at_the_zoom_of_the_whole_one(self):
        folder = write_polygons(self, "coco", [[(160, 20), (260, 50), (160, 80)], *sound_polygons()])
        (example,) = self.examples(folder)["box-out-of-bounds"]
        before, after = (base64.b64decode(example[key].split(",")[-1]) for key in ("before", "after"))
        self.assertNotEqual(before, after)
        # The height and the width follow a JPEG's start of frame.
        self.assertEqual(*(jpeg.split(b"\xff\xc0")[1][3:7] for jpeg in (before, after)))

    def test_under_a_cause_the_fix_shown_is_normalize(self):
        examples = self.examples(self.write("pixels.record", records(healthy_images(1), divide=False)))
        self.assertEqual(next(iter(examples)), "coords-not-normalized")
        self.assertEqual({e["fix"] for e in examples["box-out-of-bounds"] if "after" in e}, {"--normalize"})

    def test_a_missing_image_is_listed_without_a_blank_picture(self):
        path = write_dataset(self, "voc", pets())
        next(self.dir.rglob("img0.png")).unlink()
        examples = self.examples(path)
        self.assertEqual(["before" in example for example in examples["image-missing"]], [False])
        self.assertEqual(["before" in example for example in examples["box-swapped"]], [True] * 3)

    def test_a_stream_has_findings_but_no_pictures(self):
        examples = self.examples("-", input=records(pets()), status=1)
        self.assertEqual(["before" in example for example in examples["box-swapped"]], [False] * 3)

    def test_jobs_change_no_byte(self):
        path = write_dataset(self, "voc", broken_images(2, 300))
        self.assertEqual(self.html(path, "-j", 1), self.html(path, "-j", 5))

    def test_many_findings_stay_small_and_keep_a_rare_class(self):
        images = [Image(f"{i}.png", [("cat", 90 + k, 10, 20, 60) for k in range(10)]) for i in range(5000)]
        images[-1].boxes.append(("dog", 90, 10, 20, 60))
        path = write_dataset(self, "csv", images)
        self.assertLess(len(self.html(path)), 1_000_000)
        examples = self.examples(path, "--max-findings", 3)["box-swapped"]
        self.assertEqual([example["subject"] for example in examples], ["cat", "dog", "cat"])


@unittest.skipIf(not CHROMIUM and not os.environ.get("CI"), "no Chromium on PATH")
class PageTest(HtmlTest):
    @classmethod
    def setUpClass(cls):
        if not CHROMIUM:
            raise RuntimeError("CI needs Chromium on PATH")
        cls.page = Browser()
        cls.addClassCleanup(cls.page.close)

    def open(self, *args, width=1280):
        self.page.open(self.write("report.html", self.html(*args)), width)

    def tearDown(self):
        self.assertEqual(self.page.complaints(), [])
        self.assertEqual(self.page.requests(), [(self.dir / "report.html").as_uri()])

    def assert_shows(self, rules, count):
        self.assertEqual(self.page.each(".rule", "dataset.rule"), rules)
        self.assertEqual(len(self.page.each(".finding")), count)
        self.assertEqual(self.page.each("#matching")[0].split()[0], str(count))

    def test_filters(self):
        self.open(write_dataset(self, "voc", pets()))
        self.page.choose("rule", "box-swapped")
        self.assert_shows(["box-swapped"], 3)
        self.page.choose("subject", "dog")
        self.assert_shows(["box-swapped"], 1)
        self.page.each("#chip-box-out-of-bounds", "click()")
        self.assert_shows(["box-out-of-bounds"], 1)
        self.page.choose("subject", "cat")
        self.assert_shows([], 0)
        self.page.choose("rule", "")
        self.assert_shows(["box-swapped"], 2)

    def test_severity_filter_and_more(self):
        images = [Image(f"{i}.png", [("cat", 10, 10, 201 if i else 260, 60)]) for i in range(40)]
        self.open(write_dataset(self, "csv", images), "--select", "box")
        self.page.choose("severity", "error")
        self.assert_shows(["box-out-of-bounds"], 1)
        self.page.choose("severity", "note")
        self.page.each(".rule .more", "click()")
        self.assert_shows(["box-out-of-bounds"], 39)

    def test_pictures_decode_and_enlarge(self):
        self.open(write_dataset(self, "tfrecord", pets()), "--select", "box-swapped")
        self.page.value("Promise.all([...document.images].map(image => image.decode()))")
        self.assertEqual(self.page.each("img", "naturalWidth > 100"), [True] * 6)
        self.page.each("button.pictures", "click()")
        self.assertEqual(self.page.each("dialog[open] figcaption"), ["as it is", "after --swap-coords"])

    def test_charts_of_boxes(self):
        self.open(write_dataset(self, "tfrecord", pets()))
        self.assertEqual(self.page.each("#classes th, #classes .share"), ["dog", "57.1%", "cat", "42.9%"])
        self.assertEqual(self.page.each("#shapes rect.boxes"), ["1 box"] * 3)
        # SSD has three anchor shapes on its first feature map and six on each of the other five.
        self.assertEqual(len(self.page.each("#shapes path.anchor")), 33)
        # The smallest boxes, at the bottom left, reach no anchor; the largest, at the top right, do.
        unmatched = self.page.each("#shapes rect.reach-0", "getAttribute('x') + ',' + e.getAttribute('y')")
        self.assertIn("0,352", unmatched)
        self.assertNotIn("352,0", unmatched)

    def test_keypoint_coverage(self):
        whole = ["50", "50", "70", "50", "90", "50", "110", "50"]
        self.open(write_dlc(self, [whole, whole[:6] + ["", ""]]))
        self.assertEqual(self.page.each("#parts th"), ["nose", "ear", "hip", "tail"])
        self.assertEqual(self.page.each("#parts .share"), ["100.0%"] * 3 + ["50.0%"])

    def test_clean_data(self):
        self.open(write_dataset(self, "tfrecord", healthy_images(3)), "--select", "box-swapped")
        self.assertEqual(self.page.each("h1"), ["No findings"])
        self.assertEqual(self.page.each("#repair, #findings", "hidden"), [True, True])

    def test_odd_names_stay_text_and_fit_a_phone(self):
        boxes = [(name, 190, 10, 20, 60) for name in (MARKUP, "a\nb\x1b[31m\u202eQQ", "w" * 300)]
        content = records([Image(MARKUP, boxes)])
        self.open(self.write("<b>'&.record", content).name, width=360)
        self.assertEqual(self.page.each(".eyebrow"), ["dsvalidate <b>'&.record"])
        self.assertIn("<b>", self.page.each("#command")[0])
        names = [MARKUP, r"a\nb\x1b[31m\xe2\x80\xaeQQ", "w" * 80 + "..."]
        self.assertEqual(self.page.each("#classes th"), names)
        self.page.choose("subject", MARKUP)
        self.assertIn(f"({MARKUP})", self.page.each(".place")[0])
        self.assertEqual(self.page.value("[document.scripts.length, window.hit]"), [2, None])
        self.assertLessEqual(self.page.value("document.documentElement.scrollWidth"), 360)

    def test_a_name_that_is_not_utf8(self):
        name = os.fsdecode(b"caf\xe9.record")
        self.write(name, records(pets()))
        self.open(name)
        self.assertEqual(self.page.each(".eyebrow"), [r"dsvalidate caf\xe9.record"])
        self.assertTrue(self.page.each(".place")[0].startswith(r"caf\xe9.record: record"))
