"""Real Ultralytics loads datasets that we have judged. Neither may find harm where the other finds none."""

import contextlib
import io
import logging
import os
import random
import shutil
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from support import CliTest
from yolo_mutations import CLASSES, POINTS, label_file, sound_row

# Ultralytics stays offline, and away from the user's settings. It would download a font that is not there.
HOME = tempfile.TemporaryDirectory()
os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=HOME.name)
os.environ.update(YOLO_VERBOSE="false", NO_ALBUMENTATIONS_UPDATE="1")
Path(HOME.name, "Ultralytics").mkdir()
Path(HOME.name, "Ultralytics/Arial.ttf").touch()

import ultralytics  # noqa: E402
from ultralytics.cfg import get_cfg  # noqa: E402
from ultralytics.data import utils  # noqa: E402
from ultralytics.data.dataset import YOLODataset  # noqa: E402

np.seterr(over="ignore")
ultralytics.settings.update(sync=False)
logging.getLogger("ultralytics").disabled = True

WIDTH, HEIGHT = 96, 64
NAMES = f"names: [{', '.join(CLASSES)}]\n"
SPLITS = "train: images/train\nval: images/val\n"
SHAPES = {"pose": f"kpt_shape: [{POINTS}, 3]\n", "pose2": f"kpt_shape: [{POINTS}, 2]\n"}


def tearDownModule():
    HOME.cleanup()


def picture(kind="JPEG", mode="RGB", size=(WIDTH, HEIGHT), **options):
    saved = io.BytesIO()
    Image.linear_gradient("L").resize(size).convert(mode).save(saved, kind, **options)
    return saved.getvalue()


def counts(labels):
    sizes = [len(label["cls"]) for label in labels]
    return len(sizes), sum(sizes), sizes.count(0)


def is_harmed(label, text, task):
    """Whether Ultralytics, which has loaded a file, will not learn what it says."""
    classes, (x, y, w, h) = label["cls"], label["bboxes"].astype(float).T
    outlines, points = label["segments"], label["keypoints"]
    if (classes != classes.round()).any() or not np.isfinite(label["bboxes"]).all():
        return True
    # The augmentation removes these.
    inside = ((x + w / 2).clip(0, 1) - (x - w / 2).clip(0, 1)) * (
        (y + h / 2).clip(0, 1) - (y - h / 2).clip(0, 1)
    )
    if (w * WIDTH < 1).any() or (h * HEIGHT < 1).any() or (inside < 0.1 * w * h).any():
        return True
    rows = {tuple(np.float32(line.split())) for line in text.splitlines() if line.strip()}
    if outlines and min(map(len, rows)) < 7:
        return True
    if task == "pose":
        in_corner = (points[..., 0] == points[..., 1]) & (points[..., 0] <= 0) & (points[..., 2] != 0)
        stated = len(next(iter(rows))) == 5 + 3 * POINTS and np.isin(points[..., 2], (1, 2))
        return bool((in_corner & ~np.asarray(stated)).any())
    return task != "detect" and (len(outlines) != len(classes) or len(classes) < len(rows))


class UltralyticsTest(CliTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.dir)
        self.addCleanup(setattr, utils, "DATASETS_DIR", utils.DATASETS_DIR)
        utils.DATASETS_DIR = self.dir / "datasets"

    def dataset(self, root, labels, kind="detect"):
        rng, jpeg = random.Random(0), picture()
        for split, files in (("train", labels), ("val", [" ".join(sound_row(rng, kind))] * 2)):
            for i, text in enumerate(files):
                self.write(f"{root}/images/{split}/{i}.jpg", jpeg)
                self.write(f"{root}/labels/{split}/{i}.txt", text)
        return self.write(f"{root}/data.yaml", SPLITS + NAMES + SHAPES.get(kind, ""))

    def load(self, config, split="train", task="detect"):
        data = utils.check_det_dataset(str(config), autodownload=False)
        return YOLODataset(data[split], data=data, task=task, imgsz=64, augment=True, hyp=get_cfg())

    def lint(self, config, *options):
        report = self.json("lint", config, "--ignore", "image-duplicate,split-leak", *options)
        loads = report["datasets"][0].get("loads", [])
        errors = [finding for finding in report["findings"] if finding["severity"] == "error"]
        return errors, {one["split"]: (one["images"], one["objects"], one["backgrounds"]) for one in loads}


