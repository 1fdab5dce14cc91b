"""Failures that people reported in public: each log's text, with the smallest data that has its cause."""

import base64
import json

from datasets import Image, coco_document, example, features_of, framed, records, write_dataset
from support import DATA, png
from test_detection_reports import BOX, CAT_MAP, CLASS_KEYS, jpeg
from test_pose_reports import PoseTest

NAN_TENSOR = "loss = 2.1\nloss = 1.9\nInvalidArgumentError: LossTensor is inf or nan. : Tensor had NaN values"
RPN_NAN = "loss_objectness: 0.69 loss_rpn_box_reg: nan\nLoss is nan, stopping training"
SKIPPED = "train: WARNING a.png: ignoring corrupt image/label: "
DLC = 'Traceback (most recent call last):\n  File "deeplabcut/generate_training_dataset/x.py", line 9, in '


class ReportTest(PoseTest):
    def assert_leads_to(self, rule, log, *data):
        """The first cause is in the data or its config, and cites a finding of `rule`."""
        report = self.json("diagnose", self.write("train.log", log + "\n"), *data, status=1)
        self.assertIn(report["causes"][0]["kind"], ("data", "config"), report)
        self.assertRegex(report["causes"][0]["evidence"], rf"(?m)^{rule}, \d+ finding")
        self.assertNotIn("is clean", report["data"])

    def record(self, changes, image=None):
        return self.write(
            "data/a.record", framed(example({**features_of(image or Image("a.png", [BOX])), **changes}))
        )

    def boxes(self, kind, *boxes, **image):
        return write_dataset(self, kind, [Image("a.png", list(boxes), **image)])

    def yolo(self, row, more=""):
        for number, text in enumerate([row, "0 0.5 0.5 0.2 0.2" + " 0.5 0.5 2" * bool(more)]):
            self.write(f"data/images/{number}.png", png(200, 100, number))
            self.write(f"data/labels/{number}.txt", text)
        return self.write("data/data.yaml", f"train: images\nval: images\nnames: [cat]\n{more}")


class DetectionReports(ReportTest):
    def test_tensorflow_models_3688(self):
        self.assert_leads_to("box-swapped", NAN_TENSOR, self.boxes("tfrecord", ("cat", 120, 10, 80, 90)))

    def test_tensorflow_models_1881(self):
        self.assert_leads_to("box-out-of-bounds", NAN_TENSOR, self.record({"image/object/bbox/xmax": [1.2]}))

    def test_tensorflow_models_5474(self):
        image = Image("a.jpg", [("cat", 2, 2, 20, 38)], 30, 40, jpeg(40, 30, 6))
        data = self.record({"image/object/bbox/ymax": [38 / 30]}, image)
        self.assert_leads_to(
            "box-out-of-bounds", "maximum box coordinate value is larger than 1.100000", data
        )

    def test_tensorflow_models_9892(self):
        images = [Image(f"{i}.png", [("cat", 10, 20, 200, 300)], 640, 480) for i in range(10)]
        data = self.write("a.record", records(images, divide=False))
        self.assert_leads_to("coords-not-normalized", "loss=812345.0\nloss=790123.0\nloss=803456.0", data)

    def test_tensorflow_models_7638(self):
        data = self.record({key: [] for key in CLASS_KEYS})
        self.assert_leads_to("field-missing", "indices[0] = 0 is not in [0, 0)", data)

    def test_yolov3_tf2_233(self):
        self.write("data/map.pbtxt", CAT_MAP)
        self.assert_leads_to("label-unknown", "loss: 412.5\nloss: nan", self.record({CLASS_KEYS[0]: ["Cat"]}))

    def test_tensorflow_models_9427(self):
        log = "assertion failed: [Unable to decode bytes as JPEG, PNG, GIF, or BMP]"
        self.assert_leads_to("image-format", log, DATA / "records/image_webp.record")

    def test_yolov3_tf2_15(self):
        data = self.record({"image/encoded": [base64.b64encode(jpeg(200, 100))]})
        self.assert_leads_to("image-corrupt", "got unknown format starting with '/9j/4AAQSkZJRgAB'", data)

    def test_raccoon_dataset_2(self):
        data = [self.boxes("csv", ("dog", 5, 5, 50, 50)), "--label-map", self.write("map.pbtxt", CAT_MAP)]
        self.assert_leads_to("label-unknown", "None has type NoneType, but expected one of: int, long", *data)

    def test_tf_faster_rcnn_107(self):
        log = "bbox_transform.py:27: RuntimeWarning: invalid value encountered in log\nrpn_loss_box: nan"
        self.assert_leads_to("box-at-zero", log, self.boxes("voc", ("cat", 0, 10, 160, 90)))

    def test_darkflow_151(self):
        log = "yolov2/data.py:41: RuntimeWarning: invalid value encountered in sqrt\nstep 1 - loss nan"
        self.assert_leads_to("box-swapped", log, self.boxes("voc", ("cat", 139, 10, 102, 90)))

    def test_vision_1128(self):
        self.assert_leads_to("box-swapped", RPN_NAN, self.boxes("csv", ("cat", 50, 40, 7, 30)))

    def test_vision_2144(self):
        self.assert_leads_to("box-empty", RPN_NAN, self.boxes("coco", ("cat", 0, 0, 0, 0)))

    def test_mmdetection_4782(self):
        document = coco_document([Image("a.png", [BOX]), Image("b.png", [BOX])])
        document["annotations"][1]["id"] = 1
        log = "mmdet/datasets/coco.py\nAssertionError: Annotation ids in 'a.json' are not unique!"
        self.assert_leads_to("id-duplicate", log, self.write("a.json", json.dumps(document)))

    def test_mmdetection_3397(self):
        log = "- mmdet - INFO - loss_bbox: 0.3, loss: 0.9\n- mmdet - INFO - loss_bbox: nan, loss: nan"
        self.assert_leads_to("box-out-of-bounds", log, self.boxes("voc", ("cat", -5, 10, 160, 90)))

    def test_detectron2_788(self):
        data = self.boxes("coco", ("cat", 2, 2, 20, 28), width=40, height=30, picture=jpeg(40, 30, 6))
        self.assert_leads_to("image-exif-rotated", "detectron2.data.detection_utils.SizeMismatchError", data)

    def test_imageai_345(self):
        data = self.boxes("voc", BOX, width=0, height=0)
        self.assert_leads_to("image-size-invalid", "ZeroDivisionError: float division by zero", data)

    def test_yolov5_3656(self):
        log = "Ignoring corrupted image and/or label a.png: non-normalized or out of bounds coordinate labels"
        self.assert_leads_to("box-out-of-bounds", log, self.yolo("0 1.2 0.5 0.1 0.1"))

    def test_yolov3_1601(self):
        self.assert_leads_to(
            "label-unknown", "AssertionError: Label class 1 exceeds nc=1", self.yolo("1 .5 .5 .1 .1")
        )


