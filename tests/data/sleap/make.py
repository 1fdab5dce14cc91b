#!/usr/bin/env python3
"""Writes the .slp files beside this one, with h5py. tests/cli/test_sleap.py says what each must give."""

import sys
from math import inf, nan
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path += [str(HERE.parents[2] / "sample_data"), str(HERE.parents[1] / "cli")]

from slp import Frame, Instance, create, embed  # noqa: E402
from support import png  # noqa: E402

NODES = ["head", "thorax", "tail"]
VIDEO = {"filename": "C:/videos/flies.mp4", "shape": [900, 100, 200, 1]}
WHOLE = Instance([(20, 30, True), (30, 35, True), (40, 40, True)], track=0)
FAR = [(900, 900, True)] * 3
FRAMES = [
    Frame(5, [WHOLE, Instance([(-0.5, 60, True), (nan, nan, True), (-70, 4000, False)], track=1)]),
    Frame(6, [Instance(FAR, predicted=True)]),
    Frame(
        7,
        [
            Instance(FAR, predicted=True),
            Instance([(170, 50, True), (190, 55, True), (215, 60, True)], track=1),
        ],
    ),
]

for layout in ("records", "columns", "matrix"):
    create(HERE / f"{layout}.slp", NODES, [VIDEO], FRAMES, layout).close()

create(HERE / "predictions.slp", NODES, [VIDEO], FRAMES[1:2]).close()

with create(HERE / "newer.slp", NODES, [VIDEO], FRAMES) as file:
    file["metadata"].attrs["required_features"] = ["points-in-3d"]

faults = [
    Frame(0, [Instance(WHOLE.points[:2]), Instance(WHOLE.points, skeleton=4)]),
    Frame(1, [Instance([(inf, 30, True), *WHOLE.points[1:]])]),
    Frame(1, [WHOLE]),
    Frame(2, [WHOLE], video=3),
]
create(HERE / "faults.slp", NODES, [VIDEO], faults).close()

images = {"filename": "/old/place/a.png", "filenames": ["/old/place/a.png", "/old/place/b.png"]}
create(HERE / "images.slp", NODES, [images], [Frame(0, [WHOLE]), Frame(1, [WHOLE])]).close()

# Its frames know their videos by the groups' numbers.
videos = [{"filename": ".", "dataset": f"video{number}/video"} for number in (4, 9)]
frames = [Frame(number, [WHOLE], video) for video, number in ((4, 10), (4, 11), (9, 10), (9, 12))]
with create(HERE / "sparse.pkg.slp", NODES, videos, frames) as file:
    embed(file, "video4", {10: png(200, 100), 11: png(200, 100, 1)[:-30]}, (200, 100))
    embed(file, "video9", {10: png(35, 100)}, (35, 100), padded=True)
