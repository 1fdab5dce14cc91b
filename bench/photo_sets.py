"""The same photos under labels of every format. The tests' and the samples' writers know the formats."""

import base64
import json
import os
import runpy
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Union

import datasets
from datasets import Dataset
from synthetic import HEIGHT, WIDTH, photos, scenes

PROJECT = Path(__file__).resolve().parent.parent
SIZE = WIDTH, HEIGHT


@dataclass
class Folder:
    """What the tests' writers take for a test."""

    dir: Path

    def write(self, name: str, content: Union[str, bytes]) -> Path:
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path


def writers_of_tests() -> dict[str, Any]:
    sys.path.append(str(PROJECT / "tests/cli"))
    return runpy.run_path(str(PROJECT / "tests/cli/datasets.py"))


def write_sleap(path: Path, jpegs: list[bytes]) -> None:
    slp = runpy.run_path(str(PROJECT / "sample_data/slp.py"))
    animal = slp["Instance"]([(100.0 + 20 * part, 200.0, True) for part in range(4)])
    frames = [slp["Frame"](number, [animal]) for number in range(len(jpegs))]
    with slp["create"](path, "abcd", [{"filename": ".", "dataset": "video0/video"}], frames) as file:
        slp["embed"](file, "video0", dict(enumerate(jpegs)), SIZE)


def write_dlc(folder: Folder, writers: dict[str, Any], files: list[Path]) -> None:
    video = writers["write_dlc"](folder, writers["dlc_rows"](1, len(files)), "dlc/labeled-data/vid").parent
    for number, file in enumerate(files):
        os.link(file, video / f"img{number:03}.png")


@datasets.cached(".")
def photo_sets(root: Path, count: int) -> None:
    writers, folder = writers_of_tests(), Folder(root)
    jpegs = list(photos(count, distinct=count))
    images = [
        writers["Image"](
            f"{number:06}.jpg",
            [(writers["CLASSES"][b.label % 2], b.xmin, b.ymin, b.xmax, b.ymax) for b in boxes],
            *SIZE,
        )
        for number, boxes in enumerate(scenes(count))
    ]
    files = [root / f".{image.name}" for image in images]
    for file, jpeg in zip(files, jpegs):
        file.write_bytes(jpeg)
    for kind in [*writers["BOX_FORMATS"][1:], "open-images", *writers["TOOL_FORMATS"]]:
        writers["write_dataset"](folder, kind, images, kind)
        (root / kind / "images").mkdir()
        for image, file in zip(images, files):
            os.link(file, root / kind / "images" / image.name)
    for image, jpeg in zip(images, jpegs):
        document = {**writers["labelme_document"](image), "imageData": base64.b64encode(jpeg).decode()}
        folder.write(f"labelme-embedded/{image.name}.json", json.dumps(document))
    write_dlc(folder, writers, files)
    write_sleap(root / "sleap/labels.pkg.slp", jpegs)
    shutil.make_archive(str(root / "yolo"), "zip", root / "yolo")


def in_every_format(count: int) -> dict[str, Dataset]:
    made = photo_sets(count)
    return {
        "tfrecord": datasets.tfrecord(count, distinct=count),
        **{path.name: replace(made, path=path) for path in sorted(made.path.glob("[!.]*"))},
    }
