"""Writes SLEAP's .slp files, as sleap-io's docs/formats/slp.md lays them out. It needs h5py."""

from __future__ import annotations

import importlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FRAME = "frame_id:u8 video:u4 frame_idx:u8 instance_id_start:u8 instance_id_end:u8"
INSTANCE = (
    "instance_id:i8 instance_type:u1 frame_id:u8 skeleton:u4 track:i4 from_predicted:i8 score:f4 "
    "point_id_start:u8 point_id_end:u8"
)
POINT = "x:f8 y:f8 visible:? complete:?"
BONE = {"py/reduce": [{"py/type": "sleap.skeleton.EdgeType"}, {"py/tuple": [1]}]}


@dataclass
class Instance:
    points: Sequence[tuple[float, float, bool]]
    predicted: bool = False
    skeleton: int = 0
    track: int = -1


@dataclass
class Frame:
    number: int
    instances: Sequence[Instance]
    video: int = 0


def tables(frames: Sequence[Frame]) -> dict[str, tuple[str, list[tuple[Any, ...]]]]:
    rows: dict[str, list[tuple[Any, ...]]] = {"frames": [], "instances": [], "points": [], "pred_points": []}
    for row, frame in enumerate(frames):
        first = len(rows["instances"])
        rows["frames"].append((row, frame.video, frame.number, first, first + len(frame.instances)))
        for number, one in enumerate(frame.instances, first):
            points = rows["pred_points" if one.predicted else "points"]
            span = (len(points), len(points) + len(one.points))
            rows["instances"].append((number, one.predicted, row, one.skeleton, one.track, -1, 0, *span))
            points += [(*point, True, *[0.9] * one.predicted) for point in one.points]
    kinds = (FRAME, INSTANCE, POINT, POINT + " score:f8")
    return {name: (kind, rows[name]) for name, kind in zip(rows, kinds)}


def metadata(nodes: Sequence[str]) -> str:
    """The file lists the nodes in another order than the skeleton does, as SLEAP's often do."""
    ids = list(reversed(range(len(nodes))))
    links = [
        {"source": ids[0], "target": id, "type": {"py/id": 1} if id != ids[1] else BONE} for id in ids[1:]
    ]
    skeleton = {"graph": {"name": "Skeleton-0"}, "links": links, "nodes": [{"id": id} for id in ids]}
    names = [{"name": name, "weight": 1.0} for name in reversed(nodes)]
    return json.dumps({"version": "2.0.0", "skeletons": [skeleton], "nodes": names, "provenance": {}})


def create(
    path: Path, nodes: Sequence[str], videos: Sequence[Any], frames: Sequence[Frame], layout: str = "records"
) -> Any:
    """Returns the open file. The layout is "records", "columns" (format 3.0) or "matrix" (a browser's)."""
    h5py, numpy = map(importlib.import_module, ("h5py", "numpy"))
    path.parent.mkdir(parents=True, exist_ok=True)
    file = h5py.File(path, "w")
    text = numpy.bytes_ if layout == "records" else str
    file.create_group("metadata").attrs.update(
        format_id=3.0 if layout == "columns" else 1.2, json=text(metadata(nodes))
    )
    file["videos_json"] = [text(json.dumps({"backend": video})) for video in videos]
    file["tracks_json"] = [text(json.dumps([0, name])) for name in ("female", "male")]
    for name, (kind, rows) in tables(frames).items():
        table = numpy.array(rows, [tuple(field.split(":")) for field in kind.split()])
        if layout == "columns":
            for column in table.dtype.names:
                file.create_dataset(f"{name}/{column}", data=table[column])
        elif layout == "matrix":
            file[name] = numpy.array(rows, "f8").reshape(len(rows), len(table.dtype))
            file[name].attrs["field_names"] = json.dumps(table.dtype.names)
        else:
            file.create_dataset(name, data=table, maxshape=(None,))
    return file


def embed(
    file: Any, group: str, images: dict[int, bytes], size: tuple[int, int], padded: bool = False
) -> None:
    h5py, numpy = map(importlib.import_module, ("h5py", "numpy"))
    shape = (len(images), max(map(len, images.values())) + 9) if padded else (len(images),)
    video = file.create_dataset(f"{group}/video", shape, "int8" if padded else h5py.vlen_dtype("int8"))
    for row, image in enumerate(images.values()):
        video[row] = numpy.frombuffer(image.ljust(shape[-1], b"\0") if padded else image, "int8")
    video.attrs.update(format="png", width=size[0], height=size[1], channels=3)
    file[f"{group}/frame_numbers"] = list(images)