class Mutations(UltralyticsTest):
    FILES = 800

    def compare(self, config, task):
        """Returns what was loaded, by the file's stem."""
        errors, loads = self.lint(config)
        self.assertEqual(self.lint(config, "--model", f"ultralytics-{task}")[1], loads)
        self.assertEqual(loads["train"], counts(self.load(config, task=task).labels))
        # The dataset itself forgets every polygon for one file of boxes.
        cache = utils.load_dataset_cache_file(config.parent / "labels/train.cache")
        loaded = {Path(label["im_file"]).stem: label for label in cache["labels"]}
        blamed = {
            Path(error["file"]).stem: error for error in errors if not error["rule"].startswith("coords-")
        }
        wrong = []
        for file in sorted((config.parent / "labels/train").iterdir()):
            harmed = file.stem not in loaded or is_harmed(loaded[file.stem], file.read_text(), task)
            if harmed != (file.stem in blamed):
                wrong.append((file.read_bytes(), blamed.get(file.stem, {}).get("message", "missed")))
        self.assertEqual(wrong, [])
        return loaded

    def check(self, kind):
        rng, task = random.Random(kind), kind.rstrip("2")
        files = [label_file(rng, kind) for _ in range(self.FILES)]
        config = self.dataset("d", [text for text, _ in files], kind)
        self.assertTrue(0.3 < len(self.compare(config, task)) / self.FILES < 0.7)
        self.cli("fix", config, "--fix-text", "--clear-keypoints", "--in-place")
        loaded = self.compare(config, task)
        for i, (_, rows) in enumerate(files):
            if rows is None:
                continue
            label = loaded[str(i)]
            self.assertEqual(label["cls"].ravel().tolist(), [int(row[0]) for row in rows])
            for number, row in enumerate(rows):
                numbers = label["segments"][number] if label["segments"] else label["bboxes"][number]
                np.testing.assert_array_equal(numbers.ravel(), np.float32(row[1:])[: numbers.size])

    def test_boxes(self):
        self.check("detect")

    def test_polygons(self):
        self.check("segment")

    def test_oriented_boxes(self):
        self.check("obb")

    def test_points_with_flags(self):
        self.check("pose")

    def test_points_without_flags(self):
        self.check("pose2")


def moved(*pairs):
    def change(root):
        for old, new in pairs:
            (root / new).parent.mkdir(parents=True, exist_ok=True)
            (root / old).rename(root / new)

    return change


def listed(*lines, encoding="utf-8"):
    return lambda root: (root / "train.txt").write_text("\n".join(lines).format(root=root), encoding)


def linked(name, target):
    def change(root):
        moved((name, target))(root)
        (root / name).symlink_to(root / target)

    return change


class Layouts(UltralyticsTest):
    """Each has three training images with an object each, in d/, and is loaded from the folder above."""

    CASES = [
        *[
            (f"path: {base}\n{SPLITS}{NAMES}", None)
            for base in ["d", ".", "../work/d", "None", "", "/no/d", "e"]
        ],
        *[
            (f"train: {train}\nval: images/val\n{NAMES}", None)
            for train in [
                "../images/train",
                "[../images/train]",
                "images\\train",
                "labels/train",
                "",
                "./images/train/",
            ]
        ],
        *[
            (f"train: images/train\n{key}: images/val\n{NAMES}", None)
            for key in ["valid", "validation", "Val", "test"]
        ],
        *[
            (SPLITS + rest, None)
            for rest in ["nc: 3", "nc: '3'", "nc:", "names:", "names: []", "", "names: {1: a, 2: b, 3: c}"]
        ],
        *[
            (SPLITS + NAMES + rest, None)
            for rest in ["nc: 3", "nc: 3.0", "nc: 4", "nc:", "test: gone", "channels: 1"]
        ],
        ("train: [images/train, images/train]\nval: images/val\n" + NAMES, None),
        (
            f"path: pets\n{SPLITS}{NAMES}",
            moved(("images", "../datasets/pets/images"), ("labels", "../datasets/pets/labels")),
        ),
        (SPLITS + NAMES, moved(("labels", "Labels"))),
        (SPLITS + NAMES, moved(("labels/train/0.txt", "labels/train/0.TXT"))),
        (SPLITS + NAMES, moved(("labels/train/0.txt", "labels/train/0.jpg.txt"))),
        (SPLITS + NAMES, moved(("images/train/0.jpg", "images/train/0.JPEG"))),
        (SPLITS + NAMES, moved(("images/train/0.jpg", "images/train/0.jfif"))),
        (
            SPLITS + NAMES,
            moved(
                ("images/train/0.jpg", "images/train/a/0.jpg"), ("labels/train/0.txt", "labels/train/a/0.txt")
            ),
        ),
        (SPLITS + NAMES, moved(*[(f"labels/train/{i}.txt", f"images/train/{i}.txt") for i in range(3)])),
        (SPLITS + NAMES, lambda root: shutil.copy(root / "images/train/0.jpg", root / "images/train/0.png")),
        (SPLITS + NAMES, linked("images/train", "pool/shots")),
        (SPLITS + NAMES, linked("labels/train", "pool/rows")),
        (SPLITS + NAMES, linked("images/train/0.jpg", "pool/0.jpg")),
        (
            SPLITS.replace("images/train", "all") + NAMES,
            moved(("images/train", "all"), *[(f"labels/train/{i}.txt", f"all/{i}.txt") for i in range(3)]),
        ),
        (
            SPLITS.replace("train\n", "a[1]\n") + NAMES,
            moved(("images/train", "images/a[1]"), ("labels/train", "labels/a[1]")),
        ),
        *[
            (
                "train: train.txt\nval: images/val\n" + NAMES,
                listed("./images/train/0.jpg", line, "./images/train/2.jpg"),
            )
            for line in [
                *[
                    "./images/train/1.jpg",
                    "{root}/images/train/1.jpg",
                    "d/images/train/1.jpg",
                    "images/train/1.jpg",
                ],
                *[
                    "./images/train/1.jpg ",
                    "./images\\train\\1.jpg",
                    "./images/train/1.png",
                    "./../d/images/train/1.jpg",
                ],
                *[
                    "/content/images/train/1.jpg",
                    "./images/train/1",
                    "./images/train/1.jpg\n\n./images/train/1.jpg",
                ],
            ]
        ],
        *[
            (
                "train: train.txt\nval: images/val\n" + NAMES,
                listed(*[f"./images/train/{i}.jpg" for i in range(3)], encoding=encoding),
            )
            for encoding in ["utf-8-sig", "utf-16"]
        ],
    ]

    def outcome(self, config):
        """What is loaded for training. None if it stops."""
        with contextlib.suppress(Exception):
            self.load(config, "val")
            return counts(self.load(config).labels)
        return None

    def test_each(self):
        for text, change in self.CASES:
            for old in self.dir.iterdir():
                shutil.rmtree(old)
            config = self.dataset("d", [f"{i} 0.5 0.5 0.3 0.3\n" for i in range(3)])
            config.write_text(text)
            if change:
                change(config.parent)
            with self.subTest(text, files=[str(f.relative_to(self.dir)) for f in self.dir.glob("**/0*")]):
                errors, loads = self.lint(config)
                theirs = self.outcome(config)
                if theirs is None:
                    self.assertIn("crash", [error["effect"] for error in errors])
                else:
                    self.assertEqual((loads["train"], bool(errors)), (theirs, theirs[1] < 3), errors)
                if errors and all(error.get("fix") for error in errors):
                    self.cli("fix", config, "--fix-paths", "--fix-text", "--in-place", status=0)
                    self.assertEqual(self.outcome(config), (3, 3, 0))


