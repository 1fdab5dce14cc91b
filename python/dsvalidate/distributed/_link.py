"""Runs the binary, and answers what it asks. src/fs/cluster_link.h is the other end."""

from __future__ import annotations

import concurrent.futures
import contextlib
import os
import socket
import subprocess
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .._errors import Error
from .._locate import find_binary
from .._remote import wire
from .._remote.server import Answers, Server
from ._store import blaming

Handler = Callable[..., Sequence[object]]
_MOST_AT_ONCE = 256  # As many as the binary has threads.


class Link:
    """Questions about URLs go to `answers`.

    The binary may ask any number of things at once. Only a handler in `in_turn` runs on the caller's thread,
    where it has the signals, and where an exception other than Error ends the run.
    """

    def __init__(
        self,
        answers: Answers,
        in_turn: Mapping[str, Handler] | None = None,
        at_once: Mapping[str, Handler] | None = None,
    ) -> None:
        self._answers = answers
        self._in_turn: Mapping[str, Handler] = {"view": tuple, **(in_turn or {})}
        self._at_once = at_once or {}
        self._process: subprocess.Popen[bytes] | None = None

    def run(self, arguments: Sequence[str], env: Mapping[str, str] | None = None, **options: Any) -> int:
        """Returns the exit status, as Popen has it. The options are Popen's."""
        ours, theirs = socket.socketpair()
        ours.settimeout(None)
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(ours.close)
            with theirs, blaming("run", find_binary()):
                self._process = subprocess.Popen(
                    [find_binary(), *arguments],
                    pass_fds=[theirs.fileno()],
                    env={**(env or os.environ), "DSVALIDATE_CLUSTER": str(theirs.fileno())},
                    **options,
                )
            cleanup.callback(self._process.wait)
            cleanup.callback(self.stop)
            self._serve(ours)
            return self._process.wait()

    def stop(self) -> None:
        """From any thread. The binary has nothing to clean up: what a fix stages is Python's."""
        if self._process is not None:
            self._process.kill()

    def _serve(self, channel: socket.socket) -> None:
        server = Server(channel, lambda: self._answers)
        threads = concurrent.futures.ThreadPoolExecutor(_MOST_AT_ONCE)

        def answer(number: str, handler: Handler, fields: list[bytes], failures: type[Exception]) -> None:
            try:
                reply = ["ok", *handler(*fields)]
            except failures as error:
                reply = ["failed", str(error) or type(error).__name__]
            server.reply(number, reply)

        try:
            while request := wire.receive(channel):
                number, verb = map(os.fsdecode, request[:2])
                if verb in self._in_turn:
                    answer(number, self._in_turn[verb], request[3:], Error)
                elif verb in self._at_once:
                    threads.submit(answer, number, self._at_once[verb], request[3:], Exception)
                else:
                    server.take(request)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            server.close()
