"""Lets a task call the client's methods. Both reach the scheduler, and need not reach each other."""

from __future__ import annotations

import contextlib
import pickle
import threading
import uuid
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._errors import Error

if TYPE_CHECKING:
    from distributed import Client, Future

_WAKE = b""


class Caller:
    """On a worker, it stands for the object that serve() has. Safe from any thread.

    Dask runs a task again if its worker dies, so each attempt has a queue of its own for its answers.
    """

    def __init__(self, client: Client, name: str) -> None:
        from distributed import Queue

        self._requests = Queue(name, client)
        self._answers = Queue(f"{name}-{uuid.uuid4().hex}", client)
        self._turn = threading.Lock()
        self._cut = False

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            with self._turn:
                if not self._cut:
                    self._requests.put(pickle.dumps((self._answers.name, method, arguments), 4))
                answer = _WAKE if self._cut else self._answers.get()
            failure, value = pickle.loads(answer) if answer else ("the client has gone", None)
            if failure:
                raise Error(failure)
            return value

        return call

    def cut(self) -> None:
        """This call and all later ones fail."""
        self._cut = True
        self._answers.put(_WAKE)

    def close(self) -> None:
        self._requests.close()
        self._answers.close()


def serve(client: Client, start: Callable[[str], Future[Any]], target: Any) -> Any:
    """Starts a task with a name for its Caller. Each attempt calls target.begin() first.

    Returns what it passes to finish(), its last call. A result would be made again if its worker died.
    """
    from distributed import Queue

    requests = Queue(f"dsvalidate-{uuid.uuid4().hex}", client)
    over = threading.Event()

    def wake(done: Future[Any]) -> None:
        if done.status != "finished" and not over.is_set():
            with contextlib.suppress(Exception):  # The client may have closed.
                requests.put(_WAKE)

    with contextlib.ExitStack() as cleanup:
        cleanup.callback(requests.close)
        task = start(requests.name)
        cleanup.callback(task.release)
        cleanup.callback(over.set)
        task.add_done_callback(wake)
        answers = None
        while request := requests.get():
            sender, method, arguments = pickle.loads(request)
            if method == "begin":
                answers = Queue(sender, client)
                cleanup.callback(answers.close)
            if answers is None or sender != answers.name:
                continue  # From an attempt that the scheduler has given up.
            if method == "finish":
                answers.put(pickle.dumps(("", None), 4))
                return arguments[0]
            try:
                answer = "", getattr(target, method)(*arguments)
            except Error as error:
                answer = str(error), None
            answers.put(pickle.dumps(answer, 4))
        return task.result()
