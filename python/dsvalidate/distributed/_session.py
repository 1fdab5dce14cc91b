"""Lends the binary fsspec and Dask, on the client or on a worker.

The binary finds the datasets, plans and concludes, so that no rule is written twice. It asks for what it
cannot do; src/shards/cluster.h is the other end.
"""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from .._errors import Error
from .._remote.backends import protocol_of, without_secrets
from .._remote.reader import Entry
from .._remote.server import Answer, Answers
from . import _tasks, _tree
from ._link import Handler, Link
from ._pool import Call, Pool
from ._staging import Output, Staged
from ._store import Store, blaming, join


@dataclass(frozen=True)
class Placement:
    """What the client's binary says of a command, before it reads any data."""

    release: bytes
    paths: Sequence[bytes]  # As Cluster::settle() sends them.


class Move(Exception):
    """The command is to run on a worker."""

    def __init__(self, placement: Placement) -> None:
        self.placement = placement


class Unseen(Exception):
    """The worker does not see the data, so the client is to run the command."""


class Alone(Exception):
    """The client is to run the command with no cluster."""


class Client(Protocol):
    def disk(self, method: str, path: str, *arguments: bytes) -> Sequence[object]: ...
    def places_for(self, files_and_homes: Sequence[tuple[str, str]]) -> list[Staged]: ...
    def publish(self, outputs: Sequence[Output]) -> dict[str, str]: ...


class _Snapshot(Answers):
    """Keeps what the binary was told, so that a task can check that it has that version of a shard."""

    def __init__(self, store: Store) -> None:
        super().__init__(store.options)
        self._store = store
        self._told: dict[str, Entry | None] = {}

    def _note(self, url: str, kind: object, size: object, tag: object) -> None:
        # Images are most of what is listed, and no shard is named like one.
        if kind == "file" and size != "" and not url.endswith((".jpg", ".jpeg", ".png")):
            self._told.setdefault(url, Entry(False, int(str(size)), str(tag)))

    def info(self, url: str) -> Answer:
        answer = super().info(url)
        if answer[0] == "ok":
            self._note(url, *answer[1:])
        return answer

    def list(self, url: str) -> Answer:
        answer = super().list(url)
        for name, *fields in _groups(answer[1:], 4) if answer[0] == "ok" else ():
            self._note(join(url, str(name)), *fields)
        return answer

    def entry(self, name: str) -> Entry:
        if name not in self._told:
            self._told[name] = self._store.info(name)
        if (entry := self._told[name]) is None:
            raise Error(f"cannot read {without_secrets(name, name)}: it does not exist")
        return entry


class Session:
    """One run of the binary. Relative paths start from the client's `folder`. Parts wait in `scratch`."""

    def __init__(self, store: Store, pool: Pool, client: Client, folder: str, scratch: str) -> None:
        self._store = store
        self._pool = pool
        self._client = client
        self._folder = folder
        self._scratch = scratch
        self._snapshot = _Snapshot(store)
        self._shared: list[bytes] = []
        self._events: Iterator[_tree.Event] = iter(())
        self._link: Link | None = None

    def run_on_client(self, arguments: Sequence[str], *, may_move: bool, **options: Any) -> int:
        def settle(release: bytes, *paths: bytes) -> Answer:
            if may_move:
                raise Move(Placement(release, paths))
            return [release]

        return self._run(arguments, {"settle": settle}, options)

    def run_for_client(self, arguments: Sequence[str], placement: Placement, **options: Any) -> int:
        handlers: dict[str, Handler] = {
            "view": lambda: [self._scratch, self._folder, *placement.paths],
            "settle": lambda *_own: [placement.release],
            "unseen": _raising(Unseen),
        }
        return self._run(arguments, handlers, options)

    def stop(self) -> None:
        if self._link is not None:
            self._link.stop()

    def _run(self, arguments: Sequence[str], handlers: dict[str, Handler], options: dict[str, Any]) -> int:
        in_turn: dict[str, Handler] = {
            **handlers,
            "alone": _raising(Alone),
            "threads": lambda: [0 if self._pool.is_own else max(1, self._pool.threads())],
            "share": self._share,
            "submit": self._submit,
            "next": self._next,
            "publish": self._publish,
        }
        self._link = Link(self._snapshot, in_turn, {"disk": self._disk, "look": self._look})
        return self._link.run(arguments, **options)

    def _located(self, name: bytes) -> str:
        """As a worker can find it."""
        text = os.fsdecode(name)
        return text if protocol_of(text) else os.path.join(self._folder, text)

    def _shard(self, file: bytes) -> _tasks.Shard:
        name = self._located(file)
        return _tasks.Shard(self._store, name, self._snapshot.entry(name))

    def _disk(self, method: bytes, path: bytes, *arguments: bytes) -> Answer:
        return self._client.disk(os.fsdecode(method), os.fsdecode(path), *arguments)

    def _look(self, *fields: bytes) -> Answer:
        calls = [
            Call(os.fsdecode(file), _tasks.look, (self._store, os.fsdecode(file), task))
            for file, task in _groups(fields, 2)
        ]
        return [self._pool.result(job) for job in self._pool.submit(calls)]

    def _share(self, task: bytes) -> Answer:
        self._shared.append(task)
        return [len(self._shared) - 1]

    def _places(self, files_and_homes: list[tuple[bytes, bytes]]) -> dict[bytes, Staged]:
        located = [(self._located(file), self._located(home)) for file, home in files_and_homes]
        return dict(zip((file for file, _ in files_and_homes), self._client.places_for(located)))

    def _submit(self, merged: bytes, *fields: bytes) -> Answer:
        tasks = _groups(fields, 5)
        staged = self._places([(file, home) for _, file, _, _, home in tasks if home])
        orders = [
            _tasks.Order(command == b"fix", self._shard(file), int(dataset), own, staged.get(file))
            for command, file, dataset, own, _ in tasks
        ]
        self._events = _tree.carry_out(self._pool, orders, self._shared, merged=bool(merged))
        return []

    def _next(self) -> Answer:
        first, count, part = next(self._events)
        if part is None:
            return [first, count, ""]
        path = os.path.join(self._scratch, f"{uuid.uuid4().hex}.part")
        with blaming("write", path):
            Path(path).write_bytes(part)
        return [first, count, path]

    def _publish(self, *fields: bytes) -> Answer:
        files = _groups(fields, 4)
        staged = self._places(
            [
                (file, home)
                for file, home, target, changed in files
                if changed or protocol_of(os.fsdecode(file)) != protocol_of(os.fsdecode(target))
            ]
        )
        outputs, carried, homes = [], [], {}
        for file, shown_home, target, changed in files:
            shard, home = self._shard(file), self._located(shown_home)
            homes[home] = os.fsdecode(shown_home)
            if file in staged and not changed:
                carried.append(Call(shard.name, _tasks.carry, (shard, staged[file])))
            source = staged[file].name if file in staged else shard.name
            outputs.append(Output(shard.name, shard.entry, source, self._located(target), home))
        for job in self._pool.submit(carried):
            self._pool.result(job)
        backups = self._client.publish(outputs)
        return [join(homes[home], name).removeprefix("./") for home, name in backups.items()]


def _raising(exception: type[Exception]) -> Handler:
    def handler() -> Answer:
        raise exception

    return handler


def _groups(fields: Sequence[Any], size: int) -> list[tuple[Any, ...]]:
    return [tuple(fields[start : start + size]) for start in range(0, len(fields), size)]
