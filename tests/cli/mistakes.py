"""Seeded datasets of known boxes, with a mistake or a few slips planted, and what `fix` made of them.

Run this file to print the two tables of docs/fix.md.
"""

import csv
import itertools
import json
import random
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from support import BINARY

W, H = 640, 480
SIZES = {"small": (15, 50), "mixed": (20, 180), "large": (150, 340)}
PLACES = {"anywhere": (0, 0, W, H), "upper left": (0, 0, 460, 360), "middle": (60, 50, W - 60, H - 50)}
SHARES = {"all": (1, False), "half": (0.5, False), "a fifth": (0.2, False), "a fifth, shuffled": (0.2, True)}


def corners(a, b, c, d):
    return a, b, c, d


def sized(a, b, c, d):
    return a, b, c - a, d - b


def centred(a, b, c, d):
    return (a + c) / 2, (b + d) / 2, c - a, d - b


def scaled(x, y):
    return lambda a, b, c, d: (a * x, b * y, c * x, d * y)


OWN = {"csv": corners, "coco": sized, "yolo": centred}
# What is written in the place of a true box, in pixels.
MISTAKES = {
    "corners for sizes (COCO)": ("coco", corners),
    "centres for corners (COCO)": ("coco", centred),
    "sizes for corners (CSV)": ("csv", sized),
    "centres and sizes for corners (CSV)": ("csv", centred),
    "x and y exchanged (CSV)": ("csv", lambda a, b, c, d: (b, a, d, c)),
    "both x before both y (CSV)": ("csv", lambda a, b, c, d: (a, c, b, d)),
    "corners for centres (YOLO)": ("yolo", corners),
    "top left for centres (YOLO)": ("yolo", sized),
    "sizes converted as corners (COCO)": ("coco", lambda *box: sized(*sized(*box))),
    "sizes converted as corners (YOLO)": ("yolo", lambda *box: centred(*sized(*box))),
    "centres converted as corners (YOLO)": ("yolo", lambda *box: centred(*centred(*box))),
    "x divided by the height (YOLO)": ("yolo", lambda *box: centred(*scaled(W / H, 1)(*box))),
    "images shrunk by an eighth (CSV)": ("csv", scaled(8 / 7, 8 / 7)),
    "images shrunk by half (COCO)": ("coco", lambda *box: sized(*scaled(2, 2)(*box))),
}


def scene(rng, count, sides, place):
    boxes = []
    for _ in range(count):
        w, h = rng.randint(*sides), rng.randint(*sides)
        x, y = rng.randint(place[0], place[2] - w), rng.randint(place[1], place[3] - h)
        boxes.append((x, y, x + w, y + h))
    return boxes


