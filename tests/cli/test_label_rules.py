"""Rules on labels and classes."""

import json

from datasets import (
    Image,
    coco_document,
    example,
    features_of,
    framed,
    healthy_images,
    write_dataset,
)
from support import CliTest

BOX = ("cat", 10, 10, 110, 60)
LABEL_MAP = "item { id: 1 name: 'cat' }\nitem { id: 2 name: 'dog' }\n"


class Labels(CliTest):
    def test_a_rare_spelling_is_cited_for_each_object(self):
        boxes = [
            (name, 10 * i, 10, 110, 60)
            for i, name in enumerate(["dog", "Dog", "dog", "dog", "Dog", "a", "A"])
        ]
        found = self.json("lint", write_dataset(self, "csv", [Image("a.png", boxes)]), "--select", "label")[
            "findings"
        ]
        self.assertEqual(
            [(f["rule"], f["line"]) for f in found], [("label-spelling", 3), ("label-spelling", 6)]
        )

    def test_an_unknown_class_gets_the_nearest_name(self):
        path = write_dataset(self, "csv", [Image("a.png", [("Cat", *BOX[1:])])])
        report = self.json("lint", path, "--label-map", self.write("map.pbtxt", LABEL_MAP), status=1)
        self.assertIn('did you mean "cat"', report["findings"][0]["message"])
        self.assertEqual(report["summary"]["by_rule"]["class-unused"], 2)

    def test_the_nearest_name_in_a_long_map(self):
        names = [f"{kind}{number}" for number in range(200) for kind in ("Ant", "moth")] + [
            "zebra",
            "Cat",
            "aa1",
        ]
        text = "".join(f"item {{ id: {i} name: '{name}' }}\n" for i, name in enumerate(names, 1))
        path = write_dataset(self, "csv", [Image("a.png", [(t, *BOX[1:]) for t in ("cat", "zebras", "AA1")])])
        flags = ["--label-map", self.write("map.pbtxt", text), "--select", "label-unknown"]
        guesses = [f["message"].partition("mean ")[2] for f in self.json("lint", path, *flags)["findings"]]
        self.assertEqual(guesses, ['"Cat"?', '"zebra"?', '"aa1"?'])

    def test_each_record_file_takes_the_map_of_its_name(self):
        for stem, name in (("train", "cat"), ("val", "dog"), ("test", "cat")):
            self.write(f"d/{stem}.record", framed(example(features_of(Image(f"{stem}.png", [BOX])))))
            self.write(f"d/{stem}_map.pbtxt", f"item {{ id: 1 name: '{name}' }}")
        self.write("d/test_other.pbtxt", "item { id: 1 name: 'dog' }")
        report = self.json("lint", "d", "--select", "label-unknown")
        self.assertEqual([f["file"] for f in report["findings"]], ["d/val.record"])
        self.assertIn("several label maps", self.cli("lint", "d").stdout)

    def test_relabel_takes_ids_from_the_text(self):
        features = features_of(Image("a.png", [BOX, ("dog", 80, 20, 190, 90)]))
        path = self.write("a.record", framed(example({**features, "image/object/class/label": [0, 1]})))
        self.assertEqual(self.rules(path), {"label-background": 1})
        self.assertIn("--label-map", self.cli("fix", path, "--relabel", status=2).stderr)
        self.write("label_map.pbtxt", LABEL_MAP)
        self.assertEqual(self.rules(path), {"label-mismatch": 2})
        self.cli("fix", path, "--relabel", "--in-place", status=0)
        self.assertEqual(path.read_bytes(), framed(example(features)))


class Crowds(CliTest):
    def test_a_file_of_crowds_has_nothing_to_learn(self):
        document = coco_document(healthy_images(20))
        annotations = document["annotations"]
        for crowds, flags, severities in [
            (3, [], []),
            (len(annotations) - 1, [], ["warning"]),
            (len(annotations), [], ["error"]),
            (len(annotations), ["--model", "torchvision-faster-rcnn"], ["warning"]),
        ]:
            for i, entry in enumerate(annotations):
                entry["iscrowd"] = int(i < crowds)
            path = self.write("a.json", json.dumps(document))
            found = self.json("lint", path, "--select", "iscrowd", *flags)["findings"]
            self.assertEqual([finding["severity"] for finding in found], severities)
