"""Runs commands, and takes their wall time, CPU time and peak memory."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Union

from datasets import Dataset

BENCH = Path(__file__).resolve().parent
Arguments = Sequence[Union[str, Path]]


@dataclass(frozen=True)
class Cost:
    name: str
    wall: float  # Seconds.
    cpu: float  # Seconds, user and system, of all threads.
    memory: int  # Bytes resident at the peak.


@dataclass(frozen=True)
class Command:
    name: str
    arguments: Arguments
    says: str = ""  # Part of its output, which shows that it did the whole job.
    clean_up: Callable[[], None] = lambda: None  # After each run, and not timed.


def watched(command: Command, keep_output: bool) -> tuple[str, int]:
    """Output and peak memory. A child's peak starts at its parent's, so GNU time stands in between."""
    with tempfile.NamedTemporaryFile("r") as report:
        done = subprocess.run(
            [Path(sys.prefix) / "bin/time", "--quiet", "--format=%M", "-o", report.name, *command.arguments],
            stdout=subprocess.PIPE if keep_output else subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        command.clean_up()
        output = done.stdout or ""
        if done.returncode != 0 or command.says not in output:
            sys.exit(f"{command.name} did not do its job:\n{output[-500:]}{done.stderr}")
        return output, int(report.read()) * 1024


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command: Command) -> tuple[float, float]:
    cpu, wall = children_cpu(), time.perf_counter()
    subprocess.run(command.arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    spent = time.perf_counter() - wall, children_cpu() - cpu
    command.clean_up()
    return spent


def side_by_side(*commands: Command, runs: int = 5) -> list[Cost]:
    """A first run warms the cache and gives the memory. Then they take turns, and the best run counts."""
    memory = [watched(command, keep_output=bool(command.says))[1] for command in commands]
    rounds = [[timed(command) for command in commands] for _ in range(runs)]
    best = [min(times) for times in zip(*rounds)]
    return [Cost(c.name, wall, cpu, peak) for c, (wall, cpu), peak in zip(commands, best, memory)]


def peer(name: str, function: str, dataset: Dataset, python: str = sys.executable, runs: int = 5) -> Cost:
    """One of peers.py, which times itself so that its imports do not count. Its memory includes them."""
    command = Command(name, [python, "-B", BENCH / "peers.py", function, dataset.path, str(runs)])
    output, memory = watched(command, keep_output=True)
    seen, wall, cpu = min(json.loads(output), key=lambda timing: timing[1])
    if seen != dataset.images:
        sys.exit(f"{name} saw {seen} of {dataset.images} images")
    return Cost(name, wall, cpu, memory)


def dsvalidate(*arguments: Union[str, Path]) -> Arguments:
    return [os.environ["DSVALIDATE"], *arguments]
