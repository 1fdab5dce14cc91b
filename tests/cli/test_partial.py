"""`lint --partial` and `merge`. The reference is one run over all the shards."""

import gzip
import json
import shutil

from shards import (
    IMAGES_IN_SHARD,
    PIPELINE,
    examples,
    files_of,
    shard_name,
    train_and_val,
    with_keypoints,
)
from support import DATA, SAMPLES, CliTest

FIRST, SECOND, LAST = (f"data/{shard_name('train', number, 6)}" for number in (0, 1, 5))


class Parts(CliTest):
    def write_all(self, files):
        for name, content in files.items():
            self.write(f"data/{name}", content)

    def part_of(self, shard):
        return f"parts/{shard.removeprefix('data/')}.part"

    def split(self, *flags):
        (self.dir / "parts").mkdir(exist_ok=True)
        for path in sorted(self.dir.glob("data/*.record*")):
            shard = f"data/{path.name}"
            self.cli("lint", shard, "--partial", self.part_of(shard), *flags, status=0)

    def assert_as_whole(self, *flags):
        """Returns the report."""
        self.split(*flags)
        whole = self.json("lint", "data", *flags)
        self.assertEqual(self.json("merge", "parts", *flags), whole)
        self.assertEqual(self.json("merge", "parts", "--expect", "data", *flags), whole)
        return whole

    def assert_refused(self, *args, says):
        done = self.cli(*args, status=2)
        self.assertEqual(done.stdout, "")
        for words in says:
            self.assertIn(words, done.stderr)


