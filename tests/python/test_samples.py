"""lint_samples() and watch(), on stand-ins for each library's samples. tests/interop/ has the real ones."""

import contextlib
import os
import select
import signal
import subprocess
import sys
import types
import warnings
from pathlib import Path

import dsvalidate
from package_support import PackageTest

NAN = float("nan")
# One box in a 200x100 image. In any other convention, or with the sides exchanged, each of these is an error.
XYXY, XYWH = [120, 40, 190, 90], [120, 40, 70, 50]
CXCYWH, YXYX = [0.775, 0.65, 0.35, 0.5], [0.4, 0.6, 0.9, 0.95]


class Array:
    def __init__(self, values, *shape):
        self.values, self.shape = values, (len(values), *shape)

    def tolist(self):
        return self.values


class Eager:
    """As TensorFlow's tensors, which have no tolist()."""

    def __init__(self, values, *shape):
        self.numpy = lambda: Array(values, *shape)
        self.shape = self.numpy().shape


def pixels(*shape):
    """Nothing but its shape can be read."""
    return types.SimpleNamespace(shape=shape)


CHW, HWC = pixels(3, 100, 200), pixels(100, 200, 3)
PILLOW = types.SimpleNamespace(width=200, height=100, getbands=None)


def pair(*boxes, **more):
    return CHW, {"boxes": Array(list(boxes), 4), "labels": Array([1] * len(boxes)), **more}


def collate(*pairs):
    return tuple(zip(*pairs))


def voc(box):
    corners = dict(zip(("xmin", "ymin", "xmax", "ymax"), map(str, box)))
    return {"annotation": {"filename": "a.jpg", "object": [{"name": "cat", "bndbox": corners}]}}


def coco(box):
    return [{"bbox": box, "category_id": 3, "image_id": 9}]


def objects(*boxes):
    return {"bbox": list(boxes), "category": [0] * len(boxes)}


def detr(*boxes):
    return {"boxes": Array(list(boxes), 4), "class_labels": Array([0] * len(boxes)), "orig_size": [9, 9]}


def ultralytics(image, owner, box):
    return {"img": image, "bboxes": Array([box], 4), "cls": Array([[0.0]], 1), "batch_idx": Array([owner])}


def padded(box, filler, label):
    boxes = Eager([[filler, filler], [box, filler]], 2, 4)
    return {"boxes": boxes, "classes": Eager([[label, label], [1, label]], 2)}


def groundtruth(box):
    boxes = Eager([[box, [0, 0, 0, 0]]], 2, 4)
    return {"groundtruth_boxes": boxes, "num_groundtruth_boxes": Eager([1])}


