"""The client's side of a command: where it runs, and what comes back."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from typing import IO, TYPE_CHECKING, Any

from .._binary import Outcome, environment, outcome_of
from .._errors import Error
from .._locate import find_binary
from .._remote.server import options_from_environment
from . import _relay
from ._coordinator import STEP_SUMMARY, Command, coordinate
from ._disk import Disk
from ._pool import Pool
from ._session import Alone, Move, Placement, Session, Unseen
from ._staging import Output, Staged, Staging
from ._store import Store, blaming

if TYPE_CHECKING:
    from distributed import Client


class Runner:
    def __init__(self, client: Client | str | None, storage_options: Mapping[str, Any] | None) -> None:
        if importlib.util.find_spec("distributed") is None or importlib.util.find_spec("fsspec") is None:
            raise Error("this needs Dask: install dsvalidate[dask]")
        self._client = client
        self._folder = os.getcwd()
        self._store = Store(options_from_environment() if storage_options is None else dict(storage_options))

    def run(self, arguments: Sequence[str]) -> Outcome:
        """Raises Error if the binary could not do its job."""
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as complaints:
            status = self._run(arguments, output, complaints)
            output.seek(0)
            complaints.seek(0)
            return outcome_of(status, output.read(), complaints.read())

    def attach(self, arguments: Sequence[str]) -> int:
        """With this process's own output. Returns the exit status."""
        status = self._run(arguments, sys.stdout.buffer, sys.stderr.buffer)
        return 128 - status if status < 0 else status

    def _run(self, arguments: Sequence[str], output: IO[bytes], complaints: IO[bytes]) -> int:
        options: dict[str, Any] = {"cwd": self._folder, "stdout": output, "stderr": complaints}
        with contextlib.suppress(Alone), contextlib.ExitStack() as cleanup:
            scratch = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="dsvalidate-"))
            home = cleanup.enter_context(contextlib.closing(_Home(self._store, self._folder, complaints)))
            pool = cleanup.enter_context(contextlib.closing(Pool(self._client)))

            def here(*, may_move: bool) -> int:
                session = Session(self._store, pool, home, self._folder, scratch)
                return session.run_on_client(arguments, may_move=may_move, **options)

            try:
                return here(may_move=not pool.is_own)
            except Move as move:
                placement = move.placement
            with contextlib.suppress(Unseen):
                status = self._on_a_worker(arguments, placement, pool, home, _variables(output, complaints))
                home.deliver(output)
                return status
            return here(may_move=False)
        return self._alone(arguments, options)

    def _on_a_worker(
        self,
        arguments: Sequence[str],
        placement: Placement,
        pool: Pool,
        home: _Home,
        variables: dict[str, str],
    ) -> int:
        command = Command(arguments, self._folder, variables, self._store, placement)
        dask = pool.connected()
        with blaming("run", "the command on a worker"):
            outcome = _relay.serve(dask, lambda name: dask.submit(coordinate, command, name, key=name), home)
        if isinstance(outcome, Exception):
            raise outcome
        return int(outcome)

    def _alone(self, arguments: Sequence[str], options: Mapping[str, Any]) -> int:
        with blaming("run", find_binary()):
            variables = environment(self._store.options)
            process = subprocess.Popen([find_binary(), *arguments], env=variables, **options)
        try:
            return process.wait()
        finally:
            process.terminate()  # Not kill(): a fix must get to clean up.
            process.wait()


def _variables(output: IO[bytes], complaints: IO[bytes]) -> dict[str, str]:
    settings = os.environ.get("YOLO_CONFIG_DIR") or os.environ.get("XDG_CONFIG_HOME")
    return {
        "DSVALIDATE_TERMINALS": "1" * output.isatty() + "2" * complaints.isatty(),
        "YOLO_CONFIG_DIR": settings or os.path.expanduser("~/.config"),
        **{name: os.environ.get(name, "") for name in ("TERM", "NO_COLOR")},
    }


class _Home:
    """What only the client does, wherever the binary runs: a _session.Client, and the taker of its output."""

    def __init__(self, store: Store, folder: str, complaints: IO[bytes]) -> None:
        self._staging = Staging(store)
        self._disk = Disk(folder)
        self._complaints = complaints
        self._published = False
        # Held back until the end, since another attempt starts afresh.
        self._held: dict[str, IO[bytes]] = {}

    def close(self) -> None:
        self._forget_output()
        self._staging.discard()

    def _forget_output(self) -> None:
        while self._held:
            self._held.popitem()[1].close()

    def begin(self) -> None:
        if self._published:
            raise Error("the fix is in place, but its report was lost with a worker; lint the result")
        self._forget_output()

    def disk(self, method: str, path: str, *arguments: bytes) -> Sequence[object]:
        return self._disk.call(method, path, *arguments)

    def places_for(self, files_and_homes: Sequence[tuple[str, str]]) -> list[Staged]:
        return [self._staging.place_for(file, home) for file, home in files_and_homes]

    def publish(self, outputs: Sequence[Output]) -> dict[str, str]:
        backups = self._staging.publish(outputs)
        self._published = bool(outputs)
        return backups

    def complain(self, text: bytes) -> None:
        self._complaints.write(text)
        self._complaints.flush()

    def take(self, name: str, piece: bytes) -> None:
        with blaming("write", "a temporary file"):
            if name not in self._held:
                self._held[name] = tempfile.TemporaryFile()  # noqa: SIM115
            self._held[name].write(piece)

    def deliver(self, output: IO[bytes]) -> None:
        for name, held in self._held.items():
            held.seek(0)
            if name == "output":
                shutil.copyfileobj(held, output)
                output.flush()
            elif summary := os.environ.get(STEP_SUMMARY):
                with blaming("write the job summary", summary), open(summary, "ab") as file:
                    shutil.copyfileobj(held, file)
