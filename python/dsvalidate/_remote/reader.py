"""What is at a URL. These raise the store's own exceptions, and take nothing from a cache."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .backends import WEB, file_system, protocol_of

# What tells two versions of an object apart, in the words of each of fsspec's file systems. The best first.
_TAGS = ("ETag", "etag", "generation", "md5Hash", "mtime", "LastModified", "last_modified", "updated")
UNKNOWN_SIZE = -1


@dataclass(frozen=True)
class Entry:
    is_folder: bool
    size: int  # UNKNOWN_SIZE only in a listing.
    tag: str  # Empty where the store has none.

    def same_as(self, other: Entry | None) -> bool:
        return (
            other is not None and self.size == other.size and ("" in (self.tag, other.tag) or self == other)
        )


def info(url: str, options: Mapping[str, Any]) -> Entry:
    fs = file_system(url, options)
    if protocol_of(url) in WEB:
        from . import web

        return _entry(web.info(fs, url))
    fs.invalidate_cache(url)
    entry = _entry(fs.info(url))
    if entry.size == UNKNOWN_SIZE:
        raise OSError("the server does not tell its size")
    return entry


def entries(folder: str, options: Mapping[str, Any]) -> dict[str, Entry]:
    """By name. Of a file and a folder with one name, the folder counts."""
    fs = file_system(folder, options)
    if protocol_of(folder) in WEB:
        from . import web

        return {name: _entry(details) for name, details in web.entries(fs, folder).items()}
    fs.invalidate_cache(folder)
    itself = fs._strip_protocol(folder).rstrip("/")
    found = {}
    for details in sorted(fs.ls(folder, detail=True), key=lambda each: each["type"] == "directory"):
        path = details["name"].rstrip("/")
        name = path.rpartition("/")[2]
        if path == itself or name in ("", ".", ".."):
            continue
        with contextlib.suppress(FileNotFoundError):
            found[name] = _entry(fs.info(path) if details["type"] == "link" else details)
    return found


def read(url: str, options: Mapping[str, Any], start: int, end: int) -> bytes:
    """Fewer bytes only at the end of the file."""
    fs = file_system(url, options)
    if protocol_of(url) in WEB:
        from . import web

        return web.read(fs, url, start, end)
    return bytes(fs.cat_file(url, start=start, end=end))


def _entry(details: Mapping[str, Any]) -> Entry:
    if details["type"] == "directory":
        return Entry(True, 0, "")
    tag = next((str(details[key]).strip('"') for key in _TAGS if details.get(key)), "")
    return Entry(False, UNKNOWN_SIZE if details.get("size") is None else int(details["size"]), tag)
