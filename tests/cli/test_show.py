import base64
import itertools
import json
import math
import os
import re
import struct
import zlib

from outlines import coco_with, sound_polygons, write_polygons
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


def places_of(picture, colour):
    """The pixels of exactly that colour, in the first 450 rows."""
    rows = enumerate(itertools.islice(pixel_rows(picture), 450))
    pattern = re.compile(b"(?=" + re.escape(bytes(colour)) + b")")
    return {(m.start() // 3, y) for y, row in rows for m in pattern.finditer(row) if m.start() % 3 == 0}


class Outlines(CliTest):
    """On a blank frame of 200x100, what a healthy shape covers has one colour."""

    TINT = (62, 112, 109)  # 30% of GREEN on the frame's (58, 63, 74).

    def assert_tinted(self, path, inside, outside):
        self.cli("show", path, "-o", "one.png", status=0)
        tinted = places_of(self.dir / "one.png", self.TINT)
        # The panel is 900 wide for the frame and a margin of 6 on each side, and starts 31 from the top.
        scale = 900 / 212
        covered = [
            (round((x + 6) * scale), 31 + round((y + 6) * scale)) in tinted for x, y in inside + outside
        ]
        self.assertEqual(covered, [True] * len(inside) + [False] * len(outside))

    def test_a_polygon_and_an_oriented_box(self):
        diamond = [(100, 10), (140, 50), (100, 90), (60, 50)]
        for kind in ("coco", "labelme"):
            self.assert_tinted(
                write_polygons(self, kind, [diamond]), [(100, 50), (70, 50)], [(70, 20), (130, 80)]
            )
        self.write("d/images/a.png", png(200, 100))
        self.write("d/labelTxt/a.txt", "100 10 140 50 100 90 60 50 ship 0\n")
        self.TINT = (111, 157, 147)  # On the image's grey.
        self.assert_tinted("d", [(100, 50), (70, 50)], [(70, 20), (130, 80)])

    def test_run_lengths_go_down_the_columns(self):
        # An L: forty columns with rows 20 to 80, then forty with rows 60 to 80.
        counts = [4020, *[60, 40] * 39, 60, 80, *[20, 80] * 39, 20, 8020]
        document = coco_with([[(40, 20), (120, 20), (120, 80)]])
        document["annotations"][0].update(segmentation={"size": [100, 200], "counts": counts}, iscrowd=1)
        self.assert_tinted(self.write("a.json", json.dumps(document)), [(60, 30), (100, 70)], [(100, 40)])

    def test_a_labelme_mask(self):
        file = write_polygons(self, "labelme", [[(40, 20), (119, 79)]]) / "000.json"
        document = json.loads(file.read_text())
        mask = png(80, 60, rows=[b"\1" * 40 + b"\0" * 40] * 40 + [b"\1" * 80] * 20)
        document["shapes"][0].update(shape_type="mask", mask=base64.b64encode(mask).decode())
        file.write_text(json.dumps(document))
        self.assert_tinted(file, [(60, 30), (100, 70)], [(100, 40)])

    def test_before_and_after_are_at_one_zoom(self):
        folder = write_polygons(self, "coco", [[(160, 20), (240, 50), (160, 80)], *sound_polygons()])
        self.cli("show", folder, "--after-fix", "-o", "one.png", status=0)
        frame = places_of(self.dir / "one.png", (58, 63, 74))
        left, right = [x for x, _ in frame if x < 900], [x - 900 for x, _ in frame if x >= 900]
        self.assertEqual((min(left), max(left)), (min(right), max(right)))
        tinted = [x - 900 for x, _ in places_of(self.dir / "one.png", self.TINT)]
        self.assertTrue(min(tinted) > 0 and max(right) - 6 < max(tinted) <= max(right))

    def test_what_a_fix_leaves_alone_stays_red(self):
        folder = write_polygons(self, "coco", [[(20, 20), (50, 50), (80, 80)]])
        self.cli("show", folder, "--after-fix", "-o", "one.png", status=0)
        self.assertTrue(any(x > 900 and y < 300 for x, y in places_of(self.dir / "one.png", RED)))


class Lettering(CliTest):
    def picture(self, name, **options):
        self.write(
            "a.csv", f"filename,width,height,class,xmin,ymin,xmax,ymax\na.png,640,100,{name},200,40,440,90\n"
        )
        said = self.cli("show", "a.csv", "-o", "one.png", status=0, **options).stdout
        return (self.dir / "one.png").read_bytes(), "No font" in said

    def test_a_name_is_drawn_in_its_own_letters(self):
        for name in ("кошка", "γάτα", "قطة", "חתול"):
            picture, lacks_font = self.picture(name)
            self.assertFalse(lacks_font)
            self.assertNotEqual(picture, self.picture(name.encode("unicode_escape").decode())[0])
            self.assertNotEqual(picture, self.picture(name[::-1])[0])

    def test_arabic_letters_join(self):
        # The same word in Unicode's forms for a first, a middle and a last letter.
        self.assertEqual(self.picture("قطة"), self.picture("\ufed7\ufec4\ufe94"))

    def test_without_a_font_a_name_is_drawn_as_escapes(self):
        bare = {**os.environ, "FONTCONFIG_FILE": str(self.write("fonts.conf", "<fontconfig/>"))}
        self.assertEqual(self.picture("猫", env=bare), (self.picture("\\u732b", env=bare)[0], True))
        self.assertNotEqual(self.picture("猫", env=bare), self.picture("犬", env=bare))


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
