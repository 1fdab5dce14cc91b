"""Files as Windows, spreadsheets and people save them read the same, and a fix keeps their form."""

import json
import re
import struct

from datasets import (
    Image,
    coco_document,
    csv_text,
    cvat_xml,
    huggingface_text,
    kitti_text,
    label_studio_tasks,
    labelme_document,
    records,
    voc_xml,
    write_dataset,
    yolo_text,
)
from support import DATA, ROOT, CliTest, png

LABEL = "crâne"  # Latin-1 has it.


def image(*corners):
    return Image("a.png", [(LABEL, 10.5, 10, 90, 60), (LABEL, *corners)])


def dlc(cells):
    header = f"scorer,lab,lab,lab,lab\nbodyparts,{LABEL},{LABEL},tail,tail\ncoords,x,y,x,y\n"
    return f"{header}labeled-data/v/a.png,10.5,20.5,30.5,40.5\nlabeled-data/v/b.png,11.5,21.5,{cells}\n"


def coco(picture):
    return indented(coco_document([picture]))


def indented(document):
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"


BROKEN, FIXED = image(150, 20, 50, 80), image(50, 20, 150, 80)
# For each format: a file's name, its text, its text after a fix, and the one rule that the fix clears.
FORMATS = {
    "voc": ("a.xml", voc_xml(BROKEN), voc_xml(FIXED), "box-swapped"),
    "coco": ("a.json", coco(BROKEN), coco(FIXED), "box-swapped"),
    "csv": ("a.csv", csv_text([BROKEN]), csv_text([FIXED]), "box-swapped"),
    "yolo": (
        "labels/a.txt",
        yolo_text(image(50, 20, 250, 80)),
        yolo_text(image(50, 20, 200, 80)),
        "box-out-of-bounds",
    ),
    "dlc": ("CollectedData.csv", dlc("inf,41"), dlc(","), "keypoint-not-finite"),
    "cvat": ("a.xml", cvat_xml([BROKEN]), cvat_xml([FIXED]), "box-swapped"),
    "label-studio": (
        "a.json",
        indented(label_studio_tasks([BROKEN])),
        indented(label_studio_tasks([FIXED])),
        "box-swapped",
    ),
    "labelme": (
        "a.json",
        indented(labelme_document(image(50, 20, 204, 80))),
        indented(labelme_document(image(50, 20, 200, 80))),
        "box-out-of-bounds",
    ),
    "kitti": ("label_2/a.txt", kitti_text(BROKEN), kitti_text(FIXED), "box-swapped"),
    "huggingface": ("metadata.jsonl", huggingface_text([BROKEN]), huggingface_text([FIXED]), "box-swapped"),
}


def declared(encoding, label=LABEL):
    head = f'<?xml version="1.0" encoding="{encoding}"?>\n'
    return lambda text: (head + text.replace(LABEL, label)).encode(encoding)


def decimal_commas(text):
    return re.sub(r"(\d)\.(\d)", r"\1,\2", text)


ANY_TEXT = {
    "as it is": lambda text: text,
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "UTF-16": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
    "UTF-16 BE": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "blank rows": lambda text: text.replace("\n", "\n\n"),
    "no last line end": lambda text: text.rstrip("\n"),
}
TABLE = {
    "Windows-1252": lambda text: text.encode("cp1252"),
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "decimal commas": lambda text: decimal_commas(text.replace(",", ";")),
    "quoted decimal commas": lambda text: re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', text),
    "Excel's separator line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "a title": lambda text: "Labels, spring 2024\n\n" + text,
    "rows of separators": lambda text: text + ",,,,\n",
    "all in quotes": lambda text: "".join('"' + row.replace(",", '","') + '"\n' for row in text.splitlines()),
    "header case": lambda text: re.sub(
        r"filename|[xy]m..|scorer|bodyparts|coords", lambda m: m[0].title(), text
    ),
}
OWN = {
    "voc": {
        "GBK": declared("GBK", "行人"),
        "Latin-1": declared("ISO-8859-1"),
        "GBK, undeclared": lambda text: text.replace(LABEL, "行人").encode("gbk"),
        "spaces around numbers": lambda text: re.sub(r">([\d.]+)<", r">\n \1 <", text),
    },
    "coco": {"numbers in quotes": lambda text: re.sub(r'("(?:width|height)": )(\d+)', r'\1"\2"', text)},
    "csv": {
        **TABLE,
        "a row of units": lambda text: text.replace("\n", "\n,px,px,,px,px,px,px\n", 1),
        "a row of totals": lambda text: text + "Total,400,200,,160,30,140,140\n",
    },
    "yolo": {"tabs": lambda text: text.replace(" ", "\t")},
    "dlc": TABLE,
    "cvat": {"Latin-1": declared("ISO-8859-1"), "single quotes": lambda text: text.replace('"', "'")},
    "kitti": {"tabs": lambda text: text.replace(" ", "\t")},
}

