"""Paths written on Windows lead to /mnt/c, as under WSL. Each run has a /mnt of its own, in a namespace."""

import json
import subprocess

from datasets import Image, csv_text, records, voc_xml
from support import BINARY, SAMPLES, CliTest, png, tree
from test_pipelines import LABEL_MAP, MODEL, reader

GOOD, SWAPPED = ("cat", 10, 10, 90, 60), ("dog", 190, 20, 100, 90)
YOLO_OUTSIDE = "0 0.5 0.9 0.2 0.4\n"


class WindowsPaths(CliTest):
    """The data is on the drive. Configs are elsewhere, so that no search near them can find it."""

    def setUp(self):
        super().setUp()
        self.home = self.write("home/me/a/b/c/.keep", "").parent
        (self.dir / "drives/c").mkdir(parents=True)
        probe = self.with_drives("true")
        if probe.returncode != 0:
            self.skipTest(f"no mount namespace here: {probe.stderr}")

    def with_drives(self, *command):
        mount = ["sh", "-c", 'mount --bind "$0" /mnt && exec "$@"', self.dir / "drives"]
        return subprocess.run(
            ["unshare", "--map-root-user", "--mount", *mount, *command],
            cwd=self.home,
            capture_output=True,
            text=True,
        )

    def config(self, name, text):
        return self.write(self.home / name, text)

    def lint(self, *args):
        """The paths of the datasets, and the counts by rule. Nothing may be called another machine's."""
        done = self.with_drives(BINARY, "lint", *args, "--format", "json")
        self.assertIn(done.returncode, (0, 1), done.stderr)
        self.assertNotIn("do not exist on this machine", done.stdout)
        report = json.loads(done.stdout)
        return [dataset["path"] for dataset in report["datasets"]], report["summary"]["by_rule"]

    def test_a_pipeline_config(self):
        self.write("drives/c/My Data/train.record", records([Image("a.png", [GOOD, SWAPPED])]))
        self.write("drives/d/map.pbtxt", LABEL_MAP)
        for written in ["C:/My Data/train.record", r"C:\\My Data\\train.record", r"c:\My Data\train.rec*"]:
            with self.subTest(written):
                self.config("p.config", MODEL % 2 + reader("train_input_reader", written, "D:/map.pbtxt"))
                _, rules = self.lint("p.config", "--select", "box-swapped,config-,label-")
                escapes = {"config-path-missing": 1} if written.startswith("c:") else {}
                self.assertEqual(rules, {"box-swapped": 1, **escapes})

    def yolo_data(self):
        self.write("drives/c/set/images/train/a.png", png(200, 100))
        self.write("drives/c/set/labels/train/a.txt", YOLO_OUTSIDE)
        self.write("drives/c/set/images/val/b.png", png(200, 100, seed=1))
        self.write("drives/c/set/labels/val/b.txt", YOLO_OUTSIDE)
        self.write("drives/c/set/train.txt", "C:\\set\\images\\train\\a.png\r\n")

    def test_a_yolo_config(self):
        self.yolo_data()
        for paths in [
            "path: C:\\set\ntrain: images\\train\nval: images/val",
            "train: C:\\set\\images\\train\nval: c:/set/images/val",
            "path: C:\\\ntrain: set\\train.txt\nval: [set/images/val]",
        ]:
            with self.subTest(paths):
                self.config("data.yaml", f"{paths}\nnames: [cat]\n")
                self.assertEqual(self.lint("data.yaml")[1], {"box-out-of-bounds": 2})

    def test_a_yolo_fix_reaches_the_drive(self):
        self.yolo_data()
        self.config("data.yaml", "path: C:\\set\ntrain: images\\train\nval: images\\val\nnames: [cat]\n")
        done = self.with_drives(BINARY, "fix", "data.yaml", "--in-place")
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        # It ran from 0.7 to 1.1, and now ends at 1.
        clipped = b"0 0.5 0.850000 0.2 0.300000\n"
        self.assertEqual(
            tree(self.dir / "drives/c/set/labels"), {"train/a.txt": clipped, "val/b.txt": clipped}
        )

    def test_a_deeplabcut_config(self):
        project = self.copy(SAMPLES / "dlc/healthy", "drives/c/lab")
        text = (project / "config.yaml").read_text().replace("project_path: .", "project_path: C:\\lab")
        # A video gives its name to a folder of labels. Without the second, that folder would go unused.
        self.copy(project / "labeled-data/arena", "drives/c/lab/labeled-data/maze")
        for video, unused in [("C:\\lab\\videos\\maze.mp4", 1), ("videos/arena.mp4: {}\n  D:\\maze.avi", 0)]:
            with self.subTest(video):
                (project / "config.yaml").write_text(text.replace("videos/arena.mp4", video))
                self.config("dsvalidate.yaml", "datasets: C:\\lab\\config.yaml\n")
                paths, rules = self.lint("--select", "dlc-folder-unused")
                self.assertTrue(paths and all(path.startswith("/mnt/c/lab") for path in paths), paths)
                self.assertEqual(rules.get("dlc-folder-unused", 0), unused)

    def test_our_own_config(self):
        self.write("drives/c/set/a.csv", csv_text([Image("a.png", [GOOD, SWAPPED])]))
        self.write("drives/c/set/old/b.csv", csv_text([Image("b.png", [SWAPPED])]))
        self.write("drives/d/pictures/a.png", png(300, 300))
        self.config("dsvalidate.yaml", "datasets: [C:\\set]\nexclude: [C:\\set\\old]\nimages: D:\\pictures\n")
        self.assertEqual(self.lint(), (["/mnt/c/set/a.csv"], {"box-swapped": 1, "image-size-mismatch": 1}))

    def test_an_image_named_by_its_whole_path(self):
        self.write("drives/c/pictures/a.png", png(300, 300))
        self.config("a.xml", voc_xml(Image("C:\\pictures\\a.png", [GOOD])))
        self.assertEqual(self.lint("a.xml")[1], {"image-path": 1, "image-size-mismatch": 1})


class Backslashes(CliTest):
    def test_between_double_quotes_they_get_a_hint(self):
        for path in [r"C:\data\a.record", r"D:\new\train.record", r"C:/data\train.record"]:
            with self.subTest(path):
                self.write("dsvalidate.yaml", f'version: 1\ndatasets: ["{path}"]\n')
                self.assertRegex(
                    self.cli("lint", status=2).stderr, r"dsvalidate.yaml:2: .* in single quotes\n$"
                )

    def test_in_our_own_config_they_are_separators_unless_they_find_a_file(self):
        for name in ["data/a.csv", "odd\\b.csv", "[1]c.csv"]:
            self.write(name, csv_text([Image(f"{len(name)}.png", [GOOD])]))
        self.write("dsvalidate.yaml", "datasets:\n- data\\a.csv\n- odd\\b.csv\n- \\[1\\]*.csv\n")
        paths = {dataset["path"] for dataset in self.json("lint")["datasets"]}
        self.assertEqual(paths, {"data/a.csv", "odd\\b.csv", "[1]c.csv"})
