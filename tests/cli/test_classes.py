"""Class ids across splits, --align-classes and --map-class."""

import csv
import io
import json
import xml.etree.ElementTree as ET

from datasets import Image, example, features_of, framed, write_dataset
from support import SAMPLES, CliTest, png, tree

RULE = "class-ids-differ"
BOX = (10, 10, 90, 60)


def row(number, shift=0):
    return f"{number} 0.{40 + shift} 0.5 0.2 0.2\n"


class ClassTest(CliTest):
    def coco(self, name, categories, used=None):
        """`categories` are (id, name), and each of the ids in `used` has an object."""
        used = [number for number, _ in categories] if used is None else used
        document = {
            "images": [{"id": 1, "file_name": "a.png", "width": 200, "height": 100}],
            "annotations": [
                {
                    "id": n,
                    "image_id": 1,
                    "category_id": number,
                    "bbox": [n, 5, 50, 50],
                    "area": 2500,
                    "iscrowd": 0,
                }
                for n, number in enumerate(used, 1)
            ],
            "categories": [{"id": number, "name": text, "note": text.upper()} for number, text in categories],
        }
        return self.write(name, json.dumps(document, indent=1))

    def meaning(self, path):
        """Each annotation's class, and the categories."""
        document = json.loads(path.read_text("utf-8"))
        names = {each["id"]: each["name"] for each in document["categories"]}
        return [names[each["category_id"]] for each in document["annotations"]], list(names.items())

    def records(self, name, pairs, seed=0):
        image = Image(f"{seed}.png", [(text, 10 + i, 10, 90, 60) for i, (_, text) in enumerate(pairs)])
        features = {**features_of(image, seed), "image/object/class/label": [number for number, _ in pairs]}
        return self.write(name, framed(example(features)))

    def yolo(self, config, train=(0, 1, 2), val=(2, 0)):
        for seed, (split, ids) in enumerate({"train": train, "val": val}.items()):
            self.write(f"d/images/{split}/a.png", png(200, 100, seed))
            self.write(f"d/labels/{split}/a.txt", "".join(row(number, i) for i, number in enumerate(ids)))
        return self.write("d/data.yaml", f"train: images/train\nval: images/val\n{config}")

    def ids(self, name):
        return [int(line.split()[0]) for line in (self.dir / name).read_text().splitlines()]

    def found(self, *args):
        return self.json("lint", *args, "--select", RULE)["findings"]

    def assert_refused(self, cause, *args):
        before = tree(self.dir)
        for mode in ("--in-place", "--dry-run"):
            self.assertIn(cause, self.cli("fix", *args, mode, status=2).stderr)
        self.assertEqual(tree(self.dir), before)


