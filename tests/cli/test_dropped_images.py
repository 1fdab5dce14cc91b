"""--drop, for an image whose split is a folder."""

from datasets import Image, voc_xml
from support import CliTest, png, tree

ROW = "0 0.5 0.5 0.2 0.2\n"


class DroppedImages(CliTest):
    def setUp(self):
        super().setUp()
        # Validation comes first, and so is read first.
        self.write("d/data.yaml", "val: images/val\ntrain: images/train\nnames: [dog]\n")
        for seed, name in enumerate(["train/a", "train/b", "val/c", "val/d"]):
            self.add(name, png(200, 100, seed))
        self.before = tree(self.dir / "d")

    def add(self, name, picture, label=ROW):
        if label is not None:
            self.write(f"d/labels/{name}.txt", label)
        return self.write(f"d/images/{name}.png", picture)

    def drop(self, rule, *args):
        return self.json("fix", "d", "--drop", rule, *args)

    def test_the_copy_with_sound_labels_or_more_of_them_stays(self):
        self.add("train/leak", png(200, 100, 2), "0 0.5 0.5 0 0.2\n")
        self.add("train/more", png(200, 100, 0), ROW + "0 0.2 0.2 0.1 0.1\n")
        self.drop("split-leak,image-duplicate", "--in-place")
        self.assertEqual(
            set(tree(self.dir / "d/images")), {"train/more.png", "train/b.png", "val/c.png", "val/d.png"}
        )

    def test_ids_from_one_are_shifted_by_their_numbers(self):
        self.write("d/data.yaml", "val: images/val\ntrain: images/train\nnames: [dog, cat]\n")
        for name in ("train/a", "train/b", "val/c", "val/d"):
            self.write(f"d/labels/{name}.txt", "1 0.5 0.5 0.2 0.2\n2 0.2 0.2 0.1 0.1\n")
        self.cli("fix", "d", "--map-class", "1=0", "--map-class", "2=1", "--in-place", status=0)
        self.assertEqual(
            set(tree(self.dir / "d/labels").values()), {b"0 0.5 0.5 0.2 0.2\n1 0.2 0.2 0.1 0.1\n"}
        )

    def test_no_id_moves_while_unlisted_labels_or_lists_use_it(self):
        self.write("d/data.yaml", "val: images/val\ntrain: images/train\nnames: [dog, cat]\n")
        for name, text in {"labels/test/t.txt": "1 0.5 0.5 0.2 0.2\n", "classes.txt": "dog\ncat\n"}.items():
            path = self.write(f"d/{name}", text)
            self.assertIn(name, self.cli("fix", "d/data.yaml", "--map-class", "dog=cat", status=2).stderr)
            path.unlink()

    def test_a_leak_leaves_validation_in_the_copy_and_in_place(self):
        self.add("val/leak", png(200, 100, 0))
        leaking = tree(self.dir / "d")
        dry = self.drop("split-leak", "--dry-run")
        self.assertEqual(dry["changes"][-1]["old"], {"image_file": "d/images/val/leak.png"})
        self.assertEqual(
            (dry["summary"]["by_rule"], self.drop("split-leak")["changes"]), ({}, dry["changes"])
        )
        self.assertEqual((tree(self.dir / "d.fixed"), tree(self.dir / "d")), (self.before, leaking))
        [backup] = self.drop("split-leak", "--in-place")["backups"]
        self.assertEqual(tree(self.dir / "d"), self.before)
        for name in ("images/val/leak.png", "labels/val/leak.txt"):
            self.assertEqual((self.dir / backup / name).read_bytes(), leaking[name])

    def test_the_labelled_copy_stays(self):
        self.add("train/0", png(200, 100, 1), "")
        self.add("train/1", png(200, 100, 1), None)
        self.add("train/2", png(200, 100, 2), None)
        self.drop("image-duplicate,split-leak", "--in-place")
        self.assertEqual(tree(self.dir / "d"), self.before)

    def test_a_corrupt_image(self):
        self.add("train/cut", png(200, 100, 9)[:60])
        self.drop("image-corrupt", "--in-place")
        self.assertEqual(tree(self.dir / "d"), self.before)

    def test_a_link_goes_and_its_target_stays(self):
        self.write("d/labels/val/leak.txt", ROW)
        (self.dir / "d/images/val/leak.png").symlink_to("../train/a.png")
        self.drop("split-leak", "--in-place")
        self.assertEqual(tree(self.dir / "d"), self.before)

    def test_a_file_that_training_links_to_stays(self):
        self.write("d/labels/train/leak.txt", ROW)
        (self.dir / "d/images/train/leak.png").symlink_to("../val/c.png")
        report = self.drop("split-leak", "--in-place")
        self.assertEqual((report["changes"], len(report["left_alone"])), ([], 1))

    def test_one_image_in_both_splits_stays(self):
        self.write("d/data.yaml", "val: images/train\ntrain: images/train\nnames: [dog]\n")
        report = self.drop("split-leak", "--in-place")
        self.assertEqual(report["changes"], [])
        self.assertIn("both splits", report["left_alone"][0]["reason"])

    def test_in_place_spares_a_folder_outside_the_dataset(self):
        self.add("val/leak", png(200, 100, 0))
        (self.dir / "d/images").rename(self.dir / "images")
        (self.dir / "d/images").symlink_to("../images")
        self.assertEqual(self.drop("split-leak", "--in-place")["changes"], [])
        self.drop("split-leak")
        self.assertEqual(tree(self.dir / "d.fixed"), self.before)

    def test_voc_beside_its_images(self):
        for name, seed in (("train/a", 0), ("test/b", 0), ("test/c", 1)):
            self.write(f"voc/{name}.png", png(200, 100, seed))
            self.write(f"voc/{name}.xml", voc_xml(Image(f"{name[-1]}.png", [("dog", 10, 10, 90, 60)])))
        # A second file for one picture goes without it.
        self.copy(self.dir / "voc/test/c.xml", "voc/test/d.xml")
        self.cli("fix", "voc", "--drop", "split-leak,image-duplicate", "--in-place", status=0)
        self.assertEqual(
            sorted(tree(self.dir / "voc")), ["test/c.png", "test/c.xml", "train/a.png", "train/a.xml"]
        )
