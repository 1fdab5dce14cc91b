"""A report in a few lines of text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ._records import Dataset, Finding, Place, Summary

SEVERITIES = ("error", "warning", "note")
MOST_RULES = 10
LONGEST_LINE = 500


def totals(summary: Summary, datasets: Sequence[Dataset]) -> str:
    counts = map(counted, (summary.errors, summary.warnings, summary.notes), SEVERITIES)
    subject = _printable(datasets[0].path) if len(datasets) == 1 else counted(len(datasets), "dataset")
    return f"{', '.join(counts)} in {subject}"


def overview(heading: str, summary: Summary, findings: Iterable[Finding], remarks: Iterable[str]) -> str:
    """The heading, and the worst finding of each rule."""
    worst: dict[str, Finding] = {}
    # The sort is stable, and whole-dataset causes come first in a report.
    for finding in sorted(findings, key=_rank):
        worst.setdefault(finding.rule, finding)
    lines = [heading]
    for rule, finding in list(worst.items())[:MOST_RULES]:
        more = summary.by_rule[rule] - 1
        lines.append(f"  {_place(finding)}" + (f" (and {more} more)" if more else ""))
        lines.append(f"    {finding.severity}[{rule}]: {finding.message}")
        if finding.consequence:
            lines.append(f"    effect: {finding.consequence}")
        lines.append(
            f"    fix: {_fix_call(finding.fix)}" if finding.fix else f"    see: dsvalidate explain {rule}"
        )
    if len(worst) > MOST_RULES:
        lines.append(f"  and {counted(len(worst) - MOST_RULES, 'more rule')}")
    return text([*lines, *remarks])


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


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def text(lines: Iterable[str]) -> str:
    return "\n".join(map(_printable, lines))


def _printable(line: str) -> str:
    """A dataset's text must not steer the terminal, or flood it."""
    line = line if len(line) <= LONGEST_LINE else line[:LONGEST_LINE] + "..."
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)
