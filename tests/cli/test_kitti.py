from support import CliTest, png

IGNORED = "DontCare -1 -1 -10 90.00 90.00 10.00 10.00 -1 -1 -1 -1000 -1000 -1000 -10\n"


def row(box="20.50 30.00 120.25 80.00", name="Car"):
    return f"{name} 0.00 0 1.85 {box} 1.67 1.87 3.69 -16.53 2.39 58.49 1.57\n"


class Kitti(CliTest):
    def test_the_formats_own_conventions_are_no_defects(self):
        scored = row("1 1 60 60").replace("\n", " 0.93\n")
        self.write("d/training/label_2/000000.txt", row() + IGNORED + scored)
        self.write("d/training/label_2/000001.txt", IGNORED)
        self.write("d/training/label_2/000002.txt", "")
        self.write("d/training/calib/000000.txt", "P0:" + " 7.07e+02" * 12 + "\n")
        self.assertEqual(self.counts("d"), [("kitti", 3, 2)])
        self.assertEqual(self.defects("d"), [])

    def test_a_broken_row_is_named(self):
        for text, rule in [
            (row("20 30 20 80"), "box-empty"),
            (row("20 30 nan 80"), "box-not-finite"),
            (row("20 30 80"), "file-malformed"),
            (row(name="Traffic light"), "file-malformed"),
            (row("1 1 60 60").replace("1.85", "left"), "field-type"),
            (row(), "box-duplicate"),
        ]:
            with self.subTest(text):
                self.write("d/label_2/a.txt", row() + IGNORED + text)
                self.assertEqual(self.defects("d"), [(rule, 3)])

    def test_a_box_is_held_against_its_image_file(self):
        path = self.write("d/label_2/a.txt", row("20.50 30.00 205.00 80.00") + IGNORED)
        self.assertEqual(self.defects("d"), [])
        self.write("d/image_2/a.png", png(200, 100))
        self.assertEqual(self.defects("d"), [("box-out-of-bounds", 1)])
        self.cli("fix", "d", "--in-place", status=0)
        self.assertEqual(path.read_text(), row("20.50 30.00 200.00 80.00") + IGNORED)

    def test_a_spreadsheets_rows_are_checked_and_mended(self):
        swapped = row("120.25 30.00 20.50 80.00") + IGNORED
        for separator, mark in [(";", ","), (",", "."), (" ", ",")]:
            with self.subTest(separator=separator):
                path = self.write("d/label_2/a.txt", swapped.replace(" ", separator).replace(".", mark))
                self.assertEqual(sorted(self.defects("d")), [("box-swapped", 1), ("text-syntax", 1)])
                self.cli("fix", "d", "--in-place", "--all", status=0)
                self.assertEqual(path.read_text(), row() + IGNORED)

    def test_a_comma_that_may_mark_thousands_is_left(self):
        text = row("900.00 30.00 1,024 80.00")
        path = self.write("d/label_2/a.txt", text)
        self.cli("fix", "d", "--in-place", "--all", status=1)
        self.assertEqual(path.read_text(), text)

    def test_the_lists_give_splits_and_the_test_list_is_of_other_images(self):
        for name in ("000000", "000001"):
            self.write(f"d/training/label_2/{name}.txt", row())
        self.write("d/ImageSets/train.txt", "000000\n")
        self.write("d/ImageSets/val.txt", "000001\n")
        self.write("d/ImageSets/test.txt", "000000\n000001\n")
        self.assertEqual((self.counts("d"), self.defects("d")), ([("kitti", 2, 2)], []))
        self.write("d/ImageSets/val.txt", "000000\n000001\n")
        self.assertEqual([rule for rule, _ in self.defects("d")], ["split-leak"])

    def test_labels_beside_images_are_not_taken_for_yolo(self):
        self.write("d/labels/a.txt", row())
        self.write("d/images/a.png", png(200, 100))
        self.assertEqual(self.counts("d"), [("kitti", 1, 1)])
        self.assertEqual(self.counts("d/labels/a.txt"), [("kitti", 1, 1)])

    def test_a_list_of_landmarks_is_not_taken(self):
        self.write("d/points.txt", "face.jpg" + " 120 85" * 7 + "\n")
        self.cli("lint", "d", status=2)
