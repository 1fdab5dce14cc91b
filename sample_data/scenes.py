"""Draws the sample pictures. Labels are taken from the same shapes that are painted, so they fit."""

from __future__ import annotations

import math
import random
import struct
import zlib
from dataclasses import dataclass, field

Point = tuple[float, float]
Box = tuple[float, float, float, float]
Colour = int  # 0xRRGGBB

SUPERSAMPLE = 3
COATS = [0xC8553D, 0x2A6F97, 0xE9B44C, 0x4F772D, 0x7B4B94, 0x1B998B]
PAINTS = [0xD1495B, 0x30638E, 0xEDAE49, 0xF2F4F3, 0x00798C]
SKINS = [0xF1C7A5, 0xC68E63, 0x8D5A3B]
WALLS = [0xE3CDB3, 0xD4A998, 0xB9C4CC, 0xEBDDC0, 0xC5B8C9, 0xB7C7B0]


def rectangle(x0: float, y0: float, x1: float, y1: float) -> list[Point]:
    return [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]


def arc(centre: Point, rx: float, ry: float, start: float, steps: int) -> list[Point]:
    angles = (start + i * math.pi / 12 for i in range(steps))
    return [(centre[0] + rx * math.cos(a), centre[1] + ry * math.sin(a)) for a in angles]


def ellipse(centre: Point, rx: float, ry: float) -> list[Point]:
    return arc(centre, rx, ry, 0, 24)


def limb(a: Point, b: Point, radius: float) -> list[Point]:
    across = math.atan2(b[1] - a[1], b[0] - a[0]) + math.pi / 2
    return arc(a, radius, radius, across, 13) + arc(b, radius, radius, across + math.pi, 13)


@dataclass
class Figure:
    label: str
    shapes: list[tuple[Colour, list[Point]]]
    keypoints: list[Point] = field(default_factory=list)

    def points(self) -> list[Point]:
        return [point for _, polygon in self.shapes for point in polygon]

    def box(self) -> Box:
        xs, ys = zip(*self.points())
        return min(xs), min(ys), max(xs), max(ys)

    def outline(self) -> list[Point]:
        """The convex hull, in whole pixels."""
        points = sorted({(float(round(x)), float(round(y))) for x, y in self.points()})
        hull: list[Point] = []
        for side in (points, points[::-1]):
            chain: list[Point] = []
            for x, y in side:
                while len(chain) > 1:
                    (ax, ay), (bx, by) = chain[-2:]
                    if (bx - ax) * (y - ay) > (by - ay) * (x - ax):
                        break
                    chain.pop()
                chain.append((x, y))
            hull += chain[:-1]
        return hull

    def mapped(self, x_axis: Point, y_axis: Point, origin: Point) -> Figure:
        def move(points: list[Point]) -> list[Point]:
            return [
                (origin[0] + x * x_axis[0] + y * y_axis[0], origin[1] + x * x_axis[1] + y * y_axis[1])
                for x, y in points
            ]

        return Figure(self.label, [(colour, move(p)) for colour, p in self.shapes], move(self.keypoints))

    def fitted(self, box: Box) -> Figure:
        x0, y0, x1, y1 = self.box()
        sx, sy = (box[2] - box[0]) / (x1 - x0), (box[3] - box[1]) / (y1 - y0)
        return self.mapped((sx, 0), (0, sy), (box[0] - x0 * sx, box[1] - y0 * sy))

    def standing(self, x: float, ground: float, height: float) -> Figure:
        """Scaled to `height` and centred on `x`, with its box on whole pixels."""
        x0, y0, x1, y1 = self.box()
        half = height * (x1 - x0) / (y1 - y0) / 2
        return self.fitted((round(x - half), round(ground - height), round(x + half), round(ground)))


