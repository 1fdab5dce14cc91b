"""Small datasets that grow in one direction, and the commands whose cost must grow no faster."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import datasets
from datasets import Dataset
from measure import Command, dsvalidate
from photo_sets import Folder, writers_of_tests
from synthetic import HEIGHT, WIDTH, scenes

WORK = datasets.ROOT / "growth"
FEW_HANDLES = ["sh", "-c", 'ulimit -n 256 && exec "$@"', "-"]


def formats() -> list[str]:
    known = writers_of_tests()
    return [*known["BOX_FORMATS"], *known["TOOL_FORMATS"]]


@datasets.cached(".")
def labels(root: Path, images: int, kind: str, each: int = 0) -> None:
    """With `each`, a dataset for every so many images. Two of those are the splits of one clip."""
    known, each = writers_of_tests(), each or images
    made = [
        known["Image"](
            f"{number:06}.png",
            [(known["CLASSES"][b.label % 2], b.xmin, b.ymin, b.xmax, b.ymax) for b in boxes],
            WIDTH,
            HEIGHT,
        )
        for number, boxes in enumerate(scenes(images))
    ]
    for image in made[::each]:
        image.boxes.append(("cat", 300, 100, 200, 180))
    for number, start in enumerate(range(0, images, each)):
        place = f"clip{number // 2}/{'val' if number % 2 else 'train'}"
        known["write_dataset"](Folder(root), kind, made[start : start + each], place)


def commands(data: Dataset, what: str, every: bool = False) -> Iterator[Command]:
    """They work on a copy, which is made anew after each fix."""
    copy = WORK / data.path.name

    def renew() -> None:
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(data.path, copy / "data")

    renew()
    lines = ["lint", "fix", "fix --in-place"]
    if every:
        lines += ["fix --diff", "stats", "anchors --model=ssd-mobilenet", "show -o {}/sheet.show.png"]
        lines += [f"lint --format={form}" for form in ("json", "sarif", "junit", "github", "html")]
        lines += ["lint --baseline-all --write-baseline {}/known.json", "lint --baseline {}/known.json"]
    for line in lines:
        words = [word.format(copy) for word in line.split()]
        words += ["--fail-on=never"] if words[0] in ("lint", "fix") else []
        name = f"{line.split(' {}')[0].removesuffix(' -o')}, {what}"
        arguments = [*FEW_HANDLES, *dsvalidate(*words, copy / "data")]
        yield Command(name, arguments, clean_up=renew if words[0] == "fix" else lambda: None)


def pairs(images: int = 10_000) -> Iterator[tuple[Command, Command]]:
    """Each command on much data, and on a tenth of it."""
    shapes = [(kind, 0) for kind in formats()] + [("coco", 2)]
    for kind, each in shapes:
        sides = []
        for count in (images, images // 10):
            what = f"{count // each:,} {kind} datasets" if each else f"{count:,} {kind} images"
            sides.append(commands(labels(count, kind=kind, each=each), what, every=kind == "coco"))
        yield from zip(*sides)
        shutil.rmtree(WORK)
