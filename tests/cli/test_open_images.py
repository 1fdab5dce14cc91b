from datasets import Image, open_images_text
from support import SAMPLES, CliTest, png

HEADER = "ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax,IsGroupOf\n"


def table(*boxes):
    return HEADER + "".join(f"000a1b,xclick,/m/01g317,1,{box},0\n" for box in boxes)


class OpenImages(CliTest):
    def test_both_x_come_first_as_fractions_and_the_id_has_no_extension(self):
        self.write("d/train-annotations-bbox.csv", table("0.6,0.9,0.1,0.3", "0,1,0,1"))
        self.write("d/train/000a1b.png", png(200, 100))
        self.assertEqual((self.counts("d"), self.rules("d")), ([("csv", 1, 2)], {}))

    def test_a_fix_keeps_the_order_of_the_columns(self):
        path = self.write("a.csv", table("0.9,0.6,0.1,0.3", "0.1,0.5,0.5,1.020000"))
        self.assertEqual(self.defects(path), [("box-swapped", 2), ("box-out-of-bounds", 3)])
        self.cli("fix", path, "--in-place", "--insist", status=0)
        self.assertEqual(path.read_text(), table("0.6,0.9,0.1,0.3", "0.1,0.5,0.5,1.000000"))

    def test_decimal_commas_in_quotes_are_one_finding_and_are_mended(self):
        path = self.write("a.csv", table('"0,6","0,9","0,202","0,702"'))
        self.assertEqual(self.defects(path), [("text-syntax", 1)])
        self.cli("fix", path, "--in-place", "--fix-text", status=0)
        self.assertEqual(path.read_text(), table("0.6,0.9,0.202,0.702"))

    def test_pixels_are_named_as_the_cause(self):
        images = [Image(f"{i}.png", [("cat", 20 + i, 10, 150, 80)], 1, 1) for i in range(12)]
        self.assertIn("coords-not-normalized", self.rules(self.write("a.csv", open_images_text(images))))

    def test_the_table_of_image_labels_is_no_dataset(self):
        self.write("d/labels.csv", "ImageID,Source,LabelName,Confidence\n000a1b,verification,/m/01g317,1\n")
        self.cli("lint", "d", status=2)

    def test_the_sample(self):
        self.assertEqual(self.rules(SAMPLES / "open-images/healthy"), {})
        self.assertEqual(self.rules(SAMPLES / "open-images/broken"), {"box-swapped": 1, "box-empty": 1})
