"""Finding datasets, exit statuses, and the shape of `lint`'s output."""

import os
import pty
import subprocess

from datasets import BOX_FORMATS, TOOL_FORMATS, Image, broken_images, healthy_images, records, write_dataset
from support import BINARY, DATA, SAMPLES, CliTest

RECORDS = DATA / "records"
SWAPPED = ("cat", 150, 20, 50, 80)


class Samples(CliTest):
    def test_healthy_samples_pass_and_broken_ones_fail(self):
        for kind in ("dlc", "sleap", *BOX_FORMATS, *TOOL_FORMATS):
            with self.subTest(kind):
                report = self.json("lint", SAMPLES / kind / "healthy", "--fail-on", "warning", status=0)
                self.assertEqual({dataset["format"] for dataset in report["datasets"]}, {kind})
                self.cli("lint", SAMPLES / kind / "broken", status=1)

    def test_the_pedestrians_miss_the_anchors_and_are_not_blamed_for_nan(self):
        path = SAMPLES / "pedestrians/data.record"
        findings = self.json("lint", path, status=0)["findings"]
        self.assertEqual([(f["rule"], f["effect"]) for f in findings], [("box-no-anchor", "advice")] * 4)
        # The Object Detection API's own figures, from tests/data/anchors/ssd_mobilenet_v1_300.json.
        self.assertEqual([round(f["best_iou"], 2) for f in findings], [0.12, 0.14, 0.09, 0.19])
        text = self.cli("lint", path).stdout
        self.assertEqual(text.count("warning[box-no-anchor]"), 1)
        for phrase in ("SSD MobileNet 300x300", "0.09", "0.19", "does not cause a NaN"):
            self.assertIn(phrase, text)
        self.assertNotIn("--min-size", text)


class Paths(CliTest):
    def test_what_cannot_be_done_is_status_2_on_stderr(self):
        self.write("notes/readme.txt", "Nothing here.\n")
        self.write("notes/package.json", '{"name": "x"}')
        clean = RECORDS / "clean.record"
        cases = [
            (["lint", "absent.record"], "absent.record"),
            (["lint", clean, "absent.record"], "absent.record"),
            (["lint", "*.record"], "no file matches"),
            (["lint"], "no dataset found"),
            (["lint", clean, "notes"], "no dataset found in notes"),
            (["lint", "notes/package.json", "--input-format", "cocoa"], 'did you mean "coco"'),
            (["lint", clean, "--select", "box-swaped"], 'did you mean "box-swapped"'),
            (["lint", clean, "--fail-one", "note"], 'did you mean "--fail-on"'),
            (["lint", clean, "--jobs", "-1"], "--jobs"),
            (["lint", clean, "--min-iou", "30"], "--min-iou"),
            (["lint", clean, "--label-map", "absent.pbtxt"], "absent.pbtxt"),
            (["lnit"], 'did you mean "lint"'),
            (["explain", "nonsense"], "no rule"),
            ([], "no command"),
        ]
        for args, phrase in cases:
            with self.subTest(args):
                done = self.cli(*args, status=2)
                self.assertEqual(done.stdout, "")
                self.assertIn(phrase, done.stderr)

    def test_an_empty_record_is_a_finding(self):
        self.assertEqual(self.rules(self.write("a.record", b"")), {"dataset-empty": 1})

    def test_a_shard_set_is_one_dataset_however_it_is_named(self):
        shards = [self.copy(shard).name for shard in sorted(RECORDS.glob("sharded.*"))]
        for args in (["sharded.record@3"], ["sharded.record-*"], shards, ["."], [".", "sharded.record@3"]):
            self.assertEqual([d["images"] for d in self.json("lint", *args, status=0)["datasets"]], [6], args)
        (self.dir / shards[1]).unlink()
        self.assertEqual(self.rules("sharded.record@3"), {"shard-missing": 1})

    def test_the_format_is_told_from_the_content(self):
        for kind in ("tfrecord", "coco", "csv"):
            path = write_dataset(self, kind, healthy_images(0, 2), kind).rename(
                self.dir / f"[a,b] {kind}.dat"
            )
            self.assertEqual(self.json("lint", path.name)["datasets"][0]["format"], kind)

    def test_a_search_passes_over_hidden_folders_outputs_and_exclusions(self):
        for name in ("a.record", "a.fixed.record", ".cache/b.record", "old/c.record", "sub/d.record"):
            self.copy(RECORDS / "clean.record", name)
        (self.dir / "sub/loop").symlink_to("..")
        os.mkfifo(self.dir / "pipe.record")
        report = self.json("lint", "--exclude", "old")
        self.assertEqual([d["path"] for d in report["datasets"]], ["a.record", "sub/d.record"])
        self.assertIn("a.fixed.record", report["remarks"][0])

    def test_records_on_stdin(self):
        report = self.json("lint", "-", input=(RECORDS / "swapped_x.record").read_bytes(), status=1)
        self.assertEqual(report["summary"]["by_rule"], {"box-swapped": 1})


