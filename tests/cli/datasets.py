"""Writes the same images and boxes in each format, so that one expectation serves them all."""

import json
import random
import shutil
import struct
from dataclasses import dataclass, field

from support import png

CLASSES = ["cat", "dog"]
BOX_FORMATS = ["tfrecord", "voc", "coco", "csv", "yolo"]
TOOL_FORMATS = ["labelme", "cvat", "label-studio", "dota", "kitti", "huggingface"]


@dataclass
class Image:
    name: str
    boxes: list = field(default_factory=list)  # (class, xmin, ymin, xmax, ymax), in pixels
    width: int = 200
    height: int = 100
    picture: bytes = b""  # Empty gives a record a picture of its own, and the other formats no file.


def varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def wire_field(number, body):
    return varint(number << 3 | 2) + varint(len(body)) + body


def feature(values):
    if all(isinstance(value, float) for value in values):
        return wire_field(2, wire_field(1, struct.pack(f"<{len(values)}f", *values)))
    if all(isinstance(value, int) for value in values):
        return wire_field(3, wire_field(1, b"".join(map(varint, values))))
    return wire_field(1, b"".join(wire_field(1, v.encode() if isinstance(v, str) else v) for v in values))


def crc_table():
    table = []
    for value in range(256):
        for _ in range(8):
            value = value >> 1 ^ (0x82F63B78 if value & 1 else 0)
        table.append(value)
    return table


CRC_TABLE = crc_table()


