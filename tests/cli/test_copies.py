"""A fixed copy stands alone, and a fix in place reaches the trainer."""

import os
import shutil

from support import SAMPLES, CliTest, png, tree

GOOD, BAD = "0 0.500000 0.500000 0.200000 0.300000\n", "0 1.020000 0.500000 0.200000 0.300000\n"
CLIPPED = "0 0.960000 0.500000 0.080000 0.300000\n"
CONFIG = "train: images/train\nval: images/val\nnames: [dog]\n"


class ProjectTest(CliTest):
    def setUp(self):
        super().setUp()
        self.data, self.fixed = self.dir / "d", self.dir / "d.fixed"
        for number in range(12):
            split = "train" if number < 10 else "val"
            self.write(f"d/images/{split}/{number}.png", png(64, 48, number))
            self.write(f"d/labels/{split}/{number}.txt", GOOD if number else BAD)
        self.write("d/data.yaml", CONFIG)

    def fix(self, *args):
        return self.cli("fix", "d", *args, status=0).stdout


class Copies(ProjectTest):
    def test_writing_over_every_file_of_the_copy_changes_nothing_else(self):
        for name in ("d/train.py", "d/runs/last.pt", "d/a.fixed.png", "d/.git/annex/blob", "disk/more/a.png"):
            self.write(name, "old")
        links = {"more": "../disk/more", "annexed": ".git/annex/blob", "best.pt": self.data / "runs/last.pt"}
        for name, target in {**links, "up": "..", "gone": "nowhere"}.items():
            (self.data / name).symlink_to(target)
        before = tree(self.data), tree(self.dir / "disk")
        self.fix()
        for name in ("train.py", "runs/last.pt", "a.fixed.png", "more/a.png", "annexed", "best.pt"):
            self.assertEqual((self.fixed / name).read_text(), "old")
        self.assertEqual(str((self.fixed / "best.pt").readlink()), "runs/last.pt")
        self.assertFalse((self.fixed / "up").exists())
        for name in tree(self.fixed):
            (self.fixed / name).write_text("new")
        self.assertEqual((tree(self.data), tree(self.dir / "disk")), before)

    def test_an_unchanged_shard_is_copied(self):
        self.copy(SAMPLES / "tfrecord/broken/train.record", "s-00000-of-00002")
        shard = self.copy(SAMPLES / "tfrecord/healthy/train.record", "s-00001-of-00002")
        self.cli("fix", "s@2")
        self.assertEqual(tree(self.dir / "s.fixed" / shard.name), tree(shard))
        self.assertFalse(shard.samefile(self.dir / "s.fixed" / shard.name))

    def test_each_name_of_a_label_has_the_fix(self):
        (self.data / "labels").rename(self.data / "v2")
        (self.data / "labels").symlink_to("v2")
        self.cli("fix", "d/data.yaml", status=0)
        for folder in ("labels", "v2"):
            self.assertEqual((self.fixed / folder / "train/0.txt").read_text(), CLIPPED)

    def test_paths_that_led_to_the_original_lead_into_the_copy(self):
        (self.dir / "alias").symlink_to("d")
        old, new, rest = self.data, self.fixed, "val: images/val\nnames: [dog]\n"
        for before, after in [
            (f"path: {old}  # root\r\n{CONFIG}", f"path: {new}  # root\r\n{CONFIG}"),
            (
                f"\ufeff# é\npath: &root '{self.dir}/alias/'\n{CONFIG}",
                f"\ufeff# é\npath: &root {new}\n{CONFIG}",
            ),
            (f'path: "{self.dir}/\\x64"\n{CONFIG}', f"path: {new}\n{CONFIG}"),
            (f"path: d\n{CONFIG}", f"path: {new}\n{CONFIG}"),
            (f"path: ../d\n{CONFIG}", f"path: {new}\n{CONFIG}"),
            (f"train: [../d/images/train]\n{rest}", f"train: [{new}/images/train]\n{rest}"),
            (f"train:\n- {old}/images/train\n{rest}", f"train:\n- {new}/images/train\n{rest}"),
            (f"train: ../images/train\n{rest}", None),
            (f"path: .\n{CONFIG}", None),
            ("train: images/train\nval: images/val\nnames: [d]\n", None),
        ]:
            with self.subTest(before):
                self.write("d/data.yaml", before)
                self.cli("fix", "d", "--force")
                self.assertEqual(tree(new / "data.yaml").decode(), after or before)
                self.assertEqual(tree(old / "data.yaml").decode(), before)

    def test_the_copys_name_stays_text_in_a_config(self):
        self.write("d/data.yaml", f"path: {self.data}\n{CONFIG}")
        self.fix("-o", "a: #b")
        self.assertEqual((self.dir / "a: #b/data.yaml").read_text(), f'path: "{self.dir}/a: #b"\n{CONFIG}')
        self.cli("lint", "a: #b", status=0)

    def test_lists_and_other_configs_lead_into_the_copy(self):
        texts = {
            "train.txt": "{0}/images/train/0.png\r\n./images/train/1.png\r\n{1}/images/train/2.png",
            "obj.data": "classes = 1\ntrain = {1}/train.txt\n",
            "other/config.yaml": "project_path: {0}\nvideo_sets:\n  {0}/images/a.mp4:\n    crop: 0, 9\n",
            "other/model.config": 'input_path: "{0}/labels/*.record"\nname: "d"\n',
        }
        self.write("d/data.yaml", CONFIG.replace("images/train", "train.txt"))
        for name, text in texts.items():
            self.write(f"d/{name}", text.format(self.data, "d"))
        self.write("d/train.txt", tree(self.data / "train.txt") + b"\n./images/train/gone.png\n")
        texts["train.txt"] += "\n"
        self.cli("fix", "d/data.yaml", "--clip", "--drop", "image-missing")
        for name, text in texts.items():
            self.assertEqual(tree(self.fixed / name).decode(), text.format(self.fixed, self.fixed))

    def test_a_path_of_another_machine_is_named(self):
        self.write("d/data.yaml", f"path: /no/such/place\n{CONFIG}")
        self.assertRegex(
            self.cli("fix", "d").stdout, "d.fixed/data.yaml .*/no/such/place.* not on this machine"
        )

    def test_force_renews_a_copy_when_nothing_is_left_to_fix(self):
        self.fix()
        self.write("d/labels/train/0.txt", GOOD)
        self.assertIn("--force renews it", self.fix())
        self.fix("--force")
        self.assertEqual(tree(self.fixed), tree(self.data))

    def test_force_keeps_no_backup_of_an_equal_copy_and_one_of_an_edited_copy(self):
        self.fix()
        self.fix("--force")
        self.assertFalse((self.dir / ".dsvalidate-backup").exists())
        edited = GOOD.replace("2", "1")
        self.write("d.fixed/labels/train/1.txt", edited)
        self.fix("--force")
        self.assertEqual(tree(self.dir / ".dsvalidate-backup/1/d.fixed/labels/train/1.txt"), edited.encode())

    def test_a_list_outside_the_folder_would_lead_back(self):
        names = self.write(
            "lists/train.txt", "".join(f"{self.data}/images/train/{i}.png\n" for i in range(10))
        )
        self.write("d/data.yaml", CONFIG.replace("images/train", str(names)))
        self.assertIn("lies outside", self.cli("fix", "d", status=2).stderr)
        self.assertFalse(self.fixed.exists())

    def test_force_keeps_a_copy_in_which_someone_has_worked(self):
        for number, name in enumerate(("d.fixed", "out"), 1):
            self.fix("-o", name)
            self.write(f"{name}/runs/best.pt", "a week's training")
            self.assertIn(f".dsvalidate-backup/{number}", self.fix("-o", name, "--force"))
            self.assertEqual(
                tree(self.dir / f".dsvalidate-backup/{number}/{name}/runs/best.pt"), b"a week's training"
            )
            self.assertFalse((self.dir / name / "runs").exists())


