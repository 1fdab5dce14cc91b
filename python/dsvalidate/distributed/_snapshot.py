"""One run's view of the store."""

from __future__ import annotations

import bisect
import collections
import concurrent.futures
import contextlib
import os

from .._errors import Error
from ._store import THREADS, Entry, Store, join, name_of, parent_of, protocol_of

_BLOCK = 64 << 10
# Of the names in one folder, so many are asked for singly before the folder is listed instead.
_SINGLE_QUESTIONS = 8
_HEADS_AT_ONCE = 128


class Snapshot:
    """Asks each thing once. So all steps of a run agree on which version of a shard they mean."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._infos: dict[str, Entry | None] = {}
        self._listings: dict[str, dict[str, Entry]] = {}
        self._questions: collections.Counter[str] = collections.Counter()
        self._sorted: dict[str, list[str]] = {}
        self._heads: dict[str, concurrent.futures.Future[bytes]] = {}

    def info(self, name: str) -> Entry | None:
        if name not in self._infos:
            folder = parent_of(name)
            self._questions[folder] += 1
            if self._questions[folder] == _SINGLE_QUESTIONS and protocol_of(folder):
                # Reading may be allowed where listing is not.
                with contextlib.suppress(Error):
                    self.entries(folder)
            self._infos[name] = self._listings.get(folder, {}).get(name_of(name)) or self._store.info(name)
        return self._infos[name]

    def entries(self, folder: str) -> dict[str, Entry]:
        if folder not in self._listings:
            self._listings[folder] = self._store.entries(folder)
            self._sorted[folder] = sorted(self._listings[folder])
        return self._listings[folder]

    def read(self, url: str, start: int, end: int) -> bytes:
        """Discovery looks at the start of a file several times over, and then at that of the next."""
        if end > _BLOCK:
            return self._store.read(url, start, end)
        if url not in self._heads:
            with concurrent.futures.ThreadPoolExecutor(THREADS) as pool:
                urls = [url, *self._kin_after(url)]
                self._heads = {each: pool.submit(self._store.read, each, 0, _BLOCK) for each in urls}
        return self._heads[url].result()[start:end]

    def _kin_after(self, url: str) -> list[str]:
        """The next files of its folder that have its extension."""
        folder, extension = parent_of(url), os.path.splitext(url)[1]
        names = self._sorted.get(folder, [])
        first = bisect.bisect_right(names, name_of(url))
        return [
            join(folder, name)
            for name in names[first : first + _HEADS_AT_ONCE]
            if os.path.splitext(name)[1] == extension and self._listings[folder][name].size > 0
        ]
