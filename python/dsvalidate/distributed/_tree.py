"""Groups shards into tasks, and merges their parts as a tree on the workers."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Optional

from . import _tasks
from ._pool import Call, Job, Pool

# A task has consecutive shards of one dataset: enough that the scheduler's cost for each is small, and few
# enough that every thread has several tasks.
MOST_SHARDS = 32
MOST_SHARD_BYTES = 1 << 30
TASKS_FOR_A_THREAD = 4
# A worker holds a part in memory, and its rows only add up. So the tree may end in several tops.
MOST_BRANCHES = 16
MOST_PART_BYTES = 64 << 20

# The number of an order, how many there are from there on, and their part. Without one, they have been read.
Event = tuple[int, int, Optional[bytes]]


class _Branch(NamedTuple):
    first: int
    orders: int
    job: Job


def carry_out(
    pool: Pool, orders: Sequence[_tasks.Order], shared: Sequence[bytes], *, merged: bool
) -> Iterator[Event]:
    """`shared` has the start of each dataset's tasks. Unless `merged`, each order has a part of its own."""
    settings = {dataset: pool.constant(shared[dataset]) for dataset in {order.dataset for order in orders}}
    most = min(MOST_SHARDS, 1 + len(orders) // (TASKS_FOR_A_THREAD * max(1, pool.threads())))
    sizes = [order.shard.entry.size for order in orders]
    groups = _runs([order.dataset for order in orders], sizes, most, MOST_SHARD_BYTES)

    def call(first: int, function: Callable[..., Any], *arguments: Any) -> Call:
        order = orders[first]
        return Call(order.shard.name, function, (settings[order.dataset], *arguments))

    jobs = pool.submit([call(run.start, _tasks.work, _tasks.Group(orders[run], merged)) for run in groups])
    branches = [_Branch(run.start, run.stop - run.start, job) for run, job in zip(groups, jobs)]
    for branch in (branches[number] for number in pool.completed(jobs)):
        yield branch.first, branch.orders, None
        if not merged:
            yield from ((n, 1, part) for n, part in enumerate(pool.result(branch.job), branch.first))
    if not merged:
        return

    def join(run: Sequence[_Branch]) -> Call:
        return call(run[0].first, _tasks.merge, orders[run[0].first], *(each.job.future for each in run))

    while True:
        datasets = [orders[each.first].dataset for each in branches]
        sizes = pool.sizes([each.job for each in branches])
        runs = [branches[run] for run in _runs(datasets, sizes, MOST_BRANCHES, MOST_PART_BYTES)]
        if len(runs) == len(branches):
            break
        branches = _next_level(pool, runs, join)
    for branch in branches:
        yield branch.first, branch.orders, pool.result(branch.job)[0]


def _next_level(
    pool: Pool, runs: Sequence[Sequence[_Branch]], join: Callable[[Sequence[_Branch]], Call]
) -> list[_Branch]:
    forks = [run for run in runs if len(run) > 1]
    jobs = pool.submit([join(run) for run in forks])
    # Dask drops these parts once they are merged, and makes them again if their merge is lost.
    for run in forks:
        for each in run:
            each.job.future.release()
    list(pool.completed(jobs))
    made = iter(jobs)
    return [
        _Branch(run[0].first, sum(each.orders for each in run), next(made)) if len(run) > 1 else run[0]
        for run in runs
    ]


def _runs(datasets: Sequence[int], sizes: Sequence[int], most: int, most_bytes: int) -> list[slice]:
    """Cuts a list into stretches of one dataset each, by the dataset and the bytes of each item."""
    starts, held = [0], 0
    for at, size in enumerate(sizes):
        if at > 0 and (
            datasets[at] != datasets[at - 1] or at - starts[-1] == most or held + size > most_bytes
        ):
            starts.append(at)
            held = 0
        held += size
    return [slice(start, end) for start, end in zip(starts, [*starts[1:], len(sizes)])]