def planted(name, size, place, share, seed, images=60):
    """The format, the rows as written, and the rows as they should be. Each image has three."""
    rng = random.Random(f"{name}{size}{place}{share}{seed}")
    kind, mistake = MISTAKES[name]
    part, shuffled = SHARES[share]
    count = round(images * part)
    wrong = set(rng.sample(range(images), count) if shuffled else range(images - count, images))
    boxes = scene(rng, 3 * images, SIZES[size], PLACES[place])
    rows = [(mistake if i // 3 in wrong else OWN[kind])(*box) for i, box in enumerate(boxes)]
    return kind, rows, [OWN[kind](*box) for box in boxes]


def dragged_past(rng, a, b, c, d):
    """The box moved to an edge: as drawn, up to 30 px beyond it, and as meant."""
    over, w, h = rng.randint(3, 30), c - a, d - b
    return rng.choice(
        [
            ((-over, b, w, d), (0, b, w, d)),
            ((a, -over, c, h), (a, 0, c, h)),
            ((W - w, b, W + over, d), (W - w, b, W, d)),
            ((a, H - h, c, H + over), (a, H - h, c, H)),
        ]
    )


def reversed_box(rng, a, b, c, d):
    return rng.choice([(c, d, a, b), (c, b, a, d), (a, d, c, b)]), (a, b, c, d)


def any_slip(rng, *box):
    return rng.choice([dragged_past, reversed_box])(rng, *box)


SLIPS = {
    "1% slips": (0.01, any_slip),
    "3% slips": (0.03, any_slip),
    "a third dragged backwards": (1 / 3, lambda rng, a, b, c, d: ((c, d, a, b), (a, b, c, d))),
    "all dragged any way": (1, reversed_box),
    "a quarter one pixel over": (0.25, lambda rng, a, b, c, d: ((a, b, W + 1, d), (a, b, W, d))),
}


def healthy(name, kind, size, place, seed, images=60):
    rng = random.Random(f"{name}{kind}{size}{place}{seed}")
    share, slip = SLIPS[name]
    boxes = scene(rng, 3 * images, SIZES[size], PLACES[place])
    slipped = set(rng.sample(range(len(boxes)), round(len(boxes) * share)))
    pairs = [slip(rng, *box) if i in slipped else (box, box) for i, box in enumerate(boxes)]
    return kind, [OWN[kind](*drawn) for drawn, _ in pairs], [OWN[kind](*true) for _, true in pairs]


def shows(kind, row):
    """Whether a row is reversed, or over 1% outside."""
    a, b, c, d = row
    if kind == "coco":
        c, d = a + c, b + d
    if kind == "yolo":
        a, b, c, d = a - c / 2, b - d / 2, a + c / 2, b + d / 2
    return a > c or b > d or a < -0.01 * W or b < -0.01 * H or c > 1.01 * W or d > 1.01 * H


def save(folder, kind, rows):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    if kind == "csv":
        lines = [f"{i // 3}.jpg,{W},{H},dog,{','.join(map(str, row))}\n" for i, row in enumerate(rows)]
        (folder / "a.csv").write_text("filename,width,height,class,xmin,ymin,xmax,ymax\n" + "".join(lines))
    elif kind == "coco":
        images = [{"id": i, "file_name": f"{i}.jpg", "width": W, "height": H} for i in range(len(rows) // 3)]
        fields = {"category_id": 1, "area": 1, "iscrowd": 0}
        objects = [{"id": i + 1, "image_id": i // 3, "bbox": row, **fields} for i, row in enumerate(rows)]
        document = {"images": images, "annotations": objects, "categories": [{"id": 1, "name": "dog"}]}
        (folder / "a.json").write_text(json.dumps(document))
    else:
        (folder / "labels").mkdir()
        lines = ["0 {:.6f} {:.6f} {:.6f} {:.6f}\n".format(*scaled(1 / W, 1 / H)(*row)) for row in rows]
        for i in range(0, len(rows), 3):
            (folder / f"labels/{i:06}.txt").write_text("".join(lines[i : i + 3]))


def load(folder, kind):
    if kind == "csv":
        return [
            tuple(map(float, row[4:]))
            for row in list(csv.reader((folder / "a.csv").read_text().splitlines()))[1:]
        ]
    if kind == "coco":
        return [entry["bbox"] for entry in json.loads((folder / "a.json").read_text())["annotations"]]
    lines = [line for file in sorted(folder.glob("labels/*.txt")) for line in file.read_text().splitlines()]
    return [scaled(W, H)(*map(float, line.split()[1:])) for line in lines]


def outcome(folder, kind, rows, truth, *flags):
    """After a fix in place: "true", "declined" (red, and each box true or untouched), or "wrong"."""

    def same(a, b):
        return all(abs(x - y) < 0.51 for x, y in zip(a, b))

    save(folder, kind, rows)
    done = subprocess.run([BINARY, "fix", folder, "--in-place", *flags], capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr
    after = load(folder, kind)
    if len(after) == len(truth) and all(map(same, after, truth)):
        return "true"
    kept = len(after) == len(rows) and all(same(n, t) or same(n, o) for n, t, o in zip(after, truth, rows))
    return "declined" if kept and done.returncode == 1 else "wrong"


def main():
    folder = Path(tempfile.mkdtemp()) / "data"
    bands = {"1 or 2": 2, "3 to 9": 9, "10 or more": 180}
    print("| mistake |", " | ".join(bands), "|")
    for name in MISTAKES:
        tried, wrong = Counter(), Counter()
        for choice in itertools.product(SIZES, PLACES, SHARES, range(3)):
            kind, rows, truth = planted(name, *choice)
            if visible := sum(shows(kind, row) for row in rows):
                band = next(band for band, most in bands.items() if visible <= most)
                tried[band] += 1
                wrong[band] += outcome(folder, kind, rows, truth, "--all") == "wrong"
        print(f"| {name} |", " | ".join(f"{wrong[band]} of {tried[band]}" for band in bands), "|", flush=True)
    print("\n| healthy data with | 180 boxes | 3,000 boxes |")
    for name in SLIPS:
        cells = []
        for images, seeds in ((60, 4), (1000, 1)):
            choices = list(itertools.product(OWN, SIZES, PLACES, range(seeds)))
            missed = sum(
                outcome(folder, *healthy(name, *choice, images), "--all") != "true" for choice in choices
            )
            cells.append(f"{missed} of {len(choices)}")
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
    shutil.rmtree(folder.parent)


if __name__ == "__main__":
    main()