def masked_crc(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc = CRC_TABLE[(crc ^ byte) & 255] ^ crc >> 8
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def framed(payload):
    length = struct.pack("<Q", len(payload))
    return length + masked_crc(length) + payload + masked_crc(payload)


def example(features):
    entries = (wire_field(1, k.encode()) + wire_field(2, feature(v)) for k, v in features.items() if v)
    return wire_field(1, b"".join(wire_field(1, entry) for entry in entries))


def features_of(image, seed=0, divide=True):
    sides = (image.width, image.height) * 2 if divide else (1,) * 4
    names = ("xmin", "ymin", "xmax", "ymax")
    return {
        "image/encoded": [image.picture or png(image.width, image.height, seed)],
        "image/filename": [image.name],
        "image/width": [image.width],
        "image/height": [image.height],
        **{f"image/object/bbox/{n}": [b[i + 1] / sides[i] for b in image.boxes] for i, n in enumerate(names)},
        "image/object/class/text": [box[0] for box in image.boxes],
        "image/object/class/label": [class_number(box[0]) + 1 for box in image.boxes],
    }


def class_number(name):
    return CLASSES.index(name) if name in CLASSES else 0


def records(images, divide=True):
    return b"".join(framed(example(features_of(image, i, divide))) for i, image in enumerate(images))


def voc_xml(image):
    objects = "".join(
        f"  <object>\n    <name>{name}</name>\n    <bndbox><xmin>{a}</xmin><ymin>{b}</ymin>"
        f"<xmax>{c}</xmax><ymax>{d}</ymax></bndbox>\n  </object>\n"
        for name, a, b, c, d in image.boxes
    )
    size = f"<size><width>{image.width}</width><height>{image.height}</height></size>"
    return f"<annotation>\n  <filename>{image.name}</filename>\n  {size}\n{objects}</annotation>\n"


def coco_document(images):
    boxes = [(i, box) for i, image in enumerate(images, 1) for box in image.boxes]
    used = sorted({box[0] for _, box in boxes})
    return {
        "images": [
            {"id": i, "file_name": image.name, "width": image.width, "height": image.height}
            for i, image in enumerate(images, 1)
        ],
        "annotations": [
            {
                "id": n,
                "image_id": i,
                "category_id": used.index(name) + 1,
                "bbox": [a, b, round(c - a, 6), round(d - b, 6)],
                "area": 1,
                "iscrowd": 0,
            }
            for n, (i, (name, a, b, c, d)) in enumerate(boxes, 1)
        ],
        "categories": [{"id": i, "name": name} for i, name in enumerate(used, 1)],
    }


def csv_text(images):
    rows = [(i.name, i.width, i.height, *box) for i in images for box in i.boxes]
    return "filename,width,height,class,xmin,ymin,xmax,ymax\n" + "".join(
        ",".join(map(str, r)) + "\n" for r in rows
    )


def open_images_text(images):
    rows = [
        f"{i.name.removesuffix('.png')},xclick,{name},1,"
        f"{a / i.width:.6f},{c / i.width:.6f},{b / i.height:.6f},{d / i.height:.6f},0\n"
        for i in images
        for name, a, b, c, d in i.boxes
    ]
    return "ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax,IsOccluded\n" + "".join(rows)


def yolo_text(image):
    w, h = image.width, image.height
    return "".join(
        f"{class_number(name)} {(a + c) / 2 / w:.6f} {(b + d) / 2 / h:.6f} "
        f"{(c - a) / w:.6f} {(d - b) / h:.6f}\n"
        for name, a, b, c, d in image.boxes
    )


def labelme_document(image):
    shapes = [
        {"label": n, "points": [[a, b], [c, d]], "shape_type": "rectangle"} for n, a, b, c, d in image.boxes
    ]
    size = {"imageHeight": image.height, "imageWidth": image.width}
    return {
        "version": "5.7.0",
        "shapes": shapes,
        "imagePath": f"../images/{image.name}",
        "imageData": None,
        **size,
    }


def dota_text(image):
    return "".join(f"{a} {b} {c} {b} {c} {d} {a} {d} {name} 0\n" for name, a, b, c, d in image.boxes)


def kitti_text(image):
    return "".join(
        f"{name} 0.00 0 -1.57 {a} {b} {c} {d} 1.67 1.87 3.69 -16.53 2.39 58.49 1.57\n"
        for name, a, b, c, d in image.boxes
    )


def cvat_xml(images):
    rows = ["<annotations>", "  <version>1.1</version>"]
    for i, image in enumerate(images):
        rows.append(f'  <image id="{i}" name="{image.name}" width="{image.width}" height="{image.height}">')
        for name, a, b, c, d in image.boxes:
            rows += [f'    <box label="{name}" xtl="{a}" ytl="{b}" xbr="{c}" ybr="{d}">', "    </box>"]
        rows.append("  </image>")
    return "\n".join([*rows, "</annotations>\n"])


def label_studio_tasks(images):
    def result(image, name, a, b, c, d):
        sides = (image.width, image.height) * 2
        percent = [round(100 * value / side, 4) for value, side in zip((a, b, c - a, d - b), sides)]
        value = {
            **dict(zip(("x", "y", "width", "height"), percent)),
            "rotation": 0,
            "rectanglelabels": [name],
        }
        size = {"original_width": image.width, "original_height": image.height}
        return {"type": "rectanglelabels", **size, "value": value}

    return [
        {
            "data": {"image": f"/data/upload/1/{image.name}"},
            "annotations": [{"result": [result(image, *box) for box in image.boxes]}],
        }
        for image in images
    ]


def huggingface_text(images, folder=""):
    def row(image):
        boxes = [[a, b, round(c - a, 6), round(d - b, 6)] for _, a, b, c, d in image.boxes]
        objects = {"bbox": boxes, "category": [box[0] for box in image.boxes]}
        size = {"width": image.width, "height": image.height}
        return {"file_name": folder + image.name, **size, "objects": objects}

    return "".join(json.dumps(row(image), ensure_ascii=False) + "\n" for image in images)


def write_dataset(test, kind, images, folder="data"):
    """Returns the path to lint."""
    if kind == "tfrecord":
        return test.write(f"{folder}/boxes.record", records(images))
    for image in images:
        if image.picture:
            test.write(f"{folder}/images/{image.name}", image.picture)
    if kind == "coco":
        return test.write(f"{folder}/boxes.json", json.dumps(coco_document(images)))
    if kind == "csv":
        return test.write(f"{folder}/boxes.csv", csv_text(images))
    if kind == "open-images":
        return test.write(f"{folder}/annotations-bbox.csv", open_images_text(images))
    if kind == "cvat":
        return test.write(f"{folder}/annotations.xml", cvat_xml(images))
    if kind == "label-studio":
        return test.write(f"{folder}/export.json", json.dumps(label_studio_tasks(images)))
    if kind == "huggingface":
        return test.write(f"{folder}/metadata.jsonl", huggingface_text(images, "images/")).parent
    for image in images:
        stem = image.name.rsplit(".", 1)[0]
        if kind == "voc":
            test.write(f"{folder}/Annotations/{stem}.xml", voc_xml(image))
        elif kind == "labelme":
            test.write(f"{folder}/labels/{stem}.json", json.dumps(labelme_document(image), indent=2))
        elif kind == "kitti":
            test.write(f"{folder}/label_2/{stem}.txt", kitti_text(image))
        elif kind == "dota":
            test.write(f"{folder}/labelTxt/{stem}.txt", dota_text(image))
        else:
            test.write(f"{folder}/labels/{stem}.txt", yolo_text(image))
    return test.dir / folder / ("labels" if kind == "labelme" else "")


def healthy_images(seed, count=12):
    """Boxes are large, inside the image, and no two of an image alike."""
    rng = random.Random(seed)
    images = [Image(f"img{i:04}.png") for i in range(count)]
    for image in images:
        for k in range(rng.randint(1, 4)):
            x, y = 20 * k + rng.randint(0, 19), rng.randint(0, 50)
            image.boxes.append((CLASSES[k % 2], x, y, x + rng.randint(60, 110), y + rng.randint(30, 50)))
    return images


def with_pictures(images, first=0):
    """Gives each image a picture of its own."""
    for number, image in enumerate(images, first):
        image.picture = png(image.width, image.height, number)
    return images


DEFECTS = [
    lambda a, b, c, d: (c, b, a, d),
    lambda a, b, c, d: (c, d, a, b),
    lambda a, b, c, d: (a, b, a, d),
    lambda a, b, c, d: (a, b, 201, d),
    lambda a, b, c, d: (-15.5, b, c, 130),
    lambda a, b, c, d: (230, b, a, d),
    lambda a, b, c, d: (a + 220, b, a + 230, d),
    lambda a, b, c, d: (240, b, 200, d),
    lambda a, b, c, d: (a, float("nan"), c, d),
    lambda a, b, c, d: (a, b, float("inf"), d),
    lambda a, b, c, d: (a, b, a + 1, b + 1),
    lambda a, b, c, d: (0, 0, 0, 0),
]


def broken_images(seed, count=30, share=0.3):
    """About that share of the boxes have a defect, and the first has swapped corners."""
    rng = random.Random(seed)
    images = healthy_images(seed, count)
    for image in images[1:]:
        image.boxes = [
            (n, *rng.choice(DEFECTS)(*box)) if rng.random() < share else (n, *box) for n, *box in image.boxes
        ]
        if rng.random() < 0.1:
            image.boxes.append(image.boxes[0])
    name, *box = images[0].boxes[0]
    images[0].boxes[0] = (name, *DEFECTS[0](*box))
    return images


PARTS = ["nose", "ear", "hip", "tail"]


def dlc_rows(seed, count=30, broken=False):
    """An animal about 60 px long, which wanders."""
    rng = random.Random(seed)
    rows = []
    for _ in range(count):
        x, y = rng.uniform(50, 400), rng.uniform(50, 300)
        rows.append([f"{v:.3f}" for k in range(len(PARTS)) for v in (x + 20 * k, y + rng.uniform(-9, 9))])
        if broken and (len(rows) == 1 or rng.random() < 0.4):
            rows[-1][rng.randrange(2 * len(PARTS))] = rng.choice(
                ["", "inf", "-inf", "NaN"] + ["-40"] * (len(rows) > 1)
            )
    return rows


def write_dlc(test, rows, folder="data"):
    header = [
        ["scorer"] + ["lab"] * 2 * len(PARTS),
        ["bodyparts"] + [part for part in PARTS for _ in "xy"],
        ["coords"] + ["x", "y"] * len(PARTS),
    ]
    body = [[f"labeled-data/vid/img{i:03}.png", *row] for i, row in enumerate(rows)]
    return test.write(f"{folder}/CollectedData.csv", "".join(",".join(row) + "\n" for row in header + body))


SEEDED_FORMATS = [*BOX_FORMATS, *TOOL_FORMATS, "open-images", "dlc"]


def write_seeded(test, kind, seed, broken, count=30, share=0.3):
    """A dataset of any of SEEDED_FORMATS, in the place of the last."""
    shutil.rmtree(test.dir / "data", ignore_errors=True)
    if kind == "dlc":
        return write_dlc(test, dlc_rows(seed, count, broken))
    images = broken_images(seed, count, share) if broken else healthy_images(seed, count)
    if broken and kind == "dota":
        images[0].boxes.append(("cat", 9, 9, 9, 9))  # Corners in any order are no defect there.
    return write_dataset(test, kind, images)
