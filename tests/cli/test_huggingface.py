import json

from support import CliTest, png, tree

GOOD, OTHER, EMPTY = [10, 10, 80, 60], [100, 20, 60, 60], [5, 5, 0, 40]


def line(objects, name="a.png", **more):
    return json.dumps({"file_name": name, "objects": objects, **more}) + "\n"


FIRST = line({"bbox": [GOOD], "category": [0]}, "first.png")


class HuggingFace(CliTest):
    def test_each_way_to_list_objects(self):
        for objects in [
            {"bbox": [GOOD, OTHER], "categories": [0, 1]},
            {"id": [7, 8], "bbox": [GOOD, OTHER], "category": ["cat", "dog"], "segmentation": []},
            [{"bbox": GOOD, "category_id": 0}, {"bbox": OTHER, "category_id": 1}],
        ]:
            with self.subTest(objects):
                self.write("d/train/metadata.jsonl", line(objects))
                self.assertEqual((self.counts("d"), self.defects("d")), ([("huggingface", 1, 2)], []))

    def test_no_copy_of_a_split_appears_beside_it(self):
        self.write("d/train/metadata.jsonl", FIRST + line({"bbox": [GOOD, EMPTY], "category": [0, 0]}))
        self.cli("fix", "d/train", "--drop-invalid", status=0)
        self.assertEqual(sorted(tree(self.dir / "d")), ["train/metadata.fixed.jsonl", "train/metadata.jsonl"])

    def test_classes_under_another_name_are_a_remark(self):
        for objects in [{"id": [7], "bbox": [GOOD], "name": ["cat"]}, [{"bbox": GOOD, "name": 3}]]:
            with self.subTest(objects):
                self.write("d/metadata.jsonl", line(objects))
                self.assertEqual(self.defects("d"), [])
                self.assertIn('"name" holds their classes', self.cli("lint", "d").stdout)
        self.write("d/metadata.jsonl", line({"id": [7], "area": [4800], "bbox": [GOOD]}))
        self.assertEqual(self.defects("d"), [("field-missing", 1)])

    def test_what_pyarrow_loads_is_no_defect(self):
        spread = json.dumps(json.loads(line({"bbox": [], "category": []})), indent=1)
        self.write("d/metadata.jsonl", f"\ufeff{FIRST}\n \n{spread}")
        self.assertEqual((self.counts("d"), self.defects("d")), ([("huggingface", 2, 1)], []))

    def test_a_broken_line_is_named(self):
        one = {"bbox": [GOOD], "category": [0]}
        for text, rule in [
            (line(one)[:40] + "\n", "file-malformed"),
            (line({"bbox": [GOOD, OTHER], "category": [0]}), "list-length-mismatch"),
            (line({"bbox": [GOOD]}), "field-missing"),
            (line(None), "field-missing"),
            (line([]), "field-type"),
            (line({"bbox": [GOOD], "category": ["cat"]}), "field-type"),
            (line({"bbox": [GOOD], "category": [-1]}), "label-unknown"),
            (line({"bbox": [GOOD[:3]], "category": [0]}), "field-type"),
            (line({"bbox": [["10", 10, 80, 60]], "category": [0]}), "field-type"),
            (line(one, "../a.png"), "field-type"),
        ]:
            with self.subTest(text):
                self.write("d/metadata.jsonl", FIRST + text + line(one, "last.png"))
                self.assertEqual(self.defects("d"), [(rule, 2)])

    def test_a_dropped_box_leaves_every_list(self):
        before = {"id": [1, 2, 3], "bbox": [GOOD, EMPTY, OTHER], "category": [4, 5, 6], "area": [7, 8, 9]}
        path = self.write("d/metadata.jsonl", FIRST + line(before))
        self.cli("fix", "d", "--in-place", "--drop-invalid", status=0)
        after = {"id": [1, 3], "bbox": [GOOD, OTHER], "category": [4, 6], "area": [7, 9]}
        self.assertEqual(path.read_text(), FIRST + line(after))

    def test_no_box_is_dropped_from_uneven_lists(self):
        text = line({"bbox": [GOOD, EMPTY, OTHER], "category": [4, 5]})
        path = self.write("d/metadata.jsonl", text)
        self.cli("fix", "d", "--in-place", "--all", "--insist", status=1)
        self.assertEqual(path.read_text(), text)

    def test_numbers_lose_their_quotes_while_they_are_repaired(self):
        path = self.write("d/metadata.jsonl", line({"bbox": [["90", "10", "-80", "60"]], "category": [0]}))
        self.cli("fix", "d", "--in-place", "--all", status=0)
        self.assertEqual(path.read_text(), line({"bbox": [GOOD], "category": [0]}))

    def test_a_copy_is_of_all_the_splits_and_keeps_the_files_name(self):
        for seed, (split, width) in enumerate([("train", 105), ("test", 60)]):
            self.write(f"d/{split}/a.png", png(200, 100, seed))
            self.write(f"d/{split}/metadata.jsonl", line({"bbox": [[100, 20, width, 60]], "category": [0]}))
        self.assertEqual(self.defects("d"), [("box-out-of-bounds", 1)])
        self.cli("fix", "d", status=0)
        clipped = line({"bbox": [[100, 20, 100, 60]], "category": [0]}).encode()
        self.assertEqual(
            tree(self.dir / "d.fixed"), {**tree(self.dir / "d"), "train/metadata.jsonl": clipped}
        )

    def test_corners_are_named_as_the_cause_and_are_not_clipped(self):
        rows = [
            line({"bbox": [[110 + i, 40, 190, 90]], "category": [0]}, f"{i}.png", width=200, height=100)
            for i in range(20)
        ]
        path = self.write("d/metadata.jsonl", "".join(rows))
        self.assertEqual(self.rules("d")["coords-wrong-convention"], 1)
        self.cli("fix", "d", "--in-place", status=(1, 2))
        self.assertEqual(path.read_text(), "".join(rows))

    def test_a_class_number_is_mapped(self):
        path = self.write("d/metadata.jsonl", line({"bbox": [GOOD, OTHER], "category": [0, 7]}))
        self.cli("fix", "d", "--in-place", "--map-class", "7=1", status=0)
        self.assertEqual(path.read_text(), line({"bbox": [GOOD, OTHER], "category": [0, 1]}))

    def test_captions_are_no_dataset(self):
        path = self.write("d/metadata.jsonl", '{"file_name": "a.png", "text": "a cat"}\n')
        self.cli("lint", "d", status=2)
        self.cli("lint", path, status=2)
