"""The parts of a report, named as in its JSON. A field that does not apply is None."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

Record = TypeVar("Record")


def build(kind: type[Record], fields: Mapping[str, Any], **replaced: Any) -> Record:
    """Fields that a later binary has added are passed over."""
    names = vars(kind)["__dataclass_fields__"]
    return kind(**{name: value for name, value in {**fields, **replaced}.items() if name in names})


@dataclass(frozen=True, repr=False)
class Place:
    """Where in a dataset something is. `line` counts from 1, and the other numbers from 0."""

    file: str | None = None
    record: int | None = None
    line: int | None = None
    offset: int | None = None
    image: str | None = None
    object: int | None = None
    label: str | None = None
    annotation: str | None = None
    individual: str | None = None
    point: int | None = None
    keypoint: str | None = None

    def __repr__(self) -> str:
        values = ((name, getattr(self, name)) for name in columns(type(self)))
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in values if v is not None)})"


def columns(kind: type[Place]) -> dict[str, str]:
    """The fields' names and types, in reading order: what it is, then where."""
    fields, inherited = dataclasses.fields(kind), len(dataclasses.fields(Place))
    return {each.name: str(each.type) for each in fields[inherited:] + fields[:inherited]}


# The defaults below are there because Python 3.9 has no keyword-only fields. The binary always gives these.


@dataclass(frozen=True, repr=False)
class Finding(Place):
    """One defect in one place. `fix` holds the flags of `dsvalidate fix` that clear it."""

    rule: str = ""
    severity: str = ""
    message: str = ""
    effect: str = ""
    consequence: str | None = None
    fix: str | None = None
    best_iou: float | None = None


@dataclass(frozen=True, repr=False)
class Change(Place):
    """One edit, at its place in the input. `new` is None for a drop."""

    action: str = ""
    rule: str | None = None
    old: Mapping[str, float | str | list[list[float]] | None] | None = field(default=None, hash=False)
    new: Mapping[str, float | str | list[list[float]] | None] | None = field(default=None, hash=False)


@dataclass(frozen=True, repr=False)
class LeftAlone(Place):
    """A repair that was refused `count` times, at the first such place."""

    action: str = ""
    reason: str = ""
    count: int = 0


@dataclass(frozen=True)
class Load:
    """What the trainer's loader yields of one split, before augmentation."""

    split: str
    images: int
    objects: int
    backgrounds: int


@dataclass(frozen=True)
class Dataset:
    """What was read of one dataset, and what it was held against."""

    path: str
    format: str
    images: int
    objects: int
    keypoints: int
    images_checked: int
    split: str | None = None
    model: str | None = None
    assumed_model: str | None = None
    label_map: str | None = None
    loads: tuple[Load, ...] | None = None


@dataclass(frozen=True)
class Baseline:
    """What a baseline did in a run."""

    file: str
    written: bool
    hidden: int
    stale: int
    refused: int


@dataclass(frozen=True)
class Summary:
    """Exact totals, whatever `max_findings` was."""

    errors: int
    warnings: int
    notes: int
    by_rule: Mapping[str, int]
    baseline: Baseline | None


@dataclass(frozen=True)
class FixSummary(Summary):
    """The totals of the output, and of the changes that led to it."""

    changes: int
    by_action: Mapping[str, int]
    dropped_by_class: Mapping[str, int]
    images_left_empty: int
    images_partly_labelled: int
