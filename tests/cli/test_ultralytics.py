"""YOLO datasets as Ultralytics loads them. tests/interop/test_yolo_loader.py asks the real one."""

import hashlib
import json
import os
import struct

from support import ROOT, CliTest, png, tree

ROW = "0 0.5 0.5 0.3 0.3\n1 0.3 0.3 0.2 0.2\n"
POSE = "0 0.5 0.5 0.4 0.4 0.4 0.4 2 0.6 0.4 2 0.5 0.6 2\n"
TRIANGLE = "0 0.2 0.2 0.6 0.2 0.4 0.7\n"
SPLITS = "train: images/train\nval: images/val\n"
NAMES = "names: [dog, cat]\n"


class YoloTest(CliTest):
    def dataset(self, train, config=SPLITS + NAMES, root="d"):
        """The last file of `train` is also that of val."""
        for split, labels in (("train", train), ("val", train[-1:])):
            for i, text in enumerate(labels):
                self.write(f"{root}/images/{split}/{i}.png", png(200, 100, seed=2 * i + (split == "val")))
                self.write(f"{root}/labels/{split}/{i}.txt", text)
        return self.write(f"{root}/data.yaml", config)

    def verdict(self, *args, **options):
        """The errors' rules and effects, and the images and objects that are loaded for training."""
        report = self.json("lint", *args, **options)
        errors = [(one["rule"], one["effect"]) for one in report["findings"] if one["severity"] == "error"]
        loads = [one for one in report["datasets"][0].get("loads", []) if one["split"] == "train"]
        return errors, (loads[0]["images"], loads[0]["objects"]) if loads else None

    def label(self, name="d/labels/train/0.txt"):
        return (self.dir / name).read_bytes().decode()


