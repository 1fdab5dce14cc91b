"""Pose labels that have broken training, each in its smallest form, and what lint says of them."""

import json
import random

from datasets import Image, coco_document, example, features_of, framed
from support import DATA, CliTest, png
from test_show import has_colour

LABELS = "project/labeled-data/vid/CollectedData_me.csv"


def header(parts, coords=("x", "y")):
    return [
        ["scorer"] + ["me"] * len(parts) * len(coords),
        ["bodyparts"] + [part for part in parts for _ in coords],
        ["coords"] + list(coords) * len(parts),
    ]


def csv(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


class PoseTest(CliTest):
    def project(self, rows, parts=("nose",), listed=None, coords=("x", "y"), frames=True, more=""):
        """A row is a frame's coordinates. `listed` are the config's body parts, where they differ."""
        config = f"scorer: me\nvideo_sets:\n  C:\\lab\\vid.mp4: {{}}\nbodyparts: {list(listed or parts)}\n"
        self.write("project/config.yaml", config + more)
        body = [[f"labeled-data/vid/img{i}.png", *row] for i, row in enumerate(rows)]
        for i, row in enumerate(body if frames else []):
            self.write(f"project/{row[0]}", png(100, 80, i))
        return self.write(LABELS, csv(header(parts, coords) + body))

    def found(self, rule, path="project", *args):
        return self.json("lint", path, "--select", rule, *args)["findings"]

    def one(self, rule, path="project", *args):
        findings = self.found(rule, path, *args)
        self.assertEqual(len(findings), 1, findings)
        return findings[0]

    def assert_says(self, text, *phrases):
        for phrase in phrases:
            self.assertIn(phrase, text)


class DeepLabCutReports(PoseTest):
    def test_a_negative_coordinate_is_a_lost_point_that_fix_can_blank(self):
        labels = self.project([[-40, 20]])
        text = self.cli("lint", "project", "--select", "keypoint").stdout
        self.assert_says(text, "vid/img0.png", '"nose"', "outside", "drops", "--drop keypoint-out-of-bounds")
        self.assertNotIn("Ultralytics", text)
        self.assertEqual(self.one("keypoint", "project", "--model", "deeplabcut")["severity"], "error")
        self.cli("fix", "project", "--in-place", "--drop", "keypoint-out-of-bounds")
        self.assertTrue(labels.read_text().endswith("img0.png,,\n"))

    def test_body_parts_on_one_side_only_are_listed_with_near_matches(self):
        self.project([[5] * 4], ["nose", "ear-r"], ["nose", "ear_r"])
        message = self.one("dlc-config-mismatch")["message"]
        self.assert_says(message, 'lacks "ear-r"', 'did you mean "ear_r"', 'lists "ear_r"')
        self.assertNotIn("nose", message)
        self.project([[5] * 4], ["snout1", "tailbase"], ["snout", "tail_base"])
        self.assert_says(
            self.one("dlc-config-mismatch")["message"], '"snout" for "snout1"', '"tail_base" for "tailbase"'
        )

    def test_likelihood_columns_are_traced_to_their_file(self):
        labels = self.project([[10, 20, 0.9]], coords=["x", "y", "likelihood"])
        finding = self.one("dlc-predictions")
        self.assertEqual(finding["file"], LABELS)
        self.assert_says(finding["message"], "only x and y", "delete those columns", "upgrade DeepLabCut")
        labels.with_suffix(".h5").write_bytes(next(DATA.glob("dlc/single-fixed/**/*.h5")).read_bytes())
        self.assertIn("The .h5 beside it has none", self.one("dlc-predictions")["message"])

    def test_a_deleted_frame_names_its_row_and_the_function_that_removes_it(self):
        self.project([[10, 20], [30, 40]]).with_name("img1.png").unlink()
        finding = self.one("image-missing")
        self.assertEqual((finding["line"], finding["image"]), (5, "labeled-data/vid/img1.png"))
        self.assertIn("dropannotationfileentriesduetodeletedimages", finding["message"])

    def test_with_every_frame_missing_nobody_is_told_to_drop_the_rows(self):
        self.project([[10, 20], [30, 40]], frames=False)
        message = self.one("image-missing")["message"]
        self.assertIn("none of its 2", message)
        self.assertNotIn("dropannotationfileentries", message)

    def test_each_frame_that_does_not_open_is_named_with_its_row(self):
        labels = self.project([[10, 20]] * 3)
        labels.with_name("img0.png").write_bytes(b"")
        labels.with_name("img2.png").write_bytes(png(100, 80)[:12])
        self.assertEqual(
            [(f["line"], f["image"][-8:]) for f in self.found("image-corrupt")],
            [(4, "img0.png"), (6, "img2.png")],
        )

    def test_a_csv_alone_is_not_seen(self):
        self.project([[10, 20]])
        message = self.one("dlc-h5-missing")["message"]
        self.assert_says(message, "reads only that", "back up the CSV", "convertcsv2h5", "before you open")

    def test_imported_labels_get_the_expected_path_and_first_column(self):
        self.project([], frames=False).unlink()
        self.write("project/labeled-data/Moth_CollectedData_a.csv", csv(header(["nose"]) + [[1, 10, 20]]))
        self.assertIn("labeled-data/vid/CollectedData_me.h5", self.one("dlc-file-name")["message"])
        self.assertIn("must start with the path of its image", self.one("file-malformed")["message"])

    def test_damaged_header_names_are_flagged_and_never_guessed(self):
        for name in ["", "Unnamed: 1_level_1"]:
            self.project([[10, 20]], [name], ["nose"])
            self.assertIn("header cell", self.one("file-malformed")["message"])
        self.project([[10, 20]], ["1"], ["nose"])
        message = self.one("dlc-config-mismatch")["message"]
        self.assert_says(message, 'lacks "1"', 'lists "nose"')
        self.assertNotIn("did you mean", message)
        self.assertEqual(self.json("fix", "project", "--all")["changes"], [])


class CocoReports(PoseTest):
    def people(self, *keypoints, names=3, box=(10, 10, 90, 70)):
        """One person an image, 100 px wide."""
        images = [Image(f"{i}.png", [("person", *box)], 100, 80) for i in range(len(keypoints))]
        document = coco_document(images)
        document["categories"][0]["keypoints"] = [f"p{i}" for i in range(names)]
        for annotation, points in zip(document["annotations"], keypoints):
            annotation.update(keypoints=points, num_keypoints=sum(flag > 0 for flag in points[2::3]))
        return self.write("people.json", json.dumps(document))

    def test_instances_without_a_scale_are_a_counted_risk(self):
        path = self.people([20, 20, 2, 40, 50, 2, 0, 0, 0], [20, 20, 2, 40, 20, 2, 60, 20, 2])
        for model, level in [([], "2 notes"), (["--model", "openpifpaf"], "2 warnings")]:
            text = self.cli("lint", path, "--select", "keypoint", *model, status=0).stdout
            self.assert_says(text, level, "stock COCO")

    def test_a_box_without_height_keeps_its_person(self):
        path = self.people([20, 20, 2, 40, 50, 2, 60, 30, 2], box=(10, 10, 15, 10))
        self.assertIn("height", self.one("box-empty", path)["message"])
        self.assertIn("background", self.cli("lint", path, "--model", "openpifpaf", status=1).stdout)
        self.assertEqual(self.json("fix", path, "--drop-invalid")["changes"], [])
        self.assert_says(
            self.cli("explain", "box-empty").stdout, "ZeroDivisionError", "box around those points"
        )

    def test_a_point_outside_is_zeroed_not_clamped(self):
        path = self.people([20, 20, 2, 40, 50, 2, 120, 30, 2])
        self.assertNotIn("Ultralytics", self.cli("lint", path).stdout)
        self.cli("fix", path, "--in-place", "--drop", "keypoint-out-of-bounds", status=0)
        person = json.loads(path.read_text())["annotations"][0]
        self.assertEqual((person["keypoints"][6:], person["num_keypoints"]), ([0, 0, 0], 2))

    def test_a_wrong_count_gives_the_id_and_both_counts_and_is_not_padded(self):
        path = self.people([20, 20, 2] * 7, names=17)
        text = self.cli("lint", path, "--select", "keypoint-count", status=1).stdout
        self.assert_says(text, "annotation id 1", "21 values", "17 points take 51")
        self.assertEqual(self.json("fix", path, "--all", status=1)["changes"], [])


class Records(PoseTest):
    def records(self, counts):
        def record(number, count):
            points = {
                "image/object/keypoint/x": [0.1 + 0.1 * i for i in range(count)],
                "image/object/keypoint/y": [0.2 + 0.3 * (i % 2) for i in range(count)],
            }
            image = Image(f"{number}.png", [("cat", 10, 10, 150, 90)])
            return framed(example(features_of(image, number) | points))

        return b"".join(record(number, count) for number, count in enumerate(counts) if count is not None)

    def test_a_record_with_another_point_count_than_the_rest(self):
        self.assertEqual(self.found("keypoint", self.write("a.record", self.records([4, 0, 4]))), [])
        path = self.write("a.record", self.records([3, 4, 4, 5, 4]))
        findings = self.found("keypoint-count", path)
        self.assertEqual([(f["record"], f["severity"]) for f in findings], [(0, "error"), (3, "error")])
        self.assert_says(findings[0]["message"], "3 keypoints here", "4 in 3 other records")
        self.cli("fix", path, "--in-place", "--drop", "keypoint-count", status=0)
        self.assertEqual(path.read_bytes(), self.records([None, 4, 4, None, 4]))


class Strays(PoseTest):
    """Animals of twelve points in a line, 110 px long."""

    def animals(self, count=40):
        rng = random.Random(1)
        return [
            [round(v + rng.uniform(-2, 2), 1) for k in range(12) for v in (50 + 10 * k, 60 + 5 * (k % 2))]
            for _ in range(count)
        ]

    def strays(self, rows):
        self.project(rows, [f"p{k}" for k in range(12)], frames=False)
        return [(f["line"] - 4, f["keypoint"]) for f in self.found("keypoint-outlier")]

    def test_a_click_half_a_body_away_is_found(self):
        rows = self.animals()
        self.assertEqual(self.strays(rows), [])
        rows[20][11] += 60
        rows[3][1] += 400
        self.assertEqual(self.strays(rows), [(3, "p0"), (20, "p5")])

    def test_few_frames_are_enough(self):
        rows = self.animals(8)
        rows[2][11] += 200
        self.assertEqual(self.strays(rows), [(2, "p5")])

    def test_hidden_neighbours_and_a_close_up_are_no_strays(self):
        rows = self.animals()
        rows[5][10:22] = [""] * 12
        rows[9] = [5 * value for value in rows[9]]
        self.assertEqual(self.strays(rows), [])


class Projects(PoseTest):
    def test_show_draws_the_configs_skeleton(self):
        bone = (120, 190, 255)
        # The stock config's bones name parts that no project has.
        for skeleton, drawn in [
            ("[[bodypart1, nose], 7]", False),
            ("[[bodypart1, nose], [tail, nose]]", True),
        ]:
            self.project([[10, 40, 90, 40]], ["nose", "tail"], more=f"skeleton: {skeleton}\n")
            self.cli("show", "project", "--image", "img0.png", "-o", f"{drawn}.png", status=0)
            self.assertEqual(has_colour(self.dir / f"{drawn}.png", bone), drawn)

    def test_a_fixed_copy_lists_every_cleared_point_and_warns_of_its_project_path(self):
        self.project([["", 20]] * 60 + [[10, 20]] * 300, frames=False, more="project_path: /lab/project\n")
        text = self.cli("fix", "project", "--ignore", "dlc-h5-missing", status=0).stdout
        self.assert_says(text, *(f"vid/img{i}.png" for i in range(60)))
        self.assert_says(text, "project.fixed/config.yaml", "/lab/project", "not on this machine")
        # DeepLabCut writes into the config as it opens a project, which must not reach the original.
        config = self.dir / "project.fixed/config.yaml"
        self.assertFalse(config.samefile(self.dir / "project/config.yaml"))


class Logs(CliTest):
    def test_openpifpafs_message_is_quoted_and_not_the_source_that_raises_it(self):
        log = self.write(
            "train.log",
            "    raise Exception('found a loss that is not finite: {}, prev: {}'\n"
            "Exception: found a loss that is not finite: [tensor(3.1), tensor(inf)], prev: [3.2, 9.0]\n",
        )
        self.assertEqual(self.json("diagnose", log, status=1)["failure"]["line"], 2)
