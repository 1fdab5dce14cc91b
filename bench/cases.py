"""What is measured beside what, and the figures that come of it."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Union

import datasets
import growth
from datasets import Dataset
from measure import BENCH, Command, Cost, dsvalidate, peer, side_by_side
from photo_sets import in_every_format

MB = 1e6
# The number of images that gives each format its nominal size: a 1 GB TFRecord, a 100 MB COCO file, and a
# million boxes in a CSV.
RECORDS, COCO_IMAGES, VOC_FILES, YOLO_IMAGES, CSV_IMAGES, FRAMES = (
    9_000,
    26_000,
    15_000,
    20_000,
    143_000,
    20_000,
)
OPEN_IMAGES = 1_720_000


@dataclass(frozen=True)
class Figure:
    what: str
    value: float


Case = Iterator[Union[Cost, Figure]]


def lint(dataset: Dataset, *flags: str, name: str = "") -> Command:
    arguments = dsvalidate("lint", dataset.path, "--fail-on=never", *flags)
    total = f'"images":{dataset.images},' if "--format=json" in flags else f"): {dataset.images:,} "
    return Command(name or " ".join(["lint", *flags]), arguments, says=total)


def fix(dataset: Dataset) -> Command:
    output = datasets.ROOT / f"output{dataset.path.suffix}"
    output.unlink(missing_ok=True)
    arguments = dsvalidate("fix", dataset.path, "--fail-on=never", "-o", output)
    return Command("fix", arguments, says=output.name, clean_up=output.unlink)


def trainers_python() -> str:
    packages = ["python=3.12", "ultralytics", "pytorch=2.10=cpu*", "torchvision=*=cpu*", "transformers"]
    packages += ["pycocotools", "datasets", "shapely"]
    prefix = subprocess.check_output([BENCH.parent / "scripts/conda-env", "trainers", *packages], text=True)
    return f"{prefix.strip()}/bin/python"


def faster(ours: Cost, theirs: Cost) -> Case:
    yield theirs
    yield Figure(f"times as fast as {theirs.name}", theirs.wall / ours.wall)


def within(ours: Command, base: Command, runs: int = 5) -> Case:
    first, second = side_by_side(ours, base, runs=runs)
    yield from (first, second)
    yield Figure(f"times the wall time of {base.name}", first.wall / second.wall)


def tfrecord() -> Case:
    """lint a 1 GB TFRecord, beside cat and TensorFlow"""
    data = datasets.tfrecord(RECORDS)
    ours, cat = side_by_side(lint(data), Command("cat", ["cat", data.path]))
    yield from (ours, cat, Figure("times the wall time of cat", ours.wall / cat.wall))
    yield from faster(ours, peer("tf.data", "tensorflow_parse", data))
    yield Figure("MB of memory", ours.memory / MB)


def gzip() -> Case:
    """lint the same TFRecord under gzip, beside gzip -dc"""
    data = datasets.tfrecord(RECORDS, compression="GZIP")
    ours, theirs = side_by_side(lint(data), Command("gzip -dc", ["gzip", "-dc", data.path]), runs=2)
    yield ours
    yield from faster(ours, theirs)


def rewrite() -> Case:
    """fix the 1 GB TFRecord, beside cp and sync"""
    data, copy = datasets.tfrecord(RECORDS), datasets.ROOT / "copy"
    script = ["sh", "-c", 'cp "$0" "$1" && sync "$1"', str(data.path), str(copy)]
    yield from within(fix(data), Command("cp, sync", script, clean_up=copy.unlink), runs=3)


def coco() -> Case:
    """lint a 100 MB COCO file, beside json.load and pycocotools"""
    data = datasets.coco(COCO_IMAGES)
    (ours,) = side_by_side(lint(data))
    yield ours
    yield from faster(ours, peer("json.load", "json_load", data))
    yield from faster(ours, peer("pycocotools", "pycocotools", data))
    yield Figure("times the file's size in memory", ours.memory / data.path.stat().st_size)


def voc() -> Case:
    """lint 15,000 VOC files, beside ElementTree parsing them"""
    data = datasets.voc(VOC_FILES)
    (ours,) = side_by_side(lint(data))
    yield ours
    yield from faster(ours, peer("ElementTree", "element_tree", data))


def yolo() -> Case:
    """lint a YOLO set of 20,000 images, beside Ultralytics' label check"""
    data = datasets.yolo(YOLO_IMAGES)
    (ours,) = side_by_side(lint(data))
    yield ours
    yield from faster(ours, peer("Ultralytics", "ultralytics", data, trainers_python()))


