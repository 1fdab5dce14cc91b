"""`dsvalidate diagnose` on what today's trainers print, and on the machines that they run on."""

import json
import re

from datasets import Image, coco_document
from support import ROOT, CliTest, png

NAN = float("nan")
ROW = "0 0.5 0.5 0.3 0.3\n"
TRACEBACK = "Traceback (most recent call last):\n"
NO_KERNEL = "RuntimeError: CUDA error: no kernel image is available for execution on the device\n"


def crash(frame, error):
    return f'{TRACEBACK}  File "/env/site-packages/{frame}", line 9, in forward\n{error}\n'


def banner(gpu="RTX 4090", cuda="128", task="detect"):
    head = f"Ultralytics 8.4.25 Python-3.12.3 torch-2.5.1+cu{cuda} CUDA:0 (NVIDIA {gpu}, 16090MiB)\n"
    return f"{head}engine/trainer: batch=16, task={task}\n"


def table(*rows):
    cells = ("".join(f"{value:11.4g}" for value in (*row, 37, 640)) for row in rows)
    return "".join(f"{n:8}/50      2.41G{row}: 100% 4/4 2.1it/s\n" for n, row in enumerate(cells, 1))


FALLING = table((1.9, 3.1, 1.7), (1.6, 2.2, 1.5))


class LogTest(CliTest):
    def diagnose(self, log, *args, status=1):
        return self.json("diagnose", self.write("train.log", log), *args, status=status)

    def first(self, log, *args):
        cause = self.diagnose(log, *args)["causes"][0]
        return cause["id"], cause["confidence"]

    def yolo(self, odd=ROW):
        for number, (split, text) in enumerate([("train", ROW), ("train", odd), ("val", ROW)]):
            self.write(f"yolo/images/{split}/{number}.png", png(200, 100, number))
            self.write(f"yolo/labels/{split}/{number}.txt", text)
        return self.write("yolo/data.yaml", "train: images/train\nval: images/val\nnames: [cat]\n")

    def coco(self, pictures=True, without=None, **second):
        images = [Image(f"{number}.png", [("cat", 20, 10, 120, 70)]) for number in range(3)]
        for number, image in enumerate(images if pictures else []):
            self.write(f"coco/{image.name}", png(200, 100, number))
        document = coco_document(images)
        for annotation in document["annotations"]:
            annotation["area"] = 6000
            annotation.pop(without, None)
        document["annotations"][1].update(second)
        return self.write("coco/train.json", json.dumps(document))


