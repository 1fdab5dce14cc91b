"""The other tools, each in its best form. Usage: peers.py NAME PATH RUNS

Each function imports what it needs and returns the work, which returns the number of images that it saw.
Only the work is timed. Prints one JSON list: [images, wall seconds, CPU seconds] for each run.
"""

import contextlib
import gc
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from multiprocessing.pool import ThreadPool
from pathlib import Path
from xml.etree import ElementTree

from synthetic import CLASSES

Work = Callable[[], int]


def tensorflow_parse(path: Path) -> Work:
    tf = import_module("tensorflow")
    one, many = tf.io.FixedLenFeature, tf.io.VarLenFeature
    fields = {
        **{f"image/{key}": one([], tf.string) for key in ("encoded", "format", "filename", "source_id")},
        **{f"image/{key}": one([], tf.int64) for key in ("width", "height")},
        **{f"image/object/bbox/{key}": many(tf.float32) for key in ("xmin", "ymin", "xmax", "ymax")},
        "image/object/class/text": many(tf.string),
        "image/object/class/label": many(tf.int64),
    }
    batches = (
        tf.data.TFRecordDataset(str(path))
        .batch(64)
        .map(lambda batch: tf.io.parse_example(batch, fields), num_parallel_calls=tf.data.AUTOTUNE)
        .prefetch(tf.data.AUTOTUNE)
    )
    return lambda: int(batches.reduce(0, lambda seen, batch: seen + tf.size(batch["image/width"])))


def tensorflow_decode(path: Path) -> Work:
    tf = import_module("tensorflow")
    fields = {"image/encoded": tf.io.FixedLenFeature([], tf.string)}
    pictures = tf.data.TFRecordDataset(str(path)).map(
        lambda record: tf.io.decode_jpeg(tf.io.parse_single_example(record, fields)["image/encoded"], 3),
        num_parallel_calls=tf.data.AUTOTUNE,
    )
    return lambda: int(pictures.reduce(0, lambda seen, _: seen + 1))


def json_load(path: Path) -> Work:
    def work() -> int:
        with open(path) as file:
            return len(json.load(file)["images"])

    return work


def pycocotools(path: Path) -> Work:
    coco = import_module("pycocotools.coco")
    return lambda: len(coco.COCO(str(path)).imgs)


def element_tree(path: Path) -> Work:
    return lambda: sum(
        ElementTree.parse(file).getroot() is not None for file in os.scandir(path / "Annotations")
    )


def pandas(path: Path) -> Work:
    read_hdf = import_module("pandas").read_hdf
    return lambda: sum(len(read_hdf(file)) for file in path.glob("labeled-data/*/*.h5"))


def pandas_csv(path: Path) -> Work:
    """Counts the images by their first rows, which takes a fiftieth of the time."""
    read_csv = import_module("pandas").read_csv

    def work() -> int:
        names = read_csv(path)["ImageID"].array
        return 1 + int((names[1:] != names[:-1]).sum())

    return work


def refuse_network(event: str, _: object) -> None:
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        raise OSError("the benchmark does not use the network")


def ultralytics(path: Path) -> Work:
    """What YOLODataset.cache_labels does before a training, without its progress bar and cache file."""
    sys.addaudithook(refuse_network)
    with tempfile.TemporaryDirectory() as settings:
        os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=settings)
        utils = import_module("ultralytics.data.utils")
        threads = import_module("ultralytics.utils").NUM_THREADS

    def work() -> int:
        images = sorted(
            file.path for split in os.scandir(path.parent / "images") for file in os.scandir(split)
        )
        pairs = zip(images, utils.img2label_paths(images))
        checks = [(image, label, "", False, len(CLASSES), 0, 0, False) for image, label in pairs]
        with ThreadPool(threads) as pool:
            results = pool.map(utils.verify_image_label, checks)
        return sum(labels_found for *_, labels_found, _, _, _ in results)

    return work


PEERS = [
    tensorflow_parse,
    tensorflow_decode,
    json_load,
    pycocotools,
    element_tree,
    pandas,
    pandas_csv,
    ultralytics,
]


def main(name: str, path: str, runs: str) -> None:
    timings = []
    with contextlib.redirect_stdout(sys.stderr):
        work = next(peer for peer in PEERS if peer.__name__ == name)(Path(path))
        for _ in range(int(runs)):
            gc.collect()
            wall, cpu = time.perf_counter(), time.process_time()
            timings.append([work(), time.perf_counter() - wall, time.process_time() - cpu])
    print(json.dumps(timings))


if __name__ == "__main__":
    main(*sys.argv[1:])
