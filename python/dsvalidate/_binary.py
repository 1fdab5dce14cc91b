"""Runs the binary."""

from __future__ import annotations

import contextlib
import errno
import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import IO, Any, NamedTuple

from ._errors import Error
from ._locate import find_binary

SCHEMA = 1


class Outcome(NamedTuple):
    """Of a run that did its job."""

    output: bytes
    ok: bool  # Exit status 0, rather than 1.

    def json(self) -> dict[str, Any]:
        try:
            document: dict[str, Any] = json.loads(self.output)
            schema = document["schema"]
        except (ValueError, TypeError, KeyError) as error:
            raise Error(f"{find_binary()} printed no JSON report: {self.output[:200]!r}") from error
        if schema != SCHEMA:
            raise Error(f"{find_binary()} writes reports of schema {schema}; this package reads {SCHEMA}")
        return document


def environment(storage_options: Mapping[str, Any] | None = None) -> dict[str, str]:
    """In which the binary reads URLs with this Python. On its command line, anyone could see the options."""
    variables = {"DSVALIDATE_PYTHON": sys.executable or "", **os.environ}
    if storage_options is not None:
        variables["DSVALIDATE_STORAGE_OPTIONS"] = json.dumps(dict(storage_options))
    return variables


def run(
    arguments: Sequence[str],
    *,
    stdin: int | IO[bytes] | None = subprocess.DEVNULL,
    cwd: str | None = None,
    storage_options: Mapping[str, Any] | None = None,
) -> Outcome:
    """Runs `dsvalidate ARGUMENTS` to its end. Raises Error if it could not do its job."""
    with started(arguments, stdin=stdin, cwd=cwd, storage_options=storage_options) as process:
        return finish(process)


@contextlib.contextmanager
def started(
    arguments: Sequence[str],
    *,
    stdin: int | IO[bytes] | None = subprocess.DEVNULL,
    cwd: str | None = None,
    own_session: bool = False,
    storage_options: Mapping[str, Any] | None = None,
) -> Iterator[subprocess.Popen[bytes]]:
    """The running binary, to be given to finish(). It does not outlive the block.

    In a session of its own it misses the terminal's Ctrl-C, which the caller may choose to survive.
    """
    binary = find_binary()
    try:
        process = subprocess.Popen(
            [binary, *arguments],
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=cwd,
            env=environment(storage_options),
            start_new_session=own_session,
        )
    except OSError as error:
        if error.errno == errno.E2BIG:
            raise Error("too many paths for one command line; name their folder, or a glob") from error
        place = f" in {cwd}" if cwd else ""
        raise Error(f"cannot run {binary}{place}: {error.strerror}") from error
    try:
        yield process
    finally:
        if process.poll() is None:
            # Not kill(), which subprocess.run would use after Ctrl-C: a fix must get to clean up.
            process.terminate()
        for pipe in (process.stdin, process.stdout, process.stderr):
            if pipe:
                with contextlib.suppress(BrokenPipeError):
                    pipe.close()
        process.wait()


def finish(process: subprocess.Popen[bytes]) -> Outcome:
    """Collects the output. Raises Error, with the binary's own message, if it could not do its job."""
    output, complaint = process.communicate()
    return outcome_of(process.returncode, output, complaint)


def outcome_of(status: int, output: bytes, complaint: bytes) -> Outcome:
    """As finish(), for a process that has ended."""
    if status in (0, 1):
        return Outcome(output, ok=status == 0)
    message = complaint.decode(errors="replace").strip().removeprefix("dsvalidate: ")
    if status == 2 and message:
        raise Error(message)
    end = f"signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"exit status {status}"
    raise Error(f"dsvalidate ended with {end}" + (f": {message}" if message else ""))