class Caches(ProjectTest):
    def test_that_of_a_folder_which_links_lead_into(self):
        shutil.copytree(self.data, self.dir / "view", copy_function=os.symlink)
        cache = self.write("d/labels/train.cache", "old")
        self.cli("fix", "view", "--in-place", status=0)
        self.assertEqual(((self.data / "labels/train/0.txt").read_text(), cache.exists()), (CLIPPED, False))

    def test_none_is_copied_or_outlives_a_fix_and_other_files_stay(self):
        self.write("d/list.txt", "./images/val/10.png\n./images/val/11.png\n")
        self.write("d/data.yaml", CONFIG.replace("images/val", "list.txt"))
        caches = ["labels/train.cache", "labels/train.cache.npy", "list.cache"]
        for name in [*caches, "features.cache"]:
            self.write(f"d/{name}", "old")
        self.fix()
        self.assertEqual(self.json("fix", "d", "--in-place")["outputs"], ["d"])
        for folder in (self.fixed, self.data):
            self.assertEqual([name for name in tree(folder) if ".cache" in name], ["features.cache"])
        for name in caches:
            self.assertEqual(tree(self.data / ".dsvalidate-backup/1" / name), b"old")

    def test_one_above_the_path_that_was_given_goes_too(self):
        for path in ("d/labels/train", "d/labels/train/0.txt"):
            self.write("d/labels/train/0.txt", BAD)
            cache = self.write("d/labels/train.cache", "old")
            self.cli("fix", path, "--in-place", status=0)
            self.assertFalse(cache.exists())

    def test_one_behind_a_link_goes_too(self):
        shutil.move(self.data / "labels", self.dir / "store")
        (self.data / "labels").symlink_to("../store")
        cache = self.write("store/train.cache", "old")
        self.fix("--in-place")
        self.assertFalse(cache.exists())
