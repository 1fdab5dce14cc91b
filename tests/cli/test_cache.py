"""`lint --cache`. The reference is a run without it."""

import base64
import concurrent.futures
import json
import os
import shutil
import time
import zipfile

from datasets import healthy_images, labelme_document, write_dataset
from shards import shard_name, train_and_val
from support import SAMPLES, CliTest, png

LONG_AGO = 1_600_000_000
SHARD = f"data/{shard_name('train', 2, 6)}"


class Cache(CliTest):
    def setUp(self):
        super().setUp()
        for name, content in train_and_val().items():
            self.write_old(f"data/{name}", content)

    def write_old(self, name, content, when=LONG_AGO):
        os.utime(self.write(name, content), (when, when))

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

    def test_with_no_image_to_look_at_it_says_so(self):
        report = self.json("lint", SAMPLES / "voc/broken", "--image-check=none", "--cache", "cache")
        self.assertIn("The cache was not used", report["remarks"][-1])

    def test_a_cache_that_cannot_be_made(self):
        self.assertIn(SHARD, self.cli("lint", "data", "--cache", SHARD, status=2).stderr)


class Images(CliTest):
    COUNT = 6
    FIRST = "data/images/img0000.png"

    def setUp(self):
        super().setUp()
        self.images = healthy_images(1, self.COUNT)
        for seed, image in enumerate(self.images):
            image.picture = png(image.width, image.height, seed)
        write_dataset(self, "coco", self.images)
        whole = self.images[0].picture
        self.damaged = whole[:60] + bytes(8) + whole[68:]  # Within its pixels.

    def assert_right(self, path="data", check="decode", *, read):
        """Returns the counts by rule."""
        plain = self.json("lint", path, f"--image-check={check}")
        report = self.json("lint", path, f"--image-check={check}", "--cache=cache")
        total = sum(each["images_checked"] for each in plain["datasets"])
        read = total if read == "all" else read
        self.assertRegex(report["remarks"].pop(), f"^Read {read} images?, and took {total - read} results? ")
        self.assertEqual(report, {"remarks": [], **plain})
        return report["summary"]["by_rule"]

    def test_a_second_run_reads_no_image_in_any_format(self):
        for folder in sorted(SAMPLES.glob("*/broken")):
            if folder.parent.name == "tfrecord":
                continue
            with self.subTest(folder.parent.name):
                plain = self.json("lint", folder, "--image-check=decode")
                for _ in range(2):
                    report = self.json("lint", folder, "--image-check=decode", "--cache=cache")
                    remark = report["remarks"].pop()
                    self.assertEqual(report, {"remarks": [], **plain})
                images = sum(each["images_checked"] for each in plain["datasets"])
                self.assertIn(f"Read 0 images, and took {images} results" if images else "not used", remark)

    def test_an_image_replaced_with_the_same_size_and_time_is_read_again(self):
        os.utime(self.dir / self.FIRST, (LONG_AGO, LONG_AGO))
        self.assertNotIn("image-corrupt", self.assert_right(read="all"))
        os.utime(self.write(self.FIRST, self.damaged), (LONG_AGO, LONG_AGO))
        self.assertEqual(self.assert_right(read=1)["image-corrupt"], 1)
        self.assertEqual(self.assert_right(read=0)["image-corrupt"], 1)

    def test_a_folder_that_takes_the_place_of_another(self):
        shutil.copytree(self.dir / "data/images", self.dir / "other")
        self.write("other/img0000.png", self.damaged)
        self.assert_right(read="all")
        (self.dir / "data/images").rename(self.dir / "old")
        (self.dir / "other").rename(self.dir / "data/images")
        self.assertIn("image-corrupt", self.assert_right(read="all"))

    def test_a_time_in_whole_seconds_is_not_trusted_while_it_is_new(self):
        """On such a file system, a second write could leave the same time."""
        soon = int(time.time()) + 2
        os.utime(self.dir / self.FIRST, (soon, soon))
        self.cli("lint", "data", "--cache=cache")
        remark = self.json("lint", "data", "--cache=cache")["remarks"][-1]
        if time.time() > soon + 2:
            self.skipTest("the machine was too busy")
        self.assertIn("Read 1 image,", remark)

    def test_a_header_does_not_stand_for_a_decoding(self):
        self.write(self.FIRST, self.damaged)
        self.assertNotIn("image-corrupt", self.assert_right(check="header", read="all"))
        self.assertIn("image-corrupt", self.assert_right(read="all"))
        self.assert_right(check="header", read=0)

    def test_a_copy_comes_and_goes(self):
        self.assert_right(read="all")
        self.write(self.FIRST, self.images[1].picture)
        self.assertIn("image-duplicate", self.assert_right(read=1))
        self.assertIn("image-duplicate", self.assert_right(read=0))
        self.write(self.FIRST, self.images[0].picture)
        self.assertNotIn("image-duplicate", self.assert_right(read=1))

    def test_images_within_label_files(self):
        def embed(image, picture):
            document = {**labelme_document(image), "imageData": base64.b64encode(picture).decode()}
            self.write(f"labelme/{image.name}.json", json.dumps(document))

        for image in self.images:
            embed(image, image.picture)
        self.assert_right("labelme", read=self.COUNT)
        embed(self.images[0], self.damaged)
        self.assertIn("image-corrupt", self.assert_right("labelme", read=1))

    def test_the_members_of_a_zip(self):
        def pack():
            with zipfile.ZipFile(self.dir / "data.zip", "w") as archive:
                for file in sorted(self.dir.glob("data/**/*.*")):
                    archive.write(file, file.relative_to(self.dir))

        pack()
        self.assert_right("data.zip", read=self.COUNT)
        self.assert_right("data.zip", read=0)
        self.write(self.FIRST, self.damaged)
        pack()
        self.assertIn("image-corrupt", self.assert_right("data.zip", read=self.COUNT))

    def test_it_is_one_file_and_does_not_grow(self):
        sizes = set()
        for _ in range(3):
            for image in self.images:
                self.write(f"data/images/{image.name}", image.picture)
            self.assert_right(read="all")
            (table,) = self.dir.glob("cache/[!.]*")
            sizes.add(table.stat().st_size)
        self.assertEqual(len(sizes), 1)

    def test_a_damaged_table_is_made_again(self):
        self.assert_right(read="all")
        (table,) = self.dir.glob("cache/*.images")
        whole = table.read_bytes()
        for damaged in (b"", whole[:-1], whole[:-30] + b"??" + whole[-28:]):
            table.write_bytes(damaged)
            self.assert_right(read="all")
        self.assert_right(read=0)

    def test_runs_share_the_folder(self):
        with concurrent.futures.ThreadPoolExecutor() as pool:
            runs = [
                pool.submit(self.rules, "data", "--image-check=decode", "--cache=cache") for _ in range(4)
            ]
        self.assertEqual([run.result() for run in runs], [self.assert_right(read=0)] * 4)
