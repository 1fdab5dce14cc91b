"""`lint --cache`. The reference is a run without it."""

import os

from shards import shard_name, train_and_val
from support import SAMPLES, CliTest

LONG_AGO = 1_600_000_000
SHARD = f"data/{shard_name('train', 2, 6)}"


class Cache(CliTest):
    def setUp(self):
        super().setUp()
        for name, content in train_and_val().items():
            self.write_old(f"data/{name}", content)

    def write_old(self, name, content, time=LONG_AGO):
        os.utime(self.write(name, content), (time, time))

    def cached(self, *flags, had):
        report = self.json("lint", "data", "--cache", "cache/dsv", *flags)
        self.assertRegex(
            report["remarks"].pop(), f"^Read {8 - had} record files?, and took {had} results? from"
        )
        if not report["remarks"]:
            del report["remarks"]
        return report

    def assert_right(self, *flags, had):
        self.assertEqual(self.cached(*flags, had=had), self.json("lint", "data", *flags))

    def damaged(self):
        content = (self.dir / SHARD).read_bytes()
        return content[:40] + b"?" + content[41:]

    def test_a_second_run_reads_no_record(self):
        self.assert_right(had=0)
        self.assert_right(had=8)

    def test_a_shard_replaced_with_the_same_size_and_time_is_read_again(self):
        self.assert_right(had=0)
        self.write_old(SHARD, self.damaged())
        self.assertIn("record-corrupt", self.rules("data"))
        self.assert_right(had=7)

    def test_another_time_or_size_is_read_again(self):
        self.assert_right(had=0)
        self.write_old(SHARD, self.damaged(), LONG_AGO - 1)
        self.assert_right(had=7)
        self.write_old(SHARD, (self.dir / SHARD).read_bytes()[:-1], LONG_AGO - 1)
        self.assert_right(had=7)
        self.assert_right(had=8)
        self.assertEqual(len(list(self.dir.glob("cache/dsv/*.part"))), 8)

    def test_each_setting_has_entries_of_its_own(self):
        self.assert_right(had=0)
        self.assert_right("--min-size", "40%", had=0)
        self.assert_right("--ignore", "box-swapped", had=0)
        self.assert_right("--fail-on", "note", "--max-findings", "1", had=8)
        self.write_old("data/label_map.pbtxt", "item { id: 2 name: 'cat' }\nitem { id: 1 name: 'dog' }\n")
        self.assert_right(had=0)

    def test_a_damaged_entry_is_made_again(self):
        self.assert_right(had=0)
        first, second, *_ = self.dir.glob("cache/dsv/*.part")
        first.write_bytes(first.read_bytes()[:-20])
        second.write_bytes(b"")
        self.assert_right(had=6)
        self.assert_right(had=8)

    def test_a_shard_that_has_gone_is_missed(self):
        self.assert_right(had=0)
        (self.dir / SHARD).unlink()
        self.assertEqual(self.rules("data", "--cache", "cache/dsv")["shard-missing"], 1)

    def test_the_html_report_is_the_same(self):
        self.assert_right(had=0)
        page = self.cli("lint", "data", "--format=html", "--cache", "cache/dsv").stdout
        plain = self.cli("lint", "data", "--format=html").stdout
        self.assertEqual(page.count("data:image/"), plain.count("data:image/"))
        self.assertIn("data:image/", page)

    def test_other_formats_are_read_as_usual(self):
        report = self.json("lint", SAMPLES / "voc/broken", "--cache", "cache")
        self.assertEqual(report["findings"], self.json("lint", SAMPLES / "voc/broken")["findings"])
        self.assertIn("The cache was not used", report["remarks"][-1])

    def test_a_cache_that_cannot_be_made(self):
        self.assertIn(SHARD, self.cli("lint", "data", "--cache", SHARD, status=2).stderr)