class Rows(YoloTest):
    def test_the_stored_numbers_count_and_not_the_edges(self):
        for row, rule, loads in [
            ("0 0.95 0.4 0.7 0.4", None, (2, 3)),
            ("0 0.5 0.5 1.01 0.4", None, (2, 3)),
            ("0 0.5 0.5 1.015 0.4", "box-out-of-bounds", (1, 2)),
            ("0 0.5 0.5 -0.3 0.4", "box-swapped", (1, 2)),
            ("0 0.5 0.5 -0.005 0.4", "box-swapped", (2, 3)),
            ("0 0.5 0.5 0.004 0.4", "box-too-small", (2, 3)),
            ("0.5 0.5 0.5 0.3 0.4", "field-type", (2, 3)),
            ("2 0.5 0.5 0.3 0.4", "label-unknown", (1, 2)),
            ("0 0.5 0.5 0.3 0.4\n0 .5 .5 .3 .4", None, (2, 3)),
            ("0\u00a00.5\t0.5 0.3 0.4\f\n  \n", None, (2, 3)),
        ]:
            with self.subTest(row):
                errors = [(rule, "silently-wrong")] if rule else []
                self.assertEqual(self.verdict(self.dataset([row, ROW])), (errors, loads))

    def test_polygons_that_start_with_their_box_are_one_error(self):
        config = self.dataset(["0 0.4 0.45 0.4 0.5" + TRIANGLE[1:]] * 6)
        self.assertEqual(self.verdict(config), ([("mask-invalid", "silently-wrong")], (6, 6)))
        self.assertEqual(self.verdict(self.dataset(["0 0.4 0.45 0.3 0.5" + TRIANGLE[1:]] * 6))[0], [])

    def test_boxes_with_no_line_end_between_them(self):
        box = "0 0.500000 0.400000 0.300000 0.200000"
        for joined in (box * 2, " ".join([box] * 3)):
            with self.subTest(joined):
                config = self.dataset([f"1 0.7 0.7 0.1 0.1\n{joined}\n", ROW, ROW, ROW])
                self.assertEqual(self.verdict(config), ([("text-syntax", "silently-wrong")], (4, 8)))
                self.cli("fix", config, "--all", "--in-place", status=1)
                self.assertEqual(self.label(), f"1 0.7 0.7 0.1 0.1\n{joined}\n")

    def test_files_of_joined_boxes_show_it_together(self):
        short = "0 0.5 0.4 0.3 0.25"
        self.assertEqual(self.verdict(self.dataset([short * 2, ROW, ROW, ROW]))[0], [])
        config = self.dataset([short * (1 + i % 3) for i in range(12)])
        self.assertEqual(self.verdict(config)[0], [("text-syntax", "silently-wrong")])

    def test_quadrilaterals_in_the_middle_are_no_joined_boxes(self):
        plates = ["0 0.4 0.4 0.6 0.41 0.61 0.5 0.39 0.5\n"] * 11
        self.assertEqual(self.verdict(self.dataset([TRIANGLE, *plates]))[0], [])

    def test_poses_need_some_labelled_point(self):
        config = SPLITS + NAMES + "kpt_shape: [3, 3]\n"
        hidden = [POSE.replace(" 2", " 0")] * 12
        self.assertEqual(self.verdict(self.dataset(hidden, config))[0], [("split-empty", "silently-wrong")])
        self.assertEqual(self.verdict(self.dataset([*hidden, POSE], config))[0], [])

    def test_training_stops_when_no_image_is_left(self):
        config = self.dataset(["\ufeff" + ROW] * 12)
        errors = [("text-encoding", "crash")]
        self.assertEqual(self.verdict(config), (errors, (0, 0)))
        self.assertEqual({one["fix"] for one in self.json("lint", config)["findings"]}, {"--fix-text"})

    def test_ids_from_one_are_one_finding(self):
        config = self.dataset(["2 0.5 0.5 0.3 0.3\n"] * 5 + ["1 0.5 0.5 0.3 0.3\n"])
        self.assertEqual(self.verdict(config), ([("label-unknown", "silently-wrong")], (1, 1)))
        self.assertIn("5 objects have it and none has id 0", self.cli("lint", config).stdout)

    def test_ids_from_one_are_lowered_and_not_dropped(self):
        config = self.dataset(["2 0.5 0.5 0.3 0.3\n1 0.2 0.2 0.1 0.1\n"] * 3)
        report = self.json("fix", config, "--drop", "label-unknown", status=1)
        self.assertEqual(report["changes"], [])
        self.assertIn("1-based", report["left_alone"][0]["reason"])
        self.cli("fix", config, "--drop", "label-unknown", "--insist", "-o", "dropped", status=0)
        self.assertEqual(self.label("dropped/labels/train/0.txt"), "1 0.2 0.2 0.1 0.1\n")
        self.cli("fix", config, "--map-class", "1=0", "--map-class", "2=1", "--in-place", status=0)
        self.assertEqual(self.label(), "1 0.5 0.5 0.3 0.3\n0 0.2 0.2 0.1 0.1\n")

    def test_a_copy_with_errors_is_not_offered_for_training_yet(self):
        config = self.dataset(["\ufeff" + ROW, "5 0.5 0.5 0.3 0.3\n", ROW]).relative_to(self.dir)
        text = self.cli("fix", config, "--fix-text", status=1).stdout
        self.assertRegex(text, r"Next: Mend the 1 remaining error.*\nThen: Train with d.fixed/data.yaml.\n$")
        text = self.cli("fix", config, "--fix-text", "--map-class", "5=cat", "--force", status=0).stdout
        self.assertRegex(text, r"findings.\nNext: Train with d.fixed/data.yaml.\n$")
        self.assertIn("The backup is in", text)

    def test_a_file_of_boxes_among_polygons(self):
        config = self.dataset([ROW, TRIANGLE, TRIANGLE])
        self.assertEqual(self.verdict(config), ([("mask-invalid", "crash")], (3, 4)))
        self.assertEqual(self.verdict(config, "--model", "ultralytics-detect"), ([], (3, 4)))
        config = self.dataset([ROW] * 3)
        self.assertEqual(self.verdict(config, "--model", "ultralytics-obb")[0], [("mask-invalid", "crash")])

    def test_polygons_of_one_extent(self):
        config = self.dataset([TRIANGLE + "0 0.2 0.7 0.6 0.7 0.4 0.2\n", TRIANGLE])
        self.assertEqual(self.verdict(config), ([("box-duplicate", "silently-wrong")], (2, 2)))
        self.assertEqual(self.verdict(config, "--model", "ultralytics-detect"), ([], (2, 2)))

    def test_polygons_of_one_extent_are_parted_only_if_they_are_two_objects(self):
        upturned = "0 0.2 0.7 0.6 0.7 0.4 0.2\n"
        for more, after in [
            (upturned, "0 0.2 0.7 0.599999 0.7 0.4 0.2\n"),
            ("0 0.2 0.2 0.6 0.2 0.41 0.7\n", None),
            (upturned * 2, None),
        ]:
            with self.subTest(more):
                config = self.dataset([TRIANGLE + more, TRIANGLE])
                self.assertEqual(self.json("lint", config)["findings"][0].get("fix"), after and "--fix-text")
                for mode in ("--dry-run", "--in-place"):
                    self.cli("fix", config, "--fix-text", mode, status=0 if after else 1)
                self.assertEqual(self.label(), TRIANGLE + (after or more))

    def test_points_that_are_not_labelled(self):
        for values, point, cleared in [
            (3, "-1 -1 0", "0 0 0"),
            (3, "nan nan 0", "0 0 0"),
            (2, "0 0", "-0.001 -0.001"),
            (2, "-1 -1", "-0.001 -0.001"),
        ]:
            with self.subTest(point):
                row = "0 0.5 0.5 0.4 0.4 {}\n".format
                good = row("0.5 0.5 2" if values == 3 else "0.5 0.5")
                config = self.dataset([row(point), good], f"{SPLITS}{NAMES}kpt_shape: [1, {values}]\n")
                self.assertEqual(len(self.verdict(config)[0]), 1)
                self.cli("fix", config, "--in-place", status=0)
                self.assertEqual(self.label(), row(cleared))

    def test_half_of_a_pose_in_pixels(self):
        box, points = "0 0.5 0.5 0.4 0.4", " 0.4 0.4 2 0.6 0.4 2 0.5 0.6 2\n"
        for rows, errors, status in [
            ([box + " 80 40 2 120 40 2 100 60 2\n"] * 9, 1, 0),
            (["0 100 50 80 40" + points] + [POSE] * 9, 1, 0),
            ([box + " 40 40 2 60 40 2 50 60 2\n", POSE], 3, 1),  # In percent.
        ]:
            with self.subTest(rows[0]):
                config = self.dataset(rows, f"{SPLITS}{NAMES}kpt_shape: [3, 3]\n")
                self.assertEqual(len(self.verdict(config)[0]), errors)
                self.cli("fix", config, "--normalize", "--in-place", status=status)
                wanted = rows[0] if status else POSE
                self.assertEqual(*[[float(n) for n in text.split()] for text in (self.label(), wanted)])


