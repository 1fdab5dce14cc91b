"""Answers the binary's questions about URLs, many at a time. src/fs/remote_link.h is the other end.

A request is its number, a verb, a URL and any arguments. An answer is that number and one of:

    ok ...        what was asked for
    absent
    unseen CAUSE  it is no file that may be read, or no folder that may be listed; it may still be there
    error CAUSE
"""

from __future__ import annotations

import contextlib
import functools
import json
import os
import socket
import threading
import uuid
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from .._errors import Error
from . import reader, wire
from .backends import CONNECTIONS, WEB, backend_of, cause_of, is_refusal, protocol_of, top_of

GREETING = "dsvalidate-remote 1"
OPTIONS = "DSVALIDATE_STORAGE_OPTIONS"
_LOGINS = 4  # To a server such as sftp's, which has a connection for each thread.

Answer = Sequence[object]


class Answers:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options = options
        self._readable: dict[str, str] = {}  # A file in each bucket.
        self._admitting: dict[str, bool] = {}

    def info(self, url: str) -> Answer:
        try:
            entry = reader.info(url, self._options)
        except (FileNotFoundError, NotADirectoryError):
            # A web server may have files under a path that it knows nothing of.
            return ["unseen", "it does not exist"] if protocol_of(url) in WEB else ["absent"]
        except Exception as error:
            if not is_refusal(error):
                raise
            return ["unseen", self._why_refused(url, error)]
        if not entry.is_folder:
            self._readable.setdefault(top_of(url), url)
        return ["ok", *_fields(entry)]

    def list(self, url: str) -> Answer:
        try:
            entries = reader.entries(url, self._options)
        except (FileNotFoundError, NotADirectoryError):
            return ["absent"]
        except Exception as error:
            if not is_refusal(error):
                raise
            self._check_access(url)
            return ["unseen", cause_of(error, url)]
        return ["ok", *(field for name, entry in entries.items() for field in (name, *_fields(entry)))]

    def read(self, url: str, start: str, end: str) -> Answer:
        content = reader.read(url, self._options, int(start), int(end))
        self._readable.setdefault(top_of(url), url)
        return ["ok", content]

    def _why_refused(self, url: str, refusal: Exception) -> str:
        """S3 tells only those who may list a bucket that a key is absent. Raises what is a real refusal."""
        folder, _, name = url.partition("?")[0].rpartition("/")
        if folder not in self._admitting:
            made_up = url.replace(f"{folder}/{name}", f"{folder}/{uuid.uuid4().hex}", 1)
            self._admitting[folder] = self._is_absent(made_up)
        if self._admitting[folder]:
            if self._is_absent(url):
                return "it does not exist"
            # A web server refuses a folder that it has no index of.
            if protocol_of(url) not in WEB or "." in name:
                raise refusal
        else:
            self._check_access(url)
        return f"access is denied, or it does not exist ({cause_of(refusal, url)})"

    def _check_access(self, url: str) -> None:
        """Raises if credentials have run out, which must not make every file absent."""
        if top_of(url) in self._readable:
            reader.info(self._readable[top_of(url)], self._options)

    def _is_absent(self, url: str) -> bool:
        try:
            reader.read(url, self._options, 0, 1)
        except FileNotFoundError:
            return True
        except Exception as error:
            if not is_refusal(error):
                raise
        return False


def _fields(entry: reader.Entry) -> Answer:
    size = "" if entry.size == reader.UNKNOWN_SIZE else entry.size
    return ["folder" if entry.is_folder else "file", size, entry.tag]


def options_from_environment() -> dict[str, Any]:
    with contextlib.suppress(ValueError):
        if isinstance(options := json.loads(os.environ.get(OPTIONS) or "{}"), dict):
            return options
    raise Error('the storage options are not a JSON object, such as {"anon": true}')


class Server:
    """Works on requests in threads of its own. `answers` is called for each."""

    def __init__(self, channel: socket.socket, answers: Callable[[], Answers]) -> None:
        self._channel = channel
        self._answers = answers
        self._sending = threading.Lock()
        self._pools = {True: ThreadPoolExecutor(CONNECTIONS), False: ThreadPoolExecutor(_LOGINS)}

    def take(self, request: Sequence[bytes]) -> None:
        number, verb, url, *arguments = map(os.fsdecode, request)
        try:
            handler = getattr(self._answers(), verb)
            self._pools[bool(backend_of(url).async_impl)].submit(self._work, number, handler, url, arguments)
        except Exception as error:
            # Not from this thread: the binary may be waiting to send, and so not be reading.
            self._pools[True].submit(self.reply, number, ["error", cause_of(error, url)])

    def reply(self, number: str, answer: Answer) -> None:
        with self._sending:
            wire.send(self._channel, [number, *answer])

    def close(self) -> None:
        for pool in self._pools.values():
            pool.shutdown(wait=False, cancel_futures=True)

    def _work(self, number: str, handler: Callable[..., Answer], url: str, arguments: Sequence[str]) -> None:
        try:
            self.reply(number, handler(url, *arguments))
        except BaseException as error:
            self.reply(number, ["error", cause_of(error, url)])


def main() -> None:
    """The socket is standard input."""
    channel = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    server = Server(channel, functools.cache(lambda: Answers(options_from_environment())))
    wire.send(channel, [GREETING])
    while request := wire.receive(channel):
        server.take(request)
    os._exit(0)
