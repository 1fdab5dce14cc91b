"""Text that is not UTF-8: nothing is guessed, and --encoding says what it is."""

import json
import shlex

from datasets import Image, coco_document, csv_text, voc_xml
from support import CliTest, png

PUPPY = Image("小狗.png", [("狗", 150, 20, 50, 80)])
FILES = {
    "a.xml": voc_xml(PUPPY),
    "a.csv": csv_text([PUPPY]),
    "a.json": json.dumps(coco_document([PUPPY]), ensure_ascii=False),
}
FOUND = {"box-swapped": 1, "text-encoding": 1}


class Encodings(CliTest):
    def dataset(self, name, encoding):
        folder = f"{name[2:]}-{encoding}"
        self.write(f"{folder}/{PUPPY.name}", png(200, 100))
        self.write(f"{folder}/{name}", FILES[name].encode(encoding))
        return folder

    def test_numbers_are_checked_and_no_image_is_called_missing(self):
        for name in FILES:
            with self.subTest(name):
                folder = self.dataset(name, "gbk")
                self.assertEqual(self.rules(folder, "--images", folder), FOUND)
                self.assertEqual(self.rules(folder), FOUND)
                self.assertIn("--encoding", self.cli("lint", folder, status=1).stdout)

    def test_the_flag_has_the_names_read(self):
        for name in FILES:
            for encoding in ("gbk", "utf-16-le"):
                with self.subTest(name, encoding=encoding):
                    report = self.json("lint", self.dataset(name, encoding), "--encoding", encoding)
                    self.assertEqual(report["summary"]["by_rule"], FOUND)
                    self.assertEqual(report["datasets"][0]["images_checked"], 1)
                    self.assertIn("狗", [finding.get("label") for finding in report["findings"]])

    def test_the_config_gives_it_and_the_flag_wins(self):
        folder = self.dataset("a.csv", "gbk")
        self.write("dsvalidate.yaml", "encoding: gbk\n")
        for flags, checked in (([], 1), (["--encoding", "utf-8"], 0)):
            self.assertEqual(self.json("lint", folder, *flags)["datasets"][0]["images_checked"], checked)

    def test_the_suggested_fix_keeps_the_flag_and_saves_utf8(self):
        folder = self.dataset("a.csv", "gbk")
        lines = self.cli("lint", folder, "--encoding", "gbk").stdout.splitlines()
        command = shlex.split(next(line for line in lines if line.strip().startswith("dsvalidate fix")))
        self.assertIn("--encoding", command)
        self.cli(*command[1:])
        fixed = csv_text([Image(PUPPY.name, [("狗", 50, 20, 150, 80)])])
        self.assertEqual((self.dir / folder / "a.fixed.csv").read_bytes(), fixed.encode())
        self.cli("fix", folder, "--encoding", "gbk", "--force")
        self.assertEqual((self.dir / folder / "a.fixed.csv").read_bytes(), fixed.encode("gbk"))

    def test_utf16_without_a_mark_is_named_and_never_dropped(self):
        for name, text in {**FILES, "labels/a.txt": "0 0.5 0.5 0.2 0.2\n"}.items():
            with self.subTest(name):
                folder = name.split(".")[1]
                path = self.write(f"{folder}/{name}", text.encode("utf-16-le"))
                self.assertEqual(self.rules(folder), {"text-encoding": 1})
                self.assertNotEqual(self.cli("fix", folder, "--all", "--in-place").returncode, 0)
                self.assertEqual(path.read_bytes(), text.encode("utf-16-le"))

    def test_the_names_in_a_list_of_images(self):
        self.write("d/images/小狗.png", png(200, 100))
        self.write("d/labels/小狗.txt", "0 0.5 0.5 0.2 0.2\n")
        self.write("d/train.txt", "./images/小狗.png\n".encode("gbk"))
        config = self.write("d/data.yaml", "train: train.txt\nnames: [dog]\n")
        self.assertEqual(self.rules(config, "--select", "image,text"), {"text-encoding": 1})
        self.assertEqual(self.json("lint", config, "--encoding", "gbk")["datasets"][0]["images_checked"], 1)

    def test_an_unknown_name_is_refused(self):
        self.assertIn("iconv -l", self.cli("lint", "--encoding", "klingon", status=2).stderr)