class LossTest(LogTest):
    def test_a_broken_loss_as_each_trainer_prints_it(self):
        for log in (
            table((1.9, 6.1, 0.7, 3.1, NAN)),
            "  3/50  0.5G  nan  16  224: 100%\n",
            "WARNING Loss NaN/Inf detected (attempt 1/3), recovering from last.pt...\n",
            "epoch,time,train/box_loss,train/cls_loss,val/box_loss\n1,9,1.5,2,1\n2,18,1.4,nan,1\n",
            "Run 3\n\nepoch;train/box_loss;train/cls_loss\r\n1;1,5;2\r\n2;1,4;nan\r\n",
            "epoch,step,train_loss,val_loss\n0,49,1.2,\n0,49,,0.9\n1,99,nan,\n",
            "step,losses/train.total_loss,metrics/test.rmse\n1,0.01,\n2,nan,\n",
            "{'loss': 0.0, 'grad_norm': nan, 'learning_rate': 5e-05, 'epoch': 0.5}\n",
            "{'loss': '0', 'grad_norm': 'nan', 'learning_rate': '5e-05', 'epoch': '0.5'}\n",
            "Epoch 3:  40%| 4/10 [00:01<00:02, 2.9it/s, v_num=0, train_loss_step=nan.0]\n",
            "Monitored metric val_loss = nan is not finite. Previous best value was 0.812.\n",
            "mmengine - INFO - Epoch(train) [1][50/293]  lr: 2.0000e-02  loss: nan  loss_cls: nan\n",
            "Epoch 3/200 (lr=0.0001), train loss nan\n",
            "ValueError: matrix contains invalid numeric entries\n",
        ):
            with self.subTest(log):
                self.assertIn("NaN or infinite", self.diagnose(log)["verdict"])

    def test_healthy_runs_and_their_last_loss(self):
        for log, last in (
            (table((1, 2, 0, 4, 8)), 15),
            ("   epoch,  train/box_loss,  train/obj_loss,  val/box_loss\n 0, 0.5, 0.25, nan\n", 0.75),
            ("{'loss': 2.5, 'grad_norm': nan, 'learning_rate': 5e-05}\n", 2.5),
            ("Epoch 3: 100%| 10/10 [00:03, v_num=0, train_loss_step=0.125, val_loss=9.000]\n", 0.125),
            ("CUDA out of memory with batch=16. Reducing to batch=8 and retrying (1/3).\n" + FALLING, 5.3),
            ("names:\n  1: Killed\n" + FALLING + "   Killed   1   2   0.41\n", 5.3),
            (table((0, 90, 0), (0, 80, 0), (1, 2, 1)), 4),
        ):
            with self.subTest(log):
                self.assertIn(f"The last loss is {last}.", self.diagnose(log, status=0)["verdict"])

    def test_a_climb_is_seen_in_a_table_and_behind_the_trainers_zero(self):
        losses = (3.4, 9.2, 57, 810)
        rows = "".join(f"{n},{loss}\n" for n, loss in enumerate((*losses, NAN)))
        steps = "".join(f"{{'loss': {loss}, 'grad_norm': nan, 'epoch': 1}}\n" for loss in (*losses, 0.0))
        for log in ("epoch,train/box_loss\n" + rows, steps):
            self.assertEqual(self.first(log), ("loss-climbed", "likely"))

    def test_a_box_loss_of_zero_throughout_means_no_labels(self):
        self.assertEqual(self.first("epoch,train/box_loss,train/cls_loss\n1,0,98\n2,0,71\n")[0], "no-labels")

    def test_a_named_box_loss_of_zero_means_no_labels(self):
        row = "mmengine - INFO - loss: 0.03  loss_rpn_bbox: {}  loss_bbox: 0.0000\n".format
        empty = "mmengine - ERROR - The testing results of the whole dataset is empty.\n"
        for log in (row(0) * 2, row(0) + empty):
            self.assertEqual(self.first(log)[0], "no-labels")
        for log in (row(0), row(0) + row(0.1) + empty):
            self.diagnose(log, status=0)

    def test_a_quarter_of_the_images_dropped_is_a_failure(self):
        removed = "Removed {} images with no usable annotations. {} images left.\n".format
        self.assertEqual(self.first(removed(25, 75) + FALLING)[0], "images-unlabelled")
        for counts in ((0, 9), (24, 76), (1021, 117266)):
            self.diagnose(removed(*counts) + FALLING, status=0)

    def test_a_traceback_is_outlived_only_by_a_new_step(self):
        bar = "Epoch 0: 10/100 [00:05, train_loss_step={}, train_loss=1.5]\n".format
        for error in ("torch.OutOfMemoryError: CUDA out of memory.", "OddError: no"):
            died = crash("train.py", error)
            for log in (died + bar(1), bar(1) + died + bar(1) * 2, bar(2) + died + bar(1)):
                self.assertTrue(self.diagnose(log)["failed"])
            self.diagnose(bar(3) + died + bar(2) + bar(1), status=0)
        self.diagnose(bar(1) + crash("train.py", "OddError: no\nKeyboardInterrupt") + bar(1), status=0)


