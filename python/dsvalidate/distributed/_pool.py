"""Dask's side of a run."""

from __future__ import annotations

import contextlib
import logging
import threading
import uuid
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from .._errors import Error
from .._remote.backends import without_secrets
from ._store import blaming

if TYPE_CHECKING:
    from distributed import Client, Future


class Call(NamedTuple):
    file: str  # The first that it is for.
    function: Callable[..., Any]
    arguments: tuple[Any, ...]


class Job(NamedTuple):
    file: str
    future: Future[Any]


class Pool:
    """Connects, or starts a cluster, only once there is something to run. Safe from any thread."""

    def __init__(self, client: Client | str | None) -> None:
        import dask
        import distributed

        if client is None:
            with contextlib.suppress(ValueError):
                client = distributed.default_client()
        self._given = client or dask.config.get("scheduler-address", None)
        self._client: Client | None = None
        self._futures: weakref.WeakSet[Future[Any]] = weakref.WeakSet()
        self._closed = False
        self._lock = threading.RLock()
        self._cleanup = contextlib.ExitStack()

    @property
    def is_own(self) -> bool:
        """Whether its workers would be threads of this process."""
        return self._given is None

    def close(self) -> None:
        with self._lock, self._cleanup:
            self._closed = True
            waiting = [future for future in self._futures if future.status == "pending"]
            if waiting and self._client is not None:
                self._client.cancel(waiting)

    def connected(self) -> Client:
        with self._lock:
            if self._closed:
                raise Error("interrupted")
            if self._client is None:
                self._client = self._connect()
                # No error, as a cluster that scales gets its workers once it has tasks.
                if not self._client.nthreads():
                    logging.getLogger("dsvalidate").warning(
                        "The Dask cluster has no workers yet; waiting for one."
                    )
            return self._client

    def _connect(self) -> Client:
        import distributed

        if isinstance(self._given, distributed.Client):
            return self._given
        target = self._given or self._cleanup.enter_context(_local_cluster())
        with blaming("reach the scheduler", str(target)):
            client: Client = self._cleanup.enter_context(distributed.Client(target, set_as_default=False))
        return client

    def threads(self) -> int:
        return sum(self.connected().nthreads().values())

    def constant(self, value: bytes) -> Any:
        """For the arguments of many calls. Unlike scattered data, it survives the worker that holds it."""
        return self.connected().submit(bytes, value, key=f"dsvalidate-settings-{uuid.uuid4().hex}")

    def submit(self, calls: Sequence[Call]) -> list[Job]:
        if not calls:
            return []
        run = uuid.uuid4().hex
        with self._lock:
            futures = self.connected().map(
                _call,
                [call.function for call in calls],
                [list(call.arguments) for call in calls],
                key=[f"dsvalidate-{call.function.__name__}-{run}-{n}" for n, call in enumerate(calls)],
                retries=2,
            )
            self._futures.update(futures)
        return [Job(call.file, future) for call, future in zip(calls, futures)]

    def completed(self, jobs: Sequence[Job]) -> Iterator[int]:
        """Each one's number, as they end. Their results stay on the workers. A failure is as for result()."""
        import distributed

        numbers = {job.future: number for number, job in enumerate(jobs)}
        for future in distributed.as_completed(numbers, loop=self.connected().loop):
            if future.status in ("error", "cancelled"):
                self.result(jobs[numbers[future]])
            yield numbers[future]

    def sizes(self, jobs: Sequence[Job]) -> list[int]:
        """The bytes of each one's result, as Dask reckons them."""
        sizes = self.connected().nbytes([job.future.key for job in jobs], summary=False)
        return [max(0, sizes[job.future.key]) for job in jobs]

    def result(self, job: Job) -> Any:
        """Takes it off the workers. A failure is an Error that names the file."""
        import distributed

        try:
            return job.future.result()
        except Error as error:
            raise Error(without_secrets(str(error), job.file)) from None
        except (Exception, distributed.CancelledError) as error:
            message = f"the task for {job.file}, and any files after it, failed: {error!r}"
            raise Error(without_secrets(message, job.file)) from error
        finally:
            job.future.release()


def _local_cluster() -> Any:
    """Threads will do, as the work is in the binary; and processes would run the user's script again."""
    import distributed
    from distributed.comm.inproc import global_manager

    # Only a label. To find one, Dask would look up the route to a public address, and warn when offline.
    vars(global_manager)["_ip"] = vars(global_manager).get("_ip") or "127.0.0.1"
    return distributed.LocalCluster(
        processes=False,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        worker_dashboard_address="127.0.0.1:0",
        silence_logs=logging.CRITICAL,
    )


def _call(function: Callable[..., Any], arguments: list[Any]) -> Any:
    return function(*arguments)
