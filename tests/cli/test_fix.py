"""Where `fix` writes, and what it says."""

import os

from datasets import Image, records, voc_xml, write_dataset
from support import DATA, SAMPLES, CliTest, png, tree

RECORDS = DATA / "records"
SWAPPED = Image("a.png", [("cat", 150, 20, 50, 80)])
RIGHT = Image("a.png", [("cat", 50, 20, 150, 80)])
OTHER = Image("b.png", [("dog", 40, 20, 150, 80)])


class Outputs(CliTest):
    def test_a_file_goes_to_a_sibling_and_the_input_stays(self):
        self.write("train.record", records([SWAPPED])).chmod(0o640)
        self.assertIn("train.fixed.record", self.cli("fix", status=0).stdout)
        self.assertEqual(
            tree(self.dir), {"train.record": records([SWAPPED]), "train.fixed.record": records([RIGHT])}
        )
        self.assertEqual((self.dir / "train.fixed.record").stat().st_mode & 0o777, 0o640)

    def test_an_existing_output_needs_force(self):
        self.write("train.record", records([SWAPPED]))
        output = self.write("train.fixed.record", "precious")
        self.assertIn("--force", self.cli("fix", "train.record", status=2).stderr)
        self.assertEqual((output.read_text(), len(os.listdir(self.dir))), ("precious", 2))
        self.cli("fix", "train.record", "--force", status=0)
        self.assertEqual(output.read_bytes(), records([RIGHT]))

    def test_an_output_never_takes_the_place_of_an_input(self):
        self.write("one/train.record", records([SWAPPED]))
        write_dataset(self, "voc", [SWAPPED], "two/voc")
        (self.dir / "alias.record").symlink_to("one/train.record")
        before = tree(self.dir)
        cases = [
            ("one/train.record", o)
            for o in ("one/../one/train.record", "alias.record", "one", "absent/a.record")
        ]
        for source, output in [*cases, ("two/voc", "two/voc"), ("two/voc", "two"), (".", "out")]:
            self.cli("fix", source, "-o", output, "--force", status=2)
            self.assertEqual(tree(self.dir), before)

    def test_a_folder_goes_whole(self):
        images = [Image(i.name, i.boxes, picture=png(200, 100, n)) for n, i in enumerate([SWAPPED, OTHER])]
        source = write_dataset(self, "voc", images)
        self.write("data/notes/LICENSE", "ours")
        self.assertEqual(self.json("fix", "data", status=0)["outputs"], ["data.fixed"])
        fixed = self.dir / "data.fixed"
        self.assertEqual(tree(fixed), {**tree(source), "Annotations/a.xml": voc_xml(RIGHT).encode()})

    def test_the_current_folder_goes_beside_itself(self):
        self.write("a.xml", voc_xml(SWAPPED))
        self.write("b.xml", voc_xml(OTHER))
        self.cli("fix", status=0)
        self.assertEqual((self.dir.parent / "work.fixed/a.xml").read_text(), voc_xml(RIGHT))

    def test_a_shard_set_keeps_its_names(self):
        names = ["train.record-00000-of-00002", "train.record-00001-of-00002"]
        self.write(names[0], records([OTHER]))
        self.write(names[1], records([Image("z.png", width=64), SWAPPED]))
        self.cli("fix", "train.record@2", status=0)
        fixed = self.dir / "train.record.fixed"
        self.assertEqual(
            tree(fixed), {names[0]: records([OTHER]), names[1]: records([Image("z.png", width=64), RIGHT])}
        )

    def test_in_place_keeps_each_original(self):
        path = self.write("train.record", records([SWAPPED, Image("b.png", [("cat", 5, 5, 5, 9)])]))
        versions = []
        for flag in ("--swap-coords", "--drop-invalid"):
            versions.append(path.read_bytes())
            self.cli("fix", path, "--in-place", flag)
        backups = sorted((self.dir / ".dsvalidate-backup").glob("*/train.record"))
        self.assertEqual([backup.read_bytes() for backup in backups], versions)

    def test_damaged_bytes_are_copied_until_they_are_dropped(self):
        good = records([Image("c.png", OTHER.boxes, width=300)])
        damaged = bytearray(records([OTHER]))
        damaged[40] ^= 1
        path = self.write("a.record", records([SWAPPED]) + damaged + good)
        self.cli("fix", path, "--in-place", status=1)
        self.assertEqual(path.read_bytes(), records([RIGHT]) + damaged + good)
        self.cli("fix", path, "--in-place", "--drop-invalid", status=0)
        self.assertEqual(path.read_bytes(), records([RIGHT]) + good)


class WhatItSays(CliTest):
    def test_dropping_the_pedestrians(self):
        self.copy(SAMPLES / "pedestrians/data.record")
        text = self.cli("fix", "--swap-coords", "--min-size", "0.15", status=1).stdout
        for phrase in (
            "dropped 4 objects of 4",
            "No object remains",
            "Wrote data.fixed.record",
            "input_path",
        ):
            self.assertIn(phrase, text)
        dataset = self.json("lint", "data.fixed.record")["datasets"][0]
        self.assertEqual((dataset["images"], dataset["objects"]), (1, 0))

    def test_a_heavy_loss_of_small_boxes_in_place_needs_force(self):
        boxes = [("cat", i, 10, 110, 60) for i in range(20)] + [("dog", 0, 0, 9, 9)]
        path = self.write("a.record", records([Image("a.png", boxes)]))
        before = tree(self.dir)
        self.assertIn('class "dog"', self.cli("fix", "--in-place", "--min-size", "0.15", status=2).stderr)
        self.assertEqual((tree(self.dir), os.listdir(self.dir)), (before, ["a.record"]))
        summary = self.json("fix", "--in-place", "--min-size", "0.15", "--force", status=0)["summary"]
        self.assertEqual((summary["dropped_by_class"], summary["images_partly_labelled"]), ({"dog": 1}, 1))
        self.assertEqual(path.read_bytes(), records([Image("a.png", boxes[:-1])]))

    def test_naming_a_flag_runs_just_that(self):
        self.write("a.record", records([Image("a.png", [*SWAPPED.boxes, ("cat", 50, 20, 250, 80)])]))
        self.assertEqual(self.json("fix", "--dry-run")["summary"]["by_action"], {"swap-coords": 1, "clip": 1})
        self.assertEqual(
            self.json("fix", "--dry-run", "--clip", status=1)["summary"]["by_action"], {"clip": 1}
        )

    def test_each_change_has_its_place_and_values(self):
        self.copy(RECORDS / "swapped_x.record")
        diff = self.cli("fix", "--diff", status=0).stdout
        self.assertIn("- xmin 0.8, xmax 0.5\n+ xmin 0.5, xmax 0.8\n", diff)
        self.assertEqual(os.listdir(self.dir), ["swapped_x.record"])
        result = self.json("fix")
        change = {"file": "swapped_x.record", "record": 1, "object": 1, "action": "swap-coords"}
        change |= {"old": {"xmin": 0.8, "xmax": 0.5}, "new": {"xmin": 0.5, "xmax": 0.8}}
        self.assertEqual((result["schema"], result["outputs"]), (1, ["swapped_x.fixed.record"]))
        self.assertLessEqual(change.items(), result["changes"][0].items())

    def test_a_glob_that_would_read_both_copies_is_named(self):
        self.write("train.record", records([SWAPPED]))
        self.assertIn("*.record also matches", self.json("fix", "*.record")["warnings"][0])