class TrainerTest(LogTest):
    def chosen(self, log, *args):
        remarks = " ".join(self.diagnose(log + crash("train.py", "OddError: no"), *args)["remarks"])
        return "".join(re.findall(r"The log chose --model (\S+)\.", remarks))

    def test_the_log_and_the_format_choose_the_preset(self):
        coco, yolo = self.coco(), self.yolo()
        augmented = 'File "albumentations/core/composition.py"\n'
        for log, data, model in (
            (banner(), yolo, "ultralytics-detect"),
            (banner(task="pose"), yolo, "ultralytics-pose"),
            (banner(task="segment"), yolo, "ultralytics-segment"),
            (banner(task="obb"), yolo, "ultralytics-obb"),
            ("epoch,train/box_loss\n", yolo, "ultralytics"),
            (banner() + "albumentations: Blur(p=0.01)\n", coco, ""),
            ("[03/14 d2.utils.events]: iter: 19\nMASK_ON: false\n", coco, "detectron2-faster-rcnn"),
            ("[03/14 d2.utils.events]: loss_mask: 0.6\n", coco, "detectron2-mask-rcnn"),
            ("[03/14 d2.utils.events]: loss_keypoint: 8.1\n", coco, "detectron2-keypoint-rcnn"),
            ("03/14 - mmengine - INFO - start\n", coco, "mmdet-faster-rcnn"),
            ("03/14 - mmengine - INFO - with_mask=True\n", coco, "mmdet-mask-rcnn"),
            ('File "rfdetr/main.py"\nFile "transformers/models/x.py"\n', coco, "rf-detr"),
            ('File "transformers/loss/loss_rt_detr.py"\n', coco, "hf-rt-detr"),
            ("{'loss': 2.5, 'learning_rate': 5e-05}\n" + augmented, coco, "hf-detr,albumentations"),
            ("loss_objectness: 0.6\n", coco, "torchvision-faster-rcnn"),
            ("loss_objectness: 0.6 loss_mask: 0.7\n", coco, "torchvision-mask-rcnn"),
            ("loss_objectness: 0.6 loss_keypoint: 8.1\n", coco, "torchvision-keypoint-rcnn"),
            ("bbox_regression: 0.6\n", coco, "torchvision-retinanet"),
        ):
            with self.subTest(model):
                self.assertEqual(self.chosen(log, data), model)
        self.assertEqual(self.chosen("loss_objectness: 0.6\n", coco, "--model", "hf-detr"), "")

    def test_what_only_that_trainer_minds_is_found_and_the_advice_keeps_the_model(self):
        log = crash("transformers/models/detr/image_processing_detr.py", "KeyError: 'area'")
        (cause,) = self.diagnose(log, self.coco(without="area"))["causes"]
        self.assertEqual((cause["id"], cause["confidence"]), ("area-absent", "likely"))
        self.assertIn("--model hf-detr --fix-fields", cause["advice"])

    def test_a_dropped_image_is_the_cause_only_when_nothing_else_failed(self):
        log = banner() + "train: 1.png: ignoring corrupt image/label: could not convert string to float\n"
        data = self.yolo("\ufeff" + ROW)
        (cause,) = self.diagnose(log + FALLING, data)["causes"]
        self.assertEqual(cause["confidence"], "likely")
        self.assertIn("1.txt", cause["evidence"])
        causes = self.diagnose(log + FALLING + "Killed\n", data)["causes"]
        self.assertEqual(
            [(c["id"], c["confidence"]) for c in causes],
            [("killed", "likely"), ("images-skipped", "possible")],
        )

    def test_a_box_that_the_loader_screens_is_not_blamed_for_a_nan(self):
        log = "03/14 - mmengine - INFO - loss: 1.2\n03/14 - mmengine - INFO - loss: nan\n"
        causes = self.diagnose(log, self.coco(bbox=[120, 10, -100, 60]))["causes"]
        self.assertEqual([c["id"] for c in causes if c["kind"] == "data"], ["screened-defect"])
        self.assertNotEqual(causes[0]["kind"], "data")

    def test_an_unknown_error_in_the_loader_is_tied_to_data_that_stops_this_trainer(self):
        worker = "TypeError: Caught TypeError in DataLoader worker process 0.\n"
        error = crash("transformers/models/detr/x.py", "TypeError: odd")
        data = self.coco(without="area")
        self.assertEqual(self.first(worker + error, data), ("loader-defect", "likely"))
        self.assertEqual(self.first(error, data), ("crash-defect", "possible"))

    def test_a_device_side_assert(self):
        log = crash("rfdetr/models/matcher.py", "RuntimeError: CUDA error: device-side assert triggered")
        self.assertEqual(self.first(log, self.coco(category_id=7)), ("device-assert", "likely"))
        self.assertEqual(self.first(log, self.coco()), ("device-assert", "possible"))
        after_nan = self.diagnose("loss: nan\n" + log, self.coco())["causes"]
        self.assertNotIn("device-assert", [cause["id"] for cause in after_nan])