class Picture:
    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.figures: list[Figure] = []
        self._rows = [bytearray(3 * width * SUPERSAMPLE) for _ in range(height * SUPERSAMPLE)]

    def fill(self, colour: Colour, polygon: list[Point]) -> None:
        """Paints a convex polygon."""
        points = [(x * SUPERSAMPLE, y * SUPERSAMPLE) for x, y in polygon]
        crossings: dict[int, list[float]] = {}
        for (ax, ay), (bx, by) in zip(points, points[1:] + points[:1]):
            for row in range(max(round(min(ay, by)), 0), min(round(max(ay, by)), len(self._rows))):
                crossings.setdefault(row, []).append(ax + (bx - ax) * (row + 0.5 - ay) / (by - ay))
        for row, xs in crossings.items():
            left, right = max(round(min(xs)), 0), min(round(max(xs)), self.width * SUPERSAMPLE)
            if left < right:
                self._rows[row][3 * left : 3 * right] = colour.to_bytes(3, "big") * (right - left)

    def band(self, colour: Colour, top: float, bottom: float) -> None:
        self.fill(colour, rectangle(0, top * self.height, self.width, bottom * self.height))

    def add(self, figure: Figure) -> None:
        self.figures.append(figure)
        for colour, polygon in figure.shapes:
            self.fill(colour, polygon)

    def png(self) -> bytes:
        def chunk(body: bytes) -> bytes:
            return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

        pixels = bytearray()
        for y in range(self.height):
            rows = self._rows[y * SUPERSAMPLE : (y + 1) * SUPERSAMPLE]
            line = bytearray(3 * self.width)
            for channel in range(3):
                samples = [
                    row[3 * x + channel :: 3 * SUPERSAMPLE] for row in rows for x in range(SUPERSAMPLE)
                ]
                line[channel::3] = bytes(sum(values) // len(samples) for values in zip(*samples))
            pixels += b"\0" + line
        header = b"IHDR" + struct.pack(">IIBBBBB", self.width, self.height, 8, 2, 0, 0, 0)
        return (
            b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(pixels, 9)) + chunk(b"IEND")
        )


def pedestrian(rng: random.Random) -> Figure:
    """Facing the camera, with COCO's 17 keypoints: the face, then left and right from shoulder to ankle."""
    coat, skin, trousers = rng.choice(COATS), rng.choice(SKINS), rng.choice([0x2B2D42, 0x3D405B, 0x5C4742])
    shapes: list[tuple[Colour, list[Point]]] = []
    sides = []
    for side in (1, -1):
        swing, stride = rng.uniform(0, 4), rng.uniform(0, 5)
        shoulder, elbow, wrist = (
            (side * 9.0, 22.0),
            (side * (14 + swing / 2), 37.0),
            (side * (15 + swing), 51.0),
        )
        hip, knee, ankle = (side * 5.0, 54.0), (side * (6 + stride / 2), 74.0), (side * (6 + stride), 94.0)
        shapes += [(trousers, limb(hip, knee, 4.8)), (trousers, limb(knee, ankle, 4))]
        shapes += [(0x1C1C22, ellipse((ankle[0] + side, 97.5), 5.5, 2.5))]
        shapes += [(coat, limb(shoulder, elbow, 3.8)), (coat, limb(elbow, wrist, 3.2))]
        shapes += [(skin, ellipse((wrist[0], 54), 2.8, 3.2))]
        sides.append([(side * 2.6, 8.5), (side * 6.0, 9.5), shoulder, elbow, wrist, hip, knee, ankle])
    shapes += [
        (skin, rectangle(-2.5, 12, 2.5, 20)),
        (coat, [(-10, 18.5), (10, 18.5), (10.5, 56), (-10.5, 56)]),
    ]
    shapes += [(rng.choice([0x2E2218, 0x6B4423, 0x222222]), ellipse((0, 7), 7.2, 7))]
    shapes += [(skin, ellipse((0, 10), 6.2, 6.6))]
    shapes += [(0x222222, ellipse(side[0], 0.8, 0.9)) for side in sides]
    return Figure("pedestrian", shapes, [(0, 11.5)] + [point for pair in zip(*sides) for point in pair])


def car(rng: random.Random) -> Figure:
    paint = rng.choice(PAINTS)
    shapes: list[tuple[Colour, list[Point]]] = [
        (paint, [(12, 19), (25, 2), (30, 0), (60, 0), (65, 2), (80, 19)]),
        (paint, [(0, 22), (3, 17), (80, 17), (97, 22), (100, 27), (100, 37), (0, 37)]),
        (0xCFE6F2, [(19, 17), (28, 4), (44, 4), (44, 17)]),
        (0xCFE6F2, [(47, 17), (47, 4), (62, 4), (73, 17)]),
        (0xFFE9A8, ellipse((95.5, 26), 3, 2)),
        (0x9E2A2B, rectangle(0, 23, 4, 27)),
    ]
    for x in (22, 78):
        shapes += [(0x1C1C22, ellipse((x, 37), 9.5, 9.5)), (0xC9CCD1, ellipse((x, 37), 4.5, 4.5))]
    return Figure("car", shapes).mapped((rng.choice([1, -1]), 0), (0, 1), (0, 0))


