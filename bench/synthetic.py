"""Seeded photos and labels, shaped like COCO's. They know no file format."""

import io
import math
import random
import struct
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

WIDTH, HEIGHT = 640, 480
CLASSES = [f"class{number:02}" for number in range(80)]
BOXES_PER_IMAGE = 7
DEFECT_SHARE = 0.01


@dataclass(frozen=True)
class Box:
    label: int  # Counts from 0.
    xmin: float
    ymin: float
    xmax: float
    ymax: float


def healthy_box(rng: random.Random) -> Box:
    side = math.exp(rng.uniform(math.log(16), math.log(320)))
    stretch = math.exp(rng.uniform(-0.35, 0.35))
    width, height = side * stretch, side / stretch
    x, y = rng.uniform(1, WIDTH - width - 1), rng.uniform(1, HEIGHT - height - 1)
    label = int(len(CLASSES) * rng.random() ** 2)
    return Box(label, round(x, 2), round(y, 2), round(x + width, 2), round(y + height, 2))


def with_defect(box: Box, rng: random.Random) -> Box:
    swapped = Box(box.label, box.xmax, box.ymin, box.xmin, box.ymax)
    outside = Box(box.label, box.xmin, box.ymin, WIDTH + 40, box.ymax)
    empty = Box(box.label, box.xmin, box.ymin, box.xmax, box.ymin)
    return rng.choice([swapped, outside, empty])


def scenes(count: int, defect_share: float = DEFECT_SHARE) -> Iterator[list[Box]]:
    """The boxes of each image. The share of defects changes nothing else."""
    layout, defects = random.Random(1), random.Random(2)
    for _ in range(count):
        boxes = [healthy_box(layout) for _ in range(layout.randint(1, 2 * BOXES_PER_IMAGE - 1))]
        yield [with_defect(box, defects) if defects.random() < defect_share else box for box in boxes]


def outline(box: Box, points: int) -> list[float]:
    """The ellipse that fills the box, as x, y, x, y."""
    angles = np.linspace(0, 2 * np.pi, points, endpoint=False)
    x = (box.xmin + box.xmax + (box.xmax - box.xmin) * np.cos(angles)) / 2
    y = (box.ymin + box.ymax + (box.ymax - box.ymin) * np.sin(angles)) / 2
    return list(np.column_stack([x, y]).round(2).ravel().tolist())


def photo(seed: int) -> bytes:
    """Shapes at several scales under grain, which compress as a photograph does: to about 110 kB."""
    rng = np.random.default_rng(seed)

    def layer(columns: int, bands: int) -> Image.Image:
        cells = rng.integers(0, 256, (columns * 3 // 4, columns, bands), dtype=np.uint8).squeeze()
        return Image.fromarray(cells).resize((WIDTH, HEIGHT), Image.Resampling.BILINEAR).convert("RGB")

    picture = Image.blend(
        Image.blend(layer(8, 3), layer(64, 3), 0.3), layer(WIDTH, 1), rng.uniform(0.06, 0.14)
    )
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=90)
    return encoded.getvalue()


def blank_photo() -> bytes:
    encoded = io.BytesIO()
    Image.new("L", (WIDTH, HEIGHT)).save(encoded, "JPEG", optimize=True)
    return encoded.getvalue()


def photos(count: int, distinct: int = 50, blank: bool = False) -> Iterator[bytes]:
    """Encoding is slow, so a few pictures recur, each time with a comment that makes its bytes unique."""
    rng = random.Random(3)
    pictures = [blank_photo()] if blank else [photo(seed) for seed in range(min(count, distinct))]
    for number in range(count):
        picture, comment = pictures[number % len(pictures)], rng.randbytes(rng.randint(16, 512))
        after_jfif = 20
        segment = b"\xff\xfe" + struct.pack(">H", len(comment) + 2) + comment
        yield picture[:after_jfif] + segment + picture[after_jfif:]


def frame() -> bytes:
    """A video frame for a pose project. Only its header and its end are read, so it is kept small."""
    encoded = io.BytesIO()
    Image.linear_gradient("L").resize((WIDTH, HEIGHT)).save(encoded, "PNG")
    return encoded.getvalue()