class HonestyTest(LogTest):
    def test_data_is_called_clean_only_of_what_was_checked(self):
        self.assertIn("no error", (report := self.diagnose("loss: nan\n", self.coco(pictures=False)))["data"])
        self.assertIn("Not checked: the image files", report["data"])
        data = self.coco()
        self.assertIn("is clean", self.diagnose("loss: nan\n", data)["data"])
        for log, flags in (
            ("loss: nan\n", ["--image-check", "none"]),
            ("loss: nan\n", ["--ignore", "box"]),
            (crash("train.py", "OddError: no"), []),
            ("ValueError: need at least one array to concatenate\n", []),
        ):
            with self.subTest(log=log, flags=flags):
                self.assertNotIn("clean", self.diagnose(log, data, *flags)["data"])

    def test_pixels_and_files_that_were_not_read_are_named(self):
        data = self.coco()
        self.assertRegex(self.diagnose("loss: nan\n", data)["data"], "Not checked: .*pixels")
        self.assertNotIn("pixels", self.diagnose("loss: nan\n", data, "--image-check", "decode")["data"])
        self.write("coco/more.tar", "x")
        told = self.diagnose("loss: nan\n", "coco")["data"]
        self.assertRegex(told, "^Linting found .*Not checked: .*not read")

    def test_a_rule_that_did_not_run_is_named(self):
        for log, flags, told in (
            ("image file is truncated", ["--image-check", "none"], "image-corrupt was not checked"),
            ("x_max is less than or equal to x_min", ["--ignore", "box-empty"], "box-empty was not checked"),
        ):
            self.assertIn(told, self.diagnose(log, self.coco(), *flags)["causes"][0]["evidence"])

    def test_images_are_decoded_when_the_log_says_that_one_is_damaged(self):
        data, picture = self.coco(), bytearray(png(200, 100, 1))
        picture[60] ^= 0xFF
        self.write("coco/1.png", bytes(picture))
        self.assertNotIn("image-corrupt", self.rules(data))
        (cause,) = self.diagnose("OSError: broken data stream when reading image file\n", data)["causes"]
        self.assertIn("1.png", cause["evidence"])

    def test_every_failure_cites_its_source(self):
        entries = (ROOT / "rules/logs/failures.yaml").read_text().split("\n- id: ")[1:]
        self.assertEqual(
            [entry for entry in entries if "\n  kind: " in entry and "\n  source: " not in entry], []
        )


class MachineTest(LogTest):
    def test_each_gpu_is_told_the_build_that_it_needs(self):
        for gpu, advice in (
            ("GeForce RTX 5090", "CUDA 12.8 or later"),
            ("RTX PRO 6000 Blackwell", "CUDA 12.8 or later"),
            ("B200", "CUDA 12.8 or later"),
            ("H100 80GB HBM3", "CUDA 11.8 or later"),
            ("RTX 5000 Ada Generation", "CUDA 11.8 or later"),
            ("GeForce RTX 3090", "CUDA 11 or later"),
            ("GeForce GTX 1080 Ti", "too old"),
        ):
            with self.subTest(gpu):
                self.assertIn(advice, self.diagnose(banner(gpu) + NO_KERNEL)["causes"][0]["advice"])
        self.assertIn("--env", self.diagnose(NO_KERNEL)["causes"][0]["advice"])

    def test_a_nan_is_put_down_to_the_build_only_if_that_is_too_old_for_the_gpu(self):
        for gpu, too_old, enough in (
            ("RTX 5070", "126", "128"),
            ("H100 PCIe", "117", "118"),
            ("RTX 4090", "102", "117"),
        ):
            for cuda in (too_old, enough):
                with self.subTest(gpu=gpu, cuda=cuda):
                    cause, _ = self.first(banner(gpu, cuda) + table((NAN, NAN, NAN)))
                    self.assertEqual(cause == "gpu-newer-than-build", cuda == too_old)

    def test_a_job_that_was_ended_is_not_healthy(self):
        cancelled = (
            "slurmstepd: error: *** {} ON n1 CANCELLED AT 2025-01-01T00:00:00 {}***\nTerminated".format
        )
        for end, cause in (
            (cancelled("JOB 12", ""), "job-cancelled"),
            (cancelled("JOB 12", "DUE TO TIME LIMIT "), "time-limit"),
            (cancelled("STEP 12.0", ""), "terminated"),
            ("Bus error (core dumped)", "bus-error"),
            ("Watchdog caught collective operation timeout\nAborted (core dumped)", "collective-timeout"),
            ("run.sh: line 3:   71 Aborted   python train.py", "aborted"),
            ("Illegal instruction (core dumped)", "aborted"),
        ):
            with self.subTest(end):
                self.assertEqual([each["id"] for each in self.diagnose(FALLING + end)["causes"]], [cause])
        report = self.diagnose(FALLING + crash("train.py", "OddError: no") + "Aborted (core dumped)\n")
        self.assertEqual(report["failure"]["text"], "OddError: no")

    def test_a_symptom_gives_way_to_its_cause(self):
        died = crash("dataloader.py", "RuntimeError: DataLoader worker (pid(s) 7) exited unexpectedly")
        for log, cause in (
            ("This might be caused by insufficient shared memory (shm).\n" + died, "shared-memory"),
            ("Killed\nslurmstepd: error: Detected 1 oom_kill event in StepId=1.0.\n", "host-memory"),
            (FALLING.rstrip() + "Killed\n", "killed"),
            ("CUDA out of memory with batch=16.\n" + FALLING + "CUDA out of memory.\n", "out-of-memory"),
        ):
            self.assertEqual([each["id"] for each in self.diagnose(log)["causes"]], [cause])
