"""The task that runs a whole command on a worker, so that the client only has its report."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast

from .._errors import Error
from ._pool import Pool
from ._relay import Caller
from ._session import Alone, Client, Placement, Session, Unseen
from ._store import Store
from ._tasks import scratch

if TYPE_CHECKING:
    import distributed

STEP_SUMMARY = "GITHUB_STEP_SUMMARY"
_PIECE = 1 << 20


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str]
    folder: str  # The client's current one.
    variables: Mapping[str, str]  # Those of the client's that the binary heeds.
    store: Store
    placement: Placement


def coordinate(command: Command, relay: str) -> None:
    """It finishes with the exit status, or with the exception that says where else the command must run."""
    from distributed import worker_client

    with contextlib.ExitStack() as cleanup:
        # This gives up the worker's thread, which the command's own tasks may need.
        dask = cleanup.enter_context(worker_client())
        client = cleanup.enter_context(contextlib.closing(Caller(dask, relay)))
        pool = cleanup.enter_context(contextlib.closing(Pool(dask)))
        folder = cleanup.enter_context(scratch("the command"))
        session = Session(command.store, pool, cast(Client, client), command.folder, str(folder))
        cleanup.enter_context(_unless_wanted(dask, [session.stop, client.cut, pool.close]))
        client.begin()
        try:
            outcome: int | Exception = _run(command, session, client, folder)
        except (Alone, Unseen) as elsewhere:
            outcome = elsewhere
        client.finish(outcome)


def _run(command: Command, session: Session, client: Caller, folder: Path) -> int:
    files = {name: folder / name for name in ("output", "summary")}
    files["summary"].touch()
    variables = {
        **os.environ,
        **command.variables,
        "TMPDIR": str(folder),
        STEP_SUMMARY: str(files["summary"]),
    }
    with files["output"].open("wb") as output, _passed_on(client.complain) as complaints:
        status = session.run_for_client(
            command.arguments,
            command.placement,
            env=variables,
            cwd=command.folder if os.access(command.folder, os.X_OK) else folder,
            stdout=output,
            stderr=complaints,
        )
    for name, path in files.items():
        with path.open("rb") as file:
            while piece := file.read(_PIECE):
                client.take(name, piece)
    return status


@contextlib.contextmanager
def _passed_on(take: Callable[[bytes], None]) -> Iterator[IO[bytes]]:
    """A pipe whose bytes are taken as they come, as those of a progress bar must be."""
    source, sink = os.pipe()

    def pass_on() -> None:
        with open(source, "rb", buffering=0) as pipe, contextlib.suppress(Error):
            while piece := pipe.read(_PIECE):
                take(piece)

    thread = threading.Thread(target=pass_on, daemon=True)
    thread.start()
    try:
        with open(sink, "wb") as pipe:
            yield pipe
    finally:
        thread.join()


@contextlib.contextmanager
def _unless_wanted(dask: distributed.Client, stops: Sequence[Callable[[], Any]]) -> Iterator[None]:
    """Dask cannot stop a task that has started. So this one asks whether its client still wants it."""
    from distributed import get_worker

    address, key, over = get_worker().address, get_worker().get_current_task(), threading.Event()

    def watch() -> None:
        with contextlib.suppress(Exception):  # Without its scheduler, it is not wanted either.
            while not over.wait(1) and key in dask.processing([address]).get(address, ()):
                pass
        for stop in [] if over.is_set() else stops:
            with contextlib.suppress(Exception):
                stop()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        over.set()