class IdsDiffer(ClassTest):
    def test_the_usual_layouts(self):
        layouts = [
            ("train/_annotations.coco.json", "valid/_annotations.coco.json"),
            ("annotations/instances_train2017.json", "annotations/instances_val2017.json"),
            ("train/train.json", "test/test.json"),
            ("train.json", "instances_val.json"),
            ("val.json", "test.json"),
        ]
        for number, (first, second) in enumerate(layouts):
            with self.subTest(second):
                self.coco(f"{number}/{first}", [(1, "dog"), (2, "cat")])
                self.coco(f"{number}/{second}", [(1, "cat"), (2, "dog")])
                [finding] = self.found(number)
                self.assertEqual((finding["severity"], finding["file"]), ("error", f"{number}/{second}"))
                self.assertIn('id 1 is "cat" here and "dog" there', finding["message"])

    def test_unrelated_datasets_are_no_splits(self):
        self.coco("pets/train.json", [(1, "dog"), (2, "cat")])
        self.coco("pets/val.json", [(1, "dog"), (2, "cat")])
        self.coco("vets/train.json", [(1, "cat"), (2, "dog")])
        self.coco("vets/val.json", [(1, "cat"), (2, "dog")])
        self.coco("zoo/val.json", [(1, "cat"), (2, "dog")])
        self.coco("pets/farm_val.json", [(1, "cow"), (2, "dog")])
        self.assertEqual(self.found("."), [])
        self.assertEqual(self.json("fix", ".", "--align-classes", "--in-place")["changes"], [])

    def test_each_of_many_clips_is_held_against_its_own_twin(self):
        for clip in range(120):
            classes = [(1 + clip % 2, "dog"), (2 - clip % 2, "cat")]
            self.coco(f"train/clip{clip}.json", classes)
            self.coco(f"val/clip{clip}.json", classes if clip != 117 else [(1, "dog"), (2, "cat")])
        self.assertEqual([finding["file"] for finding in self.found("train", "val")], ["val/clip117.json"])

    def test_what_does_no_harm(self):
        cases = {
            "fewer": ([(1, "dog"), (2, "cat")], [(2, "cat")], None),
            "more": ([(1, "dog")], [(1, "dog"), (7, "cat")], None),
            "respelled": ([(1, "dog")], [(1, "Dog")], None),
            "unused": ([(1, "dog"), (2, "cat")], [(1, "dog"), (2, "cow")], [1]),
            "parent": ([(0, "dog"), (1, "dog")], [(0, "dog"), (1, "dog")], [1]),
        }
        for name, (train, val, used) in cases.items():
            self.coco(f"{name}/train.json", train)
            self.coco(f"{name}/val.json", val, used)
            self.assertEqual(self.found(name), [], name)

    def test_two_names_for_one_id_need_a_person(self):
        self.coco("train.json", [(1, "person")])
        self.coco("val.json", [(1, "pedestrian")])
        [finding] = self.found(".")
        self.assertNotIn("fix", finding)
        self.assertIn("--map-class", finding["message"])

    def test_records_here_and_in_partial_results(self):
        self.records("d/train.record", [(1, "dog"), (2, "cat")])
        self.records("d/val.record", [(1, "cat")], 1)
        for split in ("train", "val"):
            self.cli("lint", f"d/{split}.record", "--partial", f"{split}.part", status=0)
        self.assertEqual(len(self.found("d")), 1)
        self.assertEqual(
            self.json("merge", "train.part", "val.part", "--select", RULE)["findings"], self.found("d")
        )

    def test_one_label_map_settles_the_ids_of_records(self):
        self.records("train.record", [(1, "dog"), (2, "cat")])
        self.records("val.record", [(1, "cat")], 1)
        self.write("map.pbtxt", "item { id: 1 name: 'dog' }\nitem { id: 2 name: 'cat' }\n")
        self.assertEqual(self.found("."), [])


