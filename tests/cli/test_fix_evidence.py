"""A repair needs evidence that its defect is isolated."""

import itertools
import json
import random
from dataclasses import replace

import mistakes
from datasets import Image, healthy_images, records, write_dataset, write_dlc
from mistakes import MISTAKES, PLACES, SHARES, SIZES, SLIPS, centred, outcome, scaled, scene, sized
from support import CliTest, png, tree


def boxes(count=120, sides=(20, 140), seed=1):
    return scene(random.Random(seed), count, sides, PLACES["anywhere"])


def photos(rows, width=640, height=480, real=None):
    return [
        Image(
            f"{i}.png",
            [("cat", *row) for row in rows[i : i + 3]],
            width,
            height,
            png(*real, i) if real else b"",
        )
        for i in range(0, len(rows), 3)
    ]


class Properties(CliTest):
    def test_each_box_is_true_or_untouched_and_green_means_that_all_are_true(self):
        rng = random.Random(0)
        for name in MISTAKES:
            choices = list(itertools.product(SIZES, PLACES, SHARES))
            rng.shuffle(choices)
            datasets = ((choice, mistakes.planted(name, *choice, seed=7)) for choice in choices)
            # A mistake that hardly shows cannot be told from slips.
            plain = ((c, d) for c, d in datasets if sum(mistakes.shows(d[0], row) for row in d[1]) >= 12)
            for choice, dataset in itertools.islice(plain, 5):
                for flags in ([], ["--all"]):
                    with self.subTest(name, choice=choice, flags=flags):
                        self.assertNotEqual(outcome(self.dir / "data", *dataset, *flags), "wrong")

    def test_slips_are_repaired(self):
        for name, kind in itertools.product(SLIPS, mistakes.OWN):
            with self.subTest(name, kind=kind):
                dataset = mistakes.healthy(name, kind, "mixed", "anywhere", seed=7)
                self.assertEqual(outcome(self.dir / "data", *dataset), "true")


