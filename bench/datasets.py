"""Writes the scenes in each format, once: a dataset that is already on disk is used again."""

import functools
import importlib
import itertools
import json
import os
import random
import shutil
import struct
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from synthetic import CLASSES, DEFECT_SHARE, HEIGHT, WIDTH, Box, frame, outline, photos, scenes

ROOT = Path(os.environ.get("BENCH_DATA", "/var/tmp/dsvalidate-bench"))
BODY_PARTS = [f"part{number:02}" for number in range(16)]
FRAMES_PER_FOLDER = 200


@dataclass(frozen=True)
class Dataset:
    path: Path
    images: int


def cached(entry: str) -> Callable[[Callable[..., None]], Callable[..., Dataset]]:
    """Turns `write(folder, images, **options)` into a function that returns the dataset at folder/entry."""

    def decorate(write: Callable[..., None]) -> Callable[..., Dataset]:
        @functools.wraps(write)
        def dataset(images: int, **options: object) -> Dataset:
            name = "-".join([write.__name__, str(images), *(f"{k}={v}" for k, v in options.items())])
            folder, unfinished = ROOT / name, ROOT / f"{name}.unfinished"
            if not folder.exists():
                print(f"Writing {folder}", file=sys.stderr)
                shutil.rmtree(unfinished, ignore_errors=True)
                unfinished.mkdir(parents=True)
                write(unfinished, images, **options)
                os.sync()  # Or the kernel would be writing it back during the measurements.
                unfinished.rename(folder)
            return Dataset(folder / entry, images)

        return dataset

    return decorate


def stem(number: int) -> str:
    return f"{number:012}"


@cached("train.record")
def tfrecord(
    folder: Path, images: int, compression: str = "", distinct: int = 50, defects: float = DEFECT_SHARE
) -> None:
    write_records(
        folder / "train.record", examples(scenes(images, defects), photos(images, distinct)), compression
    )


