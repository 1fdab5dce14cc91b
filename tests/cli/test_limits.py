"""Past each limit of docs/limits.md comes a clear refusal, within 1 GB of address space."""

import gzip
import json
import os
import resource
import struct
import zlib

from datasets import Image, coco_document, csv_text, example, framed, masked_crc, records, voc_xml, wire_field
from support import DATA, CliTest, png

MIB = 1 << 20
IMAGE = Image("a.png", [("cat", 50, 20, 150, 80)])
RECORD = records([IMAGE])
COCO = json.dumps(coco_document([IMAGE]))
DLC = "scorer,lab,lab\nbodyparts,nose,nose\ncoords,x,y\n"


def cap_memory():
    # A sanitizer reserves terabytes of address space.
    if not os.environ.get("DSVALIDATE_SANITIZED"):
        resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))


def header(length):
    packed = struct.pack("<Q", length)
    return packed + masked_crc(packed)


class CappedTest(CliTest):
    def cli(self, *args, **options):
        # Each thread reserves a stack and a heap, so their number must not depend on the machine.
        return super().cli(*args, "--jobs", "2", preexec_fn=cap_memory, **options)

    def grown(self, name, head, size):
        """A sparse file, which takes no room."""
        path = self.write(name, head)
        os.truncate(path, size)
        return path

    def assert_refused(self, limit, path, *args):
        message = self.cli("lint", *args, path, status=2).stderr
        self.assertIn(limit, message)
        self.assertIn(path.name, message)


