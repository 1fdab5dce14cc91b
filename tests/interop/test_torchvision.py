"""Seeded mutations of a COCO file, against what real loaders make of them.

A trainer is harmed if it raises, or if what it yields is not what the file meant. `lint` must fail exactly
then, and count what was loaded; and a file that `fix` turned green must do no harm.
"""

import contextlib
import io
import json
import random
import warnings

import numpy as np
import torch
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from support import CliTest
from torchvision import datasets
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.ops import MultiScaleRoIAlign
from transformers.models.detr.image_processing_detr import prepare_coco_detection_annotation

FILES = 160
WIDTH, HEIGHT, IMAGES = 96, 64, 6
NAN, INF = float("nan"), float("inf")
REPAIRS = ("--fix-text", "--fix-paths", "--fix-fields", "--swap-coords")


class Specimen:
    """A file, and the objects that it means: by image, each one's class name and corners."""

    def __init__(self, rng):
        self.encoding = "utf-8"
        self.images = [
            {"id": 10 + i, "file_name": f"{i}.png", "width": WIDTH, "height": HEIGHT} for i in range(IMAGES)
        ]
        self.categories = [{"id": 1, "name": "cart"}, {"id": 2, "name": "lamp"}]
        self.annotations, self.meant = [], {}
        for number in range(3 * IMAGES):
            x, y, w, h = (
                rng.randrange(2, 50),
                rng.randrange(2, 30),
                rng.randrange(16, 40),
                rng.randrange(16, 30),
            )
            category = self.categories[number % 2]
            entry = {"id": number + 1, "image_id": 10 + number // 3, "category_id": category["id"]}
            entry.update(bbox=[x, y, w, h], area=w * h, iscrowd=0)
            entry["segmentation"] = [[x, y, x + w, y, x + w, y + h, x, y + h]]
            self.annotations.append(entry)
            self.meant.setdefault(number // 3, []).append((category["name"], [x, y, x + w, y + h]))

    def bytes(self):
        lists = {"images": self.images, "annotations": self.annotations, "categories": self.categories}
        return json.dumps({"info": {}, **lists}).encode(self.encoding)


def quoted(value):
    return [quoted(item) for item in value] if isinstance(value, list) else str(value)


def annotation_mutations(entry):
    """Members to set; Ellipsis removes one."""
    x, y, w, h = entry["bbox"]
    (polygon,) = entry["segmentation"]
    boxes = [[x + w, y, -w, h], [x, y, 0, h], [NAN, y, w, h], [x, y, INF, h], [INF, y, w, h], [x, None, w, h]]
    boxes += [[x + WIDTH, y, w, h], [x, y, w], [], ..., quoted([x, y, w, h]), [x + 0.25, y, w, h]]
    masks = [[], None, ..., [[]], polygon, [polygon[:4]], [polygon[:2]], [polygon[:-1]], quoted([polygon])]
    masks += [[polygon, polygon[:4]], [polygon[:4], polygon], {"size": [2, 2], "counts": [1, 3]}]
    return [
        *({"bbox": box} for box in boxes),
        *({"segmentation": mask} for mask in masks),
        *({"area": area} for area in (..., None, 0, -5, NAN, str(w * h))),
        *({"iscrowd": flag} for flag in (..., None, "0", False, 2)),
        *({"id": number} for number in (..., 0, (entry["id"] + 2) % (3 * IMAGES) + 1, 1000 + entry["id"])),
        *({"image_id": number} for number in (..., 99, str(entry["image_id"]))),
        *({"category_id": number} for number in (..., 7, -1, 0, str(entry["category_id"]))),
        {"attributes": {"occluded": False}},
    ]


def mutate_annotation(specimen, rng, row):
    members = rng.choice(annotation_mutations(specimen.annotations[row]))
    entry = {**specimen.annotations[row], **members}
    specimen.annotations[row] = {name: value for name, value in entry.items() if value is not ...}
    return members


def mutate_file(specimen, rng):
    kind = rng.choice(["encoding", "name", "size", "text ids", "ids from 0", "order"])
    image = rng.choice(specimen.images)
    if kind == "encoding":
        specimen.encoding = rng.choice(["utf-8-sig", "utf-16"])
    elif kind == "name":
        image["file_name"] = rng.choice(["./", ".\\", "/content/", "yard/", "no-"]) + image["file_name"]
    elif kind == "size":
        image.update(rng.choice([{"width": str(WIDTH)}, {"width": None, "height": None}]))
    elif kind == "text ids":
        for entry in specimen.images:
            entry["id"] = f"shot{entry['id']}"
        for entry in specimen.annotations:
            entry["image_id"] = f"shot{entry['image_id']}"
    elif kind == "ids from 0":
        for entry in specimen.categories:
            entry["id"] -= 1
        for entry in specimen.annotations:
            entry["category_id"] -= 1
    else:
        specimen.images.reverse()
    return kind, image


def tiny_faster_rcnn():
    backbone = torch.nn.Conv2d(3, 2, 16, stride=16)
    backbone.out_channels = 2
    anchors = AnchorGenerator(((32,),), ((1.0,),))
    pool = MultiScaleRoIAlign(["0"], 1, 1)
    return FasterRCNN(backbone, 4, HEIGHT, WIDTH, rpn_anchor_generator=anchors, box_roi_pool=pool).train()


def torchvision_loader(path, masks=False):
    data = datasets.CocoDetection(path.parent, path)
    keys = ["boxes", "labels", *(["masks"] if masks else [])]
    wrapped = datasets.wrap_dataset_for_transforms_v2(data, target_keys=keys)
    return data, lambda index: wrapped[index][1]


def detr_loader(path):
    data = datasets.CocoDetection(path.parent, path)

    def target(index):
        annotations = {"image_id": data.ids[index], "annotations": data[index][1]}
        made = prepare_coco_detection_annotation(torch.empty(3, HEIGHT, WIDTH), annotations)
        return {"boxes": made["boxes"], "labels": made["class_labels"]}

    return data, target


def is_as_meant(target, meant, names):
    boxes = target["boxes"].as_subclass(torch.Tensor).double().numpy()
    if [names.get(int(label)) for label in target["labels"]] != [name for name, _ in meant]:
        return False
    if len(boxes) != len(meant) or not np.allclose(boxes, [box for _, box in meant], atol=0.5):
        return False
    areas = [(c - a) * (d - b) for _, (a, b, c, d) in meant]
    return "masks" not in target or [int(mask.sum()) for mask in target["masks"]] == areas


def train(load, path, meant, model=None):
    """Whether it is harmed, and the images and objects that the loader yields."""
    try:
        data, target_of = load(path)
    except Exception:
        return True, (0, 0)
    names = {int(number): entry["name"] for number, entry in data.coco.cats.items()}
    if model:
        names.pop(0, None)  # An R-CNN's background.
    harmed, targets = False, []
    for index in range(len(data)):
        try:
            target = target_of(index)
            assert target["boxes"].shape[-1] == 4, "a first box of [] leaves a tensor without numbers"
            targets.append(target)
            harmed |= not is_as_meant(target, meant[index], names)
        except Exception:
            harmed = True
    if model and not harmed:
        with torch.no_grad():
            losses = model([torch.zeros(3, HEIGHT, WIDTH)], targets[:1])
        harmed = not all(loss.isfinite() for loss in losses.values())
    return harmed, (len(targets), sum(len(target["boxes"]) for target in targets))


def evaluate(path, meant):
    """Whether COCOeval fails to give full marks to perfect detections, or does not count every object."""
    try:
        truth = COCO(path)
        images, classes = sorted(truth.imgs), {entry["name"]: entry["id"] for entry in truth.cats.values()}
        found = [
            {
                "image_id": images[index],
                "category_id": classes[name],
                "bbox": [a, b, c - a, d - b],
                "score": 1,
            }
            for index, objects in meant.items()
            for name, (a, b, c, d) in objects
        ]
        scorer = COCOeval(truth, truth.loadRes(found), "bbox")
        scorer.params.iouThrs, scorer.params.areaRng = np.array([0.9]), scorer.params.areaRng[:1]
        scorer.evaluate()
    except Exception:
        return True
    judged = [result for result in scorer.evalImgs if result]
    if not np.isfinite(np.array([entry["bbox"] for entry in truth.anns.values()], float)).all():
        return True
    return not all(r["dtMatches"].all() and r["gtMatches"].all() and not r["gtIgnore"].any() for r in judged)


class Mutations(CliTest):
    def setUp(self):
        super().setUp()
        self.enterContext(contextlib.redirect_stdout(io.StringIO()))
        self.enterContext(warnings.catch_warnings(action="ignore"))
        torch.set_num_threads(1)
        for number in range(IMAGES):
            Image.new("RGB", (WIDTH, HEIGHT), (number, 0, 0)).save(self.dir / f"{number}.png")
        model = tiny_faster_rcnn()
        self.trainers = {
            "torchvision-faster-rcnn": lambda path, meant: train(torchvision_loader, path, meant, model),
            "torchvision-mask-rcnn": lambda path, meant: train(
                lambda path: torchvision_loader(path, masks=True), path, meant, model
            ),
            "hf-detr": lambda path, meant: train(detr_loader, path, meant),
            "pycocotools": lambda path, meant: (evaluate(path, meant), None),
        }

    def check(self, specimen, model):
        path = self.write("train.json", specimen.bytes())
        harmed, loaded = self.trainers[model](path, specimen.meant)
        report = self.json("lint", path, "--model", model)
        errors = [f["message"] for f in report["findings"] if f["severity"] == "error"]
        self.assertEqual(bool(errors), harmed, errors)
        if loaded:
            (load,) = report["datasets"][0]["loads"]
            self.assertEqual((load["images"], load["objects"]), loaded)
        if harmed and self.cli("fix", path, *REPAIRS, "--model", model, "--force").returncode == 0:
            self.assertFalse(
                self.trainers[model](self.dir / "train.fixed.json", specimen.meant)[0], "after the fix"
            )
        return harmed

    def test_verdicts_and_counts_are_the_real_loaders(self):
        harms = []
        for seed in range(FILES):
            rng = random.Random(seed)
            specimen = Specimen(rng)
            changes = [mutate_file(specimen, rng)] if seed % 4 == 0 else []
            # Each on an image of its own, so that one does not hide another.
            for image in rng.sample(range(IMAGES), rng.choice([1, 1, 2])):
                changes.append(mutate_annotation(specimen, rng, 3 * image + rng.randrange(3)))
            for model in self.trainers:
                with self.subTest(seed=seed, model=model, changes=changes):
                    harms.append(self.check(specimen, model))
        self.assertGreater(min(harms.count(True), harms.count(False)), FILES)
