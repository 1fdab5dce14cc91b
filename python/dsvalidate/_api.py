"""lint() and fix()."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING

from ._binary import run
from ._errors import Error
from ._options import FixOptions, LintOptions, Paths, flags, path_words
from ._report import FixReport, Report

if TYPE_CHECKING:
    from typing_extensions import Unpack


def lint(paths: Paths | None = None, **options: Unpack[LintOptions]) -> Report:
    """Checks datasets, as `dsvalidate lint` does.

    `paths` is one path or several; None means the config file's datasets, else the current folder.
    Each keyword is a flag: `min_size="2%"` is `--min-size 2%`. LintOptions lists them.
    Findings are returned, not raised. Error is raised when the job cannot be done.
    """
    given, inputs = flags(options, LintOptions), path_words(paths)
    outcome = run(["lint", "--format=json", *given, *inputs], stdin=None)
    render = functools.partial(_html, read_only(given), inputs, os.getcwd())
    return Report.from_json(outcome.json(), ok=outcome.ok, render=render)


def fix(paths: Paths | None = None, **options: Unpack[FixOptions]) -> FixReport:
    """Writes corrected datasets, as `dsvalidate fix` does.

    `paths` is as for lint(). Each keyword is a flag: `swap_coords=True` is `--swap-coords`. FixOptions lists
    them. Naming repairs runs just those.
    Findings that remain are returned, not raised. Error is raised when the job cannot be done.
    """
    outcome = run(["fix", "--format=json", *flags(options, FixOptions), *path_words(paths)], stdin=None)
    return FixReport.from_json(outcome.json(), ok=outcome.ok)


def read_only(given: list[str]) -> list[str]:
    """The flags for a second run with the same findings, which reads the baseline that the first wrote."""
    written = [word for word in given if word.startswith("--write-baseline=")]
    if not written:
        return given
    kept = [
        word for word in given if not word.startswith(("--write-baseline", "--baseline", "--no-baseline"))
    ]
    return [*kept, written[-1].replace("--write-baseline", "--baseline", 1)]


def _html(given: list[str], inputs: list[str], folder: str) -> str:
    if "-" in inputs:
        raise Error("standard input cannot be read a second time")
    return run(["lint", "--format=html", *given, *inputs], cwd=folder).output.decode(errors="replace")