class Declines(CliTest):
    def declined(self, path, phrase, *flags):
        before = tree(self.dir)
        report = self.json("fix", path, "--in-place", *(flags or ["--all"]), status=1)
        self.assertEqual(tree(self.dir), before)
        self.assertIn(phrase, " ".join(entry["reason"] for entry in report["left_alone"]))
        self.assertEqual([f for f in self.json("lint", path, status=1)["findings"] if "fix" in f], [])

    def test_it_says_what_it_suspects_and_how_to_look_and_never_offers_to_insist(self):
        path = write_dataset(self, "csv", photos([sized(*box) for box in boxes(sides=(190, 400))]))
        self.declined(path, "may hold a top left corner, a width and a height")
        for command in ("lint", "fix"):
            text = self.cli(command, path, status=1).stdout
            self.assertIn("dsvalidate show", text)
            self.assertNotIn("insist", text)
        self.assertIn("swap-coords", self.json("fix", path, "--insist")["summary"]["by_action"])

    def test_an_export_in_fractions_among_pixels_is_an_error_and_is_not_dropped(self):
        rows = boxes(90) + [scaled(1 / 640, 1 / 480)(*box) for box in boxes(12, seed=2)]
        path = write_dataset(self, "csv", photos(rows))
        self.declined(path, "12 of 102 boxes are specks in the top left corner", "--drop", "box-too-small")

    def test_fractions_that_were_divided_again_are_an_error(self):
        rows = [scaled(1 / 640, 1 / 480)(*box) for box in boxes(30)]
        found = self.json("lint", write_dataset(self, "tfrecord", photos(rows)), status=1)["findings"]
        (error,) = [finding for finding in found if finding["severity"] == "error"]
        self.assertIn("divided by the image's size twice", error["message"])

    def test_dummy_boxes_of_one_pixel_are_no_wider_mistake(self):
        path = write_dataset(self, "csv", photos(boxes(30) + [(0, 0, 1, 1)] * 9))
        self.assertNotIn("coords-suspect", self.json("lint", path)["summary"]["by_rule"])

    def test_hiding_a_rule_licenses_nothing(self):
        path = write_dataset(self, "csv", photos([sized(*box) for box in boxes(sides=(190, 400))]))
        self.declined(path, "may hold", "--all", "--ignore", "coords")
        self.declined(path, "may hold", "--drop", "box-swapped", "--select", "box-swapped")

    def test_the_finding_names_where_the_second_export_starts_on_any_number_of_threads(self):
        rows = boxes(9000) + [sized(*box) for box in [(400, 300, 450, 380), *boxes(299, seed=2)]]
        path = write_dataset(self, "tfrecord", photos([scaled(0.05, 0.05)(*r) for r in rows], 32, 24))
        for jobs in (1, 3):
            found = self.json("lint", path, "--select", "coords-suspect", "--jobs", jobs)["findings"]
            self.assertEqual([finding["record"] for finding in found], [3000])

    def test_partial_results_carry_the_evidence_across_shards(self):
        images = photos(boxes(60) + [sized(*box) for box in boxes(12, seed=2)])
        for i, part in enumerate((images[:21], images[21:22], images[22:])):
            shard = self.write(f"a.record-0000{i}-of-00003", records(part))
            self.cli("lint", shard.name, "--partial", f"{i}.part")
        merged = self.json("merge", "0.part", "1.part", "2.part")["findings"]
        self.assertEqual(merged[0]["rule"], "coords-suspect")
        self.assertEqual(merged, self.json("lint", "a.record@3")["findings"])

    def test_pixels_of_smaller_images_and_thousandths(self):
        for size, (x, y) in {(1024, 768): (1, 1), (1024, 1024): (1000 / 640, 1000 / 480)}.items():
            images = photos([scaled(x, y)(*box) for box in boxes()], *size)
            path = self.write("a.record", records([replace(i, picture=png(*size)) for i in images], False))
            report = self.json("fix", path, "--all", "--in-place", status=1)
            self.assertEqual(report["changes"], [], size)

    def test_yolos_numbers_in_a_coco_file(self):
        rows = scene(random.Random(1), 59, (60, 120), (100, 80, 540, 400)) + [(480, 100, 630, 200)]
        mistakes.save(self.dir / "d", "coco", [scaled(1 / 640, 1 / 480)(*centred(*box)) for box in rows])
        self.assertEqual(self.json("fix", "d", "--all", "--in-place", status=1)["changes"], [])

    def test_two_images_resized_to_another_shape(self):
        images = photos(boxes(30), real=(640, 480))
        images[3].picture, images[4].picture = png(1280, 720, 1), png(1280, 720, 2)
        report = self.json("fix", write_dataset(self, "voc", images), "--fix-sizes", status=1)
        self.assertEqual(report["changes"], [])

    def test_two_coco_images_with_one_id(self):
        mistakes.save(self.dir / "d", "coco", [sized(*box) for box in boxes()])
        document = json.loads((self.dir / "d/a.json").read_text())
        document["images"].append({"id": 3, "file_name": "big.jpg", "width": 1280, "height": 960})
        document["annotations"].append(
            {**document["annotations"][9], "id": 900, "bbox": [500, 300, 170, 100]}
        )
        self.write("d/a.json", json.dumps(document))
        self.assertEqual(self.json("fix", "d", status=1)["changes"], [])

    def test_one_box_with_two_captions_is_no_duplicate(self):
        mistakes.save(self.dir / "d", "coco", [sized(*box) for box in boxes(30)])
        document = json.loads((self.dir / "d/a.json").read_text())
        first = document["annotations"][0]
        second = document["annotations"][1]
        first["caption"] = second["caption"] = "a dog"
        document["annotations"] += [{**first, "id": 90, "caption": "its collar"}, {**second, "id": 91}]
        self.write("d/a.json", json.dumps(document))
        changes = self.json("fix", "d", "--drop-invalid")["changes"]
        self.assertEqual([change["annotation"] for change in changes], ["91"])

    def test_thousands_points(self):
        rows = "a.jpg;cat;10;20;300;400\nb.jpg;cat;900;20;1.024;400\n"
        self.declined(
            self.write("a.csv", "filename,class,xmin,ymin,xmax,ymax\n" + rows.replace(";", ",")),
            "1.024 for 1024",
        )

    def test_sizes_for_corners_on_images_of_unknown_size(self):
        rows = "".join(f"{i}.jpg,cat,%d,%d,%d,%d\n" % sized(*box) for i, box in enumerate(boxes(30)))
        self.declined(self.write("a.csv", "filename,class,xmin,ymin,xmax,ymax\n" + rows), "no image size")

    def test_y_counted_from_the_bottom(self):
        path = write_dataset(self, "csv", photos([(a, 480 - b, c, 480 - d) for a, b, c, d in boxes(30)]))
        self.declined(path, "from the bottom")

    def test_one_image_that_is_not_the_one_labelled(self):
        for odd in ([(500, 300, 800, 400), (100, 350, 200, 600)], [(100, 100, 3200, 200)]):
            self.declined(write_dataset(self, "csv", photos(boxes() + odd)), "may not be the one")

    def test_a_class_of_points(self):
        images = photos(boxes(300)) + [Image(f"b{i}.png", [("dog", 5 + i, 9, 5 + i, 9)]) for i in range(2)]
        self.declined(write_dataset(self, "voc", images), '2 of 2 boxes of class "dog"')

    def test_a_box_that_stands_three_times_is_kept(self):
        path = write_dataset(self, "csv", photos(boxes(1) * 3))
        self.assertEqual(self.json("fix", path, "--all")["changes"], [])

    def test_a_body_part_that_lost_a_column(self):
        rows = [[f"{10 * k + i}.5" if k != 3 else "" for k in range(1, 9)] for i in range(6)]
        self.declined(write_dlc(self, rows), "a column may have been lost")


