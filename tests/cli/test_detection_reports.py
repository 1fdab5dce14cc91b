"""Failures that people reported in public, each rebuilt as a small input. Each test names its thread."""

import base64
import json
import struct

from datasets import Image, coco_document, example, features_of, framed, records, write_dataset
from support import DATA, CliTest, png

BOX = ("cat", 20, 10, 160, 90)
CAT_MAP = "item { id: 1 name: 'cat' }\n"
CLASS_KEYS = ("image/object/class/text", "image/object/class/label")


def jpeg(width, height, orientation=1):
    """Whole as far as the header check looks; it has no picture to decode."""

    def segment(marker, body):
        return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body

    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, orientation, 0, 0)
    frame = struct.pack(">BHHB", 8, height, width, 1) + b"\x01\x11\0"
    scan = b"\x01\x01\0\0\x3f\0"
    return b"\xff\xd8" + segment(0xE1, exif) + segment(0xC0, frame) + segment(0xDA, scan) + b"\0\xff\xd9"


class Reports(CliTest):
    def record(self, changes, image=None):
        features = features_of(image or Image("a.png", [BOX]))
        return self.write("data/a.record", framed(example({**features, **changes})))

    def voc(self, *boxes, **image):
        return write_dataset(self, "voc", [Image("a.png", list(boxes), **image)])

    def yolo(self, rows):
        self.write("data/images/a.png", png(200, 100))
        self.write("data/labels/a.txt", rows)
        return self.write("data/data.yaml", "train: images\nnc: 1\nnames: [cat]\n")

    def finding(self, rule, *args, says=(), **fields):
        """The one finding of `rule`. Its message must hold all of `says`, and it must have `fields`."""
        found = [f for f in self.json("lint", *args)["findings"] if f["rule"] == rule]
        self.assertEqual(len(found), 1, found)
        for words in says:
            self.assertIn(words, found[0]["message"])
        self.assertEqual({key: found[0].get(key) for key in fields}, fields)
        return found[0]

    def text(self, *args):
        return self.cli("lint", *args).stdout

    def assert_unchanged_by(self, path, *flags):
        self.assertEqual(self.json("fix", path, *flags, status=1)["changes"], [])

    def test_swapped_corners_in_a_record(self):
        """tensorflow/models 3688"""
        images = [Image("a.png", [BOX]), Image("b.png", [BOX, ("cat", 120, 10, 80, 90)])]
        path = self.write("a.record", records(images))
        says = ["xmin 0.6", "xmax 0.4"]
        self.finding("box-swapped", path, says=says, record=1, object=1, severity="error", effect="nan-loss")

    def test_a_box_outside_the_image(self):
        """tensorflow/models 1881, where one user kept the NaN after cleaning the data"""
        path = self.record({"image/object/bbox/xmax": [1.2]})
        self.finding("box-out-of-bounds", path, says=["xmax 1.2 is 0.2 past the right edge"], fix="--clip")
        self.cli("fix", path, "--in-place", status=0)
        self.assertIn("A loss can still turn NaN", self.text(path))

    def test_a_size_that_the_converter_saw_transposed(self):
        """tensorflow/models 5474"""
        for orientation, rule, words in [
            (6, "image-exif-rotated", "EXIF orientation 6: it is stored as 40x30 and shown as 30x40"),
            (1, "image-size-mismatch", "width and height are exchanged"),
        ]:
            with self.subTest(rule):
                image = Image("a.jpg", [("cat", 2, 2, 20, 38)], 30, 40, jpeg(40, 30, orientation))
                path = self.record({"image/object/bbox/ymax": [38 / 30]}, image)
                self.finding(rule, path, says=[words])
                self.finding("box-out-of-bounds", path, says=["do not clip"], fix=None)
                self.assert_unchanged_by(path, "--all")

    def test_pixels_in_a_record(self):
        """tensorflow/models 9892"""
        images = [Image(f"{i}.png", [("cat", 10, 20, 200, 300)], 640, 480) for i in range(10)]
        path = self.write("many.record", records(images, divide=False))
        self.finding("coords-not-normalized", path, says=["are pixels"], fix="--normalize")
        # One box is too little to judge a file by, but it must not be lost.
        path = self.write("one.record", records(images[:1], divide=False))
        self.finding("box-out-of-bounds", path, says=["look like pixels; divide"], fix=None)
        self.assert_unchanged_by(path, "--all")

    def test_boxes_without_their_classes(self):
        """tensorflow/models 7638"""
        path = self.record({key: [] for key in CLASS_KEYS})
        self.finding("field-missing", path, says=["1 box", *CLASS_KEYS], severity="error")
        path = self.record({CLASS_KEYS[0]: ["cat"], CLASS_KEYS[1]: [1]}, Image("a.png", [BOX, BOX]))
        message = self.finding("list-length-mismatch", path, severity="error")["message"]
        for pattern in (r"\b2\b", r"\b1\b", "class/text", "class/label"):
            self.assertRegex(message, pattern)

    def test_a_class_with_a_capital_letter(self):
        """zzh8829/yolov3-tf2 233"""
        self.write("data/map.pbtxt", CAT_MAP)
        path = self.record({CLASS_KEYS[0]: ["Cat"]})
        self.finding("label-unknown", path, says=['"Cat"', 'did you mean "cat"'], severity="error")
        self.assertIn('"Cat" (1 object)', self.text(path))

    def test_webp_called_jpg(self):
        """tensorflow/models 9427"""
        whole = (DATA / "records/image_webp.record").read_bytes()
        start = whole.index(b"RIFF")
        webp = whole[start : start + 8 + int.from_bytes(whole[start + 4 : start + 8], "little")]
        path = self.record({"image/format": ["jpg"]}, Image("can.jpg", [BOX], picture=webp))
        self.finding("image-format", path, says=["WebP"], image="can.jpg", severity="error")

    def test_an_image_stored_as_base64(self):
        """zzh8829/yolov3-tf2 15"""
        path = self.record({"image/encoded": [base64.b64encode(jpeg(200, 100))]})
        self.finding("image-corrupt", path, says=["base64 of a JPEG"], severity="error")

    def test_a_map_from_zero_and_no_image_bytes(self):
        """cvat-ai/cvat 866"""
        self.write("data/map.pbtxt", "item { id: 0 name: 'cat' }\n")
        path = self.record({"image/encoded": [b""], CLASS_KEYS[1]: [0]})
        self.finding("label-map-invalid", path, says=["id 0", "background"], severity="error")
        self.finding("image-missing", path, says=["no image bytes"], severity="error")

    def test_a_class_that_the_script_does_not_know(self):
        """datitran/raccoon_dataset 2, and the advice there to return 0"""
        label_map = self.write("maps/map.pbtxt", CAT_MAP)
        path = write_dataset(self, "csv", [Image("a.png", [BOX, ("dog", 5, 5, 50, 50)])])
        self.finding("label-unknown", path, "--label-map", label_map, says=['"dog" is not in'], line=3)
        path = self.record({CLASS_KEYS[0]: ["dog"], CLASS_KEYS[1]: [0]})
        self.finding("label-background", path, says=["is 0", "background"], object=0, severity="error")

    def test_a_zero_that_one_loader_wraps(self):
        """endernewton/tf-faster-rcnn 107 and 284"""
        path = self.voc(("cat", 1, 1, 50, 50), ("cat", 0, 10, 50, 50), picture=png(200, 100))
        self.assertEqual(self.rules(path), {})
        self.assertNotIn("box-at-zero", self.rules(path, "--model", "faster-rcnn"))
        named = (path, "--model", "py-faster-rcnn")
        self.finding("box-at-zero", *named, says=["xmin is 0", "cache"], object=1, effect="nan-loss")
        self.assertIn("wraps", self.text(*named))

    def test_swapped_corners_in_voc(self):
        """thtrieu/darkflow 151"""
        path = self.voc(("cat", 539, 10, 502, 90), width=640)
        found = self.finding("box-swapped", path, says=["xmin 539", "xmax 502"], severity="error")
        # The <object> opens on line 4, and its box is on line 6.
        self.assertRegex(f"{found['file']}:{found['line']}", r"Annotations/a\.xml:[46]$")

    def test_width_and_height_given_as_corners(self):
        """pytorch/vision 1128"""
        images = [Image(f"{i}.png", [("cat", 50 + 9 * i, 80, 7, 200)], 640, 480) for i in range(10)]
        path = write_dataset(self, "csv", images)
        self.finding("coords-wrong-convention", path, says=["x, y, width, height"], fix="--normalize")
        self.assertNotIn("--swap-coords", self.text(path))
        self.assert_unchanged_by(path, "--swap-coords")
        self.cli("fix", path, "--normalize", "--in-place", status=0)
        self.assertEqual(path.read_text().splitlines()[1], "0.png,640,480,cat,50,80,57,280")

    def test_a_placeholder_box(self):
        """pytorch/vision 2144"""
        path = write_dataset(self, "coco", [Image("a.png", [("cat", 0, 0, 0, 0)]), Image("b.png", [BOX])])
        self.finding("box-empty", path, says=["placeholder"], fix="--drop-invalid")
        self.cli("fix", path, "--drop-invalid", "--in-place", status=0)
        fixed = json.loads(path.read_text())
        self.assertEqual([image["id"] for image in fixed["images"]], [1, 2])
        self.assertEqual([annotation["image_id"] for annotation in fixed["annotations"]], [2])

    def test_a_repeated_annotation_id(self):
        """open-mmlab/mmdetection 4782"""
        document = coco_document([Image("a.png", [BOX]), Image("b.png", [BOX])])
        first, second = (json.dumps({**annotation, "id": 1}) for annotation in document.pop("annotations"))
        path = self.write("a.json", f'{json.dumps(document)[:-1]}, "annotations": [\n{first},\n{second}]}}')
        self.finding("id-duplicate", path, says=["id 1", "line 2"], line=3, image="b.png", severity="error")

    def test_a_negative_coordinate_in_voc(self):
        """open-mmlab/mmdetection 3397"""
        path = self.voc(("cat", -5, 10, 50, 50))
        self.finding("box-out-of-bounds", path, says=["xmin -5 is 5 px past the left edge"], severity="error")

    def test_exif_orientation(self):
        """facebookresearch/detectron2 788"""
        for size, which in [((30, 40), "shown"), ((40, 30), "stored")]:
            path = write_dataset(
                self, "coco", [Image("a.jpg", [("cat", 2, 2, 20, 20)], *size, jpeg(40, 30, 6))]
            )
            says = ["stored as 40x30", "shown as 30x40", f"the {which} size is declared"]
            self.finding("image-exif-rotated", path, says=says)

    def test_a_declared_size_of_zero(self):
        """OlafenwaMoses/ImageAI 345"""
        path = self.voc(BOX, width=0, height=0, picture=png(200, 100))
        self.finding("image-size-invalid", path, says=["width is 0", "is 200x100"], fix="--fix-sizes")

    def test_a_yolo_value_above_one(self):
        """ultralytics/yolov5 3656"""
        path = self.yolo("0 0.5 0.5 0.2 0.2\n0 1.2 0.5 0.1 0.1\n")
        self.finding("box-out-of-bounds", path, says=["x_center 1.2"], severity="error")
        self.assertRegex(self.text(path), r"labels/a\.txt:2 .*\n.*\n.*drops the whole image")

    def test_a_yolo_class_equal_to_nc(self):
        """ultralytics/yolov3 1601"""
        path = self.yolo("1 0.5 0.5 0.2 0.2\n")
        self.finding("label-unknown", path, says=["class id 1", "last id is 0"], line=1, severity="error")
        self.assertIn("1-based", self.text(path))
        self.assertNotIn("1-based", self.text(self.yolo("0 0.3 0.5 0.2 0.2\n1 0.5 0.5 0.2 0.2\n")))
