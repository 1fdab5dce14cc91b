"""Seeded YOLO label files with the mistakes that people and scripts make, and with harmless oddities."""

import math

CLASSES = ["cart", "lamp", "sign"]
POINTS = 3

NUMBERS = [
    *[
        "0",
        "1",
        "-0",
        "1e-1",
        "+.5",
        "0.5000001",
        "1.005",
        "1.01",
        "1.0100001",
        "1.011",
        "1.2",
        "2",
        "37",
        "1e39",
    ],
    *["-0.001", "-0.01", "-0.0100001", "-0.02", "-0.3", "-1", "nan", "inf", "-inf", "0.004", "null", "0.5px"],
]
IDS = [
    "1.0",
    "-0",
    "+1",
    "2e0",
    "3",
    "40",
    "-1",
    "0.5",
    "2.5",
    "3.5",
    "-0.005",
    "nan",
    "lamp",
    "kiosk",
    "1e20",
]
HIDDEN = ["0 0 0", "-1 -1 0", "nan nan 0", "1.3 0.5 0", "0.4 0.4 0", "-1 -1 -1", "0 0 0.2", "-0.001 -0.001 0"]


def box(rng):
    return [rng.uniform(0.3, 0.7), rng.uniform(0.3, 0.7), rng.uniform(0.15, 0.5), rng.uniform(0.15, 0.5)]


def ring(rng, angles):
    x, y, radius, turn = (
        rng.uniform(0.3, 0.7),
        rng.uniform(0.3, 0.7),
        rng.uniform(0.15, 0.25),
        rng.uniform(0, 3),
    )
    return [v for a in angles for v in (x + radius * math.cos(turn + a), y + radius * math.sin(turn + a))]


def sound_row(rng, kind):
    if kind == "segment":
        count = rng.randint(3, 7)
        numbers = ring(rng, [2 * math.pi * i / count for i in range(count)])
    elif kind == "obb":
        numbers = ring(rng, [0, 1, math.pi, math.pi + 1])
    else:
        numbers = box(rng)
    row = [str(rng.randrange(len(CLASSES))), *(f"{number:.6f}" for number in numbers)]
    for _ in range(POINTS if kind.startswith("pose") else 0):
        row += [f"{numbers[axis] + rng.uniform(-0.07, 0.07):.6f}" for axis in (0, 1)]
        row += [rng.choice("122")] if kind == "pose" else []
    return row


def change_a_row(rng, rows, kind):
    row = rng.choice(rows)
    way = rng.randrange(12)
    if way < 5 and len(row) > 1:
        row[rng.randrange(1, len(row))] = rng.choice(NUMBERS)
    elif way == 5:
        row[0] = rng.choice(IDS)
    elif way == 6:
        del row[rng.randint(1, len(row)) :]
    elif way == 7:
        row += ["0.9"] * rng.randint(1, 2)
    elif way == 8:
        rows.append(list(row))
    elif way == 9 and kind.startswith("pose"):
        each = 3 if kind == "pose" else 2
        at = 5 + each * rng.randrange(POINTS)
        row[at : at + each] = rng.choice(HIDDEN).split()[:each]
    elif way == 9:
        rows.append(row[:1] + row[3:] + row[1:3])  # A polygon keeps its extent.
    elif way == 10:
        rows.append(sound_row(rng, rng.choice(["detect", "segment", "pose"])))
    else:
        row[1:5] = ["30", "25", "28", "25"]


SPELLINGS = [
    lambda text: text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", "\r"),
    lambda text: text.replace("\n", "\n\n"),
    lambda text: text.replace("\n", "  \n"),
    lambda text: text.replace("\n", "\n \n"),
    lambda text: text.replace("\n", "\\n"),
    lambda text: text.replace("\n", "\\n\n"),
    lambda text: text.replace("\n", "\f"),
    lambda text: text.replace("\n", " # checked\n"),
    lambda text: text.replace("\n", "\n\ufeff", 1),
    lambda text: text.replace(" ", "\t"),
    lambda text: text.replace(" ", "\u00a0"),
    lambda text: text.replace(" ", "\u3000"),
    lambda text: text.replace(" ", ","),
    lambda text: text.replace(" ", ", "),
    lambda text: text.replace(" ", ";").replace(".", ","),
    lambda text: text.replace(".", ","),
    lambda text: "".join(f"{line.split()}\n" for line in text.splitlines()),
    lambda text: " \n" + text + "\t\n\n",
    lambda text: "# first batch\n" + text,
    lambda text: "class x y w h\n" + text,
    lambda text: text.rstrip(),
    lambda text: "\ufeff" + text,
    lambda text: text.encode("utf-16"),
]


def label_file(rng, kind):
    """The file's bytes, and its rows if only their spelling was changed."""
    rows = [sound_row(rng, kind) for _ in range(rng.randint(1, 4))]
    changes = rng.choice([0, 0, 1, 1, 1, 2])
    for _ in range(changes):
        change_a_row(rng, rows, kind)
    text = "".join(" ".join(row) + "\n" for row in rows)
    if rng.random() < (0.1 if changes else 0.7):
        text = rng.choice(SPELLINGS)(text)
    return text if isinstance(text, bytes) else text.encode(), None if changes else rows