class PoseReports(ReportTest):
    def people(self, points, box=(10, 10, 90, 70)):
        document = coco_document([Image("a.png", [("person", *box)])])
        document["categories"][0]["keypoints"] = ["a", "b", "c"]
        document["annotations"][0].update(keypoints=points, num_keypoints=sum(map(bool, points[2::3])))
        return self.write("people.json", json.dumps(document))

    def test_deeplabcut_493(self):
        self.project([[-40, 20]])
        self.assert_leads_to(
            "keypoint-out-of-bounds", DLC + "x\n!ssize.empty() in function 'resize'", "project"
        )

    def test_deeplabcut_2441(self):
        self.project([[5] * 4], ["nose", "ear-r"], ["nose", "ear_r"])
        log = (
            "ValueError: all the input array dimensions except for the concatenation axis must match exactly"
        )
        self.assert_leads_to("dlc-config-mismatch", log, "project")

    def test_deeplabcut_1134(self):
        self.project([[10, 20], [30, 40]]).with_name("img1.png").unlink()
        self.assert_leads_to(
            "image-missing", DLC + "x\nFileNotFoundError: No such file: 'img1.png'", "project"
        )

    def test_deeplabcut_2520(self):
        self.project([[10, 20]]).with_name("img0.png").write_bytes(b"")
        self.assert_leads_to(
            "image-corrupt", DLC + "x\nPIL.UnidentifiedImageError: cannot identify", "project"
        )

    def test_deeplabcut_486(self):
        labels = self.project([[10, 20]])
        labels.rename(labels.with_name("Moth_CollectedData_me.csv"))
        self.assert_leads_to("dlc-file-name", "vid does not appear to have labeled data!", "project")

    def test_openpifpaf_573_is_open_so_both_suspects_are_named(self):
        log = self.write("train.log", "Exception: found a loss that is not finite: [1.2, inf]\n")
        causes = self.json("diagnose", log, self.people([20, 20, 2, 40, 50, 2, 0, 0, 0]))["causes"]
        self.assertEqual([cause["id"] for cause in causes[:2]], ["openpifpaf-rate", "instance-without-scale"])

    def test_pose_residual_network_25(self):
        data = self.people([20, 20, 2, 40, 50, 2, 60, 30, 2], box=(10, 10, 15, 10))
        self.assert_leads_to("box-empty", "ZeroDivisionError: float division by zero", data)

    def test_ultralytics_19506(self):
        data = self.yolo("0 0.5 0.5 0.2 0.2 1.2 0.5 2", "kpt_shape: [1, 3]\n")
        self.assert_leads_to(
            "keypoint-out-of-bounds", SKIPPED + "non-normalized or out of bounds coordinates", data
        )

    def test_ultralytics_3041(self):
        data = self.yolo("0 0.5 0.5 0.2 0.2" + " 0.5 0.5 2" * 2, "kpt_shape: [1, 3]\n")
        self.assert_leads_to("keypoint-count", SKIPPED + "labels require 8 columns each", data)

    def test_mmpose_3150(self):
        log = "ValueError: cannot reshape array of size 6 into shape (3,3)"
        self.assert_leads_to("keypoint-count", log, self.people([20, 20, 2] * 2))

    def test_deeplabcut_3319(self):
        self.project([[10, 20, 0.9]], coords=["x", "y", "likelihood"])
        log = DLC + "format_training_data\nValueError: cannot reshape array of size 3 into shape (2)"
        self.assert_leads_to("dlc-predictions", log, "project")
