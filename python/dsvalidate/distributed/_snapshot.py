"""One run's view of the store."""

from __future__ import annotations

import collections
import contextlib

from .._errors import Error
from ._store import Entry, Store, name_of, parent_of, protocol_of

_BLOCK = 64 << 10
# Of the names in one folder, so many are asked for singly before the folder is listed instead.
_SINGLE_QUESTIONS = 8


class Snapshot:
    """Asks each thing once. So all steps of a run agree on which version of a shard they mean."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._infos: dict[str, Entry | None] = {}
        self._listings: dict[str, dict[str, Entry]] = {}
        self._questions: collections.Counter[str] = collections.Counter()
        self._heads: dict[str, bytes] = {}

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
        return self._listings[folder]

    def read(self, url: str, start: int, end: int) -> bytes:
        """Discovery looks at the start of a file several times over."""
        if end > _BLOCK:
            return self._store.read(url, start, end)
        if url not in self._heads:
            self._heads[url] = self._store.read(url, 0, _BLOCK)
        return self._heads[url][start:end]
