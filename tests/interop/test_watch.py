"""watch() and lint_samples() on what real torchvision, Ultralytics and Hugging Face loaders yield."""

import functools
import importlib
import io
import os
import sys
import tempfile
import warnings
from unittest import mock

from support import BINARY, ROOT, CliTest

SETTINGS = tempfile.TemporaryDirectory()
os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", HF_HUB_OFFLINE="1", DSVALIDATE=BINARY)
os.environ.update(YOLO_CONFIG_DIR=SETTINGS.name, HF_HOME=SETTINGS.name)
sys.path.insert(0, str(ROOT / "python"))

import dsvalidate  # noqa: E402
import torch  # noqa: E402
import torchvision  # noqa: E402
from PIL import Image  # noqa: E402
from torchvision import tv_tensors  # noqa: E402
from torchvision.transforms import v2  # noqa: E402

WIDTH, HEIGHT = 96, 64
BOXES = [[8.0, 8.0, 40.0, 44.0], [50.0, 20.0, 90.0, 60.0]]


@functools.cache
def hugging_face_datasets():
    """The library, which tests/cli/datasets.py would hide."""
    sys.modules.pop("datasets", None)
    others = [entry for entry in sys.path if os.path.realpath(entry) != str(ROOT / "tests/cli")]
    with mock.patch.object(sys, "path", others):
        return importlib.import_module("datasets")


def picture(seed=0):
    return Image.new("RGB", (WIDTH, HEIGHT), (seed * 9, 80, 160))


def collate(pairs):
    return tuple(zip(*pairs))


class Flipped(torch.utils.data.Dataset):
    """Mirrors every image. For `faulty` it forgets that the left edge becomes the right one."""

    def __init__(self, faulty=None):
        self.faulty = faulty

    def __len__(self):
        return 12

    def __getitem__(self, index):
        boxes = torch.tensor(BOXES)
        boxes[:, [0, 2]] = WIDTH - boxes[:, [0, 2] if index == self.faulty else [2, 0]]
        image = v2.functional.pil_to_tensor(picture(index)).flip(-1) / 255
        return image, {"boxes": boxes, "labels": torch.tensor([1, 1]), "source": torch.tensor(index)}


def small_faster_rcnn():
    backbone = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 8, stride=8), torch.nn.ReLU())
    backbone.out_channels = 4
    anchors = torchvision.models.detection.rpn.AnchorGenerator(((32,),), ((1.0,),))
    return torchvision.models.detection.FasterRCNN(
        backbone, 2, min_size=HEIGHT, max_size=WIDTH, rpn_anchor_generator=anchors, box_batch_size_per_image=8
    )


class WatchTest(CliTest):
    def setUp(self):
        super().setUp()
        self.enterContext(warnings.catch_warnings())
        warnings.simplefilter("ignore", dsvalidate.FindingsWarning)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.dir)


class TorchvisionTest(WatchTest):
    def loader(self, faulty=None, **options):
        order = torch.Generator().manual_seed(1)
        return torch.utils.data.DataLoader(
            Flipped(faulty), 2, shuffle=True, generator=order, collate_fn=collate, **options
        )

    def order(self, batches):
        return [int(target["source"]) for _, targets in batches for target in targets]

    def train(self, batches, trained):
        model = small_faster_rcnn()
        optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
        for images, targets in batches:
            sum(model(list(images), list(targets)).values()).backward()
            optimizer.step()
            optimizer.zero_grad()
            trained += self.order([(images, targets)])

    def test_a_faulty_flip_is_stopped_before_its_step(self):
        order = self.order(self.loader())
        faulty = next(order[place] for place in (7, 6) if order[place] != place)
        with self.assertRaisesRegex(AssertionError, "positive height and width"):
            self.train(self.loader(faulty), [])
        for workers in (0, 2):
            trained = []
            watched = dsvalidate.watch(
                self.loader(faulty, num_workers=workers), model="torchvision-faster-rcnn"
            )
            with self.subTest(workers=workers), self.assertRaises(dsvalidate.FindingsError) as stop:
                self.train(watched, trained)
            self.assertEqual(trained, order[:6])
            errors = [each for each in stop.exception.report.findings if each.severity == "error"]
            self.assertEqual([(each.rule, each.record) for each in errors], [("box-swapped", faulty)] * 2)

    def test_watching_changes_no_order_and_persistent_workers_keep_their_indices(self):
        options = {"num_workers": 1, "persistent_workers": True}
        plain, watched = self.loader(**options), self.loader(**options)
        for _ in range(2):
            self.assertEqual(self.order(dsvalidate.watch(watched)), self.order(plain))
        loader = self.loader(5, **options)
        for _ in range(3):
            with self.assertRaises(dsvalidate.FindingsError) as stop:
                list(dsvalidate.watch(loader))
            self.assertEqual({each.record for each in stop.exception.report.findings}, {5})

    def test_a_loader_without_batches_keeps_its_indices(self):
        for workers in (0, 1):
            loader = torch.utils.data.DataLoader(Flipped(9), None, sampler=[4, 9, 0], num_workers=workers)
            self.assertEqual({each.record for each in dsvalidate.lint_samples(loader).findings}, {9})

    def test_batches_that_overtake_keep_their_indices(self):
        overtaken = torch.multiprocessing.Event()

        class Late(Flipped):
            def __getitem__(self, index):
                if index == 4:
                    overtaken.wait(60)
                return super().__getitem__(index)

        loader = torch.utils.data.DataLoader(Late(4), sampler=[4, 0, 1, 9], num_workers=2, in_order=False)
        with self.assertRaises(dsvalidate.FindingsError) as stop:
            for _ in dsvalidate.watch(loader):
                overtaken.set()
        self.assertEqual({each.record for each in stop.exception.report.findings}, {4})
        self.assertIn("an index of the loader's dataset", str(stop.exception))

    def test_the_dataset_alone_and_under_the_default_collate(self):
        for source in (Flipped(7), torch.utils.data.DataLoader(Flipped(7), 4)):
            report = dsvalidate.lint_samples(source)
            self.assertEqual([(each.record, each.object) for each in report.findings], [(7, 0), (7, 1)])

    def test_bounding_boxes_state_their_own_format(self):
        boxes = tv_tensors.BoundingBoxes(BOXES, format="XYXY", canvas_size=(HEIGHT, WIDTH))
        for name in ("XYXY", "XYWH", "CXCYWH"):
            sample = v2.ConvertBoundingBoxFormat(name)(
                picture(), {"boxes": boxes, "labels": torch.tensor([1, 2])}
            )
            self.assertEqual(dsvalidate.lint_samples([sample]).findings, ())
        self.assertRaisesRegex(
            ValueError, "marked as cxcywh", dsvalidate.lint_samples, [sample], box_format="xyxy"
        )


