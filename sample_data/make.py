#!/usr/bin/env python3
"""Makes the sample datasets beside this file. README.md lists the defects that are planted here.

It needs only the standard library, except to write a DeepLabCut .h5 that is missing or whose CSV has changed.
That takes pandas and PyTables. A SLEAP file is written only if it is missing, with h5py.
"""

from __future__ import annotations

import importlib
import json
import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import scenes
import slp

ROOT = Path(__file__).resolve().parent
CLASSES = ["pedestrian", "car"]
BODY_PARTS = ["snout", "leftear", "rightear", "tailbase"]
PAIRED_JOINTS = ["eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle"]
JOINTS = ["nose"] + [f"{side}_{joint}" for joint in PAIRED_JOINTS for side in ("left", "right")]
BONES = [[1, 2], [1, 3], [2, 4], [3, 5], [6, 7], [6, 12], [7, 13], [12, 13]] + [
    [joint, joint + 2] for joint in (6, 7, 8, 9, 12, 13, 14, 15)
]
NO_3D_BOX = "-1 -1 -1 -1000 -1000 -1000 -10"
DISTANT_BOXES = [
    (0.5734, 0.3375, 0.5906, 0.4146),
    (0.6312, 0.3437, 0.6516, 0.4146),
    (0.6218, 0.3396, 0.6359, 0.4125),
    (0.3531, 0.3458, 0.375, 0.4312),
]


@dataclass
class Label:
    name: str
    box: list[float]  # xmin, ymin, xmax, ymax in pixels

    def swap(self, axis: int) -> None:
        self.box[axis], self.box[axis + 2] = self.box[axis + 2], self.box[axis]


@dataclass
class Photo:
    name: str
    width: int
    height: int
    png: bytes
    labels: list[Label]
    figures: list[scenes.Figure]

    def fractions(self, label: Label) -> list[float]:
        return [value / side for value, side in zip(label.box, [self.width, self.height] * 2)]


def photo_of(name: str, picture: scenes.Picture) -> Photo:
    labels = [Label(figure.label, [round(value, 3) for value in figure.box()]) for figure in picture.figures]
    return Photo(name, picture.width, picture.height, picture.png(), labels, picture.figures)


def streets(folder: Path, count: int, width: int = 320, height: int = 240) -> list[Photo]:
    names = [f"street_{index:02}.png" for index in range(count)]
    return [photo_of(name, scenes.street(f"{seed_of(folder)}/{name}", width, height)) for name in names]


def seed_of(folder: Path) -> str:
    return folder.relative_to(ROOT).as_posix()


def write(path: Path, content: str | bytes) -> bool:
    """Returns whether the file changed."""
    data = content.encode() if isinstance(content, str) else content
    if path.exists() and path.read_bytes() == data:
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return True


def write_images(folder: Path, photos: list[Photo]) -> None:
    for photo in photos:
        write(folder / photo.name, photo.png)


def lines(rows: Sequence[str]) -> str:
    return "".join(row + "\n" for row in rows)


def varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def message(number: int, body: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(len(body)) + body


def bytes_list(*values: bytes) -> bytes:
    return message(1, b"".join(message(1, value) for value in values))


def float_list(*values: float) -> bytes:
    return message(2, message(1, struct.pack(f"<{len(values)}f", *values)))


def int_list(*values: int) -> bytes:
    return message(3, message(1, b"".join(map(varint, values))))


def masked_crc32c(data: bytes) -> bytes:
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def record(photo: Photo) -> bytes:
    features = {
        "image/encoded": bytes_list(photo.png),
        "image/filename": bytes_list(photo.name.encode()),
        "image/source_id": bytes_list(photo.name.encode()),
        "image/format": bytes_list(b"png"),
        "image/width": int_list(photo.width),
        "image/height": int_list(photo.height),
        "image/object/class/text": bytes_list(*(label.name.encode() for label in photo.labels)),
        "image/object/class/label": int_list(*(CLASSES.index(label.name) + 1 for label in photo.labels)),
    }
    for key, values in zip(["xmin", "ymin", "xmax", "ymax"], zip(*map(photo.fractions, photo.labels))):
        features[f"image/object/bbox/{key}"] = float_list(*values)
    entries = (message(1, message(1, key.encode()) + message(2, value)) for key, value in features.items())
    example = message(1, b"".join(entries))
    length = struct.pack("<Q", len(example))
    return length + masked_crc32c(length) + example + masked_crc32c(example)


def make_tfrecord(folder: Path, broken: bool) -> None:
    photos = streets(folder, 4, 640, 480)
    if broken:
        photos[0].labels[1].swap(0)
        photos[1].labels[2].box[3] = 1.15 * photos[1].height
        photos[2].labels[0].box[1] = math.nan
        photos[3].labels.append(Label("car", [320, 80, 320, 80]))
    write(folder / "train.record", b"".join(map(record, photos)))
    items = [f"item {{\n  id: {index}\n  name: '{name}'\n}}" for index, name in enumerate(CLASSES, 1)]
    write(folder / "label_map.pbtxt", lines(items))


def make_pedestrians(folder: Path) -> None:
    photo = photo_of("pedestrians.png", scenes.distant_pedestrians(640, 480, DISTANT_BOXES))
    write(folder / "data.record", record(photo))


def voc_xml(photo: Photo) -> str:
    rows = ["<annotation>", "\t<folder>images</folder>", f"\t<filename>{photo.name}</filename>", "\t<size>"]
    rows += [f"\t\t<width>{photo.width}</width>", f"\t\t<height>{photo.height}</height>"]
    rows += ["\t\t<depth>3</depth>", "\t</size>"]
    for label in photo.labels:
        rows += [
            "\t<object>",
            f"\t\t<name>{label.name}</name>",
            "\t\t<difficult>0</difficult>",
            "\t\t<bndbox>",
        ]
        corners = zip(["xmin", "ymin", "xmax", "ymax"], label.box)
        rows += [f"\t\t\t<{tag}>{value:g}</{tag}>" for tag, value in corners]
        rows += ["\t\t</bndbox>", "\t</object>"]
    return lines([*rows, "</annotation>"])


def make_voc(folder: Path, broken: bool) -> None:
    photos = streets(folder, 3)
    if broken:
        photos[0].labels[0].swap(1)
        photos[1].width = photos[1].height = 0
        photos[2].labels[2].name = "Car"
    write_images(folder, photos)
    for photo in photos:
        write((folder / photo.name).with_suffix(".xml"), voc_xml(photo))


def coco_annotation(figure: scenes.Figure, image_id: int, with_keypoints: bool) -> dict[str, Any]:
    x0, y0, x1, y1 = map(round, figure.box())
    outline = figure.outline()
    area = sum(ax * by - bx * ay for (ax, ay), (bx, by) in zip(outline, outline[1:] + outline[:1])) / 2
    annotation = {
        "image_id": image_id,
        "category_id": CLASSES.index(figure.label) + 1,
        "bbox": [x0, y0, x1 - x0, y1 - y0],
        "area": abs(area),
        "iscrowd": 0,
        "segmentation": [[round(value) for point in outline for value in point]],
    }
    if with_keypoints:
        annotation["keypoints"] = [value for x, y in figure.keypoints for value in (round(x), round(y), 2)]
        annotation["num_keypoints"] = len(figure.keypoints)
    return annotation


def coco_document(photos: list[Photo], with_keypoints: bool) -> dict[str, list[dict[str, Any]]]:
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image_id, photo in enumerate(photos, 1):
        images.append({"id": image_id, "file_name": photo.name, "width": photo.width, "height": photo.height})
        for figure in photo.figures:
            if figure.keypoints or not with_keypoints:
                annotations.append(
                    {"id": len(annotations) + 1} | coco_annotation(figure, image_id, with_keypoints)
                )
    categories: list[dict[str, Any]] = [{"id": index, "name": name} for index, name in enumerate(CLASSES, 1)]
    if with_keypoints:
        categories = [categories[0] | {"keypoints": JOINTS, "skeleton": BONES}]
    return {"images": images, "annotations": annotations, "categories": categories}


def make_coco(folder: Path, broken: bool) -> None:
    photos = streets(folder, 3)
    write_images(folder / "images", photos)
    boxes, poses = coco_document(photos, False), coco_document(photos, True)
    if broken:
        x, y, width, height = boxes["annotations"][2]["bbox"]
        boxes["annotations"][2]["bbox"] = [x + width, y, -width, height]
        boxes["annotations"][4]["segmentation"][0].pop()
        boxes["annotations"][7]["image_id"] = 99
        poses["annotations"][0]["keypoints"][3 * JOINTS.index("left_wrist")] = math.nan
        poses["annotations"][3]["keypoints"][3 * JOINTS.index("right_ankle") + 1] = 265
    for name, document in (("instances", boxes), ("person_keypoints", poses)):
        sections = (
            f'"{key}": [\n' + ",\n".join(map(json.dumps, rows)) + "\n]" for key, rows in document.items()
        )
        write(folder / f"annotations/{name}_train.json", "{" + ",\n".join(sections) + "}\n")


def make_dlc(folder: Path, broken: bool) -> None:
    frames = folder / "labeled-data/arena"
    names = [f"img{index:03}.png" for index in (12, 87, 140, 203)]
    photos = [photo_of(name, scenes.arena(f"{seed_of(folder)}/{name}", 320, 240)) for name in names]
    write_images(frames, photos)
    cells = [[f"{value:.2f}" for point in photo.figures[0].keypoints for value in point] for photo in photos]
    if broken:
        cells[0][1] = ""
        cells[1][6] = "inf"
        cells[2][2] = "-14.50"
        cells[3][4:6] = ["", ""]
    rows = [
        ["scorer", "", ""] + ["demo"] * 2 * len(BODY_PARTS),
        ["bodyparts", "", ""] + [part for part in BODY_PARTS for _ in "xy"],
        ["coords", "", ""] + ["x", "y"] * len(BODY_PARTS),
    ] + [["labeled-data", "arena", name, *row] for name, row in zip(names, cells)]
    csv, h5 = frames / "CollectedData_demo.csv", frames / "CollectedData_demo.h5"
    if write(csv, lines([",".join(row) for row in rows])) or not h5.exists():
        table = importlib.import_module("pandas").read_csv(csv, header=[0, 1, 2], index_col=[0, 1, 2])
        table.to_hdf(h5, key="df_with_missing", mode="w")

    config = ["Task: openfield", "scorer: demo", "date: Jan1", "multianimalproject: false", "project_path: ."]
    config += ["video_sets:", "  videos/arena.mp4:", "    crop: 0, 320, 0, 240"]
    config += ["bodyparts:", *(f"- {part}" for part in BODY_PARTS), "skeleton:"]
    config += [f"- [{end}, {ear}]" for end in ("snout", "tailbase") for ear in ("leftear", "rightear")]
    write(folder / "config.yaml", lines(config))


def make_sleap(folder: Path, broken: bool) -> None:
    if (folder / "labels.pkg.slp").exists():
        return
    photos = {n: photo_of("", scenes.arena(f"{seed_of(folder)}/{n}", 320, 240)) for n in (12, 87, 140)}
    mice = [[(point[0], point[1], True) for point in photo.figures[0].keypoints] for photo in photos.values()]
    mice[2][2] = (math.nan, math.nan, False)
    if broken:
        mice[0][1] = (-14.5, mice[0][1][1], True)
        del mice[1][3]
    frames = [slp.Frame(number, [slp.Instance(mouse)]) for number, mouse in zip(photos, mice)]
    video = {"filename": ".", "dataset": "video0/video"}
    with slp.create(folder / "labels.pkg.slp", BODY_PARTS, [video], frames) as file:
        slp.embed(file, "video0", {number: photo.png for number, photo in photos.items()}, (320, 240))


def yolo_line(photo: Photo, label: Label) -> str:
    x0, y0, x1, y1 = photo.fractions(label)
    values = [(x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0]
    return " ".join([str([*CLASSES, "bicycle"].index(label.name)), *(f"{value:.6f}" for value in values)])


def make_yolo(folder: Path, broken: bool) -> None:
    photos = streets(folder, 4)
    if broken:
        photos[0].labels[2].box[3] = 1.2 * photos[0].height
        photos[1].labels[0].name = "bicycle"
        photos[2] = streets(folder, 1)[0]
        photos[2].name = "street_02.png"
    for split, photo in zip(["train", "train", "val", "train"], photos):
        write_images(folder / "images" / split, [photo])
        rows = [yolo_line(photo, label) for label in photo.labels]
        if broken and photo is photos[3]:
            rows = [row.replace(".", ",") for row in rows]
        write((folder / "labels" / split / photo.name).with_suffix(".txt"), lines(rows))
    names = [f"  {index}: {name}" for index, name in enumerate(CLASSES)]
    write(folder / "data.yaml", lines(["train: images/train", "val: images/val", "names:", *names]))


def make_csv(folder: Path, broken: bool) -> None:
    photos = streets(folder, 3)
    if broken:
        photos[0].labels[2].swap(0)
        photos[1].labels.append(photos[1].labels[0])
        photos[2].png = photos[2].png[: len(photos[2].png) // 2]
    write_images(folder / "images", photos)
    rows = [
        f"{photo.name},{photo.width},{photo.height},{label.name},"
        + ",".join(f"{value:g}" for value in label.box)
        for photo in photos
        for label in photo.labels
    ]
    write(folder / "train_labels.csv", lines(["filename,width,height,class,xmin,ymin,xmax,ymax", *rows]))


def make_open_images(folder: Path, broken: bool) -> None:
    photos = streets(folder, 2)
    if broken:
        photos[0].labels[2].swap(0)
        photos[1].labels.append(Label("car", [90, 90, 90, 90]))
    write_images(folder / "train", photos)
    rows = ["ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax"]
    for photo in photos:
        for label in photo.labels:
            x0, y0, x1, y1 = (f"{value:.6f}" for value in photo.fractions(label))
            rows.append(f"{Path(photo.name).stem},xclick,{label.name},1,{x0},{x1},{y0},{y1}")
    write(folder / "train-annotations-bbox.csv", lines(rows))


def labelme_shape(label: Label) -> dict[str, Any]:
    """Cars are drawn from the bottom right, and pedestrians as polygons."""
    x0, y0, x1, y1 = label.box
    if label.name == "car":
        return {"label": label.name, "points": [[x1, y1], [x0, y0]], "shape_type": "rectangle"}
    return {"label": label.name, "points": [[x0, y0], [x1, y0], [x1, y1], [x0, y1]], "shape_type": "polygon"}


def make_labelme(folder: Path, broken: bool) -> None:
    photos = streets(folder, 2)
    shapes = [[labelme_shape(label) for label in photo.labels] for photo in photos]
    if broken:
        shapes[0][2]["points"][0][1] = photos[0].height + 6
        del shapes[1][0]["points"][2:]
    write_images(folder, photos)
    for photo, entries in zip(photos, shapes):
        rows = ",\n".join(f"    {json.dumps(entry)}" for entry in entries)
        image = f'"imagePath": "{photo.name}", "imageData": null'
        size = f'"imageHeight": {photo.height}, "imageWidth": {photo.width}'
        text = lines(["{", '  "version": "5.7.0",', '  "shapes": [', rows, "  ],", f"  {image}, {size}", "}"])
        write((folder / photo.name).with_suffix(".json"), text)


def dota_row(label: Label) -> str:
    x0, y0, x1, y1 = (round(value) for value in label.box)
    return f"{x0} {y0} {x1} {y0} {x1} {y1} {x0} {y1} {label.name} 0"


def make_dota(folder: Path, broken: bool) -> None:
    photos = streets(folder, 2)
    if broken:
        photos[0].labels.append(Label("car", [90, 90, 90, 90]))
        photos[1].labels[2].name = "parked car"
    write_images(folder / "images", photos)
    for photo in photos:
        rows = ["imagesource:drawn", "gsd:null", *map(dota_row, photo.labels)]
        write((folder / "labelTxt" / photo.name).with_suffix(".txt"), lines(rows))


def make_kitti(folder: Path, broken: bool) -> None:
    photos = streets(folder, 2)
    if broken:
        photos[0].labels[2].swap(0)
        photos[1].labels[0].box[3] = photos[1].height + 6
    write_images(folder / "image_2", photos)
    for photo in photos:
        rows = [
            f"{label.name} 0.00 0 -10 {' '.join(f'{value:.2f}' for value in label.box)} {NO_3D_BOX}"
            for label in photo.labels
        ]
        rows.append(f"DontCare -1 -1 -10 0.00 0.00 40.00 30.00 {NO_3D_BOX}")
        write((folder / "label_2" / photo.name).with_suffix(".txt"), lines(rows))


def make_cvat(folder: Path, broken: bool) -> None:
    photos = streets(folder, 2)
    if broken:
        photos[0].labels[2].swap(1)
        photos[1].labels[0].name = "bicycle"
    write_images(folder / "images", photos)
    labels = "".join(f"<label><name>{name}</name></label>" for name in CLASSES)
    rows = ['<?xml version="1.0" encoding="utf-8"?>', "<annotations>", "  <version>1.1</version>"]
    rows.append(f"  <meta><task><labels>{labels}</labels></task></meta>")
    for index, photo in enumerate(photos):
        rows.append(
            f'  <image id="{index}" name="{photo.name}" width="{photo.width}" height="{photo.height}">'
        )
        for label in photo.labels:
            corners = (f'{key}="{value:.2f}"' for key, value in zip(["xtl", "ytl", "xbr", "ybr"], label.box))
            rows += [f'    <box label="{label.name}" occluded="0" {" ".join(corners)}>', "    </box>"]
        rows.append("  </image>")
    write(folder / "annotations.xml", lines([*rows, "</annotations>"]))


def label_studio_result(photo: Photo, label: Label) -> dict[str, Any]:
    x0, y0, x1, y1 = photo.fractions(label)
    box = {"x": x0, "y": y0, "width": x1 - x0, "height": y1 - y0}
    value = {key: round(100 * fraction, 2) for key, fraction in box.items()}
    return {
        "type": "rectanglelabels",
        "from_name": "label",
        "to_name": "image",
        "original_width": photo.width,
        "original_height": photo.height,
        "value": {**value, "rotation": 0, "rectanglelabels": [label.name]},
    }


def make_label_studio(folder: Path, broken: bool) -> None:
    photos = streets(folder, 2)
    if broken:
        photos[0].labels[2].box[3] = photos[0].height + 6
        photos[1].labels.append(Label("car", [90, 90, 90, 90]))
    write_images(folder / "images", photos)
    tasks = []
    for index, photo in enumerate(photos, 1):
        results = ",\n".join(f"  {json.dumps(label_studio_result(photo, label))}" for label in photo.labels)
        data = json.dumps({"image": f"/data/local-files/?d=images/{photo.name}"})
        tasks.append(f'{{"id": {index}, "data": {data}, "annotations": [{{"result": [\n{results}\n]}}]}}')
    write(folder / "project-1.json", "[" + ",\n".join(tasks) + "]\n")


def make_huggingface(folder: Path, broken: bool) -> None:
    photos = streets(folder, 2)
    if broken:
        photos[0].labels.append(Label("car", [90, 90, 90, 90]))
        photos[1].labels[2].box[3] = photos[1].height + 6
    write_images(folder / "train", photos)
    rows = []
    for photo in photos:
        corners = [[round(value) for value in label.box] for label in photo.labels]
        objects = {
            "bbox": [[x0, y0, x1 - x0, y1 - y0] for x0, y0, x1, y1 in corners],
            "category": [CLASSES.index(label.name) for label in photo.labels],
        }
        rows.append(json.dumps({"file_name": photo.name, "objects": objects}))
    write(folder / "train/metadata.jsonl", lines(rows))


def main() -> None:
    of_trainers = (make_tfrecord, make_voc, make_coco, make_dlc, make_yolo, make_csv, make_huggingface)
    of_tools = (make_labelme, make_dota, make_kitti, make_cvat, make_label_studio, make_open_images)
    for make in (*of_trainers, *of_tools):
        folder = ROOT / make.__name__.removeprefix("make_").replace("_", "-")
        make(folder / "healthy", False)
        make(folder / "broken", True)
    make_sleap(ROOT / "sleap/healthy", False)
    make_sleap(ROOT / "sleap/broken", True)
    make_pedestrians(ROOT / "pedestrians")


if __name__ == "__main__":
    main()
