"""What can be read is kept: no repair erases or bends it."""

import json

from datasets import Image, coco_document
from support import CliTest

OVER = ("dog", 150, 40, 206, 60)


def document():
    """Forty good boxes, and last one that is a little over the edge."""
    images = [Image(f"{i}.png", [("dog", 5 + 3 * i, 5 + i, 60 + 3 * i, 50 + i)]) for i in range(40)]
    return coco_document([*images, Image("last.png", [OVER])])


class Keeps(CliTest):
    def survives(self, name, text):
        path = self.write(name, text)
        self.json("fix", path, "--all", "--in-place")
        return path.read_text() == text

    def test_a_rotated_coco_box_is_not_clipped(self):
        for members, kept in [
            ({"attributes": {"occluded": False, "rotation": 90.0}}, True),
            ({"angle": "-1.5"}, True),
            ({"attributes": {"rotation": 0.0}}, False),
        ]:
            with self.subTest(members):
                data = document()
                data["annotations"][-1].update(members)
                self.assertEqual(self.survives(f"{len(str(members))}/a.json", json.dumps(data)), kept)

    def test_a_rotated_voc_box_is_not_clipped(self):
        text = (
            "<annotation><size><width>200</width><height>100</height></size><object><name>dog</name>"
            "<bndbox><xmin>150</xmin><ymin>40</ymin><xmax>201</xmax><ymax>60</ymax></bndbox><attributes>"
            "<attribute><name>rotation</name><value>{}</value></attribute></attributes></object></annotation>"
        )
        self.assertTrue(self.survives("a/a.xml", text.format(90.0)))
        self.assertFalse(self.survives("b/a.xml", text.format(0.0)))

    def test_a_box_with_a_unit_is_not_dropped(self):
        for value, kept in [("150px", True), ("unknown", False)]:
            with self.subTest(value):
                data = document()
                data["annotations"][-1]["bbox"] = [value, 40, 20, 20]
                self.assertEqual(self.survives(f"{value}/a.json", json.dumps(data)), kept)

    def test_a_point_is_cleared_only_if_it_has_no_position(self):
        head = "scorer,me,me\nbodyparts,a,a\ncoords,x,y\n"
        head += "".join(f"{i}.png,{10 + i}.5,{20 + i}.5\n" for i in range(30))
        cells = {'"1,024.25"': True, "'12.5": True, "12 px": True, "#DIV/0!": False, "inf": False}
        for i, (cell, kept) in enumerate(cells.items()):
            with self.subTest(cell):
                self.assertEqual(self.survives(f"{i}/CollectedData.csv", f"{head}z.png,{cell},7.5\n"), kept)

    def test_an_odd_flag_keeps_its_point(self):
        rows = "".join(f"0 .5 .5 .{40 + i} .4 .4 .4 2 .6 .4 2 .5 .6 2\n" for i in range(30))
        for i, (point, kept) in enumerate([(".5 .6 0.7", True), (".5 .6 3", True), ("0 0 -1", False)]):
            with self.subTest(point):
                self.write(f"{i}/data.yaml", "train: images\nnc: 1\nkpt_shape: [3, 3]\n")
                text = f"{rows}0 .5 .5 .3 .4 .4 .4 2 .6 .4 2 {point}\n"
                self.assertEqual(self.survives(f"{i}/labels/a.txt", text), kept)
