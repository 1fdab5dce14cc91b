"""Times a folder of shards in a local S3 server, on one Dask worker. Usage: on_dask.py FOLDER IMAGES

It prints the fields of three Costs. Their CPU time and memory are those of the client and the scheduler.
"""

import json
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


def main() -> None:
    shards, images = sorted(Path(sys.argv[1]).iterdir()), int(sys.argv[2])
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
        costs = [
            cost(f"lint {len(shards)} shards", lint, processes),
            cost("download them", only_download, processes),
            cost("lint them from the cache", lambda: lint(cache=f"{folder}/cache"), processes),
        ]
    print(json.dumps(costs))


if __name__ == "__main__":
    main()
