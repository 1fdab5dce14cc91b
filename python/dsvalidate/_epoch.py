"""One pass over a dataset or a loader, as text in the format `samples`."""

from __future__ import annotations

import contextlib
import itertools
import json
import numbers
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ._shapes import (
    CENTRES,
    CORNERS,
    Convention,
    Sample,
    UnknownShape,
    outline,
    plain,
    samples_in,
    scale_points,
)

BOX_FORMATS = ("xyxy", "xywh", "cxcywh", "yxyx")


def _for_json(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    converted = plain(value)
    if converted is value:
        raise UnknownShape(f"a {type(value).__name__} stands among its labels")
    return converted


_encode = json.JSONEncoder(separators=(",", ":"), default=_for_json, check_circular=False).encode


def _table(rows: Any) -> str:
    """Equally long lists of numbers, faster than json writes them. Nine digits keep a float32 exact."""
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        (width,) = set(map(len, rows))
        row = "[" + ",".join(["%.9g"] * width) + "]"
        text = ",".join([row] * len(rows)) % tuple(itertools.chain.from_iterable(rows))
        if "n" not in text:  # JSON spells nan and inf otherwise.
            return f"[{text}]"
    return _encode(rows)


def _line(fields: dict[str, Any]) -> str:
    tables = f',"boxes":{_table(fields.pop("boxes"))}' if "boxes" in fields else ""
    if isinstance(fields.get("keypoints"), list):
        tables += f',"keypoints":[{",".join(map(_table, fields.pop("keypoints")))}]'
    return f"{_encode(fields)[:-1]}{tables}}}\n"


class _Recorder:
    """Stands in for a DataLoader's sampler, and keeps the indices that it hands out."""

    def __init__(self, sampler: Any) -> None:
        self.sampler = sampler
        self._pending: dict[int, Any] = {}

    def __len__(self) -> int:
        return len(self.sampler)

    def __iter__(self) -> Iterator[Any]:
        self._pending.clear()
        return itertools.starmap(self._pending.setdefault, enumerate(self.sampler))

    def take(self, items: Iterator[Any]) -> Any:
        """Those of the item that `items` just gave: the first task that its workers no longer have."""
        busy = getattr(items, "_task_info", ())
        task = next((task for task in self._pending if task not in busy), None)
        return None if task is None else plain(self._pending.pop(task))


def _start(source: Any) -> tuple[Iterator[Any], _Recorder | None]:
    """The items, and for PyTorch's DataLoader what tells their place in its dataset."""
    if not isinstance(source, Iterable) and hasattr(source, "__len__"):
        return map(source.__getitem__, range(len(source))), None
    attributes = getattr(source, "__dict__", {})
    name = "sampler" if attributes.get("batch_sampler", ()) is None else "batch_sampler"
    sampler = attributes.get(name)
    if sampler is None:
        return iter(source), None
    # A DataLoader refuses a new sampler by assignment. Its iterator keeps the one that it was made with.
    attributes[name] = _Recorder(sampler)
    try:
        items = iter(source)
    finally:
        attributes[name] = sampler
    recorder = getattr(items, "_index_sampler", None)
    traceable = (
        attributes.get("in_order", True) or not attributes.get("num_workers") or hasattr(items, "_task_info")
    )
    return items, recorder if traceable and isinstance(recorder, _Recorder) else None


def check_arguments(source: object, box_format: str | None, normalized: bool | None) -> None:
    if isinstance(source, (str, bytes, Mapping)) or not (
        isinstance(source, Iterable) or hasattr(source, "__getitem__")
    ):
        hint = "; take one split, or put one sample in a list" if isinstance(source, Mapping) else ""
        raise TypeError(
            f"expected a dataset or a loader, not a {type(source).__name__}{hint or '; lint() takes paths'}"
        )
    if box_format is not None and box_format not in BOX_FORMATS:
        raise ValueError(f"box_format must be one of {', '.join(BOX_FORMATS)}, not {box_format!r}")
    if normalized not in (True, False, None):
        raise TypeError(f"normalized takes True or False, not {normalized!r}")


class Epoch:
    """Iterates over each item of a source, with the lines of its samples."""

    def __init__(self, source: Any, box_format: str | None, normalized: bool | None) -> None:
        self._source = source
        self._box_format = box_format
        self._normalized = normalized
        self._position = 0
        self._settled_by: tuple[Any, ...] = ()
        self.convention: Convention | None = None  # None until a sample has shown it.
        self.in_dataset = False  # Whether the last item's indices are those of a loader's dataset.

    def __iter__(self) -> Iterator[tuple[Any, str]]:
        items, recorder = _start(self._source)
        for number, item in enumerate(items):
            indices = None if recorder is None else recorder.take(items)
            try:
                lines = self._lines(samples_in(item), indices)
            except UnknownShape as error:
                cause = str(error) or "no boxes or keypoints were found in it"
                raise TypeError(f"item {number} cannot be checked, since {cause}: {outline(item)}") from None
            yield item, lines

    def header(self) -> str:
        return _encode((self.convention or self._stated(CORNERS))._asdict()) + "\n"

    def _lines(self, samples: list[Sample], indices: Any) -> str:
        if isinstance(indices, int):  # The loader makes no batches.
            indices = [indices] * len(samples)
        self.in_dataset = (
            isinstance(indices, (list, tuple))
            and len(indices) == len(samples)
            and all(isinstance(index, (int, numbers.Integral)) and int(index) >= 0 for index in indices)
        )
        if not self.in_dataset:
            indices = range(self._position, self._position + len(samples))
        self._position += len(samples)
        lines = []
        for sample, index in zip(samples, indices):
            if sample[1:] != self._settled_by:
                self._settle(sample)
            if sample.pixel_points and self._normalized:
                scale_points(sample.fields)
            sample.fields["index"] = index
            lines.append(_line(sample.fields))
        return "".join(lines)

    def _stated(self, usual: Convention) -> Convention:
        box_format = self._box_format or usual.box_format
        if usual == CENTRES and box_format == "xywh" and self._normalized in (None, True):
            raise ValueError(
                "box_format is xywh, which starts at the top left corner, but samples of this shape have "
                "normalized centres; leave it out, or give cxcywh, which Ultralytics calls xywh"
            )
        if self._normalized is not None:
            return Convention(box_format, bool(self._normalized))
        if usual.normalized and box_format != usual.box_format:
            raise ValueError(
                f"box_format is {box_format}, but samples of this shape have normalized {usual.box_format}; "
                "leave it out or, if yours differ, give normalized too"
            )
        return Convention(box_format, usual.normalized)

    def _settle(self, sample: Sample) -> None:
        fields = sample.fields
        if not fields.get("boxes"):
            if (
                "boxes" not in fields
                and self.convention is None
                and (fields.get("keypoints") or fields.get("points"))
            ):
                self.convention = self._stated(CORNERS)
            return
        marked = getattr(sample.marked, "name", "").lower()
        if marked and self._box_format not in (None, marked):
            raise ValueError(f"box_format is {self._box_format}, but the boxes are marked as {marked}")
        usual = Convention(marked, False) if marked else sample.implied
        if usual is None and self._box_format is None:
            raise ValueError(
                "these samples do not show what a box's numbers mean; give box_format "
                f"({', '.join(BOX_FORMATS)}), and normalized=True for fractions of the image"
            )
        convention = self._stated(usual or CORNERS)
        if self.convention not in (None, convention):
            raise ValueError(f"some samples have boxes in {self.convention}, and others in {convention}")
        self.convention, self._settled_by = convention, sample[1:]