def cold() -> Case:
    """the same YOLO set when no file is in the page cache, beside the best --jobs"""
    data = datasets.yolo(YOLO_IMAGES)

    def evict() -> None:
        for folder, _, names in os.walk(data.path.parent):
            for name in names:
                with open(os.path.join(folder, name), "rb") as file:
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    os.sync()
    commands = [lint(data), *(lint(data, f"-j{jobs}") for jobs in (2, 8, 32, 64))]
    ours, *others = side_by_side(*(replace(command, clean_up=evict) for command in commands), runs=3)
    yield from (ours, *others)
    yield Figure("times the wall time of the best --jobs", ours.wall / min(other.wall for other in others))


def dlc() -> Case:
    """lint a DeepLabCut project of 100 folders and 20,000 frames, beside pandas loading its .h5 files"""
    data = datasets.dlc(FRAMES)
    (ours,) = side_by_side(lint(data))
    yield ours
    yield from faster(ours, peer("pandas", "pandas", data))


def open_images() -> Case:
    """lint a 2.2 GB box CSV like Open Images', beside pandas.read_csv; then with its rows shuffled"""
    data = datasets.open_images(OPEN_IMAGES)
    (ours,) = side_by_side(lint(data), runs=2)
    yield ours
    yield from faster(ours, peer("pandas.read_csv", "pandas_csv", data, runs=1))
    yield Figure("MB of memory", ours.memory / MB)
    (shuffled,) = side_by_side(
        lint(datasets.open_images(OPEN_IMAGES, shuffled=True), name="shuffled"), runs=1
    )
    yield from (shuffled, Figure("times the wall time of the sorted table", shuffled.wall / ours.wall))


def start() -> Case:
    """lint one small file, beside Python's start"""
    python = Command('python3 -c "import json"', [sys.executable, "-c", "import json"])
    yield from within(lint(datasets.tfrecord(3)), python, runs=30)


def anchors() -> Case:
    """a million boxes against EfficientDet's 49,104 anchors"""
    data, model = datasets.csv(CSV_IMAGES), "--model=efficientdet"
    without = lint(data, model, "--ignore=box-no-anchor", name="lint without the rule")
    yield from within(lint(data, model), without)


def decode() -> Case:
    """decode 1,000 JPEGs, beside TensorFlow"""
    data = datasets.tfrecord(1_000, distinct=1_000)
    (ours,) = side_by_side(lint(data, "--image-check=decode"), runs=3)
    theirs = peer("tf.io.decode_jpeg", "tensorflow_decode", data)
    yield from (ours, theirs, Figure("times as fast for each core", theirs.cpu / ours.cpu))


def headers() -> Case:
    """the cost of image header checks"""
    sets = {
        "TFRecord": datasets.tfrecord(RECORDS),
        "VOC": datasets.voc(VOC_FILES, with_photos=True),
        "YOLO": datasets.yolo(YOLO_IMAGES),
    }
    for name, data in sets.items():
        without = lint(data, "--image-check=none", name=f"{name} without them")
        yield from within(lint(data, name=name), without)


def every_format() -> dict[str, tuple[Callable[[int], Dataset], int]]:
    return {
        "TFRecord": (datasets.tfrecord, RECORDS),
        "COCO": (datasets.coco, COCO_IMAGES),
        "VOC": (datasets.voc, VOC_FILES),
        "YOLO": (datasets.yolo, YOLO_IMAGES),
        "CSV": (datasets.csv, CSV_IMAGES),
        "DeepLabCut": (datasets.dlc, FRAMES),
    }


def cores() -> Case:
    """two threads beside one, on one large file and on many small ones"""
    if len(os.sched_getaffinity(0)) < 2:
        return
    for name, (make, images) in every_format().items():
        one, two = side_by_side(
            *(lint(make(images), f"-j{jobs}", name=f"{name} -j{jobs}") for jobs in (1, 2))
        )
        yield two
        yield from faster(two, one)