class Align(ClassTest):
    def test_coco_takes_the_training_list_in_its_order(self):
        train = self.coco("d/train.json", [(1, "dog"), (2, "cat"), (5, "cow")])
        val = self.coco("d/val.json", [(1, "cat"), (2, "owl"), (3, "dog")])
        test = self.coco("d/test.json", [(1, "elk"), (2, "owl")])
        before = train.read_bytes()
        dry = self.json("fix", "d", "--align-classes", "--dry-run", status=0)
        real = self.json("fix", "d", "--align-classes", "--in-place", status=0)
        self.assertEqual((dry["changes"], dry["summary"]), (real["changes"], real["summary"]))
        self.assertEqual(train.read_bytes(), before)
        known = [(1, "dog"), (2, "cat"), (5, "cow")]
        (objects, listed), (others, more) = self.meaning(val), self.meaning(test)
        self.assertEqual((objects, others), (["cat", "owl", "dog"], ["elk", "owl"]))
        self.assertEqual((listed[:3], more[:3]), (known, known))
        # One id for the owl in both, and none of train's.
        self.assertEqual(len({*listed, *more}), 5)
        self.assertEqual(len(dict({*listed, *more})), 5)
        self.assertEqual(
            json.loads(val.read_text())["categories"][0], {"id": 1, "name": "dog", "note": "DOG"}
        )
        self.assertIn('"owl"', " ".join(real["warnings"]))
        self.assertEqual(self.json("fix", "d", "--align-classes", "--in-place")["changes"], [])

    def test_yolo_lists_in_each_splits_folder(self):
        layouts = {
            "a": ("{}/classes.txt", "{}/labels/a.txt"),
            "b": ("labels/{}/classes.txt", "labels/{}/a.txt"),
        }
        for top, (names, labels) in layouts.items():
            with self.subTest(names):
                for split, text, ids in (
                    ("train", "dog\ncat\ncow\n", [0, 1, 2]),
                    ("val", "cat\r\ndog", [0, 1, 1]),
                ):
                    self.write(f"{top}/{names.format(split)}", text)
                    self.write(f"{top}/{labels.format(split)}", "".join(row(n, i) for i, n in enumerate(ids)))
                self.assertEqual([each["fix"] for each in self.found(top)], ["--align-classes"])
                self.cli("fix", top, "--align-classes", "--dry-run", status=0)
                self.cli("fix", top, "--align-classes", "--in-place", status=0)
                self.assertEqual((self.dir / top / names.format("val")).read_bytes(), b"dog\r\ncat\r\ncow")
                self.assertEqual(self.ids(f"{top}/{labels.format('val')}"), [1, 0, 0])
                self.assertEqual(self.ids(f"{top}/{labels.format('train')}"), [0, 1, 2])

    def test_records(self):
        self.records("d/train.record", [(1, "dog"), (2, "cat")])
        self.records("d/val.record", [(1, "cat"), (2, "dog")], 1)
        report = self.json("fix", "d", "--align-classes", status=0)
        self.assertEqual(report["outputs"], ["d/val.fixed.record"])
        expected = self.records("expected", [(2, "cat"), (1, "dog")], 1)
        self.assertEqual((self.dir / "d/val.fixed.record").read_bytes(), expected.read_bytes())

    def test_an_id_of_no_class_must_not_gain_one(self):
        self.coco("train.json", [(1, "dog"), (2, "cat"), (3, "cow")])
        self.coco("val.json", [(1, "cat")], [1, 3])
        self.assertNotIn("fix", self.found(".")[0])
        self.assert_refused("the id 3", ".", "--align-classes")

    def test_labels_that_cannot_be_read_would_keep_their_ids(self):
        for split, names in (("train", "dog\ncat\n"), ("val", "cat\ndog\n")):
            self.write(f"{split}/classes.txt", names)
            self.write(f"{split}/labels/a.txt", row(0) + row(1, 1))
        self.write("val/labels/b.txt", row(0).encode("utf-16-le"))
        self.assert_refused("cannot be read", ".", "--align-classes")