@cached(".")
def shards(folder: Path, images: int, count: int, blank: bool = False) -> None:
    """Blank pictures take 2 kB, which lets many records fit."""
    records = examples(scenes(images), photos(images, blank=blank))
    for number in range(count):
        write_records(
            folder / f"train.record-{number:05}-of-{count:05}", itertools.islice(records, images // count)
        )


def write_records(path: Path, records: Iterable[bytes], compression: str = "") -> None:
    with importlib.import_module("tensorflow").io.TFRecordWriter(str(path), compression) as writer:
        for record in records:
            writer.write(record)


def examples(boxes_by_image: Iterable[list[Box]], jpegs: Iterable[bytes]) -> Iterator[bytes]:
    tf = importlib.import_module("tensorflow")
    for number, (boxes, jpeg) in enumerate(zip(boxes_by_image, jpegs)):
        example = tf.train.Example()
        features = example.features.feature
        texts = {
            "encoded": [jpeg],
            "format": [b"jpeg"],
            "filename": [f"{stem(number)}.jpg".encode()],
            "source_id": [str(number).encode()],
            "object/class/text": [CLASSES[box.label].encode() for box in boxes],
        }
        integers = {
            "width": [WIDTH],
            "height": [HEIGHT],
            "object/class/label": [b.label + 1 for b in boxes],
        }
        for key, text in texts.items():
            features[f"image/{key}"].bytes_list.value.extend(text)
        for key, values in integers.items():
            features[f"image/{key}"].int64_list.value.extend(values)
        for key, side in {"xmin": WIDTH, "xmax": WIDTH, "ymin": HEIGHT, "ymax": HEIGHT}.items():
            fractions = [getattr(box, key) / side for box in boxes]
            features[f"image/object/bbox/{key}"].float_list.value.extend(fractions)
        yield example.SerializeToString(deterministic=True)


def coco_members(box: Box, points: int) -> str:
    width, height = round(box.xmax - box.xmin, 2), round(box.ymax - box.ymin, 2)
    members = {
        "segmentation": [outline(box, points)],
        "area": max(abs(width * height) * np.pi / 4, 1),
        "iscrowd": 0,
        "bbox": [box.xmin, box.ymin, width, height],
        "category_id": box.label + 1,
    }
    return json.dumps(members, separators=(",", ": "))[1:-1]


@cached("instances.json")
def coco(folder: Path, images: int, points: int = 28, defects: float = DEFECT_SHARE) -> None:
    """Spelling numbers is slow, so scenes recur. As in COCO's own files, annotations are in no order."""
    distinct = min(images, 200_000 // points)
    pool = [[coco_members(box, points) for box in boxes] for boxes in scenes(distinct, defects)]
    annotations = [(image + 1, members) for image in range(images) for members in pool[image % distinct]]
    random.Random(4).shuffle(annotations)
    image_list = [
        {
            "license": 1,
            "file_name": f"{stem(number)}.jpg",
            "coco_url": f"http://images.example.org/train/{stem(number)}.jpg",
            "height": HEIGHT,
            "width": WIDTH,
            "date_captured": "2020-01-01 12:00:00",
            "id": number + 1,
        }
        for number in range(images)
    ]
    categories = [{"supercategory": "thing", "id": n, "name": name} for n, name in enumerate(CLASSES, 1)]
    with open(folder / "instances.json", "w") as out:
        out.write(f'{{"info": {{"year": 2020}},"images": {json.dumps(image_list)},"annotations": [')
        for number, (image, members) in enumerate(annotations):
            out.write(f'{"," if number else ""}{{{members},"image_id": {image},"id": {number + 1}}}')
        out.write(f'],"categories": {json.dumps(categories)}}}')


def voc_object(box: Box) -> str:
    corners = "".join(
        f"\t\t\t<{k}>{round(getattr(box, k))}</{k}>\n" for k in ("xmin", "ymin", "xmax", "ymax")
    )
    return (
        f"\t<object>\n\t\t<name>{CLASSES[box.label]}</name>\n\t\t<pose>Unspecified</pose>\n"
        "\t\t<truncated>0</truncated>\n\t\t<difficult>0</difficult>\n"
        f"\t\t<bndbox>\n{corners}\t\t</bndbox>\n\t</object>\n"
    )


@cached(".")
def voc(folder: Path, images: int, with_photos: bool = False) -> None:
    (folder / "Annotations").mkdir()
    for number, boxes in enumerate(scenes(images)):
        (folder / "Annotations" / f"{stem(number)}.xml").write_text(
            f"<annotation>\n\t<folder>JPEGImages</folder>\n\t<filename>{stem(number)}.jpg</filename>\n"
            "\t<source>\n\t\t<database>Unknown</database>\n\t</source>\n"
            f"\t<size>\n\t\t<width>{WIDTH}</width>\n\t\t<height>{HEIGHT}</height>\n\t\t<depth>3</depth>\n\t</size>\n"
            f"\t<segmented>0</segmented>\n{''.join(map(voc_object, boxes))}</annotation>\n"
        )
    if with_photos:
        (folder / "JPEGImages").mkdir()
        for number, jpeg in enumerate(photos(images)):
            (folder / "JPEGImages" / f"{stem(number)}.jpg").write_bytes(jpeg)


def yolo_row(box: Box) -> str:
    centre = (box.xmin + box.xmax) / 2 / WIDTH, (box.ymin + box.ymax) / 2 / HEIGHT
    size = (box.xmax - box.xmin) / WIDTH, (box.ymax - box.ymin) / HEIGHT
    return f"{box.label} {' '.join(f'{value:.6f}' for value in centre + size)}\n"


@cached("data.yaml")
def yolo(folder: Path, images: int) -> None:
    for part in ("images/train", "images/val", "labels/train", "labels/val"):
        (folder / part).mkdir(parents=True)
    for number, (boxes, jpeg) in enumerate(zip(scenes(images), photos(images))):
        name = f"{'train' if number % 10 else 'val'}/{stem(number)}"
        (folder / f"images/{name}.jpg").write_bytes(jpeg)
        (folder / f"labels/{name}.txt").write_text("".join(map(yolo_row, boxes)))
    (folder / "data.yaml").write_text(f"train: images/train\nval: images/val\nnames: {json.dumps(CLASSES)}\n")


@cached("labels.csv")
def csv(folder: Path, images: int, defects: float = DEFECT_SHARE) -> None:
    with open(folder / "labels.csv", "w") as out:
        out.write("filename,width,height,class,xmin,ymin,xmax,ymax\n")
        for number, boxes in enumerate(scenes(images, defects)):
            for box in boxes:
                corners = f"{box.xmin},{box.ymin},{box.xmax},{box.ymax}"
                out.write(f"{stem(number)}.jpg,{WIDTH},{HEIGHT},{CLASSES[box.label]},{corners}\n")


@cached("train-annotations-bbox.csv")
def open_images(folder: Path, images: int, shuffled: bool = False) -> None:
    """8.5 rows of 150 bytes an image. Formatting them is slow, so the boxes recur under other names."""
    rng = random.Random(4)
    boxes = itertools.chain.from_iterable(scenes(images))

    def row(box: Box) -> str:
        left, right, top, bottom = box.xmin / WIDTH, box.xmax / WIDTH, box.ymin / HEIGHT, box.ymax / HEIGHT
        clicks = [rng.uniform(*ends) for ends in [(left, right)] * 4 + [(top, bottom)] * 4]
        corners, points = (
            ",".join(f"{n:.6f}" for n in each) for each in ((left, right, top, bottom), clicks)
        )
        return f"#,xclick,/m/0{rng.randrange(600):04x},1,{corners},0,1,0,0,0,{points}\n"

    pool = [[row(box) for box in itertools.islice(boxes, 1 + n % 16)] for n in range(min(images // 2, 4096))]
    # Shuffled, each image has one row in each sweep over them all.
    sweeps = [
        ["".join(rows[n : n + 1] if shuffled else rows) for rows in pool]
        for n in range(16 if shuffled else 1)
    ]
    flags = "IsOccluded,IsTruncated,IsGroupOf,IsDepiction,IsInside"
    clicks = ",".join(f"XClick{n}{axis}" for axis in "XY" for n in range(1, 5))
    with open(folder / "train-annotations-bbox.csv", "w") as out:
        out.write(f"ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax,{flags},{clicks}\n")
        for texts in sweeps:
            for number, text in zip(range(images), itertools.cycle(texts)):
                out.write(text.replace("#", f"{number * 0x9E3779B97F4:016x}"))


def write_dlc_folder(folder: Path, seed: int, png: bytes) -> None:
    pandas = importlib.import_module("pandas")
    rng = np.random.default_rng(seed)
    folder.mkdir(parents=True)
    names = [f"img{number:05}.png" for number in range(FRAMES_PER_FOLDER)]
    for name in names:
        # A text chunk before the end makes each frame's bytes unique.
        chunk = b"tEXtFrame\0" + f"{folder.name}/{name}".encode()
        framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        (folder / name).write_bytes(png[:-12] + framed + png[-12:])
    shape = (len(names), len(BODY_PARTS), 2)
    body = np.random.default_rng(0).uniform(-50, 50, shape[1:])
    points = rng.uniform(100, 380, (len(names), 1, 2)) + body + rng.normal(0, 3, shape)
    points[rng.random(shape[:2]) < 0.1] = np.nan  # Hidden parts are not labelled.
    points[rng.random(shape[:2]) < DEFECT_SHARE, 0] = WIDTH + 40
    table = pandas.DataFrame(
        points.reshape(len(names), -1),
        index=pandas.MultiIndex.from_product([["labeled-data"], [folder.name], names]),
        columns=pandas.MultiIndex.from_product(
            [["lab"], BODY_PARTS, ["x", "y"]], names=["scorer", "bodyparts", "coords"]
        ),
    )
    table.to_csv(folder / "CollectedData_lab.csv")
    table.to_hdf(folder / "CollectedData_lab.h5", key="df_with_missing", mode="w")


@cached(".")
def dlc(folder: Path, images: int) -> None:
    videos = [f"video{number:03}" for number in range(images // FRAMES_PER_FOLDER)]
    png = frame()
    for seed, video in enumerate(videos):
        write_dlc_folder(folder / "labeled-data" / video, seed, png)
    lines = ["Task: bench", "scorer: lab", "multianimalproject: false", "project_path: .", "video_sets:"]
    lines += [f"  videos/{video}.mp4:\n    crop: 0, {WIDTH}, 0, {HEIGHT}" for video in videos]
    lines += ["bodyparts:", *(f"- {part}" for part in BODY_PARTS)]
    (folder / "config.yaml").write_text("\n".join(lines) + "\n")
