from support import CliTest, png

HEADER = "imagesource:GoogleEarth\r\ngsd:0.3\r\n"
SHIP = "20 50 60.5 60 55 80 15 70 ship 0\r\n"


class Dota(CliTest):
    def found(self, text):
        self.write("d/labelTxt/P1.txt", text)
        report = self.json("lint", "d")
        self.assertEqual([dataset["format"] for dataset in report["datasets"]], ["dota"])
        return [(f["rule"], f["line"]) for f in report["findings"] if f["severity"] != "note"]

    def test_the_formats_own_conventions_are_no_defects(self):
        for name in ("P1", "P2"):
            self.write(f"d/images/{name}.png", png(200, 100, int(name[1])))
        self.write("d/labelTxt/P2.txt", "")
        rows = [
            "190 50 215 60 210 80 185 70 ship 1",  # Cut by the tile's edge.
            "10\t10  90 15 70 80 30 40 harbor",
            "",
            "50 10 90 50 50 90 10 50 plane 0",
            "10 10 90 10 90 90 10 90 plane 0",  # The same extent.
        ]
        self.assertEqual(self.found(HEADER + "\n".join(rows)), [])
        dataset = self.json("lint", "d")["datasets"][0]
        self.assertEqual((dataset["images"], dataset["objects"]), (2, 4))

    def test_a_broken_row_is_named(self):
        for row, rule in [
            ("90 90 90 90 90 90 90 90 ship 0", "box-empty"),
            ("10 10 90 10 90 nan 10 90 ship 0", "mask-invalid"),
            ("10 10 50 50 50 10 10 50 ship 0", "mask-invalid"),
            ("10 10 50 10 10 50 50 50 ship 0", "mask-invalid"),
            ("10 10 90 10 90 90 ship 0", "file-malformed"),
            ("10 10 90 10 90 90 10 90", "field-missing"),
            ("10 10 90 10 90 90 10 90 small vehicle", "field-type"),
            ("10 10 90 10 90 90 10 90 small vehicle 0", "file-malformed"),
            ("10,10,90,10,90,90,10,90,ship,0", "text-syntax"),
            ("10,5 10 90 10 90 90 10 90 ship 0", "text-syntax"),
            (SHIP, "box-duplicate"),
        ]:
            with self.subTest(row):
                self.assertEqual(self.found(HEADER + SHIP + row), [(rule, 4)])

    def test_a_fix_drops_only_the_line(self):
        self.write("d/labelTxt/P1.txt", HEADER + "9 9 9 9 9 9 9 9 ship 0\r\n" + SHIP)
        self.cli("fix", "d", "--drop-invalid", status=0)
        self.assertEqual((self.dir / "d.fixed/labelTxt/P1.txt").read_bytes(), (HEADER + SHIP).encode())

    def test_a_spreadsheets_rows_are_mended(self):
        path = self.write("d/labelTxt/P1.txt", HEADER + "20;50;60,5;60;55;80;15;70;ship;0;\r\n")
        self.cli("fix", "d", "--in-place", "--fix-text", status=0)
        self.assertEqual(path.read_bytes(), (HEADER + SHIP).encode())

    def test_an_image_in_two_splits_is_a_leak(self):
        for split in ("train", "val"):
            self.write(f"d/{split}/labelTxt/P1.txt", SHIP)
            self.write(f"d/{split}/images/P1.png", png(200, 100))
        self.assertEqual(self.rules("d"), {"split-leak": 1})

    def test_other_tables_of_corners_are_not_taken(self):
        self.write("d/gt_1.txt", "10,10,90,10,90,90,10,90,EXIT\n")
        self.assertIn("no dataset found", self.cli("lint", "d", status=2).stderr)
