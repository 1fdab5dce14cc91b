"""What watch() costs. It prints a figure and its meaning on each line, and `bench/run watch` starts it.

The cost is the time that a loop waits for a batch, less the time that the loader takes to make it. Two whole
epochs differ by more than that from noise alone.
"""

import io
import random
import statistics
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import torchvision
from PIL import Image
from torchvision import tv_tensors
from torchvision.transforms import v2

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))
import dsvalidate  # noqa: E402

BATCH, BOXES, WIDTH, HEIGHT = 16, 7, 640, 480  # COCO has 7 boxes an image.
MODEL = "torchvision-faster-rcnn"


class Photographs:
    def __init__(self, count: int) -> None:
        self.count = count
        picture = io.BytesIO()
        Image.effect_noise((WIDTH, HEIGHT), 20).convert("RGB").save(picture, "JPEG")
        self.jpeg = picture.getvalue()
        self.transform = v2.Compose(
            [v2.ToImage(), v2.RandomHorizontalFlip(), v2.ToDtype(torch.float32, scale=True)]
        )

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Any:
        draw = random.Random(index).uniform
        starts = [(draw(0, WIDTH - 200), draw(0, HEIGHT - 200)) for _ in range(BOXES)]
        corners = [[x, y, x + draw(30, 199), y + draw(30, 199)] for x, y in starts]
        boxes = tv_tensors.BoundingBoxes(corners, format="XYXY", canvas_size=(HEIGHT, WIDTH))
        target = {"boxes": boxes, "labels": torch.ones(BOXES, dtype=torch.int64), "image_id": index}
        return self.transform(Image.open(io.BytesIO(self.jpeg)), target)


def collate(pairs: list[Any]) -> Any:
    return tuple(zip(*pairs))


class Timed:
    """An iterable, with how long each item took. The last time is that of the end."""

    def __init__(self, items: Any) -> None:
        self.items = items
        self.times: list[float] = []

    def __iter__(self) -> Iterator[Any]:
        start = time.perf_counter()
        for item in self.items:
            self.times.append(time.perf_counter() - start)
            yield item
            start = time.perf_counter()
        self.times.append(time.perf_counter() - start)


def costs(loader: Any, step: Any, **options: Any) -> list[float]:
    """Seconds for each batch. The first has the program's start, and the last is its end."""
    inner = Timed(loader)
    outer = Timed(dsvalidate.watch(inner, **options))
    kept: list[object] = []  # Freeing a batch's pixels is no cost of watching it.
    for batch in outer:
        step(batch)
        kept = [batch, *kept[:1]]
    return [waited - loading for waited, loading in zip(outer.times, inner.times)]


def as_ultralytics(batch: Any) -> dict[str, Any]:
    corners = torch.cat([target["boxes"] for target in batch[1]])
    centres = torchvision.ops.box_convert(corners, "xyxy", "cxcywh") / torch.tensor([WIDTH, HEIGHT] * 2)
    owners = torch.arange(BATCH).repeat_interleave(BOXES).float()
    classes = torch.zeros(BATCH * BOXES, 1)
    return {"img": torch.stack(batch[0]), "bboxes": centres, "cls": classes, "batch_idx": owners}


def each_batch() -> None:
    batch = collate([Photographs(BATCH)[index] for index in range(BATCH)])
    for name, one, options in (
        ("torchvision's", batch, {}),
        ("torchvision's, held against its anchors", batch, {"model": MODEL}),
        ("Ultralytics'", as_ultralytics(batch), {}),
    ):
        seconds = costs([one] * 2000, lambda _: None, **options)
        print(f"{1000 * statistics.median(seconds):.3f} ms for a batch of {BATCH}, {name}")
    print(f"{1000 * (seconds[0] + seconds[-1]):.3f} ms to start and end an epoch")


def epoch(what: str, images: int, step: Any) -> None:
    loader = torch.utils.data.DataLoader(Photographs(images), BATCH, shuffle=True, collate_fn=collate)
    start = time.perf_counter()
    seconds = costs(loader, step, model=MODEL)
    print(
        f"{100 * sum(seconds) / (time.perf_counter() - start):.3f} % of an epoch of {images} images, {what}"
    )


def training_step() -> Any:
    model = torchvision.models.detection.fasterrcnn_mobilenet_v3_large_320_fpn(
        weights=None, weights_backbone=None, num_classes=2, box_batch_size_per_image=64
    )
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)

    def step(batch: Any) -> None:
        optimizer.zero_grad()
        sum(model(list(batch[0]), list(batch[1])).values()).backward()
        optimizer.step()

    return step


if __name__ == "__main__":
    warnings.simplefilter("ignore", dsvalidate.FindingsWarning)
    torch.manual_seed(0)
    each_batch()
    epoch("with a model that takes no time", 1600, lambda _: None)
    if "--no-training" not in sys.argv:
        epoch("training Faster R-CNN with MobileNet on the CPU", 64, training_step())
