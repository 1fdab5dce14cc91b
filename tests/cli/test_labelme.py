import base64
import json

from datasets import Image, labelme_document
from support import CliTest, png

BOX = ("rectangle", [[20, 10], [120, 80]])
TRIANGLE = ("polygon", [[10, 10], [90, 10], [10, 80]])


def document(*shapes, **members):
    entries = [{"label": "cat", "points": points, "shape_type": kind} for kind, points in shapes]
    return json.dumps(
        {**labelme_document(Image("a.png")), "imagePath": "a.png", "shapes": entries, **members}, indent=2
    )


class LabelMe(CliTest):
    def setUp(self):
        super().setUp()
        self.write("d/a.png", png(200, 100))

    def found(self, text):
        self.write("d/a.json", text)
        return [(f["rule"], f.get("object")) for f in self.json("lint", "d")["findings"]]

    def assert_fixed(self, before, after, *flags):
        self.write("d/a.json", before)
        self.cli("fix", "d", *flags, status=0)
        self.assertEqual((self.dir / "d.fixed/a.json").read_text(), after)

    def test_a_shape_without_a_box_must_touch_the_image(self):
        for shape, rules in [
            (("circle", [[220, 50], [220, 60]]), ["mask-empty"]),
            (("circle", [[220, 50], [220, 80]]), []),
            (("line", [[-50, 5], [-9, 50]]), ["mask-empty"]),
            (("line", [[-50, 5], [250, 50]]), []),
            (("point", [[50, 101]]), ["keypoint-out-of-bounds"]),
            (("point", [[200, 100]]), []),
            (("oriented_rectangle", [[10, 10], [50, 50], [50, 10], [10, 50]]), ["mask-invalid"]),
        ]:
            with self.subTest(shape):
                self.assertEqual(self.found(document(BOX, shape)), [(rule, 1) for rule in rules])

    def test_show_counts_what_it_does_not_draw(self):
        self.write("d/a.json", document(BOX, TRIANGLE, ("circle", [[5, 5], [5, 60]]), ("point", [[9, 9]])))
        self.assertIn("2 objects not drawn", self.cli("show", "d", "-o", "a.png", status=0).stdout)

    def test_the_tools_own_conventions_are_no_defects(self):
        shapes = [
            ("rectangle", [[120, 80], [20, 10]]),
            ("rectangle", [[30, 90], [130, 20]]),
            ("oriented_rectangle", [[50, 10], [90, 50], [50, 90], [10, 50]]),
            ("circle", [[5, 5], [5, 60]]),
            ("line", [[5, 5], [90, 5]]),
            ("linestrip", [[5, 5], [5, 20], [5, 40]]),
            ("point", [[0, 0]]),
            TRIANGLE,
            (None, [[90, 80], [90, 10], [10, 80]]),  # The other half of the same box.
        ]
        self.assertEqual(self.found(document(*shapes)), [])
        self.assertEqual(self.json("lint", "d")["datasets"][0]["objects"], len(shapes))

    def test_a_broken_shape_is_named(self):
        for shape, rule in [
            (("polygon", [[10, 10], [90, 80]]), "mask-invalid"),
            (("polygon", [[10, 10], [90, float("nan")], [10, 80]]), "mask-invalid"),
            (("polygon", [[10, 10], [290, 10], [10, 80]]), "box-out-of-bounds"),
            (("polygon", [10, 10, 90, 10, 10, 80]), "field-type"),
            (("rectangle", [[10, 10]]), "field-type"),
            (("rectangle", [["10", 10], [90, 80]]), "field-type"),
            (("rectangle", [[10, 10], [10, 80]]), "box-empty"),
            (("rectangle", None), "field-missing"),
            (("circle", [[50, 50], [50, 50]]), "mask-invalid"),
            (("mask", [[10, 10], [50, 50]]), "mask-invalid"),
            (("star", [[10, 10]]), "field-type"),
            (TRIANGLE, "box-duplicate"),
        ]:
            with self.subTest(shape):
                self.assertEqual(self.found(document(TRIANGLE, shape)), [(rule, 1)])

    def test_an_embedded_image_counts_in_place_of_the_file(self):
        def embedding(picture):
            return document(BOX, imagePath="gone.png", imageData=base64.b64encode(picture).decode())

        self.assertEqual(self.found(embedding(png(200, 100))), [])
        self.assertEqual(self.found(embedding(png(300, 100))), [("image-size-mismatch", None)])
        self.assertEqual(self.found(embedding(b"no picture")), [("image-corrupt", None)])

    def test_base64_of_any_length_and_with_line_breaks(self):
        pictures = {len(picture) % 3: picture for picture in (png(200, 100, n**3) for n in range(200))}
        self.assertEqual(len(pictures), 3)
        for picture in pictures.values():
            for text in (base64.b64encode(picture), b" " + base64.encodebytes(picture)):
                self.assertEqual(self.found(document(BOX, imageData=text.decode())), [])

    def test_a_clipped_corner_keeps_its_place(self):
        before, after = (document(BOX, ("rectangle", [[x, 90], [150, 20]])) for x in (207.5, 200.0))
        self.assert_fixed(before, after)

    def test_a_dropped_shape_takes_its_comma(self):
        line = ("polygon", [[10, 10], [90, 80]])
        self.assert_fixed(document(line, BOX, line), document(BOX), "--drop", "mask-invalid")

    def test_a_size_is_set_or_added(self):
        before = json.loads(document(BOX, imageHeight=0))
        del before["imageWidth"]
        self.assert_fixed(json.dumps(before, indent=2), document(BOX), "--fix-sizes")

    def test_other_json_is_passed_over_and_a_cut_file_is_kept(self):
        self.write("d/a.json", document(BOX))
        self.write("d/settings.json", '{"theme": "dark"}')
        self.assertIn("is not LabelMe", self.cli("lint", "d", status=0).stdout)
        cut = self.write("d/b.json", document(BOX)[:-30])
        self.assertEqual(self.rules("d"), {"file-malformed": 1})
        self.cli("fix", "d", "--all", "--in-place")
        self.assertTrue(cut.exists())
