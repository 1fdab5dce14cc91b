"""Runs the binary, and lends it fsspec and Dask.

The binary finds the datasets, plans and merges, so that no rule is written twice. It asks on a socket
for what it cannot do; src/shards/cluster.h is the other end. A message is a count, then each field after its
length.
"""

from __future__ import annotations

import concurrent.futures
import contextlib
import importlib.util
import os
import shutil
import socket
import struct
import subprocess
import tempfile
import uuid
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._binary import Outcome, finish
from .._errors import Error
from .._locate import find_binary
from . import _tasks
from ._pool import Call, Pool
from ._snapshot import Snapshot
from ._staging import Output, Staging
from ._store import Store, blaming, join, protocol_of

if TYPE_CHECKING:
    from distributed import Client

_COUNT = struct.Struct("<I")


class Session:
    """Remembers what it was told of the store, and every part, so that a second run reads no shard again."""

    def __init__(self, client: Client | str | None, storage_options: Mapping[str, Any] | None) -> None:
        if importlib.util.find_spec("distributed") is None or importlib.util.find_spec("fsspec") is None:
            raise Error("this needs Dask: install dsvalidate[dask]")
        self._folder = os.getcwd()
        self._store = Store(dict(storage_options or {}))
        self._snapshot = Snapshot(self._store)
        self._staging = Staging(self._store)
        self._pool = Pool(client)
        self._shared: dict[bytes, int] = {}
        self._parts: dict[tuple[bytes, ...], str] = {}
        self._answers: Iterator[tuple[int, str]] = iter(())
        self._scratch = tempfile.mkdtemp(prefix="dsvalidate-")
        weakref.finalize(self, shutil.rmtree, self._scratch, ignore_errors=True)

    def run(self, arguments: Sequence[str]) -> Outcome:
        """Raises Error if the binary could not do its job."""
        with (
            concurrent.futures.ThreadPoolExecutor(1) as reader,
            self._started(arguments, subprocess.PIPE) as ends,
        ):
            process, channel = ends
            outcome = reader.submit(finish, process)
            self._serve(channel)
            return outcome.result()

    def attach(self, arguments: Sequence[str]) -> int:
        """The binary writes to this process's own output. Returns its exit status."""
        with self._started(arguments, None) as (process, channel):
            self._serve(channel)
            status = process.wait()
            return 128 - status if status < 0 else status

    @contextlib.contextmanager
    def _started(
        self, arguments: Sequence[str], output: int | None
    ) -> Iterator[tuple[subprocess.Popen[bytes], socket.socket]]:
        ours, theirs = socket.socketpair()
        ours.settimeout(None)
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(self._staging.discard)
            cleanup.callback(self._pool.close)
            with theirs, blaming("run", find_binary()):
                process = subprocess.Popen(
                    [find_binary(), *arguments],
                    stdout=output,
                    stderr=output,
                    cwd=self._folder,
                    pass_fds=[theirs.fileno()],
                    env={**os.environ, "DSVALIDATE_CLUSTER": str(theirs.fileno())},
                )
            cleanup.callback(process.wait)
            cleanup.callback(ours.close)
            cleanup.callback(process.terminate)
            yield process, ours

    def _serve(self, channel: socket.socket) -> None:
        handlers: dict[bytes, Callable[..., Sequence[object]]] = {
            b"info": self._info,
            b"list": self._list,
            b"read": self._read,
            b"share": self._share,
            b"submit": self._submit,
            b"next": lambda: next(self._answers),
            b"publish": self._publish,
        }
        while request := _receive(channel):
            try:
                answer = ["ok", *handlers[request[0]](*request[1:])]
            except Error as error:
                answer = ["error", error]
            _send(channel, answer)

    def _located(self, name: bytes) -> str:
        """As a worker can find it."""
        text = os.fsdecode(name)
        return text if protocol_of(text) else os.path.join(self._folder, text)

    def _shard(self, file: bytes) -> _tasks.Shard:
        name = self._located(file)
        entry = self._snapshot.info(name)
        if entry is None:
            raise Error(f"cannot read {name}: it does not exist")
        return _tasks.Shard(self._store, name, entry)

    def _info(self, url: bytes) -> Sequence[object]:
        entry = self._snapshot.info(os.fsdecode(url))
        return [] if entry is None else ["folder" if entry.is_folder else "file", entry.size, entry.tag]

    def _list(self, url: bytes) -> Sequence[object]:
        entries = self._snapshot.entries(os.fsdecode(url)).items()
        return [field for name, entry in entries for field in (name, "folder" if entry.is_folder else "file")]

    def _read(self, url: bytes, start: bytes, end: bytes) -> Sequence[object]:
        return [self._snapshot.read(os.fsdecode(url), int(start), int(end))]

    def _share(self, task: bytes) -> Sequence[object]:
        return [self._shared.setdefault(task, len(self._shared))]

    def _submit(self, *fields: bytes) -> Sequence[object]:
        self._answers = self._run_tasks(_groups(fields, 5))
        return []

    def _run_tasks(self, tasks: Sequence[tuple[bytes, ...]]) -> Iterator[tuple[int, str]]:
        """Each task's number, and the file that has its part."""
        yield from [(number, self._parts[task]) for number, task in enumerate(tasks) if task in self._parts]
        numbers = [number for number, task in enumerate(tasks) if task not in self._parts]
        shared = list(self._shared)
        constants = {key: self._pool.constant(shared[int(key)]) for key in {tasks[n][2] for n in numbers}}
        calls = []
        for command, file, key, own, home in (tasks[number] for number in numbers):
            shard = self._shard(file)
            if command == b"lint":
                calls.append(Call(shard.name, _tasks.lint, (shard, constants[key], own)))
            else:
                staged = self._staging.place_for(shard.name, self._located(home)) if home else None
                calls.append(Call(shard.name, _tasks.fix, (shard, constants[key], own, staged)))
        for index, part in self._pool.results(calls):
            path = os.path.join(self._scratch, f"{uuid.uuid4().hex}.part")
            with blaming("write", path):
                Path(path).write_bytes(part)
            self._parts[tasks[numbers[index]]] = path
            yield numbers[index], path

    def _publish(self, *fields: bytes) -> Sequence[object]:
        outputs, carried, homes = [], [], {}
        for file, shown_home, shown_target, changed in _groups(fields, 4):
            shard, home, target = self._shard(file), self._located(shown_home), self._located(shown_target)
            homes[home] = os.fsdecode(shown_home)
            source = shard.name
            if changed or protocol_of(shard.name) != protocol_of(target):
                staged = self._staging.place_for(shard.name, home)
                source = staged.name
                if not changed:
                    carried.append(Call(shard.name, _tasks.carry, (shard, staged)))
            outputs.append(Output(shard.name, shard.entry, source, target, home))
        list(self._pool.results(carried))
        backups = self._staging.publish(outputs)
        return [join(homes[home], name).removeprefix("./") for home, name in backups.items()]


def _groups(fields: Sequence[bytes], size: int) -> list[tuple[bytes, ...]]:
    return [tuple(fields[start : start + size]) for start in range(0, len(fields), size)]


def _receive(channel: socket.socket) -> list[bytes]:
    """Empty once the binary has ended."""

    def read(size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            if not (piece := channel.recv(size - len(data))):
                raise EOFError
            data += piece
        return bytes(data)

    def count() -> int:
        return int(_COUNT.unpack(read(_COUNT.size))[0])

    try:
        return [read(count()) for _ in range(count())]
    except (EOFError, ConnectionError):
        return []


def _send(channel: socket.socket, fields: Sequence[object]) -> None:
    encoded = [field if isinstance(field, bytes) else os.fsencode(str(field)) for field in fields]
    # If the binary has gone, the next _receive() says so.
    with contextlib.suppress(ConnectionError):
        channel.sendall(b"".join([_COUNT.pack(len(encoded)), *(_COUNT.pack(len(f)) + f for f in encoded)]))
