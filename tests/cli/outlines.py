"""Polygons in each format, and plane geometry that shares nothing with the program's.

A polygon is a list of (x, y) in the pixels of a 200x100 image.
"""

import json
import math
import re

from datasets import Image, coco_document, cvat_xml, label_studio_tasks, labelme_document

WIDTH, HEIGHT = 200, 100
POLYGON_FORMATS = ["coco", "yolo", "labelme", "cvat", "label-studio"]


def sides(polygon):
    return zip(polygon, polygon[1:] + polygon[:1])


def signed_area(polygon):
    return sum(a * d - b * c for (a, b), (c, d) in sides(polygon)) / 2


def extent(polygon):
    xs, ys = zip(*polygon)
    return min(xs), min(ys), max(xs), max(ys)


def encloses(polygon, x, y):
    """By the count of crossings, as pycocotools, OpenCV and Pillow fill."""
    crossings = (
        (b > y) != (d > y) and x < a + (y - b) * (c - a) / (d - b) for (a, b), (c, d) in sides(polygon)
    )
    return sum(crossings) % 2 == 1


def distance(polygon, x, y):
    def to_side(a, b, c, d):
        along = ((x - a) * (c - a) + (y - b) * (d - b)) / ((c - a) ** 2 + (d - b) ** 2 or 1)
        along = min(max(along, 0), 1)
        return math.hypot(x - a - along * (c - a), y - b - along * (d - b))

    return min(to_side(*start, *end) for start, end in sides(polygon))


def sutherland_hodgman(polygon):
    """The part in the image, as one outline."""
    for axis, edge, sign in [(0, 0, -1), (1, 0, -1), (0, WIDTH, 1), (1, HEIGHT, 1)]:
        kept = []
        for start, end in sides(polygon):
            before, after = sign * (start[axis] - edge), sign * (end[axis] - edge)
            if before <= 0:
                kept.append(start)
            if before * after < 0:
                kept.append(tuple(p + (q - p) * before / (before - after) for p, q in zip(start, end)))
        polygon = kept
    return polygon


def random_polygon(rng, tangled=False):
    """Jagged, around a point near an edge or a corner, and well past it. Mostly simple, unless `tangled`."""
    while True:
        x, y = rng.choice([(6, 50), (194, 50), (100, 6), (100, 94), (8, 8), (192, 92)])
        count = rng.randint(5, 14)
        angles = [(i + rng.uniform(0, 0.9)) * math.tau / count for i in range(count)]
        if tangled:
            rng.shuffle(angles)
        elif rng.random() < 0.5:
            angles.reverse()
        # A centre beyond the edge leaves only spikes inside.
        x, y = x + rng.uniform(-14, 14), y + rng.uniform(-14, 14)
        decimals = rng.choice([0, 1, 2])
        polygon = [
            (round(x + r * math.cos(angle), decimals), round(y + r * math.sin(angle), decimals))
            for angle, r in ((angle, rng.uniform(6, 35)) for angle in angles)
        ]
        left, top, right, bottom = extent(polygon)
        if (
            max(-left, -top, right - WIDTH, bottom - HEIGHT) > 3
            and abs(signed_area(sutherland_hodgman(polygon))) > 40
        ):
            return polygon


def sound_polygons(count=30):
    return [[(10 + i, 10), (120 + i, 20 + i), (110, 90), (60, 70), (20, 80)] for i in range(count)]


def flat(polygon):
    return [number for point in polygon for number in point]


def paired(numbers, x_scale=1.0, y_scale=1.0):
    return [(x * x_scale, y * y_scale) for x, y in zip(numbers[::2], numbers[1::2])]


def coco_with(polygons):
    """An image for each, with the polygon's own box and area."""
    document = coco_document([Image(f"{i}.png", [("cat", *extent(p))]) for i, p in enumerate(polygons)])
    for entry, polygon in zip(document["annotations"], polygons):
        entry.update(segmentation=[flat(polygon)], area=abs(signed_area(polygon)) or 1)
    return document


def write_polygons(test, kind, polygons):
    """Writes an image's labels for each into the folder named `kind`, and returns its path."""
    images = [Image(f"{i}.png", [("cat", 1, 1, 9, 9)]) for i in range(len(polygons))]
    if kind == "coco":
        test.write("coco/a.json", json.dumps(coco_with(polygons)))
    elif kind == "cvat":
        texts = iter(";".join(f"{x},{y}" for x, y in polygon) for polygon in polygons)
        text = re.sub(
            "<box [^>]*?(/?>)",
            lambda m: f'<polygon label="cat" points="{next(texts)}"{m[1]}',
            cvat_xml(images),
        )
        test.write("cvat/annotations.xml", text.replace("</box>", "</polygon>"))
    elif kind == "label-studio":
        tasks = label_studio_tasks(images)
        for task, polygon in zip(tasks, polygons):
            value = {"points": [[x / 2, y] for x, y in polygon], "polygonlabels": ["cat"]}
            task["annotations"][0]["result"][0].update(type="polygonlabels", value=value)
        test.write("label-studio/a.json", json.dumps(tasks))
    for i, polygon in enumerate(polygons):
        if kind == "yolo":
            row = " ".join(f"{x / WIDTH:.6f} {y / HEIGHT:.6f}" for x, y in polygon)
            test.write(f"yolo/labels/{i:03}.txt", f"0 {row}\n")
        elif kind == "labelme":
            shapes = [{"label": "cat", "points": polygon, "shape_type": "polygon"}]
            test.write(f"labelme/{i:03}.json", json.dumps({**labelme_document(images[i]), "shapes": shapes}))
    return test.dir / kind


def read_polygons(kind, folder):
    """Each object as a list of its parts."""
    if kind == "coco":
        entries = json.loads((folder / "a.json").read_text())["annotations"]
        return [[paired(part) for part in entry["segmentation"]] for entry in entries]
    if kind == "yolo":
        rows = (file.read_text().split()[1:] for file in sorted(folder.glob("labels/*.txt")))
        return [[paired(list(map(float, row)), WIDTH, HEIGHT)] for row in rows]
    if kind == "labelme":
        files = sorted(folder.glob("*.json"))
        return [[paired(flat(json.loads(file.read_text())["shapes"][0]["points"]))] for file in files]
    if kind == "cvat":
        texts = re.findall('points="([^"]*)"', (folder / "annotations.xml").read_text())
        return [[paired(list(map(float, re.split("[,;]", text))))] for text in texts]
    results = (task["annotations"][0]["result"][0] for task in json.loads((folder / "a.json").read_text()))
    return [[paired(flat(result["value"]["points"]), 2)] for result in results]
