"""http and https, on the session and settings of fsspec's file system for them.

Its own calls will not do: they take any failure for a missing file, and a whole file for the range asked for.
"""

from __future__ import annotations

import asyncio
import html.parser
import os
import re
import tempfile
import urllib.parse
from collections.abc import Awaitable, Callable
from typing import IO, Any, TypeVar

import aiohttp
import yarl
from fsspec.asyn import sync

_T = TypeVar("_T")
_ATTEMPTS = 3
_TIMEOUT = aiohttp.ClientTimeout(sock_connect=30, sock_read=60)
_SMALL = 256 << 10
_MOST_COPIES = 64
# Large files from a server that ignores ranges. Only fsspec's event loop touches this.
_copies: dict[str, asyncio.Future[IO[bytes]]] = {}


def info(fs: Any, url: str) -> dict[str, Any]:
    """By GET, since a signed URL allows nothing else."""

    async def describe(response: aiohttp.ClientResponse) -> dict[str, Any]:
        is_page = response.content_type == "text/html" and response.status != 416
        if is_page and (response.url.path.endswith("/") or "." not in yarl.URL(url).name):
            return {"type": "directory"}
        total = response.headers.get("Content-Range", "").rpartition("/")[2]
        if response.status == 416:
            size = 0
        elif total.isdigit():
            size = int(total)
            await response.read()  # So that the connection is used again.
        elif response.status == 206:
            raise OSError("the server does not tell its size")
        elif response.content_length is None or "Content-Encoding" in response.headers:
            size = os.fstat((await _copy_of(url, response)).fileno()).st_size
        else:
            size = response.content_length
        tag = response.headers.get("ETag") or response.headers.get("Last-Modified")
        return {"type": "file", "size": size, "ETag": tag}

    return _get(fs, url, "bytes=0-0", describe)


def read(fs: Any, url: str, start: int, end: int) -> bytes:
    async def from_copy(copy: Awaitable[IO[bytes]]) -> bytes:
        return os.pread((await copy).fileno(), end - start, start)

    async def take(response: aiohttp.ClientResponse) -> bytes:
        if response.status != 200:
            return b"" if response.status == 416 else await response.read()
        if response.content_length is not None and response.content_length <= _SMALL:
            return bytes(await response.read())[start:end]
        return await from_copy(_copy_of(url, response))

    if (copy := _copies.get(url)) is not None:
        return bytes(sync(fs.loop, from_copy, copy))
    return _get(fs, url, f"bytes={start}-{end - 1}", take)


def entries(fs: Any, folder: str) -> dict[str, dict[str, Any]]:
    """From the server's index page. PermissionError where there is none, since its files may be there."""

    async def parse(response: aiohttp.ClientResponse) -> dict[str, dict[str, Any]]:
        text = await response.text(errors="replace") if response.content_type == "text/html" else ""
        # Any other page would pass for a folder with few files, or none.
        if not re.search(r"Index of /|Directory listing (for|of)", text[:4096]):
            raise FileNotFoundError
        links = _Links()
        links.feed(text)
        base = str(response.url).partition("?")[0].rstrip("/") + "/"
        start = urllib.parse.unquote(base)
        found = {}
        for link in links.found:
            target = urllib.parse.unquote(re.split("[?#]", urllib.parse.urljoin(base, link))[0])
            name, slash, below = target.removeprefix(start).partition("/")
            if target.startswith(start) and name not in ("", ".", "..") and not below:
                found[name] = {"type": "directory" if slash else "file"}
        return found

    path, mark, query = folder.partition("?")
    try:
        return _get(fs, f"{path.rstrip('/')}/{mark}{query}", "", parse)
    except FileNotFoundError as error:
        raise PermissionError("the server has no index of it") from error


class _Links(html.parser.HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found += [value for name, value in attrs if (tag, name) == ("a", "href") and value]


def _get(fs: Any, url: str, span: str, use: Callable[[aiohttp.ClientResponse], Awaitable[_T]]) -> _T:
    target = yarl.URL(urllib.parse.quote(url, safe="%/:=&?~+!$,;'@()*[]"), encoded=True)
    headers = {**fs.kwargs.get("headers", {}), "Accept-Encoding": "identity"}
    settings = {"timeout": _TIMEOUT, **fs.kwargs, "headers": {**headers, "Range": span} if span else headers}

    async def attempt() -> _T:
        async with (await fs.set_session()).get(target, **settings) as response:
            status = f"the server answers {response.status} {response.reason}"
            if response.status in (404, 410):
                raise FileNotFoundError(status)
            if response.status in (400, 401, 403, 405):
                raise PermissionError(status)
            if response.status not in (200, 206, 416):
                raise ConnectionError(status)
            return await use(response)

    async def persist() -> _T:
        for pause in range(1, _ATTEMPTS):
            try:
                return await attempt()
            except (aiohttp.ClientError, ConnectionError, asyncio.TimeoutError):
                await asyncio.sleep(pause / 4)
        return await attempt()

    result: _T = sync(fs.loop, persist)
    return result


async def _copy_of(url: str, response: aiohttp.ClientResponse) -> IO[bytes]:
    """Else each piece of the file would cost a download of all before it."""

    async def download() -> IO[bytes]:
        copy = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            async for piece in response.content.iter_any():
                copy.write(piece)
            copy.flush()
        except BaseException:
            _copies.pop(url, None)
            raise
        return copy

    if url not in _copies:
        if len(_copies) == _MOST_COPIES:
            del _copies[next(iter(_copies))]
        _copies[url] = asyncio.ensure_future(download())
    return await _copies[url]