# The forms in which a format's trainers cannot decode a file.
WIDE = {"UTF-16", "UTF-16 BE"}
UNLOADABLE = {
    "voc": {*WIDE, "GBK", "GBK, undeclared"},
    "coco": {*WIDE, "BOM"},
    "csv": {*WIDE, "Windows-1252"},
    "yolo": {*WIDE, "BOM"},
    "dlc": {*WIDE, "Windows-1252"},
    "cvat": WIDE,
    "label-studio": {*WIDE, "BOM"},
    "labelme": {*WIDE, "BOM"},
    "kitti": {*WIDE, "BOM"},
    "huggingface": WIDE,
}

# Those that decode, and that the trainers then misread.
MISREAD = {("coco", "numbers in quotes"): "field-type"}


class Variants(CliTest):
    def check(self, kind, form, folder, name=None, harm=None):
        usual_name, broken, fixed, rule = FORMATS[kind]
        path = self.write(f"{folder}/{name or usual_name}", form(broken))
        report = self.json("lint", folder, "--ignore", "image-missing,text-syntax", status=1)
        self.assertEqual(report["summary"]["by_rule"], {rule: 1, harm: 1} if harm else {rule: 1})
        self.assertEqual([(d["format"], d["objects"]) for d in report["datasets"]], [(kind, 2)])
        self.cli("fix", folder, "--in-place", "--ignore", f"{harm or 'text-encoding'},text-syntax", status=0)
        self.assertEqual(path.read_bytes(), self.write("expected", form(fixed)).read_bytes())

    def test_each_form_of_each_format(self):
        for kind in FORMATS:
            for name, form in {**ANY_TEXT, **OWN.get(kind, {})}.items():
                with self.subTest(kind=kind, form=name):
                    harm = "text-encoding" if name in UNLOADABLE[kind] else MISREAD.get((kind, name))
                    self.check(kind, form, f"{kind} {name}", harm=harm)

    def test_odd_paths_and_litter(self):
        for kind, (name, *_) in FORMATS.items():
            with self.subTest(kind):
                folder = f"Zoë's données [{kind}] 2"
                stem, extension = name.split(".")
                path = self.dir / folder / name
                for litter in (f"._{path.name}", ".DS_Store", "Thumbs.db", f"__MACOSX/._{path.name}"):
                    self.write(path.parent / litter, b"\0\5\x16\7\0\2\0\0Mac OS X")
                self.check(kind, str, folder, f"{stem}.{extension.upper()}")

    def test_a_new_decimal_comma_is_quoted_where_commas_separate(self):
        header = "filename,width,height,class,xmin,ymin,xmax,ymax\n"
        path = self.write("a.csv", header + 'a.png,200,100,cat,150,20,"50,5",80\n')
        self.cli("fix", "--in-place", "--ignore", "text-syntax", status=0)
        self.assertEqual(path.read_text(), header + 'a.png,200,100,cat,"50,5",20,"150",80\n')

    def test_a_form_that_the_trainer_cannot_read_is_named(self):
        cases = [
            ("csv", "semicolons", "separator"),
            ("csv", "a row of totals", "line 4"),
            ("dlc", "decimal commas", "decimal comma"),
            ("voc", "GBK", "GBK"),
            ("coco", "UTF-16", "UTF-16"),
            ("yolo", "UTF-16", "UTF-16"),
        ]
        for kind, form, cause in cases:
            name, text, *_ = FORMATS[kind]
            self.write(f"{kind}/{name}", {**ANY_TEXT, **OWN[kind]}[form](text))
            self.assertIn(cause, self.cli("lint", kind).stdout)

    def test_an_ambiguous_row_is_not_guessed_at(self):
        path = self.write("a.csv", decimal_commas(csv_text([FIXED])))
        self.assertIn("needs quotes", self.cli("lint", path, status=1).stdout)


