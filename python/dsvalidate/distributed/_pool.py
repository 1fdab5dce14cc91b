"""Dask's side of a run."""

from __future__ import annotations

import contextlib
import logging
import uuid
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from .._errors import Error
from ._store import blaming

if TYPE_CHECKING:
    from distributed import Client


class Call(NamedTuple):
    file: str
    function: Callable[..., Any]
    arguments: tuple[Any, ...]


class Pool:
    """Connects, or starts a cluster, only once there is something to run."""

    def __init__(self, client: Client | str | None) -> None:
        self._given = client
        self._client: Client | None = None
        self._cleanup = contextlib.ExitStack()

    def close(self) -> None:
        self._client = None
        self._cleanup.close()

    def _connected(self) -> Client:
        if self._client is None:
            self._client = self._connect()
            # No error, as a cluster that scales gets its workers once it has tasks.
            if not self._client.nthreads():
                logging.getLogger("dsvalidate").warning(
                    "The Dask cluster has no workers yet; waiting for one."
                )
        return self._client

    def _connect(self) -> Client:
        import dask
        import distributed

        if isinstance(self._given, distributed.Client):
            return self._given
        if self._given is None:
            with contextlib.suppress(ValueError):
                current: Client = distributed.default_client()
                return current
        target = self._given or dask.config.get("scheduler-address", None)
        if target is None:
            target = self._cleanup.enter_context(_local_cluster())
        with blaming("reach the scheduler", str(target)):
            client: Client = self._cleanup.enter_context(distributed.Client(target, set_as_default=False))
        return client

    def constant(self, value: bytes) -> Any:
        """For the arguments of many calls. Unlike scattered data, it survives the worker that holds it."""
        return self._connected().submit(bytes, value, key=f"dsvalidate-settings-{uuid.uuid4().hex}")

    def results(self, calls: Sequence[Call]) -> Iterator[tuple[int, Any]]:
        """Each call's number and result, as they come. The first failure is an Error that names its file."""
        if not calls:
            return
        import distributed

        client = self._connected()
        run = uuid.uuid4().hex
        futures = client.map(
            _call,
            [call.function for call in calls],
            [list(call.arguments) for call in calls],
            key=[f"dsvalidate-{call.function.__name__}-{run}-{n}" for n, call in enumerate(calls)],
            retries=2,
        )
        pending = {future: number for number, future in enumerate(futures)}
        self._cleanup.callback(lambda: client.cancel(list(pending)))
        for future in distributed.as_completed(futures, loop=client.loop):
            number = pending[future]
            try:
                result = future.result()
            except Error as error:
                raise Error(str(error)) from None
            except (Exception, distributed.CancelledError) as error:
                raise Error(f"the task for {calls[number].file} failed: {error!r}") from error
            del pending[future]
            future.release()
            yield number, result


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