class MapClass(ClassTest):
    def test_only_the_name_changes(self):
        def images(name):
            return [Image("a.png", [("dog", *BOX), (name, 20, 20, 80, 70)])]

        for kind in ("voc", "csv", "labelme", "dota"):
            with self.subTest(kind):
                path = write_dataset(self, kind, images("Dog"), kind)
                args = ("fix", path, "--map-class", "Dog=dog")
                self.assertIn('- class "Dog"\n+ class "dog"', self.cli(*args, "--diff", status=0).stdout)
                [change] = self.json(*args, "--in-place", status=0)["changes"]
                self.assertEqual((change["action"], change["new"]), ("map-class", {"class": "dog"}))
                self.assertEqual(tree(path), tree(write_dataset(self, kind, images("dog"), f"{kind}2")))

    def test_every_format_that_has_classes(self):
        def counts(path):
            return {each["name"]: each["objects"] for each in self.json("stats", path)["total"]["classes"]}

        for folder in sorted(SAMPLES.glob("*/healthy")):
            before = counts(folder)
            if len(before) < 2 or folder.parent.name in ("dlc", "sleap", "huggingface"):
                continue
            with self.subTest(folder.parent.name):
                path = self.copy(folder, folder.parent.name)
                first, second, *others = before
                self.cli("fix", path, "--map-class", f"{first}=x&y", "--in-place", status=0)
                self.assertEqual(counts(path)["x&y"], before[first])
                self.cli("fix", path, "--map-class", f"x&y={second}", "--in-place", status=0)
                merged = {second: before[first] + before[second], **{name: before[name] for name in others}}
                self.assertEqual(counts(path), merged)
                self.assertNotRegex(b"".join(tree(path).values()), b"x&(amp;)?y")

    def test_ids_that_nothing_names(self):
        def line(*ids):
            objects = {"bbox": [[1, 1, 9, 9], [5, 5, 9, 9]], "category": ids}
            return json.dumps({"file_name": "a.png", "objects": objects}) + "\n"

        path = self.write("metadata.jsonl", line(1, 2))
        self.cli("fix", path, "--map-class", "1=0", "--map-class", "2=1", "--in-place")
        self.assertEqual(path.read_text(), line(0, 1))

    def test_a_cvat_track_has_its_name_once(self):
        boxes = "".join(f'<box frame="{n}" xtl="1" ytl="1" xbr="50" ybr="50" outside="0"/>' for n in range(3))
        text = (
            "<annotations><meta><task><labels><label><name>{0}</name></label></labels></task></meta>"
            '<track id="0" label="{0}">{1}</track></annotations>'
        )
        path = self.write("annotations.xml", text.format("car", boxes))
        self.cli("fix", path, "--map-class", 'car=a "van"', "--in-place", status=0)
        self.assertEqual(path.read_text(), text.format("a &quot;van&quot;", boxes))

    def test_a_name_stays_text(self):
        name = "a&b <\"c\">, 'd' \\ #: é"
        image = [Image("a.png", [("cat", *BOX)])]
        readers = {
            "voc": lambda path: ET.parse(path / "Annotations/a.xml").findtext("object/name"),
            "csv": lambda path: next(csv.DictReader(io.StringIO(path.read_text("utf-8"))))["class"],
            "coco": lambda path: self.meaning(path)[0][0],
            "labelme": lambda path: json.loads(next(path.rglob("a.json")).read_text("utf-8"))["shapes"][0][
                "label"
            ],
        }
        for kind, read in readers.items():
            path = write_dataset(self, kind, image, kind)
            self.cli("fix", path, "--map-class", f"cat={name}", "--in-place", status=0)
            self.assertEqual(read(path), name, kind)
        self.assert_refused(
            "single words", write_dataset(self, "dota", image, "dota"), "--map-class", "cat=big cat"
        )
        for new, spelled in {"no": '"no"', "7": '"7"', "a, b": '"a, b"', "big cat": "big cat"}.items():
            config = self.yolo("names: [dog, cat, cow]\n")
            self.cli("fix", config, "--map-class", f"cat={new}", "--in-place", status=0)
            self.assertIn(f"names: [dog, {spelled}, cow]\n", config.read_text())

    def test_yolo_merge_closes_the_gap(self):
        forms = {
            "nc: 3\nnames: ['dog', 'Dog', 'cat']  # pets\n": "nc: 2\nnames: ['dog', 'cat']  # pets\n",
            "names:\n  0: dog\n  1: Dog\n  2: cat\nx: 1\n": "names:\n  0: dog\n  1: cat\nx: 1\n",
            "names:\r\n- dog\r\n- Dog\r\n- cat": "names:\r\n- dog\r\n- cat",
            "names: {0: dog, 1: Dog, 2: cat}\n": "names: {0: dog, 1: cat}\n",
        }
        for before, after in forms.items():
            with self.subTest(before):
                config = self.yolo(before)
                original = tree(self.dir / "d")
                self.cli("fix", config, "--map-class", "Dog=dog", "--force", status=0)
                self.assertTrue((self.dir / "d.fixed/data.yaml").read_bytes().endswith(after.encode()))
                self.assertEqual(self.ids("d.fixed/labels/train/a.txt"), [0, 0, 1])
                self.assertEqual(self.ids("d.fixed/labels/val/a.txt"), [1, 0])
                self.assertEqual(tree(self.dir / "d"), original)

    def test_names_are_exchanged_at_once(self):
        config = self.yolo("names: [dog, cat, cow]\n")
        self.cli("fix", config, "--map-class", "dog=cat", "--map-class", "cat=dog", "--in-place", status=0)
        self.assertIn("[cat, dog, cow]", config.read_text())
        self.assertEqual(self.ids("d/labels/train/a.txt"), [0, 1, 2])

    def test_an_id_without_a_name(self):
        config = self.yolo("names: [dog, cat, cow]\n", val=(80, 0))
        self.assert_refused('did you mean "cow"', config, "--map-class", "80=cows")
        self.cli("fix", config, "--map-class", "80=cow", "--in-place", status=0)
        self.assertEqual(self.ids("d/labels/val/a.txt"), [2, 0])

    def test_labels_outside_the_run_would_keep_their_ids(self):
        self.yolo("names: [dog, Dog, cat]\n")
        self.assert_refused("other labels may go by", "d/labels/train", "--map-class", "Dog=dog")
        self.assert_refused("--exclude", "d", "--exclude", "val", "--map-class", "Dog=dog")

    def test_a_coco_merge_keeps_the_splits_in_step(self):
        train = self.coco("train.json", [(1, "dog"), (2, "Dog"), (3, "cat")])
        val = self.coco("val.json", [(2, "Dog"), (3, "cat")])
        self.cli("fix", ".", "--map-class", "Dog=dog", "--in-place", status=0)
        self.assertEqual(self.meaning(train), (["dog", "dog", "cat"], [(1, "dog"), (3, "cat")]))
        self.assertEqual(self.meaning(val), (["dog", "cat"], [(1, "dog"), (3, "cat")]))

    def test_records_and_their_label_map(self):
        self.records("d/train.record", [(1, "dog"), (2, "Dog"), (3, "cat")])
        items = "item {{\n  id: {}\n  name: '{}'\n}}\n".format
        self.write("d/map.pbtxt", items(1, "dog") + items(2, "Dog") + items(3, "cat"))
        args = ("fix", "d/train.record", "--map-class", "Dog=dog", "--map-class", "cat=lynx")
        outputs = ["d/train.fixed.record", "d/map.fixed.pbtxt"]
        self.assertEqual(self.json(*args, "--dry-run", status=0)["would_write"], outputs)
        self.assertEqual(self.json(*args, status=0)["outputs"], outputs)
        expected = self.records("expected", [(1, "dog"), (1, "dog"), (3, "lynx")]).read_bytes()
        fixed = [expected, (items(1, "dog") + items(3, "lynx")).encode()]
        self.assertEqual([(self.dir / name).read_bytes() for name in outputs], fixed)
        for records, label_map in (outputs, ("d/train.record", "d/map.pbtxt")):
            self.assertEqual(self.json("lint", records, status=0)["datasets"][0]["label_map"], label_map)
        self.cli(*args, "--in-place", status=0)
        self.assertEqual(
            [(self.dir / "d" / name).read_bytes() for name in ("train.record", "map.pbtxt")], fixed
        )

    def test_what_matches_nothing_is_said(self):
        path = write_dataset(self, "voc", [Image("a.png", [("person", *BOX)])])
        report = self.json("fix", path, "--map-class", "persn=man", status=0)
        self.assertEqual(report["warnings"], ['--map-class found no class "persn"; did you mean "person"?'])
        for bad in (["person"], ["person="], ["person=a\nb"], ["person=a", "--map-class", "person=b"]):
            self.assert_refused("--map-class", path, "--map-class", *bad)