class Text(YoloTest):
    def test_each_spelling_is_one_error_and_is_mended(self):
        for text in [
            ROW.replace(".", ","),
            ROW.replace(" ", ", "),
            ROW.replace(" ", ";").replace(".", ",") + ";;;;\n",
            ROW.replace("\n", "\\n"),
            ROW.replace("\n", "\n \t\n", 1),
            ROW.replace("\n", " # sure\n\ufeff", 1),
            "class x y w h\n" + ROW,
            "# batch 2\n" + ROW,
            ROW.replace("0.2", '"0.2"'),
            ROW.replace("1 ", "cat "),
            ROW.encode("utf-16"),
        ]:
            with self.subTest(text):
                config = self.dataset([text, ROW])
                errors, loads = self.verdict(config)
                self.assertEqual((len(errors), loads), (1, (1, 2)))
                self.cli("fix", config, "--fix-text", "--dry-run", status=0)
                self.cli("fix", config, "--fix-text", "--in-place", status=0)
                self.assertEqual(self.label(), ROW)

    def test_mends_combine_with_other_repairs_of_the_row(self):
        text = "0;0,5;0,5;-0,3;0,3\r\n1 0,9 0,3 0,4 0,2\r\n0,0.5,0.5,0,0.1\r\n0 0,2 0,2 0,1 0,1\\n"
        config = self.dataset([b"\xef\xbb\xbf" + text.encode()] + [ROW] * 30)
        self.cli("fix", config, "--all", "--in-place", status=0)
        mended = "0 0.5 0.5 0.300000 0.3\r\n1 0.850000 0.3 0.300000 0.2\r\n0 0.2 0.2 0.1 0.1\n"
        self.assertEqual(self.label(), mended)

    def test_a_comma_that_may_mean_two_things_stays(self):
        for text in [
            "0,0,5,0,5,0,1,0,1\n",
            "0 0,1 0.25 0.1\n",
            "0 1,024 300 20 20\n",
            "#N/A 0.5 0.5 0.1 0.1\n",
        ]:
            with self.subTest(text):
                self.cli("fix", self.dataset([text, ROW]), "--fix-text", "--in-place", status=1)
                self.assertEqual(self.label(), text)

    def test_a_box_among_polygons_gets_corners_only_for_a_detector(self):
        text = TRIANGLE + "1 0.5 0.5 0.2 0.4\n"
        config = self.dataset([text, ROW, ROW])
        self.cli("fix", config, "--fix-text", "--in-place", "--model", "ultralytics-segment", status=1)
        self.assertEqual(self.label(), text)
        self.cli("fix", config, "--fix-text", "--in-place", status=0)
        self.assertEqual(
            [float(n) for n in self.label().split()[7:]], [1, 0.4, 0.3, 0.6, 0.3, 0.6, 0.7, 0.4, 0.7]
        )


