"""What runs on a worker. A task may run twice, since Dask repeats those of a worker that died."""

from __future__ import annotations

import contextlib
import fcntl
import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .._binary import finish, outcome_of, run, started
from .._errors import Error
from .._remote.backends import protocol_of
from .._remote.reader import Entry
from .._remote.server import Answers
from ._link import Link
from ._staging import Staged
from ._store import Store, blaming, copy_access

# Dask gives each task one core.
_FLAGS = ["--no-config", "--jobs=1"]


@dataclass(frozen=True)
class Shard:
    store: Store
    name: str  # A URL or an absolute path.
    entry: Entry


@dataclass(frozen=True)
class Order:
    """One shard's work."""

    is_fix: bool
    shard: Shard
    dataset: int
    own: bytes  # The end of its task.
    staged: Staged | None


@dataclass(frozen=True)
class Group:
    """Consecutive shards of one dataset."""

    orders: Sequence[Order]
    merged: bool


def work(shared: bytes, group: Group) -> list[bytes]:
    """Returns a part for each shard, or one for them all."""
    parts = [
        _fix(each.shard, shared, each.own, each.staged)
        if each.is_fix
        else _lint(each.shard, shared, each.own)
        for each in group.orders
    ]
    return merge(shared, group.orders[0], parts) if group.merged and len(parts) > 1 else parts


def merge(shared: bytes, first: Order, *results: list[bytes]) -> list[bytes]:
    """One part for those of consecutive shards."""
    with scratch(first.shard.name) as folder:
        (folder / "task").write_bytes(shared + first.own)
        files = []
        for number, part in enumerate(part for result in results for part in result):
            files.append(str(folder / f"{number}.part"))
            Path(files[-1]).write_bytes(part)
        with _naming(first.shard):
            run(["merge", *_FLAGS, f"--task={folder}/task", f"--output={folder}/merged", *files])
        return [(folder / "merged").read_bytes()]


def look(store: Store, first: str, task: bytes) -> bytes:
    """Probes, decodes or hashes some image files."""
    with scratch(first) as folder:
        (folder / "task").write_bytes(task)
        arguments = ["lint", *_FLAGS, f"--image-task={folder}/task", f"--partial={folder}/result"]
        with (folder / "complaints").open("wb") as complaints:
            status = Link(Answers(store.options)).run(arguments, stdout=complaints, stderr=complaints)
        try:
            outcome_of(status, b"", (folder / "complaints").read_bytes())
        except Error as error:
            if status == 2:
                raise  # It names its own file.
            raise Error(f"the task for {first}, and the images after it, failed: {error}") from error
        return (folder / "result").read_bytes()


def _lint(shard: Shard, shared: bytes, own: bytes) -> bytes:
    """Streams the shard through the binary, and returns its part."""
    with scratch(shard.name) as folder:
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


def _fix(shard: Shard, shared: bytes, own: bytes, staged: Staged | None) -> bytes:
    """Stages the fixed shard, if anything changes, and returns the part of the result."""
    with scratch(shard.name) as folder:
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
    with scratch(shard.name) as folder:
        staged.fill(shard.store, _local_copy(shard, folder))


def _local_copy(shard: Shard, folder: Path) -> str:
    """A fix reads out of order, so it cannot take a stream."""
    if not protocol_of(shard.name):
        return shard.name
    path = str(folder / "input")
    shard.store.download(shard.name, shard.entry, path)
    return path


@contextlib.contextmanager
def scratch(subject: str) -> Iterator[Path]:
    """In the worker's own folder, which Dask clears away if the worker dies."""
    from distributed import get_worker

    with (
        blaming("work on", subject),
        tempfile.TemporaryDirectory(dir=get_worker().local_directory) as folder,
    ):
        yield Path(os.path.abspath(folder))


@contextlib.contextmanager
def _naming(shard: Shard) -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise Error(f"{shard.name}: {str(error).removeprefix('-: ')}") from error
