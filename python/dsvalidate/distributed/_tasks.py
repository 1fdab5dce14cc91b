"""What runs on a worker. A task may run twice, since Dask repeats those of a worker that died."""

from __future__ import annotations

import contextlib
import fcntl
import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .._binary import finish, run, started
from .._errors import Error
from ._staging import Staged
from ._store import Entry, Store, blaming, copy_access, protocol_of

# Dask gives each task one core.
_FLAGS = ["--no-config", "--jobs=1"]


@dataclass(frozen=True)
class Shard:
    store: Store
    name: str  # A URL or an absolute path.
    entry: Entry


def lint(shard: Shard, shared: bytes, own: bytes) -> bytes:
    """Streams the shard through the binary, and returns its part."""
    with _scratch(shard) as folder:
        task, part = folder / "task", folder / "part"
        task.write_bytes(shared + own)
        arguments = ["lint", "-", *_FLAGS, f"--task={task}", f"--partial={part}"]
        with started(arguments, stdin=subprocess.PIPE) as process:
            assert process.stdin is not None
            with contextlib.suppress(AttributeError, OSError):
                fcntl.fcntl(process.stdin, getattr(fcntl, "F_SETPIPE_SZ", 1031), 1 << 20)
            reading = True
            # The binary may stop early, at a stream that cannot be decompressed. The rest is still verified.
            for piece in shard.store.pieces(shard.name, shard.entry):
                try:
                    if reading:
                        process.stdin.write(piece)
                except BrokenPipeError:
                    reading = False
            with _naming(shard):
                finish(process)
        return part.read_bytes()


def fix(shard: Shard, shared: bytes, own: bytes, staged: Staged | None) -> bytes:
    """Stages the fixed shard, if anything changes, and returns the part of the result."""
    with _scratch(shard) as folder:
        task, output = folder / "task", folder / "output"
        task.write_bytes(shared + own)
        source = _local_copy(shard, folder)
        with _naming(shard):
            run(["fix", *_FLAGS, f"--task={task}", f"--output={output}", "--", source])
        if source == shard.name:
            shard.store.require_unchanged(shard.name, shard.entry)
        if staged is not None and output.exists():
            if source == shard.name:
                copy_access(source, str(output))
            staged.fill(shard.store, str(output))
        return (folder / "output.part").read_bytes()


def carry(shard: Shard, staged: Staged) -> None:
    """Stages an unchanged shard in another store."""
    with _scratch(shard) as folder:
        staged.fill(shard.store, _local_copy(shard, folder))


def _local_copy(shard: Shard, folder: Path) -> str:
    """A fix reads out of order, so it cannot take a stream."""
    if not protocol_of(shard.name):
        return shard.name
    path = str(folder / "input")
    shard.store.download(shard.name, shard.entry, path)
    return path


@contextlib.contextmanager
def _scratch(shard: Shard) -> Iterator[Path]:
    """In the worker's own folder, which Dask clears away if the worker dies."""
    from distributed import get_worker

    with (
        blaming("work on", shard.name),
        tempfile.TemporaryDirectory(dir=get_worker().local_directory) as folder,
    ):
        yield Path(os.path.abspath(folder))


@contextlib.contextmanager
def _naming(shard: Shard) -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise Error(f"{shard.name}: {str(error).removeprefix('-: ')}") from error