class Configs(YoloTest):
    def test_each_mistake_is_one_error_and_is_mended(self):
        sound = SPLITS + NAMES
        for text, mended in [
            ("path: /content/pets\n" + sound, sound),
            ("path: .  # the root\n" + sound, "# the root\n" + sound),
            ("path: /no\ntrain: train\nval: val\n" + NAMES, None),
            (sound.replace("val:", "valid:"), sound),
            (sound.replace("images/val", "images\\val # new"), sound.replace("/val", "/val # new")),
            (sound.replace("images/val", "'D:\\pets\\images\\val'"), sound),
            (sound.replace("images/val", "labels/val"), sound),
            (sound.replace("images/val", "[../images/val]"), sound.replace("images/val", "[images/val]")),
            (sound.replace(" images/val", ""), sound),
            ("val: images/val\n" + NAMES, sound),
            (sound + "nc: '2'\n", sound + "nc: 2\n"),
            (sound + "nc: 80\n", sound + "nc: 2\n"),
            (SPLITS + "names:\n  1: dog\n  2: cat\n", SPLITS + "names:\n  0: dog\n  1: cat\n"),
        ]:
            with self.subTest(text):
                config = self.dataset([ROW] * 3, text)
                if mended is None:
                    self.cli("fix", config, "--fix-paths", "--in-place", status=1)
                    self.assertEqual(config.read_text(), text)
                    continue
                self.assertEqual([effect for _, effect in self.verdict(config)[0]], ["crash"])
                self.cli("fix", config, "--fix-paths", "--dry-run", status=0)
                self.cli("fix", config, "--fix-paths", "--in-place", status=0)
                self.assertEqual((config.read_text(), self.verdict(config)), (mended, ([], (3, 6))))

    def test_a_search_finds_a_config_that_lacks_its_classes(self):
        for config in (SPLITS, SPLITS + "classes: [dog, cat]\n"):
            self.dataset([ROW], config)
            self.assertEqual(self.verdict("d"), ([("label-map-invalid", "crash")], (0, 0)))

    def test_a_search_passes_over_another_programs_data_yaml(self):
        for config in ("train:\n  batch: 8\nval:\n  batch: 1\n", "train: 0.8\nval: 0.2\n", "train: a.csv\n"):
            with self.subTest(config):
                self.dataset([ROW], config)
                self.assertEqual(self.defects("d"), [])

    def test_colons_without_spaces(self):
        config = self.dataset([ROW], "train:images/train\nval:images/val\nnc:2\n")
        self.assertIn("a space after each key's colon", self.cli("lint", config, status=1).stdout)

    def test_a_count_that_the_rows_bear_out_stays(self):
        config = self.dataset([ROW, "2 0.5 0.5 0.3 0.3\n"], SPLITS + NAMES + "nc: 3\n")
        self.assertEqual(self.verdict(config), ([("class-count", "crash")], (0, 0)))
        self.cli("fix", config, "--all", "--in-place", status=1)

    def test_a_wrong_kpt_shape_is_one_error_and_changes_no_row(self):
        for shape in ["kpt_shape: [17, 3]\n", "kpt_shape: [3, 2]\n", ""]:
            with self.subTest(shape):
                config = self.dataset([POSE] * 9, SPLITS + NAMES + shape)
                labels = tree(self.dir / "d/labels")
                errors, loads = self.verdict(config)
                self.assertEqual(([effect for _, effect in errors], loads), (["crash"], (0, 0)))
                self.cli("fix", config, "--all", "--in-place", status=0)
                self.assertIn("kpt_shape: [3, 3]\n", config.read_text())
                self.assertEqual(tree(self.dir / "d/labels"), labels)

    def test_flip_idx(self):
        for flips, effect in [
            ("[0, 2, 1]", None),
            ("[]", None),
            ("", "crash"),
            ("[0, 1]", "crash"),
            ("[0, 3, 1]", "crash"),
            ("[0, 1, 1]", "silently-wrong"),
        ]:
            with self.subTest(flips):
                config = self.dataset([POSE], f"{SPLITS}{NAMES}kpt_shape: [3, 3]\nflip_idx: {flips}\n")
                self.assertEqual(self.verdict(config)[0], [("flip-index-invalid", effect)] if effect else [])

    def test_a_relative_path_is_looked_for_in_the_datasets_folder(self):
        config = self.write("configs/pets.yaml", "path: pets\n" + SPLITS + NAMES)
        self.dataset([ROW], root="datasets/pets").unlink()
        options = {"env": {**os.environ, "YOLO_CONFIG_DIR": str(self.dir)}}
        self.assertEqual(self.verdict(config, **options), ([], (1, 2)))
        self.assertEqual(len(self.json("lint", ".", **options)["datasets"]), 1)
        self.assertEqual(self.verdict(config, cwd="/", **options)[0], [("config-path-missing", "crash")])
        self.write("Ultralytics/settings.json", json.dumps({"datasets_dir": str(self.dir / "datasets")}))
        self.assertEqual(self.verdict(config, cwd="/", **options), ([], (1, 2)))

    def test_a_list_is_mended_and_shortened_at_once(self):
        config = self.dataset([ROW] * 3, "train: train.txt\nval: images/val\n" + NAMES)
        lines = "/content/d/images/train/0.png\r\n./images/train/gone.png\r\n"
        lines += "./images/train/1.png \r\n./images/train/2.png"
        self.write("d/train.txt", lines)
        errors = [("config-path-missing", "silently-wrong"), ("image-missing", "silently-wrong")]
        self.assertEqual(self.verdict(config), (errors, (1, 2)))
        self.cli("fix", config, "--fix-paths", "--drop", "image-missing", "--in-place", status=0)
        self.assertEqual(self.label("d/train.txt"), "\r\n".join(f"./images/train/{i}.png" for i in range(3)))

    def test_a_missing_test_split_is_a_note(self):
        summary = self.json("lint", self.dataset([ROW], SPLITS + NAMES + "test: ../test/images\n"))["summary"]
        self.assertEqual((summary["errors"], summary["warnings"], summary["notes"]), (0, 0, 1))