BATCH = pixels(2, 100, 200, 3)
GIVEN = {"box_format": "xyxy"}
# By name: a good box, what makes an item whose last image has that one box, its images, and the keywords.
SHAPES = {
    "torchvision": (XYXY, pair, 1, {}),
    "torchvision batch": (XYXY, lambda box: collate(pair(), pair(box)), 2, {}),
    "list of two pairs": (XYXY, lambda box: [pair(), pair(box)], 2, {}),
    "pair with an id": (XYXY, lambda box: (*pair(box), 17), 1, {}),
    "stacked images": (XYXY, lambda box: (BATCH, [pair()[1], pair(box)[1]]), 2, {}),
    "VOCDetection": (XYXY, lambda box: (PILLOW, voc(box)), 1, {}),
    "CocoDetection": (XYWH, lambda box: (PILLOW, coco(box)), 1, {}),
    "CocoDetection batch": (XYWH, lambda box: collate((CHW, []), (CHW, coco(box))), 2, {}),
    "row": (XYWH, lambda box: {"image": PILLOW, "width": 9999, "height": 9, "objects": objects(box)}, 1, {}),
    "row of objects": (XYWH, lambda box: {"image": PILLOW, "objects": coco(box)}, 1, {}),
    "rows": (
        XYWH,
        lambda box: {"width": [9, 200], "height": [9, 100], "objects": [objects(), objects(box)]},
        2,
        {},
    ),
    "list of rows": (
        XYWH,
        lambda box: [{"image": HWC, "objects": objects(*each)} for each in ([], [box])],
        2,
        {},
    ),
    "DETR": (CXCYWH, lambda box: {"pixel_values": CHW, "labels": detr(box)}, 1, {}),
    "DETR batch": (CXCYWH, lambda box: {"pixel_values": BATCH, "labels": [detr(), detr(box)]}, 2, {}),
    "Ultralytics": (CXCYWH, lambda box: ultralytics(CHW, 0.0, box), 1, {}),
    "Ultralytics batch": (CXCYWH, lambda box: ultralytics(BATCH, 1.0, box), 2, {}),
    "Albumentations": (XYXY, lambda box: {"image": HWC, "bboxes": [(*box, "cat")]}, 1, GIVEN),
    "label fields": (XYXY, lambda box: {"image": HWC, "bboxes": [box], "class_labels": ["cat"]}, 1, GIVEN),
    "triple": (XYXY, lambda box: (HWC, Eager([box], 4), Eager([b"cat"])), 1, GIVEN),
    "list of triples": (XYXY, lambda box: [(HWC, Eager([], 4), []), (HWC, Eager([box], 4), [1])], 2, GIVEN),
    "one-hot": (XYXY, lambda box: (HWC, Eager([box], 4), Eager([[0, 1, 0]], 3)), 1, GIVEN),
    "padded one-hot": (
        XYXY,
        lambda box: (BATCH, Eager([[[0] * 4], [box]], 1, 4), Eager([[[0, 0]], [[1, 0]]], 1, 2)),
        2,
        GIVEN,
    ),
    "padded with -1": (
        XYXY,
        lambda box: {"images": BATCH, "bounding_boxes": padded(box, [-1] * 4, -1)},
        2,
        GIVEN,
    ),
    "padded with 0": (XYXY, lambda box: (BATCH, padded(box, [0] * 4, 0)), 2, GIVEN),
    "Object Detection API": (YXYX, lambda box: ({"image": pixels(1, 100, 200, 3)}, groundtruth(box)), 1, {}),
}


def found(samples, **options):
    return [(each.rule, each.record) for each in dsvalidate.lint_samples(samples, **options).findings]


