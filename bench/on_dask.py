"""Measures lint on one Dask worker, and prints the fields of some Costs.

on_dask.py speed FOLDER IMAGES       shards, from a local S3 server. CPU is the client's and the scheduler's
on_dask.py client [PATH IMAGES]...   the client's own CPU and peak memory, for each dataset on the disk
"""

import contextlib
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dsvalidate.distributed
import psutil
from services import Services

RUNS = 3


def download(url: str) -> int:
    import fsspec

    with fsspec.filesystem("s3").open(url, cache_type="none") as file:
        return sum(len(piece) for piece in iter(lambda: file.read(16 << 20), b""))


def cost(name: str, work: Callable[[], None], processes: list[Any]) -> dict[str, Any]:
    def cpu() -> float:
        return float(sum(sum(process.cpu_times()[:4]) for process in processes))

    timings = []
    for _ in range(RUNS):
        wall, before = time.perf_counter(), cpu()
        work()
        timings.append((time.perf_counter() - wall, cpu() - before))
    memory = sum(process.memory_info().rss for process in processes)
    return {"name": name, "wall": min(timings)[0], "cpu": min(timings)[1], "memory": memory}


def speed(path: str, count: str) -> list[dict[str, Any]]:
    shards, images = sorted(Path(path).iterdir()), int(count)
    with tempfile.TemporaryDirectory() as folder, Services(Path(folder)) as services:
        s3, client = services.start_s3(), services.start_scheduler()
        services.keep_workers(1)
        urls = [f"s3://records/data/{shard.name}" for shard in shards]
        for shard, url in zip(shards, urls):
            s3.put_file(str(shard), url)

        def lint(**options: Any) -> None:
            report = dsvalidate.distributed.lint(
                "s3://records/data", client=client, max_findings=5, **options
            )
            if report.datasets[0].images != images:
                sys.exit(f"lint saw {report.datasets[0].images} of {images} images")

        def only_download() -> None:
            if sum(client.gather(client.map(download, urls, pure=False))) != sum(
                s.stat().st_size for s in shards
            ):
                sys.exit("the download is incomplete")

        processes = [psutil.Process(), psutil.Process(services.scheduler.pid)]
        return [
            cost(f"lint {len(shards)} shards", lint, processes),
            cost("download them", only_download, processes),
            cost("lint them from the cache", lambda: lint(cache=f"{folder}/cache"), processes),
        ]


def client_cost(scheduler: str, path: str, images: int) -> dict[str, Any]:
    """Of dsvalidate-dask and what it starts. A child's own peak would start at ours, so it is sampled."""
    command = [sys.executable, "-B", "-m", "dsvalidate.distributed", "lint", "--scheduler", scheduler, path]
    before, wall, memory = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen([*command, "--fail-on=never"], stdout=output)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                top = psutil.Process(process.pid)
                # Until its exec, a child has its parent's pages.
                family = [top, *(each for each in top.children(recursive=True) if each.exe() != top.exe())]
                memory = max(memory, sum(each.memory_info().rss for each in family))
            time.sleep(0.02)
        wall, after = time.perf_counter() - wall, resource.getrusage(resource.RUSAGE_CHILDREN)
        output.seek(0)
        if process.returncode != 0 or f"): {images:,} " not in output.read():
            sys.exit(f"lint did not see the {images} images of {path}")
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return {"name": f"the client, {images:,} images", "wall": wall, "cpu": cpu, "memory": memory}


def client(*datasets: str) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder, Services(Path(folder)) as services:
        services.start_scheduler()
        services.keep_workers(1)
        return [
            min((client_cost(services.address, path, int(n)) for _ in range(RUNS)), key=lambda c: c["cpu"])
            for path, n in zip(datasets[::2], datasets[1::2])
        ]


if __name__ == "__main__":
    print(json.dumps(speed(*sys.argv[2:]) if sys.argv[1] == "speed" else client(*sys.argv[2:])))