class Files(YoloTest):
    def test_labels_where_it_does_not_look(self):
        for number, (old, new, objects) in enumerate(
            [
                ("labels/train/0.txt", "labels/train/0.TXT", 2),
                ("labels/train/0.txt", "labels/train/0.png.txt", 2),
                ("labels/train/*.txt", "images/train/*.txt", 0),
            ]
        ):
            with self.subTest(new):
                config = self.dataset([ROW] * 2, root=number)
                for i in "01"[: 1 + ("*" in old)]:
                    (config.parent / old.replace("*", i)).rename(config.parent / new.replace("*", i))
                self.assertEqual(self.verdict(config), ([("label-unpaired", "silently-wrong")], (2, objects)))

    def test_a_split_that_is_a_link(self):
        config = self.dataset([ROW] * 2)
        (self.dir / "d/images/train").rename(self.dir / "pool")
        (self.dir / "d/images/train").symlink_to(self.dir / "pool")
        self.assertEqual(self.verdict(config), ([("label-unpaired", "silently-wrong")], (2, 0)))

    def test_images(self):
        whole, data = png(200, 100), ROOT / "tests/image/data"
        for number, (name, content, error, images) in enumerate(
            [
                ("0.png", png(10, 10), None, 2),
                ("0.png", png(9, 100), "image-too-small", 1),
                ("0.png", whole[:-13] + bytes([whole[-13] ^ 1]) + whole[-12:], "image-corrupt", 1),
                ("0.jfif", (data / "baseline.jpg").read_bytes(), "image-format", 1),
                ("0.jpg", (data / "picture.gif").read_bytes(), "image-format", 1),
                ("0.jpg", (data / "baseline.jpg").read_bytes() + b"\0", None, 2),
                ("0.webp", (data / "lossy.webp").read_bytes(), None, 2),
            ]
        ):
            with self.subTest(number):
                config = self.dataset([ROW] * 2, root=number)
                (config.parent / "images/train/0.png").unlink()
                self.write(f"{number}/images/train/{name}", content)
                errors = [(error, "silently-wrong")] if error else []
                self.assertEqual(self.verdict(config), (errors, (images, 2 * images)))

    def test_a_cache_of_old_labels(self):
        config = self.dataset(["0 0.5 0.5 0.3 0.3\n"])
        label, image = self.dir / "d/labels/train/0.txt", self.dir / "d/images/train/0.png"
        digest = hashlib.sha256(f"{label.stat().st_size + image.stat().st_size}{label}{image}".encode())
        arrays = struct.pack("<5f", 0, 0.5, 0.5, 0.3, 0.3)
        os.utime(
            self.write("d/labels/train.cache", bytes(image) + arrays + digest.hexdigest().encode()), (1, 1)
        )
        for row, stale in [
            ("0 0.5 0.5 0.3 0.3", False),
            ("1 0.5 0.5 0.3 0.3", True),
            ("1 0.5 0.5 0.3 0.35", False),
        ]:
            label.write_text(row + "\n")
            self.assertEqual("label-cache-stale" in self.rules(config), stale, row)


