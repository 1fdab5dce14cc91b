"""What lint() and fix() return."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from . import _notebook, _wording
from ._errors import Error
from ._records import (
    Baseline,
    Change,
    Dataset,
    Finding,
    FixSummary,
    LeftAlone,
    Load,
    Place,
    Summary,
    build,
    columns,
)

if TYPE_CHECKING:
    import pandas

AnySummary = TypeVar("AnySummary", bound=Summary)


class FindingsError(Error):
    """The data did not pass. `report` has the findings."""

    __module__ = "dsvalidate"
    report: Report


@dataclass(frozen=True, repr=False)
class Report:
    """The result of lint(). `ok` is false where the command exits with 1."""

    ok: bool
    datasets: tuple[Dataset, ...]
    summary: Summary
    findings: tuple[Finding, ...]
    remarks: tuple[str, ...]
    config: str | None
    _render = None  # No field, so that dataclasses.asdict() gives plain data.

    @classmethod
    def from_json(
        cls, document: Mapping[str, Any], *, ok: bool, render: Callable[[], str] | None = None
    ) -> Report:
        """From the parsed output of `--format json`. `render` gives that of `--format html`, when needed."""
        report = cls(ok=ok, summary=_summary(Summary, document), **_shared_fields(document))
        object.__setattr__(report, "_render", render)
        return report

    def raise_for_errors(self) -> None:
        """Raises FindingsError unless `ok`: by default, if there is an error; `fail_on` moves the line."""
        if not self.ok:
            error = FindingsError(str(self))
            error.report = self
            raise error

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each finding, and a column for each of its fields."""
        return _frame(Finding, self.findings)

    def to_html(self) -> str:
        """The HTML report. The first call checks the data again, and raises Error if the totals differ."""
        return self._page

    @functools.cached_property
    def _page(self) -> str:
        if self._render is None:
            raise Error("this report has no HTML page")
        page: str = self._render()
        if _notebook.totals_of(page) != self.summary.by_rule:
            raise Error("the data or its settings have changed since this report was made; run lint() again")
        return page

    def _repr_html_(self) -> str:
        if self._render is None:
            return _notebook.plain(str(self))
        try:
            return _notebook.framed(self.to_html())
        except Error as error:
            return _notebook.plain(f"No HTML report: {error}.\n\n{self}")

    def __bool__(self) -> bool:
        """`assert lint(...)` must not pass on bad data."""
        return self.ok

    def __repr__(self) -> str:
        return f"<dsvalidate.{type(self).__name__}: {self._totals()}>"

    def __str__(self) -> str:
        return _wording.overview(self._totals(), self.summary, self.findings, self.remarks)

    def _totals(self) -> str:
        return _wording.totals(self.summary, self.datasets)


@dataclass(frozen=True, repr=False)
class FixReport(Report):
    """The result of fix(). What it shares with Report describes the output."""

    summary: FixSummary
    outputs: tuple[str, ...]
    would_write: tuple[str, ...]
    backups: tuple[str, ...]
    changes: tuple[Change, ...]
    left_alone: tuple[LeftAlone, ...]
    warnings: tuple[str, ...]
    next_steps: tuple[str, ...]

    @classmethod
    def from_json(
        cls, document: Mapping[str, Any], *, ok: bool, render: Callable[[], str] | None = None
    ) -> FixReport:
        """From the parsed output of `fix --format json`. `render` gives the HTML report of the output."""
        report = cls(
            ok=ok,
            summary=_summary(FixSummary, document),
            changes=tuple(
                build(Change, each, old=_numbers(each["old"]), new=_numbers(each["new"]))
                for each in document["changes"]
            ),
            left_alone=tuple(build(LeftAlone, each) for each in document["left_alone"]),
            outputs=tuple(document.get("outputs", ())),
            would_write=tuple(document.get("would_write", ())),
            backups=tuple(document.get("backups", ())),
            warnings=tuple(document.get("warnings", ())),
            next_steps=tuple(document.get("next_steps", ())),
            **_shared_fields(document),
        )
        object.__setattr__(report, "_render", render)
        return report

    def changes_to_pandas(self) -> pandas.DataFrame:
        """A row for each change, and a column for each of its fields."""
        return _frame(Change, self.changes)

    def __str__(self) -> str:
        actions = ", ".join(f"{count} {action}" for action, count in self.summary.by_action.items())
        lines = [
            _wording.counted(self.summary.changes, "change") + (f": {actions}" if actions else ""),
            *(f"Wrote {path}" for path in self.outputs),
            *(f"Would write {path}" for path in self.would_write),
            *(f"The backup is in {path}" for path in self.backups),
            *(f"Left alone ({each.count} {each.action}): {each.reason}" for each in self.left_alone),
            *(f"Warning: {warning}" for warning in self.warnings),
            *self.next_steps,
        ]
        return f"{_wording.text(lines)}\nAfter the fix: {super().__str__()}"


def _shared_fields(document: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "datasets": tuple(
            build(Dataset, each, loads=tuple(build(Load, load) for load in each.get("loads", ())) or None)
            for each in document["datasets"]
        ),
        "findings": tuple(build(Finding, each) for each in document["findings"]),
        "remarks": tuple(document.get("remarks", ())),
        "config": document.get("config"),
    }


def _summary(kind: type[AnySummary], document: Mapping[str, Any]) -> AnySummary:
    fields = document["summary"]
    return build(kind, fields, baseline=build(Baseline, fields["baseline"]) if "baseline" in fields else None)


def _numbers(values: Mapping[str, Any] | None) -> dict[str, float | str | None] | None:
    """JSON has NaN and the infinities as strings. Other strings, and any class's name, are text."""
    if values is None:
        return None
    numbers = {name for name, value in values.items() if value in ("NaN", "Infinity", "-Infinity")}
    numbers -= {"class", "display_name"}
    return {name: float(value) if name in numbers else value for name, value in values.items()}


def _frame(kind: type[Place], rows: Sequence[Place]) -> pandas.DataFrame:
    try:
        import pandas
    except ImportError as error:
        raise ImportError("a DataFrame needs pandas, which dsvalidate does not install") from error
    # Left to guess, pandas makes floats of whole numbers that have gaps.
    dtypes = {"int | None": "Int64", "float | None": "float64"}
    return pandas.DataFrame(
        {
            name: pandas.Series([getattr(row, name) for row in rows], dtype=dtypes.get(annotation, "object"))
            for name, annotation in columns(kind).items()
        }
    )
