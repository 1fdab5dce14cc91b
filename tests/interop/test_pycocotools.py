"""Real pycocotools loads what `fix` wrote, and sees only the named changes."""

import contextlib
import io
import json

import numpy as np
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from support import CliTest

NAN = float("nan")


def document():
    """A healthy box, then: swapped, sticking out, NaN, with a NaN point, and a crowd with a real mask."""
    pixels = np.zeros((100, 200), np.uint8, order="F")
    pixels[10:40, 20:60] = 1
    crowd = {"size": [100, 200], "counts": mask.encode(pixels)["counts"].decode()}
    objects = [
        {"bbox": [10, 10, 50, 40], "segmentation": [[10, 10, 60, 10, 60, 50, 10, 50]], "ours": {"a": [None]}},
        {"bbox": [150.5, 20, -100, 60]},
        {"bbox": [150, 20, 70, 60]},
        {"bbox": [NAN, 5, 10, 10]},
        {"bbox": [5, 5, 90, 90], "keypoints": [20, 20, 2, NAN, 30, 2], "num_keypoints": 2},
        {"bbox": [20, 10, 40, 30], "segmentation": crowd, "iscrowd": 1},
    ]
    common = {"image_id": 7, "category_id": 1, "area": 1200, "iscrowd": 0}
    return {
        "info": {"description": "Zoë's 猫"},
        "annotations": [{"id": number, **common, **entry} for number, entry in enumerate(objects, 1)],
        "images": [{"id": 7, "file_name": "a.png", "width": 200, "height": 100}],
        "categories": [{"id": 1, "name": "cat", "keypoints": ["nose", "tail"], "skeleton": [[1, 2]]}],
    }


CHANGES = {
    "--swap-coords": lambda objects: objects[1].update(bbox=[50.5, 20, 100.0, 60]),
    "--clip": lambda objects: objects[2].update(bbox=[150, 20, 50, 60]),
    "--clear-keypoints": lambda objects: objects[4].update(keypoints=[20, 20, 2, 0, 0, 0], num_keypoints=1),
    "--drop-invalid": lambda objects: objects.pop(3),
}


def comparable(data):
    return json.loads(json.dumps(data), parse_constant=str)


class Pycocotools(CliTest):
    def setUp(self):
        super().setUp()
        self.enterContext(contextlib.redirect_stdout(io.StringIO()))

    def fixed(self, flag, **layout):
        self.write("a.json", json.dumps(document(), **layout))
        self.cli("fix", "a.json", flag, "--force")
        return COCO(self.dir / "a.fixed.json")

    def test_each_flag_changes_only_what_it_names(self):
        for layout in (
            {},
            {"indent": 2, "ensure_ascii": False},
            {"separators": (",", ":"), "sort_keys": True},
        ):
            for flag in (*CHANGES, "--all"):
                with self.subTest(flag=flag, **layout):
                    expected = document()
                    for name, change in CHANGES.items():
                        if flag in (name, "--all"):
                            change(expected["annotations"])
                    self.assertEqual(comparable(self.fixed(flag, **layout).dataset), comparable(expected))

    def test_the_output_can_be_evaluated(self):
        truth = self.fixed("--all")
        self.assertEqual(truth.annToMask(truth.anns[6]).sum(), 30 * 40)
        boxes = [[10, 10, 50, 40], [50.5, 20, 100, 60], [150, 20, 50, 60], [5, 5, 90, 90]]
        found = truth.loadRes([{"image_id": 7, "category_id": 1, "bbox": box, "score": 1} for box in boxes])
        evaluation = COCOeval(truth, found, "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
        self.assertAlmostEqual(evaluation.stats[0], 1)