class Sizes(CappedTest):
    def test_a_record(self):
        self.assert_refused("512 MiB", self.grown("a.record", header(513 * MIB), 513 * MIB + 16))
        self.assert_refused("512 MiB", self.write("a.record.gz", gzip.compress(header(513 * MIB))))

    def test_the_objects_of_a_record(self):
        floats = wire_field(2, wire_field(1, bytes(4 * 1_000_001)))
        entry = wire_field(1, b"image/object/bbox/xmin") + wire_field(2, floats)
        self.assert_refused("1000000", self.write("a.record", framed(wire_field(1, wire_field(1, entry)))))

    def test_the_keypoints_of_a_record(self):
        floats = wire_field(2, wire_field(1, bytes(4 * 1_000_001)))
        entry = wire_field(1, b"image/object/keypoint/x") + wire_field(2, floats)
        self.assert_refused("1000000", self.write("a.record", framed(wire_field(1, wire_field(1, entry)))))

    def test_the_features_of_a_record(self):
        entry = wire_field(1, wire_field(1, b"") + wire_field(2, b""))
        self.assert_refused("1000000", self.write("a.record", framed(wire_field(1, entry * 1_000_001))))

    def test_the_search_for_a_record_in_a_stream(self):
        with self.grown("zeros", RECORD, 513 * MIB).open("rb") as stream:
            message = self.cli("lint", "-", stdin=stream, status=2).stderr
        self.assertIn(
            f"data with no record at byte {len(RECORD)} is longer than the limit of 512 MiB", message
        )

    def test_the_shards_of_a_set(self):
        for count, rules in ((200_000, {"shard-missing": 1}), (200_001, {})):
            path = self.write(f"{count}/a.record-000000-of-{count}", RECORD)
            self.assertEqual(self.rules(path.parent, "--select", "shard-missing"), rules)

    def test_a_text_file(self):
        for name, text in (
            ("a.xml", voc_xml(IMAGE)),
            ("CollectedData.csv", DLC),
            ("a.txt", "0 0.5 0.5 0.2 0.2"),
        ):
            self.assert_refused("256 MiB", self.grown(name, text + "\n" * 70_000, 257 * MIB))

    def test_a_coco_file_that_is_not_utf8(self):
        self.assert_refused("256 MiB", self.grown("a.json", COCO.encode("utf-16"), 257 * MIB))

    def test_a_box_csv_that_is_held_whole(self):
        table = csv_text([IMAGE])
        for limit, start in (
            ("not UTF-8 is read only up to 256 MiB", table.encode("utf-16")),
            ("line ends is read only up to 256 MiB", "\\n".join(table.splitlines())),
        ):
            self.assert_refused(limit, self.grown("a.csv", start, 257 * MIB))

    def test_a_box_csv_that_is_one_long_row(self):
        self.assert_refused(
            ":70003: the row is past the limit of 16 MiB",
            self.grown("a.csv", "file,class,x1,y1,x2,y2\na,c,1,2,3,4\n" + "\n" * 70_000, 2000 * MIB),
        )

    def test_the_rows_of_an_image(self):
        table = "file,class,x1,y1,x2,y2\nb,c,1,2,3,4\n" + "a,c,1,2,3,4\n" * 1_000_001
        self.assert_refused(
            ":3: the image of this row is past the limit of 1,000,000 rows", self.write("a.csv", table)
        )

    def test_a_coco_annotation(self):
        huge = COCO.replace('"area"', f'"note": "{"x" * 128 * MIB}", "area"')
        self.assert_refused("128 MiB", self.write("a.json", huge))

    def test_a_list_of_images(self):
        self.write("data.yaml", "train: train.txt\nnames: [cat]\n")
        self.grown("train.txt", "images/a.png\n", 257 * MIB)
        self.assertRegex(self.cli("lint", "data.yaml", status=2).stderr, "train.txt .* 256 MiB")

    def test_a_baseline(self):
        self.write("a.record", RECORD)
        self.assert_refused("256 MiB", self.grown("big.json", "{", 257 * MIB), "a.record", "--baseline")

    def test_an_image_that_is_decoded(self):
        self.write("a.csv", csv_text([IMAGE]))
        self.grown("a.png", png(200, 100), 513 * MIB)
        self.assertRegex(self.cli("lint", "--image-check", "decode", status=2).stderr, "a.png .* 512 MiB")

    def test_the_counts_of_a_yolo_config(self):
        self.write("labels/a.txt", "0 0.5 0.5 0.2 0.2\n")
        for setting, rule in (("nc: {}", "class-count"), ("nc: 1\nkpt_shape: [{}, 3]", "field-type")):
            for count in (100_000, 100_001):
                self.write("data.yaml", f"train: images\nval: images\n{setting.format(count)}\n")
                self.assertEqual(self.rules("--select", rule), {rule: 1} if count > 100_000 else {})

    def test_a_models_anchors(self):
        self.write("a.record", RECORD)
        config = (DATA / "anchors/ssd_mobilenet_v1_300.config").read_text()
        for limit, text in (
            (
                "limit is 5000",
                config.replace("aspect_ratios:", "aspect_ratios: 1 " * 1000 + "aspect_ratios:", 1),
            ),
            ("limit is 20000000", config.replace(": 300 ", ": 60000 ")),
        ):
            self.assert_refused(limit, self.write("a.config", text), "a.record", "--pipeline")

    def test_a_config(self):
        self.assert_refused("16 MiB", self.grown("data.yaml", "train: images\nnames: [cat]\n", 17 * MIB))
        self.write("a.record", RECORD)
        for flag in ("--label-map", "--pipeline"):
            self.assert_refused("16 MiB", self.grown("big.txt", "item {", 17 * MIB), "a.record", flag)

    def test_a_line(self):
        self.assert_refused("16 MiB", self.write("a.csv", csv_text([IMAGE]) + "x" * 17 * MIB))
        self.assert_refused("1,048,576 cells", self.write("a.csv", csv_text([IMAGE]) + "," * (MIB + 1)))
        labels = self.write("labels/a.txt", "0 0.5 0.5 0.2 0.2\n" + "0" * 17 * MIB)
        self.assert_refused("16 MiB", labels, "--input-format", "yolo")

    def test_a_table_of_keypoints(self):
        wide = "scorer" + ",lab" * 100_002 + "\nbodyparts" + ",a" * 100_002 + "\ncoords" + ",x,y" * 50_001
        self.assert_refused("100,000 columns", self.write("CollectedData.csv", wide + "\na.png,1,1\n"))

    def test_the_rows_and_cells_of_a_table_of_keypoints(self):
        self.assert_refused("1,000,000 rows", self.write("CollectedData.csv", DLC + "a,1,1\n" * 1_000_001))
        parts = "".join(f",p{i},p{i}" for i in range(1000))
        wide = "scorer" + ",lab" * 2000 + f"\nbodyparts{parts}\ncoords" + ",x,y" * 1000 + "\n"
        rows = ("a.png" + "," * 2000 + "\n") * 8001
        self.assert_refused("16,000,000 cells", self.write("CollectedData.csv", wide + rows))

    def test_an_h5(self):
        stored = (DATA / "dlc/old-table/labeled-data/vid/CollectedData_lab.h5").read_bytes()
        self.assert_refused("256 MiB", self.grown("CollectedData.h5", stored, 257 * MIB))


class Nesting(CappedTest):
    def test_json_xml_and_yaml(self):
        deep = "[" * 100_000
        self.assert_refused("100", self.write("a.json", COCO.replace('"area": 1', f'"area": {deep}')))
        self.assert_refused("100", self.write("a.xml", voc_xml(IMAGE).replace("<size>", "<a>" * 100_000)))
        self.assert_refused("100", self.write("data.yaml", f"train: images\nnames: [cat]\nmore: {deep}"))

    def test_a_pipeline_config(self):
        path = self.write("a.config", "model { ssd {" + "a {" * 100_000)
        done = self.cli("lint", path, status=(1, 2))
        self.assertIn("more than 100 deep", done.stdout + done.stderr)

    def test_a_label_map(self):
        self.write("a.record", RECORD)
        self.write("map.pbtxt", "item {" + "a {" * 100_000)
        self.assertIn("more than 100 deep", self.cli("lint", "--label-map", "map.pbtxt", status=1).stdout)