class SameAsOneRun(Parts):
    def test_copies_and_leaks_are_found_across_shards(self):
        self.write_all(train_and_val())
        report = self.assert_as_whole()
        places = {
            (finding["rule"], finding["file"], finding["record"])
            for finding in report["findings"]
            if finding["rule"] in ("image-duplicate", "split-leak")
        }
        # The later copy has more objects, and so is the one to keep.
        first = f"data/{shard_name('train', 0, 6)}"
        self.assertEqual(
            places, {("image-duplicate", first, 1), ("split-leak", f"data/{shard_name('val', 1, 2)}", 3)}
        )
        self.assertEqual(
            [d["images"] for d in report["datasets"]], [6 * IMAGES_IN_SHARD, 2 * IMAGES_IN_SHARD]
        )

    def test_a_cause_that_no_shard_has_enough_boxes_for(self):
        shards = [shard[:2] for shard in examples(8, divide=False)]
        self.write_all(files_of("train", shards))
        self.assertNotIn("coords-not-normalized", self.rules(f"data/{shard_name('train', 0, 8)}"))
        self.assertEqual(self.assert_as_whole()["findings"][0]["rule"], "coords-not-normalized")

    def test_a_spelling_is_compared_with_other_shards(self):
        shards = examples(3)
        shards[2][0]["image/object/class/text"][0] = "Cat"
        self.write_all(files_of("train", shards))
        self.assertEqual(self.assert_as_whole()["summary"]["by_rule"]["label-spelling"], 1)

    def test_a_keypoint_is_compared_with_other_shards(self):
        self.write_all(with_keypoints())
        strays = [f for f in self.assert_as_whole()["findings"] if f["rule"] == "keypoint-outlier"]
        self.assertEqual([(f["record"], f["point"]) for f in strays], [(1, 3)])

    def test_damaged_empty_and_compressed_shards(self):
        files = train_and_val()
        names = sorted(name for name in files if name.startswith("train"))
        files[names[1]] = files[names[1]][:-9]
        files[names[2]] = b""
        files[names[3]] = gzip.compress(files[names[3]])
        files[names[4]] = files[names[4]][:40] + b"?" + files[names[4]][41:]
        self.write_all(files)
        found = self.assert_as_whole()["summary"]["by_rule"]
        self.assertLessEqual({"record-truncated", "record-corrupt"}, set(found))

    def test_with_other_settings(self):
        self.write_all(train_and_val())
        self.write("pipeline.config", PIPELINE.replace('path: "', 'path: "data/'))
        for flags in (
            ["--min-size", "40%", "--min-iou", "0.6"],
            ["--model", "faster-rcnn", "--ignore", "box-swapped"],
            ["--image-check", "decode"],
            ["--image-check", "none"],
            ["--pipeline", "pipeline.config"],
        ):
            with self.subTest(flags):
                self.assert_as_whole(*flags)

    def test_every_report_format(self):
        self.write_all(train_and_val())
        self.split()
        for name in ("text", "sarif", "junit", "github", "html"):
            with self.subTest(name):
                self.assertEqual(
                    self.cli("merge", "parts", "--expect", "data", "--format", name, status=1).stdout,
                    self.cli("lint", "data", "--format", name, status=1).stdout,
                )

    def test_the_config_and_a_baseline_of_either_command(self):
        self.write_all(train_and_val())
        self.write("dsvalidate.yaml", "version: 1\nfail-on: warning\nrules:\n  split-leak: note\n")
        self.assert_as_whole()
        self.cli("lint", "data", "--write-baseline", "whole.json", "--baseline-all")
        self.cli("merge", "parts", "--write-baseline", "merged.json", "--baseline-all")
        self.assertEqual((self.dir / "merged.json").read_text(), (self.dir / "whole.json").read_text())
        self.cli("merge", "parts", status=1)
        self.assertEqual(self.json("merge", "parts", "--baseline", "whole.json", status=0)["findings"], [])

    def test_merge_may_narrow_the_rules(self):
        self.write_all(train_and_val())
        self.split()
        flags = ["--select", "box-swapped,split-leak"]
        self.assertEqual(self.json("merge", "parts", *flags), self.json("lint", "data", *flags))

    def test_one_file_may_hold_many_parts(self):
        self.write_all(train_and_val())
        self.cli("lint", "data/train*", "--partial", "train.part", status=0)
        self.cli("lint", "data/val*", "--partial", "val.part", status=0)
        self.assertEqual(self.json("merge", "val.part", "train.part"), self.json("lint", "data"))

    def test_streams_are_merged_where_the_shards_are_not(self):
        files = train_and_val()
        del files["label_map.pbtxt"]
        self.write_all(files)
        whole = self.cli("lint", "data", "--format=json").stdout.replace("data/", "s3://bucket/")
        shutil.rmtree(self.dir / "data")
        for name, content in files.items():
            flags = ["--stdin-name", f"s3://bucket/{name}", "--partial", f"{name}.part"]
            self.cli("lint", "-", *flags, input=content, status=0)
        parts = [f"{name}.part" for name in files]
        self.assertEqual(self.json("merge", *parts), json.loads(whole))
        expected = [f"--expect=s3://bucket/{name}" for name in files]
        self.assertEqual(self.json("merge", *parts, *expected), json.loads(whole))
        self.assertEqual(self.json("merge", *parts, "--expect=s3://bucket/*.record*"), json.loads(whole))
        self.assert_refused("merge", *parts[1:], "--expect=s3://bucket/*", says=["no partial", parts[0][:-5]])
        for absent in ("s3://bucket/more.record", "s3://bucket/test*", "elsewhere/more.record"):
            self.assert_refused("merge", *parts, *expected, "--expect", absent, says=["no partial", absent])

        run = json.loads(self.cli("merge", *parts, "--format=sarif").stdout)["runs"][0]
        uris = {r["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for r in run["results"]}
        self.assertIn(FIRST.replace("data/", "s3://bucket/"), uris)


class Refusals(Parts):
    def setUp(self):
        super().setUp()
        self.write_all(train_and_val())
        self.split()

    def test_a_missing_part(self):
        (self.dir / self.part_of(SECOND)).unlink()
        self.assert_refused("merge", "parts", says=["no partial result", SECOND])

    def test_a_file_that_only_expect_knows_of(self):
        self.copy(SAMPLES / "tfrecord/healthy/train.record", "data/more.record")
        self.assert_refused(
            "merge", "parts", "--expect", "data", says=["no partial result", "data/more.record"]
        )

    def test_a_glob_cannot_vouch_for_absent_files_without_numbers(self):
        self.cli("lint", "-", "--stdin-name=s3://b/a.record", "--partial=a.part", input=b"", status=0)
        self.assert_refused("merge", "a.part", "--expect=s3://b/*", says=["s3://b/a.record", "must name it"])

    def test_a_part_that_is_not_expected(self):
        self.assert_refused(
            "merge", "parts", "--expect", "data/train*", says=["does not match", "val.record"]
        )

    def test_a_repeated_part(self):
        self.cli("lint", f"./{SECOND}", "--partial", "again.part", status=0)
        self.assert_refused("merge", "parts", "again.part", says=["repeated", SECOND, "again.part"])

    def test_other_settings(self):
        self.write("other.pbtxt", "item { id: 1 name: 'dog' }\n")
        for flag, value in {
            "--min-size": "9px",
            "--min-iou": "0.5",
            "--model": "centernet",
            "--image-check": "none",
            "--label-map": "other.pbtxt",
        }.items():
            self.cli("lint", SECOND, "--partial", self.part_of(SECOND), flag, value, status=0)
            self.assert_refused("merge", "parts", says=[self.part_of(SECOND), "does not match", flag, value])

    def test_a_rule_that_a_part_did_not_look_for(self):
        self.cli("lint", FIRST, "--partial", self.part_of(FIRST), "--ignore", "box-swapped", status=0)
        self.assert_refused("merge", "parts", says=[self.part_of(FIRST), "without the rule box-swapped"])

    def test_a_changed_label_map(self):
        self.write("data/label_map.pbtxt", "item { id: 1 name: 'dog' }\nitem { id: 2 name: 'cat' }\n")
        self.assert_refused("merge", "parts", says=["before data/label_map.pbtxt changed"])

    def test_a_changed_shard(self):
        self.write(SECOND, (self.dir / SECOND).read_bytes() * 2)
        self.assert_refused("merge", "parts", says=[f"{SECOND} has changed"])

    def test_a_damaged_part(self):
        name = self.part_of(FIRST)
        whole = (self.dir / name).read_bytes()
        for at in range(0, len(whole), len(whole) // 12):
            for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]):
                self.write(name, damaged)
                self.assert_refused("merge", "parts", says=[name])
        self.write(name, whole + whole)
        self.assert_refused("merge", "parts", says=[name, "something follows its end"])

    def test_a_later_version_and_another_kind_of_file(self):
        self.write("new.part", "dsvalidate-partial 2\n")
        self.assert_refused("merge", "new.part", says=["new.part", "version 2"])
        self.assert_refused("merge", FIRST, says=[FIRST, "not a partial result"])
        self.assert_refused("merge", "absent", says=["absent"])

    def test_what_cannot_be_a_part(self):
        self.assert_refused("lint", SAMPLES / "coco/healthy", "--partial", "x", says=["only TFRecord"])
        self.assert_refused("lint", "-", "--partial", "x", says=["--stdin-name"])
        self.assert_refused("lint", FIRST, "--partial", "-", says=["needs a file"])
        self.assert_refused("lint", "absent.record", "--partial", "x", says=["absent.record"])
        self.assert_refused("lint", FIRST, "--partial", "x", "--format=json", says=["merge"])
        self.assertFalse((self.dir / "x").exists())

    def test_a_part_replaces_no_other_file(self):
        before = (self.dir / SECOND).read_bytes()
        self.assert_refused("lint", FIRST, "--partial", SECOND, says=[SECOND, "not replaced"])
        self.assertEqual((self.dir / SECOND).read_bytes(), before)

    def test_a_report_replaces_no_part(self):
        part = self.part_of(FIRST)
        before = (self.dir / part).read_bytes()
        for flag in ("--output", "--write-baseline"):
            self.assert_refused("merge", "parts", flag, part, says=[part])
        self.assertEqual((self.dir / part).read_bytes(), before)

    def test_nothing_is_written_to_a_url(self):
        self.assert_refused("fix", FIRST, "-o", "s3://b/x", says=["s3://b/x", "dsvalidate-dask"])
        self.assert_refused("show", FIRST, "-o", "s3://b/x", says=["s3://b"])


class Stored(Parts):
    def test_version_1_still_merges(self):
        """The file is of train_and_val(broken=[0]), without its label map."""
        report = self.json("merge", DATA / "partial-v1/shards.part", status=1)
        self.assertEqual(
            [d["images"] for d in report["datasets"]], [6 * IMAGES_IN_SHARD, 2 * IMAGES_IN_SHARD]
        )
        places = {(f["rule"], f["file"], f.get("record")) for f in report["findings"]}
        wanted = {
            ("box-swapped", FIRST, 0),
            ("image-duplicate", LAST, 2),
            ("split-leak", f"data/{shard_name('val', 1, 2)}", 3),
        }
        self.assertLessEqual(wanted, places)
