import itertools
import math
import struct
import zlib

from support import SAMPLES, CliTest, png, tree

RECORDS = SAMPLES / "tfrecord/broken/train.record"
RED, YELLOW, GREEN = (255, 77, 90), (255, 205, 60), (70, 225, 190)


def pixel_rows(picture):
    """Undoes the PNG's row filters."""
    data = picture.read_bytes()
    stride = 3 * struct.unpack(">I", data[16:20])[0]
    packed, at = b"", 8
    while at < len(data):
        length, kind = struct.unpack(">I4s", data[at : at + 8])
        packed += data[at + 8 : at + 8 + length] if kind == b"IDAT" else b""
        at += length + 12
    rows = zlib.decompress(packed)
    above = bytes(stride + 3)
    for start in range(0, len(rows), stride + 1):
        method, row = rows[start], bytearray(3) + rows[start + 1 : start + 1 + stride]
        for i in range(3, stride + 3) if method else ():
            a, b, c = row[i - 3], above[i], above[i - 3]
            if method == 4:
                guess = a if a == b == c else min((a, b, c), key=lambda value, p=a + b - c: abs(p - value))
            else:
                guess = (a, b, (a + b) // 2)[method - 1]
            row[i] = (row[i] + guess) & 255
        yield row[3:]
        above = row


def has_colour(picture, colour):
    return any(bytes(colour) * 3 in row for row in pixel_rows(picture))


def runs_in_column(picture, x, colour):
    """The lengths of the stretches of about that colour, from the top."""
    pixels = (row[3 * x : 3 * x + 3] for row in pixel_rows(picture))
    runs = itertools.groupby(pixels, lambda pixel: math.dist(pixel, colour) < 40)
    return [len(list(run)) for alike, run in runs if alike]


class ShowTest(CliTest):
    def show(self, *arguments, status=0):
        result = self.cli("show", *arguments, status=status)
        return result.stdout + result.stderr

    def pictures(self, folder="dsvalidate-show"):
        return sorted(path.name for path in (self.dir / folder).iterdir())

    def test_a_record_goes_to_the_named_file_with_its_defect_marked(self):
        self.assertIn("record 1 street_01.png", self.show(RECORDS, "--record", 1, "-o", "new/one.png"))
        self.assertTrue(has_colour(self.dir / "new/one.png", RED))

    def test_the_best_anchor_is_drawn(self):
        self.show(SAMPLES / "pedestrians/data.record", "-o", "one.png")
        self.assertTrue(has_colour(self.dir / "one.png", YELLOW))

    def test_a_flat_box_is_ringed(self):
        self.write(
            "a.csv", "filename,width,height,class,xmin,ymin,xmax,ymax\na.png,640,100,cat,200,50,440,50\n"
        )
        self.show("a.csv", "-o", "one.png")
        # Down the middle of the picture: the ring, the box and the ring again.
        self.assertEqual(len(runs_in_column(self.dir / "one.png", 450, RED)), 3)

    def test_a_tag_does_not_hide_another_point(self):
        # The ear is in the middle of the picture, where the nose's tag would go first.
        self.write("labeled-data/v/a.png", png(640, 100))
        header = "scorer,s,s,s,s\nbodyparts,nose,nose,ear,ear\ncoords,x,y,x,y\n"
        self.write("labeled-data/v/CollectedData_s.csv", header + "labeled-data/v/a.png,300,60,320,50\n")
        self.show("labeled-data/v/CollectedData_s.csv", "-o", "one.png")
        dot, *_ = runs_in_column(self.dir / "one.png", 450, GREEN)
        self.assertIn(dot, range(7, 11))

    def test_a_rule_picks_its_samples(self):
        self.show(RECORDS, "--rule", "box-not-finite")
        self.assertEqual(self.pictures(), ["record2_street_02.show.png"])

    def test_a_rule_that_the_config_turns_off_can_be_asked_for(self):
        self.write("dsvalidate.yaml", "rules: {box-not-finite: off}\n")
        self.show(RECORDS, "--rule", "box-not-finite")
        self.assertEqual(self.pictures(), ["record2_street_02.show.png"])

    def test_a_rule_that_spans_samples_picks_the_later_copy(self):
        self.show(SAMPLES / "yolo/broken", "--rule", "split-leak")
        self.assertEqual(self.pictures(), ["street_02.show.png"])

    def test_an_image_is_picked_with_or_without_its_extension(self):
        self.show(SAMPLES / "dlc/broken", "--image", "img087")
        self.show(SAMPLES / "voc/healthy", "--image", "street_01.png")
        self.assertEqual(self.pictures(), ["img087.show.png", "street_01.show.png"])

    def test_errors_come_before_warnings(self):
        # street_00 has an error, street_01 a warning and street_02 an error.
        self.assertIn("Drew 2 of 3 samples", self.show(SAMPLES / "csv/broken", "--limit", 2))
        self.assertEqual(self.pictures(), ["street_00.show.png", "street_02.show.png"])

    def test_names_stay_inside_the_output_and_apart(self):
        rows = "".join(
            f"{name},64,48,cat,1,1,30,30\n" for name in ("../../up.jpg", "/tmp/up.jpg", "a\x1bb.jpg")
        )
        (self.dir / "labels.csv").write_text("filename,width,height,class,xmin,ymin,xmax,ymax\n" + rows)
        (self.dir / "out").mkdir()
        (self.dir / "kept").write_text("kept")
        (self.dir / "out/up.show.png").symlink_to("../kept")
        output = self.show("labels.csv", "-o", "out")
        self.assertIn("no image at hand", output)
        self.assertNotIn("\x1b", output)
        self.assertEqual(self.pictures("out"), ["a_b.show.png", "up-2.show.png", "up.show.png"])
        self.assertEqual(self.pictures("."), ["kept", "labels.csv", "out"])
        self.assertEqual((self.dir / "kept").read_text(), "kept")

    def test_no_image_of_the_dataset_is_replaced(self):
        folder = self.copy(SAMPLES / "voc/healthy", "voc")
        for name in ("street_00", "street_01"):
            refusal = self.show("voc", "--image", "street_00", "-o", f"voc/{name}.png", status=2)
            self.assertIn("an image of the dataset", refusal)
        self.assertEqual(tree(folder), tree(SAMPLES / "voc/healthy"))

    def test_nothing_to_draw_is_status_2_and_writes_nothing(self):
        self.assertIn("no sample is record 99", self.show(RECORDS, "--record", 99, status=2))
        self.assertIn("box-swapped", self.show(RECORDS, "--rule", "box-swaped", status=2))
        self.assertIn("--image", self.show(SAMPLES / "voc/healthy", "--record", 0, status=2))
        self.assertEqual(self.pictures("."), [])