class Output(CliTest):
    def test_the_json_fields(self):
        self.write("train.record", records([Image("a.png"), Image("b.png", [SWAPPED])]))
        report = self.json("lint", "train.record", status=1)
        dataset = {"path": "train.record", "format": "tfrecord", "images": 2, "objects": 1, "keypoints": 0}
        finding = {"rule": "box-swapped", "severity": "error", "effect": "nan-loss", "file": "train.record"}
        finding |= {"record": 1, "image": "b.png", "object": 0, "fix": "--swap-coords"}
        finding |= {"message": "xmin 0.75 is greater than xmax 0.25"}
        self.assertEqual(report["schema"], 1)
        self.assertLessEqual(dataset.items(), report["datasets"][0].items())
        self.assertEqual(
            report["summary"], {"errors": 1, "warnings": 0, "notes": 0, "by_rule": {"box-swapped": 1}}
        )
        self.assertLessEqual(finding.items(), report["findings"][0].items())
        self.assertNotIn("line", report["findings"][0])

    def test_fail_on_select_and_ignore(self):
        warned = RECORDS / "subpixel_box.record"
        for level, status in [("error", 0), ("warning", 1), ("note", 1), ("never", 0)]:
            self.cli("lint", warned, "--fail-on", level, status=status)
        swapped = RECORDS / "swapped_x.record"
        self.cli("lint", swapped, "--fail-on", "never", status=0)
        for flag, names, status in [
            ("--ignore", "box", 0),
            ("--ignore", "image-*,box-empty", 1),
            ("--select", "label-", 0),
        ]:
            self.cli("lint", swapped, flag, names, status=status)

    def test_a_cap_keeps_totals_exact_and_shows_errors_before_warnings(self):
        slight = [("cat", i, 20, 201, 80) for i in range(8)]
        path = write_dataset(self, "csv", [Image("a.png", [*slight, ("cat", 50, 20, 260, 80)])])
        report = self.json("lint", path, "--select", "box", "--max-findings", 2)
        self.assertEqual(report["summary"]["by_rule"], {"box-out-of-bounds": 9})
        self.assertEqual([f["object"] for f in report["findings"]], [0, 8])
        self.assertEqual(self.cli("lint", path).stdout.count("[box-out-of-bounds]"), 5)
        self.assertEqual(self.cli("lint", path, "--max-findings", 0).stdout.count("[box-out-of-bounds]"), 9)

    def test_findings_past_what_memory_holds_all_arrive_in_order(self):
        images = [Image(f"{i}.png", [("cat", 190, 20, 150, 80)]) for i in range(12000)]
        findings = self.json("lint", write_dataset(self, "csv", images), "--select", "box")["findings"]
        self.assertEqual([f["line"] for f in findings], list(range(2, 12002)))

    def test_dataset_text_stays_text_and_the_suggested_command_runs(self):
        name = "it's $(touch pwned) \x1b[31m\n.record"
        self.write(name, records([Image("a\x1b]0;x\x07.png", [(b"c\xff\nat", *SWAPPED[1:])])]))
        text = self.cli("lint", name, status=1).stdout
        self.assertNotRegex(text, "[\x00-\x09\x0b-\x1f]")
        self.assertEqual(self.json("lint", name)["findings"][0]["label"], "c\ufffd\nat")
        command = text.splitlines()[-1].strip().replace("dsvalidate", BINARY, 1)
        subprocess.run(["bash", "-c", command], cwd=self.dir, check=True, capture_output=True)
        self.assertEqual(sorted(os.listdir(self.dir)), [name.replace(".record", ".fixed.record"), name])

    def test_colour_only_on_a_terminal_that_wants_it(self):
        for extra, coloured in [({}, True), ({"NO_COLOR": "1"}, False)]:
            ours, theirs = pty.openpty()
            environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **extra}
            subprocess.run([BINARY, "lint", RECORDS / "swapped_x.record"], stdout=theirs, env=environment)
            self.assertEqual(b"\x1b[" in os.read(ours, 4096), coloured)
            os.close(ours)
            os.close(theirs)

    def test_a_closed_pipe_or_a_full_disk_is_status_2(self):
        path = write_dataset(self, "csv", broken_images(0))
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer, "wb") as closed, open("/dev/full", "wb") as full:
            for output, message in [(closed, b""), (full, b"No space left")]:
                done = subprocess.run([BINARY, "lint", path], stdout=output, stderr=subprocess.PIPE)
                self.assertEqual(done.returncode, 2)
                self.assertIn(message, done.stderr)

    def test_every_rule_is_listed_and_explained(self):
        ids = [rule["id"] for rule in self.json("rules")["rules"]]
        self.assertEqual([line.split()[0] for line in self.cli("rules").stdout.splitlines()], ids)
        self.assertIn("LossTensor is inf or nan", self.cli("explain", "box-swapped", status=0).stdout)
