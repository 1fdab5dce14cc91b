"""Box CSVs that are too large to be held in memory, through every command."""

import random
import zipfile

from support import CliTest, png

HEADER = "filename,width,height,class,xmin,ymin,xmax,ymax,note"
SWAPPED, SOUND = "150,20,60,80", "60,20,150,80"


def shuffled_rows():
    """Five boxes for each of 600 images, in 6 MB. One of them is swapped."""
    boxes = [f"{10 + n},10,{100 + 9 * n},{50 + 9 * n}" for n in range(4)]
    rows = [
        f"{image}.png,200,100,cat,{box},{'n' * 2000}"
        for image in range(600)
        for box in [*boxes, SWAPPED if image == 7 else SOUND]
    ]
    random.Random(1).shuffle(rows)
    return rows


ROWS = shuffled_rows()
LINE = 2 + next(number for number, row in enumerate(ROWS) if SWAPPED in row)
TABLE = "".join(f"{row}\r\n" for row in [HEADER, *ROWS])
FIXED = TABLE.replace(SWAPPED, SOUND)


class LargeTables(CliTest):
    def assert_holds(self, path, content):
        self.assertTrue((self.dir / path).read_bytes() == content, f"{path} holds other bytes")

    def test_lint_stats_and_show_gather_each_image(self):
        self.write("a.csv", TABLE)
        self.assertEqual(self.counts("a.csv"), [("csv", 600, 3000)])
        self.assertEqual(self.defects("a.csv"), [("box-swapped", LINE)])
        self.assertRegex(self.cli("stats", "a.csv", status=0).stdout, r"cat +3,000")
        self.write("7.png", png(200, 100))
        self.cli("show", "a.csv", "--image", "7.png", "-o", "seen.png", status=0)
        self.assertTrue((self.dir / "seen.png").exists())

    def test_decimal_commas_that_first_come_late(self):
        self.write(
            "a.csv",
            (TABLE.replace(SWAPPED, SOUND).replace(",", ";")) + "z.png;200;100;cat;10,5;10;90,25;60;\r\n",
        )
        self.assertEqual(self.defects("a.csv"), [("text-syntax", 1)])
        self.cli("fix", "a.csv", "--fix-text", "--in-place", status=0)
        self.assert_holds("a.csv", f"{FIXED}z.png,200,100,cat,10.5,10,90.25,60,\r\n".encode())

    def test_batches_of_several_blocks_count_their_lines_and_classes(self):
        note = '"' + "n" * 4000 + '\n"'
        rows = [f"{n // 3}.png,200,100,c{n % 700}x,{SOUND},{note}" for n in range(9000)]
        bad = range(5, 9000, 97)
        for n in bad:
            rows[n] = rows[n].replace(SOUND, SWAPPED)
        rows[8999] = rows[8999].replace(",c599x,", ",C599X,")
        self.write("a.csv", "\n".join([HEADER, *rows]))
        self.assertEqual(
            self.defects("a.csv"), [*(("box-swapped", 2 + 2 * n) for n in bad), ("label-spelling", 18000)]
        )

    def test_a_fix_keeps_the_encoding(self):
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            self.write("a.csv", TABLE.encode(encoding))
            self.cli("fix", "a.csv", "--in-place")
            self.assert_holds("a.csv", FIXED.encode(encoding))

    def test_a_spreadsheets_table_is_made_plain(self):
        self.write("a.csv", ("Labels\r\n" + TABLE + "Total,,,,1,2,3,4\r\n").replace(",", ";"))
        self.cli("fix", "a.csv", "--fix-text", "--swap-coords", status=0)
        self.assert_holds("a.fixed.csv", FIXED.encode())

    def test_a_late_byte_that_is_not_utf8_has_its_line(self):
        self.write("a.csv", (FIXED + f"café.png,200,100,cat,{SOUND},\r\n").encode("latin-1"))
        self.assertEqual(self.defects("a.csv"), [("text-encoding", 3002)])

    def test_such_a_byte_is_found_without_a_header_too(self):
        rows = "猫猫猫,1\r\n".encode() * 400_000
        self.write("a.csv", rows)
        self.assertEqual(self.defects("a.csv", "--input-format", "csv"), [("file-malformed", 1)])
        self.write("a.csv", rows + b"caf\xe9,1\r\n")
        found = sorted(self.defects("a.csv", "--input-format", "csv"))
        self.assertEqual(found, [("file-malformed", 1), ("text-encoding", 400_001)])

    def test_one_in_an_archive(self):
        with zipfile.ZipFile(self.dir / "d.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.csv", TABLE)
        self.assertEqual(self.defects("d.zip"), [("box-swapped", LINE)])
        self.cli("fix", "d.zip", status=0)
        self.assert_holds("d.fixed/a.csv", FIXED.encode())
