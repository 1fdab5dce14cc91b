"""lint() and fix()."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ._binary import run
from ._errors import Error
from ._options import FixOptions, LintOptions, Paths, flags, path_words
from ._report import FixReport, Report

if TYPE_CHECKING:
    from typing_extensions import Unpack


def lint(
    paths: Paths | None = None,
    *,
    storage_options: Mapping[str, Any] | None = None,
    **options: Unpack[LintOptions],
) -> Report:
    """Checks datasets, as `dsvalidate lint` does.

    `paths` is one path or several; None means the config file's datasets, else the current folder.
    A path may be an fsspec URL, which is read with `storage_options`.
    Each other keyword is a flag: `min_size="2%"` is `--min-size 2%`. LintOptions lists them.
    Findings are returned, not raised. Error is raised when the job cannot be done.
    """
    given, inputs = flags(options, LintOptions), path_words(paths)
    outcome = run(["lint", "--format=json", *given, *inputs], stdin=None, storage_options=storage_options)
    render = functools.partial(_html, read_only(given), inputs, os.getcwd(), _Private(storage_options))
    return Report.from_json(outcome.json(), ok=outcome.ok, render=render)


def fix(
    paths: Paths | None = None,
    *,
    storage_options: Mapping[str, Any] | None = None,
    **options: Unpack[FixOptions],
) -> FixReport:
    """Writes corrected datasets, as `dsvalidate fix` does.

    `paths` is as for lint(). Each keyword is a flag: `swap_coords=True` is `--swap-coords`. FixOptions lists
    them. Naming repairs runs just those.
    Findings that remain are returned, not raised. Error is raised when the job cannot be done.
    """
    arguments = ["fix", "--format=json", *flags(options, FixOptions), *path_words(paths)]
    outcome = run(arguments, stdin=None, storage_options=storage_options)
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


class _Private:
    """A copied or pickled report leaves these behind."""

    def __init__(self, storage_options: Mapping[str, Any] | None = None) -> None:
        self.storage_options = storage_options

    def __reduce__(self) -> tuple[type[_Private], tuple[()]]:
        return _Private, ()


def _html(given: list[str], inputs: list[str], folder: str, private: _Private) -> str:
    if "-" in inputs:
        raise Error("standard input cannot be read a second time")
    outcome = run(
        ["lint", "--format=html", *given, *inputs], cwd=folder, storage_options=private.storage_options
    )
    return outcome.output.decode(errors="replace")