class Sizes(CliTest):
    def fixed_sizes(self, kind, images):
        report = self.json("fix", write_dataset(self, kind, images), "--fix-sizes", "--dry-run")
        return report["summary"]["by_action"].get("fix-sizes", 0)

    def test_pixels_need_to_show_that_they_were_drawn_at_the_real_size(self):
        self.assertEqual(self.fixed_sizes("voc", photos(boxes(30), real=(1280, 960))), 0)
        self.assertEqual(self.fixed_sizes("voc", photos(boxes(30), real=(600, 450))), 0)
        self.assertEqual(self.fixed_sizes("voc", photos(boxes(30), 320, 240, real=(640, 480))), 10)
        self.assertEqual(self.fixed_sizes("voc", photos(boxes(30), 1280, 960, real=(640, 480))), 10)

    def test_the_real_size_guards_even_when_images_are_not_checked(self):
        path = write_dataset(self, "voc", photos([(10, 10, 340, 200)], 320, 240, real=(640, 480)))
        self.assertEqual(self.json("fix", path, "--image-check", "none")["changes"], [])

    def test_one_mistyped_size(self):
        images = photos(boxes(30), real=(640, 480))
        images[4].width = 6400
        self.assertEqual(self.fixed_sizes("voc", images), 1)

    def test_fractions_outlive_a_resize_but_not_a_wrong_divisor(self):
        self.assertEqual(self.fixed_sizes("tfrecord", photos(boxes(30), real=(320, 240))), 10)
        self.assertEqual(self.fixed_sizes("tfrecord", photos(boxes(30), 1280, 960, real=(640, 480))), 0)


class Normalize(CliTest):
    def yolo_in(self, rows):
        for i in range(0, len(rows), 3):
            self.write(
                f"data/labels/{i}.txt", "".join("0 {} {} {} {}\n".format(*row) for row in rows[i : i + 3])
            )
            self.write(f"data/images/{i}.png", png(640, 480, i))
        return self.json("fix", "data", "--all", "--dry-run")["summary"]["by_action"].get("normalize", 0)

    def test_only_pixels_of_these_images_about_their_centres_are_divided(self):
        true = boxes(240, (8, 30))
        self.assertEqual(self.yolo_in([centred(*box) for box in true]), 240)
        self.assertEqual(
            self.yolo_in([centred(*scaled(100 / 640, 100 / 480)(*box)) for box in boxes(240)]), 0
        )
        self.assertEqual(self.yolo_in([centred(*scaled(0.5, 0.5)(*box)) for box in true]), 0)
        self.assertEqual(self.yolo_in([sized(*box) for box in true]), 0)

    def test_the_sound_end_of_a_merged_export_is_not_converted(self):
        rows = boxes(120, (100, 200)) + [sized(400, 300, 450, 380)] * 3
        mistakes.save(self.dir / "data", "coco", rows)
        self.assertIn("coords-wrong-convention", self.rules("data"))
        self.assertEqual(self.json("fix", "data", "--all", status=1)["changes"], [])


class Rounding(CliTest):
    def test_a_clipped_box_is_inside_after_rounding(self):
        write_dataset(self, "yolo", healthy_images(1, 200))
        for i, width in enumerate([0.123457, 0.200001, 0.150003]):
            self.write(
                f"data/labels/img0{i}50.txt",
                f"0 {width / 2 - 0.01:.7f} 0.5 {width + 0.02:.6f} 0.2\n".replace("5 0.5", " 0.5"),
            )
        self.write("data/labels/img0001.txt", "0 0.950001 0.5 0.123457 0.2\n")
        changes = self.json("fix", "data", "--in-place", status=0)["changes"]
        self.assertEqual(len(changes), 4)
        for change in changes:
            _, x, _, w, _ = map(json.loads, (self.dir / change["file"]).read_text().split())
            self.assertLess(max(w / 2 - x, x + w / 2 - 1), 1e-12)
