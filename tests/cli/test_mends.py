"""--fix-text and --fix-paths on VOC and box CSV: each odd form gives back the plain file."""

import re

from datasets import Image, csv_text, voc_xml
from support import CliTest, png

IMAGE = Image("a.png", [("cat", 10.5, 10, 90, 60), ("dog", 50, 20, 150.25, 80)])
SWAPPED = Image("a.png", [("cat", 90, 10, 10.5, 60), IMAGE.boxes[1]])
HEAD = '<?xml version="1.0"?>\n'


def commas(text):
    return re.sub(r"(\d)\.(\d+[^\d\"])", r"\1,\2", text)


TABLES = {
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "decimal commas": lambda text: commas(text.replace(",", ";")),
    "quoted decimal commas": lambda text: re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', text),
    "Excel's separator line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "a title": lambda text: "Labels, spring 2024\n\n" + text,
    "units and totals": lambda text: text.replace("\n", "\n,px,px,,px,px,px,px\n", 1) + "Total,400,,,,,,\n",
    "spaces": lambda text: text.replace(",", ", "),
    "written line ends": lambda text: text.replace("\n", "\\n"),
    "written and real line ends": lambda text: text.replace("\n", "\\n\n"),
    "UTF-16 with tabs": lambda text: text.replace(",", "\t").encode("utf-16"),
}
XML = {
    "decimal commas": commas,
    "space before the declaration": lambda text: "\n  " + text,
    "written line ends": lambda text: text.replace("\n", "\\n"),
    "a written line end in a number": lambda text: text.replace("</xmin>", "\\n</xmin>"),
    "line ends around names": lambda text: re.sub(r">(cat|a\.png)<", ">\n  \\1\n<", text),
    "a written line end in a name": lambda text: text.replace("dog", "dog\\n"),
    "UTF-16": lambda text: text.encode("utf-16"),
}
FORMATS = {
    "a.csv": (lambda image: csv_text([image]), TABLES),
    "a.xml": (lambda image: HEAD + voc_xml(image), XML),
}


class FixText(CliTest):
    def test_each_form_is_one_finding_and_gives_the_plain_file(self):
        self.write("a.png", png(200, 100))
        for name, (text_of, forms) in FORMATS.items():
            for title, form in forms.items():
                with self.subTest(name=name, form=title):
                    path = self.write(name, form(text_of(IMAGE)))
                    found = self.json("lint", name)
                    self.assertEqual({each.get("fix") for each in found["findings"]}, {"--fix-text"})
                    self.assertEqual(found["datasets"][0]["objects"], 2)
                    self.assertEqual(self.json("fix", name, "--in-place")["changes"], [])
                    dry = self.json("fix", name, "--fix-text", "--dry-run", status=0)
                    real = self.json("fix", name, "--fix-text", "--in-place", status=0)
                    self.assertEqual((dry["changes"], real["findings"]), (real["changes"], []))
                    self.assertEqual(path.read_bytes(), text_of(IMAGE).encode())
                    self.write(name, form(text_of(SWAPPED)))
                    self.cli("fix", name, "--fix-text", "--swap-coords", "--in-place", status=0)
                    self.assertEqual(path.read_bytes(), text_of(IMAGE).encode())

    def test_a_comma_that_may_mark_thousands_is_left(self):
        image = Image("a.png", [("cat", 1, 10, "1,024", 60)], width=2000)
        self.write("a.xml", voc_xml(image))
        self.write("a.csv", csv_text([image]).replace(",", ";").replace("1;024", "1,024"))
        for name in FORMATS:
            self.assertEqual(self.json("fix", name, "--all", "--fix-text", status=1)["changes"], [])

    def test_a_name_with_a_comma_gets_quotes(self):
        header = "filename;class;xmin;ymin;xmax;ymax;note\r\n"
        path = self.write("a.csv", header + 'a,b.png;"x;y";1;2;30;40;1,5\r\n')
        self.cli("fix", path, "--fix-text", "--in-place", status=0)
        expected = header.replace(";", ",") + '"a,b.png","x;y",1,2,30,40,"1,5"\r\n'
        self.assertEqual(path.read_bytes(), expected.encode())

    def test_a_tsv_may_have_tabs(self):
        self.write("a.tsv", csv_text([IMAGE]).replace(",", "\t"))
        self.assertEqual(self.rules("a.tsv", "--select", "text"), {})


class FixPaths(CliTest):
    def named(self, name):
        return Image(name, IMAGE.boxes)

    def test_backslashes_and_stale_folders(self):
        self.write("images/a.png", png(200, 100))
        cases = {
            "D:\\work\\photos\\a.png": "a.png",
            "/content/a.png": "a.png",
            "images\\a.png": "images/a.png",
        }
        for file, (text_of, _) in FORMATS.items():
            for stale, working in cases.items():
                with self.subTest(file=file, name=stale):
                    path = self.write(file, text_of(self.named(stale)))
                    [finding] = self.json("lint", file)["findings"]
                    self.assertEqual((finding["rule"], finding["fix"]), ("image-path", "--fix-paths"))
                    report = self.json("fix", file, "--fix-paths", "--in-place", status=0)
                    self.assertEqual([each["new"] for each in report["changes"]], [{"filename": working}])
                    self.assertEqual(
                        (path.read_text(), report["findings"]), (text_of(self.named(working)), [])
                    )

    def test_namesakes_from_two_folders_are_not_made_one(self):
        self.write("a.png", png(200, 100))
        self.write("a.csv", csv_text([self.named("monday/a.png"), self.named("friday/a.png")]))
        self.write("friday.xml", voc_xml(self.named("friday/a.png")))
        for file in ("a.csv", "friday.xml"):
            report = self.json("fix", file, "--fix-paths")
            self.assertEqual((report["changes"], report["summary"]["by_rule"]["image-path"]), ([], 1))
