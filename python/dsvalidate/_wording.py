"""A report in a few lines of text."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ._records import Finding, Place

if TYPE_CHECKING:
    from ._report import FixReport, Report

SEVERITIES = ("error", "warning", "note")
MOST_RULES = 10
LONGEST_LINE = 500


def totals(report: Report) -> str:
    summary, datasets = report.summary, report.datasets
    counts = map(_counted, (summary.errors, summary.warnings, summary.notes), SEVERITIES)
    subject = _printable(datasets[0].path) if len(datasets) == 1 else _counted(len(datasets), "dataset")
    return f"{', '.join(counts)} in {subject}"


def overview(report: Report) -> str:
    """The totals, and the worst finding of each rule."""
    worst: dict[str, Finding] = {}
    # The sort is stable, and whole-dataset causes come first in a report.
    for finding in sorted(report.findings, key=_rank):
        worst.setdefault(finding.rule, finding)
    lines = [totals(report)]
    for rule, finding in list(worst.items())[:MOST_RULES]:
        more = report.summary.by_rule[rule] - 1
        lines.append(f"  {_place(finding)}" + (f" (and {more} more)" if more else ""))
        lines.append(f"    {finding.severity}[{rule}]: {finding.message}")
        if finding.consequence:
            lines.append(f"    effect: {finding.consequence}")
        lines.append(
            f"    fix: {_fix_call(finding.fix)}" if finding.fix else f"    see: dsvalidate explain {rule}"
        )
    if len(worst) > MOST_RULES:
        lines.append(f"  and {_counted(len(worst) - MOST_RULES, 'more rule')}")
    return _text([*lines, *report.remarks])


def fix_overview(report: FixReport) -> str:
    actions = ", ".join(f"{count} {action}" for action, count in report.summary.by_action.items())
    lines = [
        _counted(report.summary.changes, "change") + (f": {actions}" if actions else ""),
        *(f"Wrote {path}" for path in report.outputs),
        *(f"Would write {path}" for path in report.would_write),
        *(f"The originals are in {path}" for path in report.backups),
        *(f"Left alone ({each.count} {each.action}): {each.reason}" for each in report.left_alone),
        *(f"Warning: {warning}" for warning in report.warnings),
        *report.next_steps,
    ]
    return f"{_text(lines)}\nAfter the fix: {overview(report)}"


def _fix_call(flags: str) -> str:
    keywords = []
    for each in flags.removeprefix("--").split(" --"):
        name, _, value = each.partition(" ")
        keywords.append(f"{name.replace('-', '_')}={value or True!r}")
    return f"dsvalidate.fix(..., {', '.join(keywords)})"


def _rank(finding: Finding) -> int:
    return SEVERITIES.index(finding.severity) if finding.severity in SEVERITIES else len(SEVERITIES)


def _place(place: Place) -> str:
    names = ("record", "image", "object", "individual", "keypoint")
    parts = [f"{name} {getattr(place, name)}" for name in names if getattr(place, name) is not None]
    return ", ".join([(place.file or "") + (f":{place.line}" if place.line else ""), *parts])


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _text(lines: Iterable[str]) -> str:
    return "\n".join(map(_printable, lines))


def _printable(line: str) -> str:
    """A dataset's text must not steer the terminal, or flood it."""
    line = line if len(line) <= LONGEST_LINE else line[:LONGEST_LINE] + "..."
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)
