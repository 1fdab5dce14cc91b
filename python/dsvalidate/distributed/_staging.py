"""The output of a fix, from the workers' uploads until it appears."""

from __future__ import annotations

import collections
import concurrent.futures
import contextlib
import os
import re
import signal
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from .._errors import Error
from .._remote.backends import protocol_of
from .._remote.reader import Entry
from ._store import THREADS, Store, blaming, join, name_of, parent_of

BACKUPS = ".dsvalidate-backup"
_OPEN = "open"
_NOTICE = ".dsvalidate-unfinished"  # As in src/lint/leftovers.cpp.

Item = TypeVar("Item")


@dataclass(frozen=True)
class Staged:
    """Where one file waits."""

    name: str

    def fill(self, store: Store, path: str) -> None:
        store.upload(path, self.name)
        # Dask cannot stop a task that has started, so this one may have outlived a run that failed.
        if store.info(join(parent_of(self.name), _OPEN)) is None:
            store.remove(self.name)


@dataclass(frozen=True)
class Output:
    file: str
    entry: Entry  # Of `file`, as it was read.
    source: str  # What is to appear: a staged file, or `file` itself.
    target: str
    home: str


class Staging:
    """A hidden folder beside each output."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._folders: dict[str, str] = {}
        self._files: dict[str, Staged] = {}

    def place_for(self, file: str, home: str) -> Staged:
        if home not in self._folders:
            self._folders[home] = join(home, f".dsvalidate-dask-{uuid.uuid4().hex}")
            self._store.write(join(self._folders[home], _OPEN), b"")
        if file not in self._files:
            self._files[file] = Staged(join(self._folders[home], str(len(self._files))))
        return self._files[file]

    def publish(self, outputs: Sequence[Output]) -> dict[str, str]:
        """Returns the name of the backup in each home. After a failure or Ctrl-C it puts back what it can."""
        _each(lambda output: self._store.require_unchanged(output.file, output.entry), outputs)
        with _signals_held() as stop_if_asked:
            return self._put_in_place(outputs, stop_if_asked)

    def _put_in_place(self, outputs: Sequence[Output], stop_if_asked: Callable[[], None]) -> dict[str, str]:
        store = self._store
        in_place = [output for output in outputs if output.target == output.file]
        backups = {home: self._next_backup(home) for home in dict.fromkeys(each.home for each in in_place)}
        originals = {
            each.file: join(join(each.home, backups[each.home]), name_of(each.file)) for each in in_place
        }
        folders = {parent_of(name) for name in [*originals.values(), *(each.target for each in outputs)]}
        notices = _notices(outputs, originals)
        made: list[str] = []  # Names that were free.
        replaced: list[Output] = []
        mixed: set[str] = set()  # Notices that must stay, since --force keeps no backup.

        def back_up(file: str) -> None:
            stop_if_asked()
            store.copy(file, originals[file])
            made.append(originals[file])

        def announce(notice: str) -> None:
            if store.info(notice) is None:
                made.append(notice)
            store.write(notice, os.fsencode(notices[notice]))

        def put(output: Output) -> None:
            stop_if_asked()
            if output.file in originals:
                replaced.append(output)
                store.copy(output.source, _followed(output.file))
                return
            is_new = store.info(output.target) is None
            store.copy(output.source, output.target)
            if is_new:
                made.append(output.target)
            else:
                mixed.add(join(parent_of(output.target), _NOTICE))

        try:
            _each(store.make_folder, folders)
            _each(back_up, originals)
            _each(announce, notices)
            _each(put, outputs)
            stop_if_asked()
        except Error as error:
            try:
                _each(lambda output: self._restore(output, originals[output.file]), replaced)
                _each(store.remove, [name for name in made if name not in notices])
                _each(store.remove, [name for name in made if name in notices and name not in mixed])
            except Error as second:
                kept = "".join(f"\n  the originals are in {join(*backup)}" for backup in backups.items())
                raise Error(
                    f"{error}\n  undoing the fix failed too, so only some shards are new: {second}{kept}"
                ) from error
            for folder in [*folders, *(join(home, BACKUPS) for home in backups)]:
                store.remove_if_empty(folder)
            raise
        _each(store.remove, notices)
        return backups

    def _restore(self, output: Output, backup: str) -> None:
        """A write that reported failure may still have been made, so the file itself is asked."""
        if not output.entry.tag or self._store.info(output.file) != output.entry:
            self._store.copy(backup, _followed(output.file))

    def _next_backup(self, home: str) -> str:
        taken = [int(name) for name in self._store.entries(join(home, BACKUPS)) if name.isdecimal()]
        return f"{BACKUPS}/{max(taken, default=0) + 1}"

    def discard(self) -> None:
        for folder in self._folders.values():
            # The failure that led here, if any, is the one to report.
            with contextlib.suppress(Error):
                self._store.remove(join(folder, _OPEN))
                _each(self._store.remove, [join(folder, name) for name in self._store.entries(folder)])
                self._store.remove_if_empty(folder)
        self._folders.clear()
        self._files.clear()


def _notices(outputs: Sequence[Output], originals: Mapping[str, str]) -> dict[str, str]:
    """The text of a file for each folder that would be half new if this process were killed."""
    counts = collections.Counter(parent_of(output.target) for output in outputs)
    notices = {}
    for output in outputs:
        folder = parent_of(output.target)
        if counts[folder] < 2:
            continue
        way_out = (
            f"copy the files in {parent_of(originals[output.file])} over those here, delete this file"
            if output.file in originals
            else "delete this file and the fixed shards"
        )
        notices[join(folder, _NOTICE)] = (
            "dsvalidate-dask is putting fixed shards here. Each is whole, but only some are new.\n"
            f"If it is no longer running, {way_out}, and run the fix again.\n"
        )
    return notices


def _followed(file: str) -> str:
    """In place, a symbolic link stays and its target is replaced, unless that is a file of a shared store."""
    if protocol_of(file):
        return file
    real = os.path.realpath(file)
    # As is_stored in src/fs/file_tools.h.
    with blaming("read", file):
        stored = not os.stat(real).st_mode & 0o222 or re.fullmatch("[0-9a-f]{30,}", name_of(real))
    return file if stored else real


@contextlib.contextmanager
def _signals_held() -> Iterator[Callable[[], None]]:
    """Ctrl-C and SIGTERM wait until the end. Gives a function that raises Error once one has come."""
    held: list[int] = []

    def stop_if_asked() -> None:
        if held:
            raise Error("interrupted")

    def deliver() -> None:
        if held:
            signal.raise_signal(held[0])

    with contextlib.ExitStack() as cleanup:
        cleanup.callback(deliver)
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) not in (None, signal.SIG_IGN):
                    usual = signal.signal(number, lambda number, _frame: held.append(number))
                    cleanup.callback(signal.signal, number, usual)
        yield stop_if_asked


def _each(action: Callable[[Item], None], items: Iterable[Item]) -> None:
    """Several at a time. A failure leaves none out."""
    with concurrent.futures.ThreadPoolExecutor(THREADS) as pool:
        futures = [pool.submit(action, item) for item in items]
    for future in futures:
        future.result()