class ShapeTest(PackageTest):
    def test_each_shape_is_read_with_its_convention_and_size(self):
        for name, (box, make, images, options) in SHAPES.items():
            with self.subTest(name):
                report = dsvalidate.lint_samples([make(box)], **options)
                self.assertEqual(report.findings, ())
                self.assertEqual((report.datasets[0].images, report.datasets[0].objects), (images, 1))
                too_low = [*box[:3], box[3] * 1.8]
                self.assertEqual(
                    found([make(box), make(too_low)], **options), [("box-out-of-bounds", 2 * images - 1)]
                )

    def test_an_unknown_shape_is_refused_with_its_keys(self):
        for item, told in (
            ((CHW, {"rects": [XYXY]}), "rects"),
            ((CHW, 3), "int"),
            ((BATCH, Array([3, 4])), r"Array\(2,\)"),
            ({"image": CHW, "label": 3}, "label"),
            ("a.jpg", "str"),
            ((BATCH, (Array([[XYXY]] * 2, 1, 4), Array([[1]] * 2, 1))), "no boxes"),
            ((HWC, Array([XYXY], 4), pixels(1, 100, 200)), "not a class for each"),
            ((HWC, Array([XYXY], 4), pixels(100, 200)), "not a class for each"),
            ((BATCH, Array([[XYXY]] * 2, 1, 4), pixels(2, 100, 200)), "not a class for each"),
            (((CHW,), (pair()[1], pair()[1])), "1 images, and labels for 2"),
            (ultralytics(BATCH, 2.0, CXCYWH), "batch_idx"),
            (ultralytics(BATCH, 0.0, [*CXCYWH, 0.3]), "rotated"),
            (pair([1, 2, 3, object()]), "object"),
        ):
            with self.subTest(told):
                self.assertRaisesRegex(TypeError, f"item 1 .*{told}", found, [pair(), item])

    def test_a_convention_is_never_guessed(self):
        self.assertRaisesRegex(ValueError, "give box_format", found, [{"image": HWC, "bboxes": [XYXY]}])
        self.assertRaisesRegex(ValueError, "some samples", found, [pair(XYXY), (PILLOW, coco(XYWH))])
        self.assertRaisesRegex(ValueError, "must be one of", found, [], box_format="coco")

    def test_a_format_that_contradicts_the_shape_is_refused(self):
        batch = [ultralytics(BATCH, 0.0, [5, 0.5, 0.2, 0.2])]
        for options in ({"box_format": "xywh"}, {"box_format": "xywh", "normalized": True}, GIVEN):
            self.assertRaisesRegex(ValueError, "of this shape", list, dsvalidate.watch(batch, **options))
        self.assertEqual(found([ultralytics(CHW, 0.0, XYXY)], normalized=False, **GIVEN), [])

    def test_a_one_hot_row_is_its_class(self):
        for row, rules in (([0, 1], []), ([0.9, 0.1], ["label-background"]), ([0, 0], ["field-type"])):
            findings = found([pair(XYXY, labels=[row])], model="torchvision-faster-rcnn")
            self.assertEqual([rule for rule, _ in findings], rules)

    def test_albumentations_points_are_pixels_beside_normalized_boxes(self):
        for x, expected in ((180, []), (280, [("keypoint-out-of-bounds", 0)])):
            sample = {"image": HWC, "bboxes": [(*CXCYWH, 1)], "keypoints": [(130, 50), (150, 80), (x, 60)]}
            self.assertEqual(found([sample], box_format="cxcywh", normalized=True), expected)

    def test_the_labels_of_points_are_not_those_of_boxes(self):
        sample = {
            "image": HWC,
            "bboxes": [XYXY],
            "keypoints": [(130, 50), (150, 80)],
            "class_labels": ["a", "b"],
        }
        self.assertEqual(found([sample], **GIVEN), [])
        sample["category_ids"] = [0]
        for item in (sample, {key: [value] for key, value in sample.items()}):
            self.assertIn(("label-background", 0), found([item], model="torchvision-faster-rcnn", **GIVEN))

    def test_an_angle_is_no_visibility_flag(self):
        for points, expected in (
            ([(5, 5, 45.5), (90, 50, 30), (40, 80, 0)], []),
            ([(5, 5, 0), (90, 50, 0), (40, 80, 0), (900, 5, 0)], [("keypoint-out-of-bounds", 0)]),
            ([(5, 5, 2), (90, 50, 1), (40, 80, 2), (900, 5, 0)], []),
        ):
            self.assertEqual(found([{"image": HWC, "keypoints": points}]), expected)

    def test_backgrounds_before_the_first_box_do_not_settle_the_convention(self):
        self.assertEqual(found([(PILLOW, []), (PILLOW, coco(XYWH))]), [])

    def test_no_samples_and_no_dataset_are_no_pass(self):
        self.assertFalse(dsvalidate.lint_samples([]))
        for source in ("data.yaml", {"train": []}, None):
            self.assertRaises(TypeError, dsvalidate.lint_samples, source)

    def test_lists_that_a_crop_left_uneven(self):
        for more in ({"labels": [1, 1]}, {"masks": pixels(2, 100, 200)}, {"keypoints": Array([], 3, 3)}):
            self.assertEqual(found([pair(XYXY, **more)]), [("list-length-mismatch", 0)])
        self.assertEqual(found([pair(XYXY), (CHW, {"image_id": 4})]), [("field-missing", 1)])

    def test_keypoints_in_each_layout(self):
        points = [[130, 50, 2], [180, 50, 1], [150, 180, 2]]
        flat = [value for point in points for value in point]
        for sample in (
            pair(XYXY, keypoints=Array([points], 3, 3)),
            pair(XYXY, keypoints=[flat]),
            (CHW, [{"bbox": XYWH, "category_id": 1, "keypoints": flat}]),
            {"image": HWC, "keypoints": [point[:2] for point in points]},
            {
                "image": HWC,
                "bboxes": [XYWH, [5, 5, 9, 9]],
                "keypoints": [(x, y, "ear") for x, y, _ in points],
            },
        ):
            box_format = "xywh" if "bboxes" in sample else None
            findings = dsvalidate.lint_samples([sample], box_format=box_format).findings
            self.assertEqual([(each.rule, each.point) for each in findings], [("keypoint-out-of-bounds", 2)])

    def test_class_zero_is_the_background_of_an_r_cnn(self):
        samples = [pair(XYXY, labels=[0])]
        self.assertEqual(found(samples, model="torchvision-faster-rcnn"), [("label-background", 0)])
        self.assertEqual(found(samples, model="torchvision-retinanet"), [])

    def test_the_report_names_no_pipe_and_no_fix(self):
        report = dsvalidate.lint_samples([pair([190, 40, 120, 90], image_id=Array([42]))])
        self.assertIn("samples, record 0, image 42, object 0\n", str(report))
        self.assertIsNone(report.findings[0].fix)

    def test_a_bad_option_is_told_however_many_samples_follow(self):
        for check in (dsvalidate.lint_samples, lambda *a, **k: list(dsvalidate.watch(*a, **k))):
            self.assertRaisesRegex(dsvalidate.Error, "yolo9", check, [pair(XYXY)] * 3000, model="yolo9")