class Settings(CliTest):
    """Each file is set up to cause one finding, which shows that it was read."""

    def check(self, name, text, rule, *args):
        for form, change in ANY_TEXT.items():
            with self.subTest(form):
                self.write(name, change(text))
                self.assertEqual(self.rules(*args, "--select", f"{rule},file-malformed"), {rule: 1})

    def test_a_label_map(self):
        self.write("a.record", records([Image("a.png", [("cat", 5, 5, 90, 90)])]))
        text = f"item {{\n id: 1\n name: 'cat'\n}}\nitem {{\n id: 2\n name: '{LABEL}'\n}}\n"
        self.check("label_map.pbtxt", text, "class-unused")

    def test_a_pipeline_config(self):
        self.copy(DATA / "records/clean.record", "train.record")  # And no label map.
        text = (DATA / "anchors/ssd_mobilenet_v1_300.config").read_text()
        self.check("pipeline.config", text, "config-path-missing", "pipeline.config")

    def test_a_yolo_config(self):
        self.write("images/train/a.png", png(200, 100))
        self.write("labels/train/a.txt", "1 0.5 0.5 0.2 0.2\n")
        self.check(
            "data.yaml", f"train: images\\train\nval: images/train\nnames:\n  0: {LABEL}\n", "label-unknown"
        )

    def test_a_deeplabcut_config(self):
        self.write("labeled-data/v/CollectedData_lab.csv", dlc("1,1"))
        videos = "video_sets:\n  C:\\videos\\v.mp4:\n    crop: 0\n"
        text = f"Task: t\nscorer: lab\n{videos}bodyparts:\n- {LABEL}\n- paw\n"
        self.check("config.yaml", text, "dlc-config-mismatch")

    def test_our_own_config_and_a_baseline(self):
        self.write("data/a.csv", csv_text([image(10.5, 10, 90, 60), Image("b.png", [(LABEL, 0, 0, 5, 5)])]))
        self.cli("lint", "--write-baseline", "known.json", status=0)
        config = "datasets:\n  - data/a.csv\nmin-size: 8px\nbaseline: known.json\n"
        texts = {"dsvalidate.yaml": config, "known.json": (self.dir / "known.json").read_text("utf-8")}
        for form, change in ANY_TEXT.items():
            with self.subTest(form):
                for name, text in texts.items():
                    self.write(name, change(text))
                self.assertEqual(self.rules("--select", "box-"), {"box-too-small": 1})

    def test_yaml_that_looks_right_is_refused_with_its_cause(self):
        self.write("a.csv", csv_text([FIXED]))
        cases = {
            "not tabs": "version: 1\nrules:\n\tclass-unused: off\n\tbox-empty: off\n",
            "no-break space": "version: 1\nmodel:\xa0centernet\nmin-iou: 0\n",
        }
        for cause, text in cases.items():
            self.write("dsvalidate.yaml", text)
            self.assertIn(cause, self.cli("lint", status=2).stderr)

    def test_a_training_log(self):
        text = (DATA / "logs/ssd-nan.log").read_text()
        for form, change in {**ANY_TEXT, "no-break spaces": lambda t: t.replace(" ", "\xa0")}.items():
            with self.subTest(form):
                self.assertIn("became NaN", self.cli("diagnose", self.write("a.log", change(text))).stdout)


class Pictures(CliTest):
    def test_a_bmp_with_spare_bytes_is_an_error_only_in_a_record(self):
        picture = (ROOT / "tests/image/data/rgb.bmp").read_bytes()
        size = struct.unpack_from("<ii", picture, 18)
        cases = [("tfrecord", b"", {}), ("tfrecord", b"\0\0", {"image-format": 1}), ("voc", b"\0\0", {})]
        for number, (kind, spare, expected) in enumerate(cases):
            path = write_dataset(self, kind, [Image("a.bmp", [], *size, picture + spare)], str(number))
            self.assertEqual(self.rules(path, "--select", "image-"), expected)