class Bombs(CappedTest):
    def test_compressed_zeros_and_records(self):
        record = framed(example({"image/encoded": [bytes(MIB)]}))
        for content in (bytes(MIB), record, header(500 * MIB) + bytes(MIB)):
            bomb = self.write("a.record.gz", gzip.compress(content) * 4000)
            self.assert_refused("400 times its size", bomb)

    def test_compressed_empty_records(self):
        bomb = self.write("a.record.gz", gzip.compress(framed(b"") * 65_536) * 4000)
        self.assert_refused("4 records for each of its bytes", bomb)

    def test_a_small_file_may_expand_further(self):
        record = records([Image("a.png", IMAGE.boxes, picture=png(200, 100) + bytes(MIB))])
        self.write("a.record.gz", gzip.compress(record * 20))
        self.assertEqual(self.json("lint")["datasets"][0]["images"], 20)

    def test_yaml_aliases(self):
        levels = "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}*a{i}]\n" for i in range(12))
        self.assert_refused(
            "128 MiB", self.write("data.yaml", f"train: images\nnames: [cat]\na0: &a0 x\n{levels}")
        )

    def test_xml_entities_are_not_expanded(self):
        levels = "".join(f'<!ENTITY a{i + 1} "{f"&a{i};" * 10}">' for i in range(12))
        text = f'<!DOCTYPE annotation [<!ENTITY a0 "x">{levels}]>' + voc_xml(IMAGE).replace("cat", "&a12;")
        self.assertLess(len(self.cli("lint", self.write("a.xml", text)).stdout), 2000)


class Lies(CappedTest):
    def test_a_length_beyond_the_end_of_the_file(self):
        for length in (500 * MIB, 2**40, 2**64 - 1):
            self.write("a.record", RECORD + header(length) + b"short")
            self.assertEqual(self.rules("--select", "record-"), {"record-truncated": 1})

    def test_false_headers_hide_no_record(self):
        # Each is valid, and claims a megabyte: checking them all would read 100 GB.
        self.write("a.record", header(MIB) * 100_000 + bytes(2 * MIB) + RECORD)
        report = self.json("lint", "--max-findings", "1", status=1)
        self.assertEqual(report["datasets"][0]["images"], 1)

    def test_absurd_image_sizes(self):
        for side in (20_000, 2**31 - 1):
            picture = bytearray(png(8, 8))
            picture[16:24] = struct.pack(">II", side, side)
            picture[29:33] = struct.pack(">I", zlib.crc32(picture[12:29]))
            self.write("a.record", records([Image("a.png", IMAGE.boxes, side, side, bytes(picture))]))
            self.assertIn("more than the limit", self.cli("lint", "--image-check", "decode", status=1).stdout)

    def test_absurd_counts(self):
        self.write(
            "coco/a.json",
            COCO.replace('"area"', '"segmentation": {"size": [2e9, 2e9], "counts": [1]}, "area"'),
        )
        self.write("yolo/data.yaml", "train: images\nval: images\nnc: 2000000000\n")
        self.write("yolo/labels/a.txt", "1999999999 0.5 0.5 0.2 0.2\n")
        self.write("shards/a.record-00000-of-2000000000", RECORD)
        self.assertIn("mask-invalid", self.rules("coco"))
        self.assertIn("class-count", self.rules("yolo"))
        self.assertEqual(self.json("lint", "shards")["datasets"][0]["images"], 1)


class OddFiles(CappedTest):
    def test_loops_fifos_and_devices_in_a_folder_are_passed_over(self):
        self.write("data/a.xml", voc_xml(Image("a.png", [("cat", 150, 20, 50, 80)])))
        self.write("data/b.xml", voc_xml(Image("b.png", IMAGE.boxes)))
        (self.dir / "data/loop").symlink_to(".")
        (self.dir / "data/up").symlink_to("..")
        for extension in ("xml", "json", "csv", "txt", "yaml", "record", "config", "pbtxt", "h5"):
            os.mkfifo(self.dir / f"data/fifo.{extension}")
            (self.dir / f"data/zero.{extension}").symlink_to("/dev/zero")
            (self.dir / f"data/self.{extension}").symlink_to(f"self.{extension}")
        self.assertEqual(self.rules("data", "--select", "box-"), {"box-swapped": 1})
        for name in ("fifo.record", "zero.csv", "self.xml"):
            self.assertIn(name, self.cli("lint", f"data/{name}", status=2).stderr)
        (self.dir / "data/self.xml").unlink()  # Among VOC files, it stands for labels that are not there.
        self.assertEqual(self.json("fix", "data", status=0)["outputs"], ["data.fixed"])

    def test_loops_fifos_and_devices_are_no_images(self):
        self.write("a.png", png(200, 100))
        os.mkfifo(self.dir / "fifo.png")
        (self.dir / "zero.png").symlink_to("/dev/zero")
        (self.dir / "self.png").symlink_to("self.png")
        names = ("a.png", "fifo.png", "zero.png", "self.png")
        self.write("a.csv", csv_text([Image(name, IMAGE.boxes) for name in names]))
        self.assertEqual(self.rules("a.csv", "--image-check", "decode"), {"image-missing": 3})