class WatchTest(PackageTest):
    def assert_no_child(self):
        self.assertRaises(ChildProcessError, os.waitpid, -1, os.WNOHANG)

    def test_each_epoch_gives_the_same_batches(self):
        loader = type("Loader", (list,), {"batch_size": 2})(collate(pair(XYXY), pair()) for _ in range(3))
        watched = dsvalidate.watch(loader)
        self.assertEqual((len(watched), watched.batch_size), (3, 2))
        for _ in range(2):
            self.assertEqual(list(map(id, watched)), list(map(id, loader)))
        self.assert_no_child()

    def test_it_stops_before_the_bad_batch(self):
        batches = [collate(pair(XYXY), pair([NAN] * 4 if step == 2 else XYXY)) for step in range(4)]
        used = []
        with self.assertRaisesRegex(dsvalidate.FindingsError, "batch 2 has 1 error") as stop:
            used.extend(dsvalidate.watch(iter(batches)))
        self.assertEqual(used, batches[:2])
        self.assertEqual([each.record for each in stop.exception.report.findings], [5])
        self.assert_no_child()

    def test_a_batch_of_backgrounds_is_no_empty_split(self):
        self.assertEqual(len(list(dsvalidate.watch([collate(pair(), pair())], fail_on="note"))), 1)

    def test_a_mistake_in_a_whole_batch_is_named(self):
        batch = collate(*(pair([0.1, 0.1, 0.5 + i / 100, 0.6]) for i in range(16)))
        self.assertRaisesRegex(dsvalidate.FindingsError, "coords-normalized", list, dsvalidate.watch([batch]))

    def test_a_warning_is_given_once(self):
        batches = [pair(XYXY), *[pair([10, 10, 11, 11], XYXY)] * 3]
        watched = dsvalidate.watch(batches)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            self.assertEqual(len([*watched, *watched]), 8)
        self.assertEqual([each.category for each in caught], [dsvalidate.FindingsWarning])
        self.assertIn("box-too-small", str(caught[0].message))
        self.assertRaises(dsvalidate.FindingsError, list, dsvalidate.watch(batches, fail_on="warning"))

    def test_what_cannot_be_checked_is_said(self):
        with self.assertWarnsRegex(dsvalidate.FindingsWarning, "no image size"):
            list(dsvalidate.watch([("a.jpg", pair(XYXY)[1])]))

    def test_the_program_ends_with_the_loop(self):
        for _ in dsvalidate.watch([pair(XYXY)] * 3):
            break
        self.assert_no_child()
        with contextlib.suppress(KeyError):
            for _ in dsvalidate.watch([pair(XYXY)] * 3):
                raise KeyError
        self.assert_no_child()

    def test_the_program_ends_with_a_killed_parent_whose_worker_lives_on(self):
        script = """if True:
            import os, sys, dsvalidate
            for _ in dsvalidate.watch([{"width": 9, "height": 9, "boxes": []}] * 2):
                program = open(f"/proc/self/task/{os.getpid()}/children").read()
                if os.fork() == 0:
                    print(program, flush=True)
                sys.stdin.read()
                os._exit(0)
        """
        if not Path(f"/proc/self/task/{os.getpid()}/children").exists():
            self.skipTest("needs Linux's list of a process's children")
        with subprocess.Popen(
            [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as parent:
            program = os.pidfd_open(int(parent.stdout.readline()))
            self.addCleanup(os.close, program)
            parent.send_signal(signal.SIGKILL)
            self.assertEqual(select.select([program], [], [], 60)[0], [program])
