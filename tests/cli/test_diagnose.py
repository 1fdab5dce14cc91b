"""`dsvalidate diagnose` on logs written after real failures, and on healthy ones."""

import gzip
import json
import os
import subprocess
import unittest
from pathlib import Path

LOGS = Path(__file__).resolve().parents[1] / "data" / "logs"
SWAPPED = "../records/swapped_x.record"
CLEAN = "../records/clean.record"
TINY = "../records/caltech_pedestrians.record"


def run(*arguments, stdin=b""):
    command = [os.environ["DSVALIDATE"], "diagnose", *arguments]
    return subprocess.run(command, input=stdin, cwd=LOGS, capture_output=True, check=False)


class DiagnoseTest(unittest.TestCase):
    def report(self, *arguments, stdin=b"", status=1):
        result = run(*arguments, "--format", "json", stdin=stdin)
        self.assertEqual(result.returncode, status, result.stderr)
        report = json.loads(result.stdout)
        self.assertEqual(report["schema"], 1)
        for cause in report["causes"]:
            self.assertIn(cause["kind"], ("data", "environment", "optimizer", "config"))
            self.assertTrue(cause["evidence"] and cause["advice"])
        return report

    def first_cause(self, *arguments, stdin=b""):
        return self.report(*arguments, stdin=stdin)["causes"][0]

    def test_deeplabcut_traceback_alone_names_no_gpu(self):
        report = self.report("dlc-tf1.log")
        cause = report["causes"][0]
        self.assertEqual((cause["kind"], cause["confidence"]), ("environment", "possible"))
        self.assertIn("contrib", cause["evidence"])
        self.assertIn("--env", cause["advice"])
        self.assertIn("CPU", cause["advice"])
        self.assertNotIn("RTX", json.dumps(report))

    def test_deeplabcut_with_env_is_settled(self):
        (cause,) = self.report("dlc-tf1.log", "--env", "rtx3090-tf1.env")["causes"]
        self.assertEqual((cause["kind"], cause["confidence"]), ("environment", "likely"))
        self.assertIn("RTX 3090", cause["evidence"])
        self.assertIn("1.13.1", cause["evidence"])
        self.assertIn("TensorFlow 2", cause["advice"])

    def test_an_older_gpu_rules_the_mismatch_out(self):
        cause = self.first_cause("dlc-tf1.log", "--env", "-", stdin=b"GPU 0: GeForce GTX 1080 Ti\n")
        self.assertEqual(cause["id"], "windows-untested")

    def test_one_swapped_box(self):
        (cause,) = self.report("faster-rcnn-histogram.log", SWAPPED)["causes"]
        self.assertEqual((cause["kind"], cause["confidence"]), ("data", "likely"))
        self.assertIn("faster-rcnn-histogram.log:8: ", cause["evidence"])
        self.assertIn("box-swapped", cause["evidence"])
        self.assertIn(f"dsvalidate fix {SWAPPED} --swap-coords", cause["advice"])

    def test_the_command_repairs_every_error_whichever_cause_it_stands_under(self):
        # Its planted boxes are swapped, outside the image, NaN and empty.
        broken = "../../../sample_data/tfrecord/broken/train.record"
        causes = [
            cause for cause in self.report("ssd-nan.log", broken)["causes"] if "box-" in cause["evidence"]
        ]
        self.assertGreater(len(causes), 1)
        for cause in causes[:2]:
            self.assertIn(f"`dsvalidate fix {broken} --swap-coords --clip --drop-invalid`", cause["advice"])

    def test_a_sudden_nan_asks_for_the_data(self):
        cause = self.first_cause("faster-rcnn-histogram.log")
        self.assertEqual((cause["kind"], cause["confidence"]), ("data", "untested"))

    def test_windows_gpu_with_clean_data(self):
        report = self.report("windows-gpu.log", CLEAN)
        self.assertIn("is clean", report["data"])
        self.assertEqual([cause["id"] for cause in report["causes"]], ["windows-untested", "rate-untested"])
        self.assertIn("CPU", report["causes"][0]["advice"])

    def test_tiny_boxes_are_not_blamed(self):
        report = self.report("ssd-nan.log", TINY)
        self.assertEqual([cause["kind"] for cause in report["causes"]], ["optimizer", "environment"])
        self.assertIn("Nothing here settles", report["verdict"])
        self.assertIn("do not cause a NaN", report["remarks"][0])

    def test_openpifpaf_fine_tuning(self):
        cause = self.first_cause("openpifpaf-fine-tuning.log")
        self.assertEqual((cause["kind"], cause["confidence"]), ("optimizer", "possible"))
        self.assertIn("--checkpoint", cause["evidence"])
        self.assertIn("--lr=0.0001", cause["advice"])

    def test_causes_that_the_log_shows(self):
        for log, expected in (
            ("learning-rate.log", "loss-climbed"),
            ("amp-gtx1650.log", "amp-on-this-gpu"),
            ("amp-scale.log", "amp-scale-falling"),
            ("batch-norm.log", "batch-norm-of-one"),
        ):
            with self.subTest(log):
                cause = self.first_cause(log)
                self.assertEqual((cause["id"], cause["confidence"]), (expected, "likely"))

    def test_a_crash_is_traced_to_its_record(self):
        for error, record, rule in (
            (b"assertion failed: [[0.6][0.2]] [[0.4][0.5]]", "swapped_x", "box-swapped"),
            (b"maximum box coordinate value is larger than 1.100000", "over_1_3", "box-out-of-bounds"),
            (b"indices[2] = 2 is not in [0, 2)", "length_labels_short", "list-length-mismatch"),
            (b"Unknown image file format.", "image_webp", "image-format"),
            (b"truncated record at 912", "damaged_tail", "record-truncated"),
        ):
            with self.subTest(rule):
                cause = self.first_cause("-", f"../records/{record}.record", stdin=error)
                self.assertEqual((cause["kind"], cause["confidence"]), ("data", "likely"))
                self.assertIn(f"{rule}, 1 finding: ../records/{record}.record", cause["evidence"])

    def test_a_rule_that_did_not_run_is_not_called_clean(self):
        cause = self.first_cause("-", "../records/clean_gzip.record.gz", stdin=b"corrupted record at 0")
        self.assertIn("record-compressed was not checked", cause["evidence"])
        self.assertIn("--model", cause["advice"])

    def test_healthy_logs_have_no_cause(self):
        for name in ("dlc", "interrupted", "pytorch", "ultralytics"):
            with self.subTest(name):
                self.assertEqual(self.report(f"healthy-{name}.log", SWAPPED, status=0)["causes"], [])

    def test_encodings_give_the_same_report(self):
        text = (LOGS / "learning-rate.log").read_text().replace("'Loss/total", "\u00e9\u2588 'Loss/total")
        expected = self.report("-", stdin=text.encode())
        for encoding in ("utf-8", "utf-16-le", "utf-16-be"):
            with self.subTest(encoding):
                self.assertEqual(
                    self.report("-", stdin=("\ufeff" + text).replace("\n", "\r\n").encode(encoding)), expected
                )

    def test_returns_end_lines_only_in_a_log_without_line_feeds(self):
        for log, line in (
            (b"step 1 loss: 2.5\r\rstep 2 loss: nan\r", 3),
            (b"step 1 loss: 2.5\r\rstep 2 loss: nan\n", 3),
            (b"step 1 loss: 2.5\rstep 2 loss: nan\ndone\n", 1),
            # The exception must still come after the last loss, or the run would seem to have gone on.
            (b"loss: 2.5\r" * 50_000 + b"\nTraceback (most recent call last):\nOddError: no\n", 50_002),
        ):
            self.assertEqual(self.report("-", stdin=log)["failure"]["line"], line)

    def test_text_is_safe_for_a_terminal(self):
        result = run("-", stdin=b"step 1 of a long run \x1b[2J\xff loss: nan\n")
        self.assertEqual(result.returncode, 1)
        self.assertIn("stdin:1: ", result.stdout.decode())
        self.assertNotIn(b"\x1b", result.stdout)

    def test_unusable_input_is_exit_2(self):
        for arguments, stdin, message in (
            (["absent.log"], b"", b"absent.log"),
            (["ssd-nan.log", "absent.record"], b"", b"absent.record"),
            (["ssd-nan.log", "--env", "absent.txt"], b"", b"absent.txt"),
            (["-"], b"", b"is empty"),
            (["-"], gzip.compress(b"loss: nan\n"), b"not text"),
            (["-", "--env", "-"], b"loss: nan\n", b"only one"),
        ):
            with self.subTest(arguments):
                result = run(*arguments, stdin=stdin)
                self.assertEqual(result.returncode, 2)
                self.assertIn(message, result.stderr)