def empty_street(rng: random.Random, width: int, height: int, wall_foot: float, kerb: float) -> Picture:
    picture = Picture(width, height)
    for step in range(8):
        picture.band(0xA9D3EE + step * 0x060301, wall_foot * step / 8, 1)
    foot, bay, left = round(wall_foot * height), round(wall_foot * height / 7), -rng.randrange(20)
    while left < width:
        bays, floors = rng.randint(3, 5), rng.randint(3, 6)
        right, top = left + bays * bay + bay // 2, foot - floors * bay - bay // 2
        picture.fill(rng.choice(WALLS), rectangle(left, top, right, foot))
        picture.fill(0x8C8179, rectangle(left, top, right, top + 3))
        for x in range(left + bay // 2, right - bay // 2, bay):
            for y in range(top + bay // 2, foot - bay, bay):
                picture.fill(0x7C98AD, rectangle(x, y, x + bay // 2, y + bay * 2 // 3))
        left = right + rng.choice([0, 0, bay])
    picture.band(0xD9D4CB, wall_foot, kerb)
    picture.band(0xA8A49D, kerb, 1)
    picture.band(0x666B73, kerb + 0.015, 1)
    middle = round((kerb + 1) / 2 * height)
    for x in range(-rng.randrange(40), width, width // 6):
        picture.fill(0xEDEBE4, rectangle(x, middle, x + width // 12, middle + height // 90))
    for x in rng.sample(range(0, width, 2 * bay), 2):
        picture.fill(0x7A5C43, rectangle(x - 2, foot - 2 * bay, x + 2, foot + 4))
        picture.fill(0x6A9A5B, ellipse((x, foot - 2.4 * bay), bay, 1.2 * bay))
    return picture


def street(seed: str, width: int, height: int) -> Picture:
    """Two pedestrians and then a car, each large enough for an SSD's anchors."""
    rng = random.Random(seed)
    picture = empty_street(rng, width, height, 0.56, 0.7)
    places = [0.14, 0.33, 0.72] if rng.random() < 0.5 else [0.86, 0.67, 0.28]
    xs = [(place + rng.uniform(-0.03, 0.03)) * width for place in places]
    for x in xs[:2]:
        picture.add(
            pedestrian(rng).standing(x, rng.uniform(0.63, 0.68) * height, rng.uniform(0.3, 0.35) * height)
        )
    picture.add(car(rng).standing(xs[2], rng.uniform(0.84, 0.96) * height, rng.uniform(0.24, 0.28) * height))
    return picture


def distant_pedestrians(width: int, height: int, boxes: list[Box]) -> Picture:
    rng = random.Random("distant")
    picture = empty_street(rng, width, height, 0.38, 0.46)
    for x0, y0, x1, y1 in boxes:
        picture.add(pedestrian(rng).fitted((x0 * width, y0 * height, x1 * width, y1 * height)))
    return picture


def arena(seed: str, width: int, height: int) -> Picture:
    """A mouse from above. Its keypoints are the snout, the left and right ears, and the base of the tail."""
    rng = random.Random(seed)
    picture = Picture(width, height)
    picture.band(0x59626B, 0, 1)
    picture.fill(0xB9BEC2, rectangle(6, 6, width - 6, height - 6))
    picture.fill(0xE9E6DF, rectangle(14, 14, width - 14, height - 14))
    fur, pink, bend = 0x4A4038, 0xD9A0A0, rng.uniform(-0.5, 0.5)
    tail = [(-30.0 - 7 * i, bend * i * i) for i in range(8)]
    shapes = [(pink, limb(a, b, 2.2 - 0.18 * i)) for i, (a, b) in enumerate(zip(tail, tail[1:]))]
    shapes += [(pink, ellipse((x, side * y), 5, 2.5)) for x, y in ((-14, 18), (14, 14)) for side in (1, -1)]
    shapes += [
        (fur, ellipse((-4, 0), 28, 17)),
        (fur, [(14, -12), (30, -10), (47, -2), (47, 2), (30, 10), (14, 12)]),
    ]
    for side in (1, -1):
        shapes += [(fur, ellipse((25, side * 13), 6.5, 6.5)), (pink, ellipse((25.5, side * 13.5), 4, 4))]
        shapes += [(0x111111, ellipse((37, side * 4.5), 1.5, 1.5))]
    shapes += [(pink, ellipse((47, 0), 2.4, 2.4))]
    mouse = Figure("mouse", shapes, [(47, 0), (25, -13), (25, 13), (-31, 0)])
    heading = rng.uniform(0, 2 * math.pi)
    cos, sin = math.cos(heading), math.sin(heading)
    centre = (rng.uniform(0.33, 0.67) * width, rng.uniform(0.42, 0.58) * height)
    picture.add(mouse.mapped((cos, sin), (-sin, cos), centre))
    return picture