class UltralyticsTest(WatchTest):
    def loader(self, task, row, **more):
        from ultralytics import settings as stored
        from ultralytics.cfg import get_cfg
        from ultralytics.data import build_dataloader, build_yolo_dataset

        stored.update(sync=False)
        for number in range(8):
            self.write(f"{task}/labels/train/{number}.txt", row if number else "")
            picture(number).save(self.write(f"{task}/images/train/{number}.jpg", b""))
        settings = get_cfg(overrides={"task": task, "imgsz": 96, "degrees": 10.0})
        data = {"names": {0: "cat"}, "nc": 1, "channels": 3, **more}
        dataset = build_yolo_dataset(settings, str(self.dir / task / "images/train"), 4, data)
        return build_dataloader(dataset, 4, workers=0)

    def test_augmented_batches_pass_and_are_counted(self):
        for task, row, more in (
            ("detect", "0 0.5 0.5 0.6 0.6\n", {}),
            ("segment", "0 0.2 0.2 0.8 0.2 0.8 0.8 0.3 0.7\n", {}),
            ("pose", "0 .5 .5 .6 .6 .4 .4 2 .6 .4 1 0 0 0\n", {"kpt_shape": [3, 3], "flip_idx": [1, 0, 2]}),
        ):
            with self.subTest(task):
                loader = self.loader(task, row, **more)
                watched = dsvalidate.watch(loader)
                batches = [batch for _ in range(5) for batch in watched]
                self.assertEqual(len(batches), 5 * len(loader))
                (seen,) = dsvalidate.lint_samples(batches).datasets
                self.assertEqual((seen.images, seen.objects), (40, sum(len(each["cls"]) for each in batches)))
                self.assertTrue(dsvalidate.lint_samples(loader.dataset).ok)


class HuggingFaceTest(WatchTest):
    def parquet(self, boxes):
        datasets = hugging_face_datasets()
        rows = []
        for number, each in enumerate(boxes):
            picture(number).save(encoded := io.BytesIO(), "PNG")
            objects = {"bbox": each, "category": [0] * len(each), "area": [w * h for _, _, w, h in each]}
            rows.append(
                {"image_id": number, "image": {"bytes": encoded.getvalue(), "path": None}, "objects": objects}
            )
        datasets.Dataset.from_list(rows).cast_column("image", datasets.Image()).to_parquet("train.parquet")
        return datasets.Dataset.from_parquet("train.parquet", cache_dir=str(self.dir / "cache"))

    def test_rows_and_batches_from_parquet(self):
        dataset = self.parquet(
            [[[50.0, 20.0, 40.0, 40.0], [8.0, 8.0, 30.0, 30.0]], [], [[60.0, 30.0, 20.0, 20.0]]]
        )
        for source in (dataset, dataset.with_format("torch"), dataset.with_format("numpy"), dataset.iter(2)):
            report = dsvalidate.lint_samples(source)
            self.assertEqual((report.findings, report.remarks), ((), ()))
            self.assertEqual((report.datasets[0].images, report.datasets[0].objects), (3, 3))
        self.assertEqual(len(list(dsvalidate.watch(dataset))), 3)

    def test_a_box_below_the_image(self):
        report = dsvalidate.lint_samples(
            self.parquet([[[50.0, 20.0, 40.0, 40.0]], [[8.0, 50.0, 30.0, 30.0]]])
        )
        self.assertEqual([(each.rule, each.record) for each in report.findings], [("box-out-of-bounds", 1)])

    def test_the_detr_processor(self):
        hugging_face_datasets()  # transformers looks for it.
        from transformers import DetrImageProcessor

        processor = DetrImageProcessor(size={"shortest_edge": 48, "longest_edge": 96})
        cat = {"bbox": [50, 20, 46, 44], "category_id": 0, "area": 2024}
        annotations = [{"image_id": 1, "annotations": [cat]}, {"image_id": 2, "annotations": []}]
        batch = processor([picture(), picture().rotate(90, expand=True)], annotations, return_tensors="pt")
        report = dsvalidate.lint_samples([batch])
        self.assertEqual((report.findings, report.datasets[0].images, report.datasets[0].objects), ((), 2, 1))
