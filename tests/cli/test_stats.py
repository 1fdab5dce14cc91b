"""`stats`."""

from datasets import BOX_FORMATS, Image, broken_images, records, write_dataset, write_dlc
from support import CliTest

# On 200x100 images. The squares of equal area have sides of 20, 32, 60 and 141 px.
IMAGES = [
    Image("a.png", [("cat", 0, 0, 10, 40), ("dog", 10, 10, 42, 42), ("dog", 0, 0, 120, 30)]),
    Image("b.png", [("dog", 0, 0, 200, 100), ("cat", 90, 10, 20, 60)]),
]


def counts(histogram):
    return [bucket["count"] for bucket in histogram]


class StatsTest(CliTest):
    def test_every_format_gives_the_same_figures(self):
        for kind in BOX_FORMATS:
            with self.subTest(kind):
                stats = self.json("stats", write_dataset(self, kind, IMAGES, kind), status=0)
                self.assertEqual((stats["schema"], stats["errors"]), (1, 1))
                self.assertEqual([each["objects"] for each in stats["total"]["classes"]], [3, 2])
                boxes, spread = stats["boxes"], stats["objects_per_image"]
                self.assertEqual([spread[key] for key in ("min", "median", "mean", "max")], [2, 2, 2.5, 3])
                self.assertEqual((boxes["valid"], boxes["invalid"]), (4, 1))
                self.assertEqual(counts(boxes["by_share"]), [0, 0, 0, 2, 1, 1])
                sized = kind != "yolo"  # Which has no sizes without its images.
                self.assertEqual(counts(boxes["by_pixels"]), [1, 2, 1] if sized else [0] * 3)
                self.assertEqual(counts(boxes["by_shape"]), [1, 0, 1, 1, 1] if sized else [0] * 5)

    def test_splits_and_a_class_with_no_object(self):
        self.write("train.record", records(IMAGES))
        self.write("val.record", records([Image("c.png", [("dog", 0, 0, 50, 50)]), Image("d.png")]))
        names = ["cat", "dog", "emu"]
        self.write("map.pbtxt", "".join(f"item {{ id: {i} name: '{n}' }}\n" for i, n in enumerate(names, 1)))
        arguments = ["stats", "train.record", "val.record", "--label-map", "map.pbtxt"]
        splits = [
            (s["name"], s["images"], s["empty_images"], s["objects"]) for s in self.json(*arguments)["splits"]
        ]
        self.assertEqual(splits, [("train", 2, 0, 5), ("val", 2, 1, 1)])
        rows = [line.split()[:5] for line in self.cli(*arguments).stdout.splitlines()]
        self.assertIn(["all", "4", "1", "6", "2"], rows)
        self.assertIn(["dog", "3", "1", "4", "66.7%"], rows)
        self.assertIn(["emu", "0", "0", "0", "0.0%"], rows)

    def test_one_in_thousands_is_not_rounded_away(self):
        images = [Image(f"{i}.png", [("dog" if i else "cat", 0, 0, 50, 50)]) for i in range(3000)]
        text = self.cli("stats", write_dataset(self, "csv", images)).stdout
        rows = [line.split()[:3] for line in text.splitlines()]
        self.assertIn(["cat", "1", "0.1%"], rows)
        self.assertIn(["dog", "2,999", "99.9%"], rows)

    def test_keypoint_coverage(self):
        whole = ["50", "50", "70", "50", "90", "50", "110", "50"]
        stats = self.json("stats", write_dlc(self, [whole, whole[:4] + [""] * 4, [""] * 8]))
        parts = [(part["name"], part["labelled"], part["objects"]) for part in stats["keypoint_coverage"]]
        self.assertEqual(parts, [("nose", 2, 2), ("ear", 2, 2), ("hip", 1, 2), ("tail", 1, 2)])
        self.assertEqual((stats["total"]["keypoints"], stats["total"]["empty_images"]), (6, 1))

    def test_jobs_change_no_byte(self):
        path = write_dataset(self, "voc", broken_images(4, 300))
        self.assertEqual(self.json("stats", path, "-j", 1), self.json("stats", path, "-j", 5))

    def test_a_label_cannot_drive_the_terminal(self):
        label = "a\nb\x1b[31m"
        path = self.write("odd.record", records([Image("a.png", [(label, 0, 0, 50, 50)])]))
        self.assertIn(r"a\nb\x1b[31m", self.cli("stats", path).stdout)
        self.assertEqual(self.json("stats", path)["total"]["classes"][0]["name"], label)

    def test_an_empty_dataset_and_a_missing_one(self):
        self.assertIn(
            "The data has errors", self.cli("stats", self.write("none.record", b""), status=0).stdout
        )
        self.cli("stats", "absent.record", status=2)
