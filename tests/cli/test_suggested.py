"""The command that `lint` ends with."""

import os
import subprocess
from pathlib import Path

from datasets import BOX_FORMATS, Image, csv_text, healthy_images, write_dataset
from support import BINARY, SAMPLES, CliTest, png

GOOD = ("cat", 10, 10, 90, 60)
SWAPPED = ("dog", 150, 20, 50, 80)


class Suggested(CliTest):
    def command(self, *args):
        last = self.cli("lint", *args).stdout.splitlines()[-1].strip()
        return last if last.startswith("dsvalidate fix") else None

    def follow(self, *args):
        """Has a shell run the command in place. What is left is what `lint` said would need a person."""
        by_hand = [
            each for each in self.cli("lint", *args, status=1).stdout.splitlines() if "a person:" in each
        ]
        command = self.command(*args)
        self.assertIsNotNone(command)
        environment = {**os.environ, "PATH": f"{Path(BINARY).parent}:{os.environ['PATH']}"}
        done = subprocess.run(
            f"{command} --in-place", shell=True, cwd=self.dir, env=environment, capture_output=True
        )
        self.assertEqual(done.returncode, int(bool(by_hand)), done.stdout + done.stderr)
        after = self.cli("lint", *args, status=done.returncode).stdout
        self.assertEqual([each for each in after.splitlines() if "a person:" in each], by_hand)
        return command

    def test_each_broken_sample(self):
        for folder in sorted(SAMPLES.glob("*/broken")):
            with self.subTest(folder.parent.name):
                path = self.copy(folder, folder.parent.name).name
                if self.command(path):
                    self.follow(path)
                else:
                    self.assertIn("a person:", self.cli("lint", path, status=1).stdout)

    def test_a_path_that_a_shell_would_read_into(self):
        for kind in BOX_FORMATS:
            images = healthy_images(1, 30)
            images[3].boxes += [SWAPPED, ("cat", 20, 20, 20, 80)]
            folder = f"it's $HOME; `{kind}` *"
            write_dataset(self, kind, images, folder)
            self.follow(folder)

    def test_it_carries_the_options_of_the_run(self):
        self.write("a.csv", csv_text([Image("狗.png", [GOOD, SWAPPED])]).replace(",", ";").encode("gbk"))
        options = ["--encoding", "gbk", "--model", "torchvision-faster-rcnn", "--ignore", "box-no-anchor"]
        command = self.command("a.csv", *options)
        self.assertEqual(command, f"dsvalidate fix a.csv {' '.join(options)} --fix-text --swap-coords")
        self.cli(*command.split()[1:], status=0)
        self.assertEqual(self.json("fix", "a.fixed.csv", *options, "--fix-text")["changes"], [])
        fixed = csv_text([Image("狗.png", [GOOD, ("dog", 50, 20, 150, 80)])])
        self.assertEqual((self.dir / "a.fixed.csv").read_text("utf-8"), fixed)

    def test_it_names_only_what_fails_the_run(self):
        self.write("a.csv", csv_text([Image("a.png", [GOOD, GOOD, SWAPPED, ("", 5, 5, 50, 50)])]))
        self.assertIn("1 error needs a person: 1 field-missing.", self.cli("lint", "a.csv").stdout)
        self.assertEqual(self.command("a.csv"), "dsvalidate fix a.csv --swap-coords")
        self.assertIn("--drop-invalid", self.command("a.csv", "--fail-on", "warning"))

    def test_a_note_is_not_worth_a_fix(self):
        self.write("a.csv", csv_text([Image("a.png", [GOOD, GOOD])]))
        self.assertEqual(self.command("a.csv"), "dsvalidate fix a.csv --drop-invalid")
        self.write("dsvalidate.yaml", "version: 1\nrules:\n  box-duplicate: note\n")
        self.assertIsNone(self.command("a.csv"))

    def test_a_spelling(self):
        boxes = [(name, 10 + i, 10, 90, 60) for i, name in enumerate(["big dog", "big dog", "Big Dog"])]
        write_dataset(self, "voc", [Image("a.png", boxes)])
        self.write("dsvalidate.yaml", "version: 1\nrules:\n  label-spelling: error\n")
        self.assertEqual(self.follow("data"), "dsvalidate fix data --map-class 'Big Dog=big dog'")

    def test_one_corrupt_image_is_dropped_and_many_need_a_person(self):
        images = healthy_images(2)
        for seed, image in enumerate(images):
            image.picture = png(200, 100, seed)[: 60 if seed == 4 else None]
        for kind in ("tfrecord", "voc"):
            write_dataset(self, kind, images, kind)
            self.assertIn("--drop image-corrupt", self.follow(kind))
        for image in images[:3]:
            image.picture = b"version https://git-lfs.github.com/spec/v1\n"
        self.assertIsNone(self.command(write_dataset(self, "voc", images)))
