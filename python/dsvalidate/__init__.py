"""Finds and fixes what breaks training in detection and pose datasets.

    dsvalidate.lint("data/train.record").raise_for_errors()
    for batch in dsvalidate.watch(loader): ...

The work is done by the `dsvalidate` program, which this package runs.
"""

TYPE_CHECKING = False  # As typing's, which takes longer to import than a small dataset takes to lint.
if TYPE_CHECKING:
    from ._api import fix, lint
    from ._errors import Error
    from ._options import FixOptions, LintOptions
    from ._records import Baseline, Change, Dataset, Finding, FixSummary, LeftAlone, Load, Place, Summary
    from ._report import FindingsError, FixReport, Report
    from ._samples import FindingsWarning, Watched, lint_samples, watch

    __version__: str
else:

    def __getattr__(name):
        """Imports on first use, since `python -m dsvalidate` starts here and needs none of these."""
        if name == "__version__":
            from ._binary import run

            return run(["--version"]).output.decode().split()[-1]
        if name in __all__:
            from . import _api, _errors, _options, _records, _report, _samples

            for module in (_api, _errors, _options, _records, _report, _samples):
                if hasattr(module, name):
                    return getattr(module, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__} - {"TYPE_CHECKING"})


__all__ = [
    "Baseline",
    "Change",
    "Dataset",
    "Error",
    "Finding",
    "FindingsError",
    "FindingsWarning",
    "FixOptions",
    "FixReport",
    "FixSummary",
    "LeftAlone",
    "Load",
    "LintOptions",
    "Place",
    "Report",
    "Summary",
    "Watched",
    "fix",
    "lint",
    "lint_samples",
    "watch",
]