class Backgrounds(YoloTest):
    XML = "<annotation><object><name>dog</name><bndbox></bndbox></object></annotation>"
    UNPAIRED = [("label-unpaired", "silently-wrong")]

    def without_first_label(self):
        config = self.dataset([ROW] * 4)
        (self.dir / "d/labels/train/0.txt").unlink()
        return config

    def test_labels_that_the_trainer_never_opens(self):
        for name, text, errors in [
            ("labels/train/0.xml", self.XML, self.UNPAIRED),
            ("images/train/0.json", '{"shapes": [{"points": [[1, 2], [3, 4]]}]}', self.UNPAIRED),
            ("images/train/0.txt", ROW, self.UNPAIRED),
            ("labels/train/0.xml", "<annotation></annotation>", []),
            ("images/train/0.txt", "A photo of an empty street.", []),
        ]:
            with self.subTest(name, text=text):
                config, file = self.without_first_label(), self.write(f"d/{name}", text)
                self.assertEqual(self.verdict(config), (errors, (4, 6)))
                file.unlink()

    def test_a_conversion_may_have_left_classes_out(self):
        config = self.without_first_label()
        for i in range(4):
            self.write(f"d/images/train/{i}.xml", self.XML)
        self.assertEqual(self.verdict(config)[0], [])

    def test_one_converted_file_does_not_excuse_the_others(self):
        config = self.without_first_label()
        self.write("d/images/train/0.xml", self.XML)
        for i in range(1, 4):
            leftover = self.write(f"d/images/train/{i}.xml", self.XML)
            self.assertEqual(self.verdict(config)[0], self.UNPAIRED)
            leftover.unlink()

    def test_links_whose_content_was_not_fetched(self):
        config = self.without_first_label()
        (self.dir / "d/labels/train/0.txt").symlink_to("../../store/3f9a")
        (self.dir / "d/images/train/1.png").unlink()
        (self.dir / "d/images/train/1.png").symlink_to("../../store/7c1e")
        self.assertEqual(
            sorted(rule for rule, _ in self.verdict(config)[0]), ["image-missing", "label-unpaired"]
        )

    def test_most_images_without_a_label_file_are_a_warning(self):
        config = self.dataset([""] * 12 + [ROW] * 4)
        self.cli("lint", config, "--fail-on", "warning", status=0)
        for i in range(12):
            (self.dir / f"d/labels/train/{i}.txt").unlink()
        (finding,) = self.json("lint", config, status=0)["findings"]
        self.assertEqual((finding["rule"], finding["severity"]), ("label-unpaired", "warning"))

    def test_names_in_another_order_than_the_labelling_tool_s_list(self):
        config = self.dataset([ROW] * 4)
        for names, rules in [
            ("dog\ncat\n", {}),
            ("Hund\nKatze\n", {}),
            ("cat\ndog\n", {"class-ids-differ": 1}),
        ]:
            self.write("d/labels/train/classes.txt", names)
            self.assertEqual(self.json("lint", config, status=0)["summary"]["by_rule"], rules)