class Images(UltralyticsTest):
    def test_each(self):
        png, pages = picture("PNG"), [Image.new("L", (WIDTH, HEIGHT))] * 2
        cases = [
            *[("jpg", picture(mode=mode)) for mode in ["L", "CMYK"]],
            *[("png", picture("PNG", mode)) for mode in ["L", "P", "RGBA", "I;16"]],
            *[("tif", picture("TIFF", mode)) for mode in ["RGB", "L", "P", "RGBA", "CMYK", "I;16"]],
            *[(kind.lower(), picture(kind)) for kind in ["BMP", "WEBP", "GIF"]],
            *[("jpg", picture(kind)) for kind in ["PNG", "GIF", "PPM", "WEBP"]],
            *[("jpg", picture(size=size)) for size in [(10, 10), (9, 64), (64, 9)]],
            *[(kind.lower(), picture(kind)[:-40]) for kind in ["JPEG", "PNG", "BMP", "WEBP"]],
            ("tiff", picture("TIFF", "L", save_all=True, append_images=pages)),
            ("TIF", picture("TIFF", "L")),
            ("jp2", picture("JPEG2000")),
            ("jpg", picture() + b"\0\0"),
            ("jpg", b""),
            ("png", png[:-13] + bytes([png[-13] ^ 1]) + png[-12:]),
        ]
        for number, (extension, content) in enumerate(cases):
            with self.subTest(number=number, extension=extension):
                config = self.dataset(number, ["0 0.5 0.5 0.8 0.8\n"] * 2)
                (config.parent / "images/train/0.jpg").unlink()
                self.write(f"{number}/images/train/0.{extension}", content)
                errors, loads = self.lint(config)
                dataset = self.load(config)
                self.assertEqual(loads["train"], counts(dataset.labels))
                effects = ["silently-wrong"] if len(dataset) < 2 else []
                try:
                    image = dataset.load_image(0)[0]
                    effects += [] if (image.shape[2], image.dtype) == (3, np.uint8) else ["crash"]
                except FileNotFoundError:
                    effects += ["crash"]
                self.assertEqual([error["effect"] for error in errors], effects)


class Caches(UltralyticsTest):
    def test_an_error_just_where_old_labels_are_loaded(self):
        old = "0 0.5 0.5 0.3 0.3\n1 0.2 0.2 0.1 0.1\n"
        edits = [
            old,
            old + "\n",
            old.replace("0.2", "0.7"),
            old.replace("1 ", "2 ", 1),
            old.replace("0.2", "0.25"),
        ]
        for number, new in enumerate(edits):
            with self.subTest(new):
                config = self.dataset(number, [old] * 12)
                self.load(config)
                os.utime(config.parent / "labels/train.cache", (1, 1))
                self.write(f"{number}/labels/train/3.txt", new)
                errors, _ = self.lint(config)
                label = next(one for one in self.load(config).labels if one["im_file"].endswith("/3.jpg"))
                fresh = (np.hstack([label["cls"], label["bboxes"]]).ravel() == np.float32(new.split())).all()
                self.assertEqual([error["rule"] for error in errors], [] if fresh else ["label-cache-stale"])