def scale() -> Case:
    """ten times the data, in every format and command, and ten times the datasets"""
    for name, (make, images) in every_format().items():
        large, small = (
            lint(make(count), name=f"{name}, {count:,} images") for count in (images, images // 10)
        )
        yield from within(large, small)
    for pair in growth.pairs():
        much, little = side_by_side(*pair, runs=1)
        yield from (much, Figure("times the CPU time of a tenth of it", much.cpu / little.cpu))
        yield Figure("times the memory", much.memory / little.memory)


def memory() -> Case:
    """memory for each further record, and when every box is bad"""
    large, small = side_by_side(
        *(lint(datasets.tfrecord(count), name=f"TFRecord, {count:,} images") for count in (RECORDS, 900)),
        runs=1,
    )
    yield from (
        large,
        small,
        Figure("bytes for each record", (large.memory - small.memory) / (RECORDS - 900)),
    )
    for name, make, images in [
        ("TFRecord", datasets.tfrecord, RECORDS),
        ("COCO", datasets.coco, COCO_IMAGES),
        ("CSV", datasets.csv, CSV_IMAGES),
    ]:
        bad, listed, usual = side_by_side(
            lint(make(images, defects=1), name=f"{name}, all bad"),
            lint(make(images, defects=1), "--format=json", name=f"{name}, all bad, as JSON"),
            lint(make(images), name=name),
            runs=1,
        )
        yield from (bad, listed, usual)
        yield Figure("times the memory when every box is bad", max(bad.memory, listed.memory) / usual.memory)


def huge() -> Case:
    """a COCO file over 4 GiB, with the annotations of the 100 MB one but longer polygons"""
    data = datasets.coco(COCO_IMAGES, points=1_800)
    yield Figure("GiB", data.path.stat().st_size / 2**30)
    for make in (lint, fix):
        large, small = side_by_side(make(data), make(datasets.coco(COCO_IMAGES)), runs=1)
        yield from (
            large,
            Figure("times the memory of the 100 MB file", large.memory / small.memory),
        )


def cache() -> Case:
    """decode 1,000 photos with an empty cache, and again with a full one, in every format"""
    empty, full = datasets.ROOT / "empty-cache", datasets.ROOT / "full-cache"
    for name, data in in_every_format(1_000).items():
        first, second = (
            lint(data, "--image-check=decode", f"--cache={folder}", name=f"{name}, {run} run")
            for folder, run in ((empty, "first"), (full, "second"))
        )
        slow, quick = side_by_side(replace(first, clean_up=lambda: shutil.rmtree(empty)), second, runs=3)
        shutil.rmtree(full)
        yield from (slow, quick, Figure(f"times as fast from the cache, in {name}", slow.wall / quick.wall))


def on_dask(mode: str, *sets: Dataset) -> list[Cost]:
    packages = ["python=3.11", "dask-core", "distributed", "s3fs", "seaweedfs"]
    root = BENCH.parent
    prefix = subprocess.check_output([str(root / "scripts/conda-env"), "distributed", *packages], text=True)
    variables = {**os.environ, "PYTHONPATH": f"{root}/python:{root}/tests/distributed"}
    command = [f"{prefix.strip()}/bin/python", "-B", str(BENCH / "on_dask.py"), mode]
    command += [str(word) for data in sets for word in (data.path, data.images)]
    return [Cost(**each) for each in json.loads(subprocess.check_output(command, env=variables))]


def client() -> Case:
    """what ten times the data costs the client of a Dask cluster"""
    for name, sets in {
        "TFRecord": [datasets.shards(900 * count, count=count, blank=True) for count in (44, 440)],
        "YOLO": [datasets.yolo(count) for count in (YOLO_IMAGES // 10, YOLO_IMAGES)],
    }.items():
        small, large = on_dask("client", *sets)
        yield from (small, large, Figure(f"times the memory, for {name}", large.memory / small.memory))
        yield Figure(f"times the CPU time, for {name}", large.cpu / small.cpu)


def cluster() -> Case:
    """lint shards in S3 on Dask, beside tasks that only download them"""
    for data, count in ((datasets.shards(RECORDS, count=10), 10), (datasets.shards(500, count=500), 500)):
        size = sum(file.stat().st_size for file in data.path.iterdir()) / count
        ours, download, cached = on_dask("speed", data)
        yield from (ours, download, cached)
        yield Figure(f"ms of one worker for a shard of {size / MB:.1f} MB", 1000 * ours.wall / count)
        yield Figure("ms of the client's and the scheduler's CPU for each", 1000 * ours.cpu / count)
        yield Figure("times the wall time of the download", ours.wall / download.wall)


def merge() -> Case:
    """merge the parts of 440 shards of 900 records, and of 44"""
    commands = []
    for data in (datasets.shards(900 * count, count=count, blank=True) for count in (440, 44)):
        parts = datasets.ROOT / f"{data.images}.part"
        subprocess.run(
            dsvalidate("lint", data.path, "--partial", parts), check=True, stdout=subprocess.DEVNULL
        )
        arguments = dsvalidate("merge", parts, "--fail-on=never")
        commands.append(Command(f"merge {data.images:,} images", arguments, says=f"): {data.images:,} "))
    large, small = side_by_side(*commands)
    more = 900 * (440 - 44)
    yield from (large, small, Figure("microseconds for each record", 1e6 * (large.wall - small.wall) / more))
    yield Figure("bytes of memory for each record", (large.memory - small.memory) / more)
    yield Figure("bytes of parts for each record", parts.stat().st_size / data.images)


def watch() -> Case:
    """watch() on batches of 16, and over an epoch of torchvision's Faster R-CNN"""
    output = subprocess.check_output([trainers_python(), "-B", BENCH / "watching.py"], text=True)
    for line in output.splitlines():
        value, what = line.split(" ", 1)
        yield Figure(what, float(value))


CASES = [
    tfrecord,
    gzip,
    rewrite,
    coco,
    voc,
    yolo,
    cold,
    dlc,
    open_images,
    start,
    anchors,
    decode,
    headers,
    cores,
    scale,
    memory,
    huge,
    cache,
    cluster,
    client,
    merge,
    watch,
]
