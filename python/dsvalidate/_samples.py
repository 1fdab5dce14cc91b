"""lint_samples() and watch(), which check labels in memory."""

from __future__ import annotations

import contextlib
import os
import subprocess
import warnings
from collections.abc import Iterable, Iterator
from typing import IO, TYPE_CHECKING, Any, Generic, Literal, TypeVar, cast

from ._binary import Outcome, finish, started
from ._epoch import Epoch, check_arguments
from ._errors import Error
from ._options import LintOptions, flags
from ._report import FindingsError, Report

if TYPE_CHECKING:
    from typing_extensions import Unpack

Batch = TypeVar("Batch")
BoxFormat = Literal["xyxy", "xywh", "cxcywh", "yxyx"]


class FindingsWarning(UserWarning):
    """From watch(): a batch passed, but has a new kind of warning, or was checked only in part."""

    __module__ = "dsvalidate"


def lint_samples(
    samples: Any,
    *,
    box_format: BoxFormat | None = None,
    normalized: bool | None = None,
    **options: Unpack[LintOptions],
) -> Report:
    """Checks a dataset, a loader or any iterable of samples or batches, as its transforms leave them.

    `box_format` and `normalized` default to those of the library whose shape the samples have.
    A finding's `record` is the sample's index. Findings are returned, not raised.
    """
    check_arguments(samples, box_format, normalized)
    epoch = Epoch(samples, box_format, normalized)
    with _linter(flags(options, LintOptions)) as process:
        # The header comes first, and samples without boxes do not show what it says.
        held: list[str] | None = []
        for _, lines in epoch:
            if held is None:
                _send(process, lines)
                continue
            held.append(lines)
            if epoch.convention is not None:
                _send(process, epoch.header() + "".join(held))
                held = None
        _send(process, "".join(held or ()), flush=True)
        return _report(finish(process))


def watch(
    loader: Iterable[Batch],
    *,
    box_format: BoxFormat | None = None,
    normalized: bool | None = None,
    **options: Unpack[LintOptions],
) -> Watched[Batch]:
    """Stands in for a loader: it yields the same batches, and raises FindingsError in place of a bad one.

    The arguments are those of lint_samples().
    """
    check_arguments(loader, box_format, normalized)
    if options.get("baseline") or options.get("write_baseline"):
        raise TypeError("watch() takes no baseline, since augmented boxes differ in every epoch; use ignore")
    return Watched(loader, box_format, normalized, flags(options, LintOptions))


class Watched(Generic[Batch]):
    """What watch() returns. It has the loader's length and attributes, and each loop over it is an epoch."""

    __module__ = "dsvalidate"

    def __init__(
        self, loader: Iterable[Batch], box_format: str | None, normalized: bool | None, given: list[str]
    ) -> None:
        self._loader = loader
        self._convention = box_format, normalized
        self._flags = given
        self._told: set[str] = set()

    def __len__(self) -> int:
        return len(cast(Any, self._loader))

    def __bool__(self) -> bool:
        return bool(self._loader)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._loader, name)

    def __iter__(self) -> Iterator[Batch]:
        epoch = Epoch(self._loader, *self._convention)
        with _linter(["--each-batch", *self._flags]) as process:
            answers = cast(IO[bytes], process.stdout)
            for number, (batch, lines) in enumerate(epoch):
                _send(process, f"{epoch.header()}{lines}\n", flush=True)
                answer = answers.readline()
                if not answer.endswith(b"\n"):
                    raise _ended(process)
                if answer != b"pass\n":
                    verdict, _, document = answer.partition(b" ")
                    self._tell(_report(Outcome(document, ok=verdict == b"pass")), number, epoch.in_dataset)
                yield batch

    def _tell(self, report: Report, number: int, in_dataset: bool) -> None:
        records = (
            "an index of the loader's dataset" if in_dataset else "a sample's place in this epoch, from 0"
        )
        if not report.ok:
            error = FindingsError(
                f"batch {number} has {report}\nA record is {records}. "
                "If the files lint clean, loading or a transform made this."
            )
            error.report = report
            raise error
        news = {finding.rule for finding in report.findings if finding.severity != "note"}
        news.update(remark for remark in report.remarks if remark.startswith("samples: "))
        if not news <= self._told:
            self._told |= news
            warnings.warn(f"batch {number} has {report}", FindingsWarning, stacklevel=3)


_open_inputs: set[IO[bytes]] = set()


def _release_inputs() -> None:
    """A forked worker that held a pipe would keep the binary waiting, even after its parent was killed."""
    for pipe in _open_inputs:
        if not pipe.closed:
            # Not close(), which would send the parent's buffered lines a second time.
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), pipe.fileno(), inheritable=False)


os.register_at_fork(after_in_child=_release_inputs)


@contextlib.contextmanager
def _linter(given: list[str]) -> Iterator[subprocess.Popen[bytes]]:
    arguments = ["lint", "--format=json", *given, "--input-format=samples", "-"]
    with started(arguments, stdin=subprocess.PIPE, own_session=True) as process:
        pipe = cast(IO[bytes], process.stdin)
        _open_inputs.add(pipe)
        try:
            yield process
        finally:
            _open_inputs.discard(pipe)


def _send(process: subprocess.Popen[bytes], text: str, flush: bool = False) -> None:
    pipe = cast(IO[bytes], process.stdin)
    try:
        pipe.write(text.encode())
        if flush:
            pipe.flush()
    except BrokenPipeError:
        raise _ended(process) from None


def _ended(process: subprocess.Popen[bytes]) -> Error:
    finish(process)  # Raises with the binary's own message, if it left one.
    return Error("dsvalidate ended before the samples did")


def _report(outcome: Outcome) -> Report:
    """Without the pipe's name and line numbers, which mean nothing to the caller."""
    document = outcome.json()
    document["datasets"][0]["path"] = "samples"
    for finding in document["findings"]:
        if finding.get("file") == "-":
            finding.update(file="samples", line=None)
    document["remarks"] = [
        "samples" + remark[1:] if remark.startswith("-: ") else remark
        for remark in document.get("remarks", ())
    ]
    return Report.from_json(document, ok=outcome.ok)
