"""Labels that were seen and not read are said aloud."""

import json

from datasets import healthy_images, with_pictures, write_dataset
from support import CliTest, png

REGION = {"shape_attributes": {"name": "rect", "x": 1, "y": 2, "width": 3, "height": 4}}
CREATE_ML = [{"image": "a.jpg", "annotations": [{"label": "cat", "coordinates": {"x": 1, "y": 2}}]}]
MOOD = {"result": [{"from_name": "mood", "to_name": "text", "type": "choices"}]}
KINDS = {
    "via.json": ("VIA", json.dumps({"a.jpg1": {"filename": "a.jpg", "regions": [REGION]}}, indent=1)),
    "regions.csv": ("(VIA) CSV", "filename,file_size,region_count,region_shape_attributes\na.jpg,1,0,{}\n"),
    "create.json": ("Create ML", json.dumps(CREATE_ML)),
    "a.jpg.json": ("Supervisely", '{"size": {}, "objects": [{"classTitle": "cat"}]}'.encode("utf-16")),
    "rows.ndjson": ("Labelbox", '{"data_row": {"id": "1", "row_data": "a.jpg"}}\n'),
    "faces.xml": ("dlib", "<dataset><images><image file='a.jpg'><box top='1'/></image></images></dataset>"),
    "seq/gt/gt.txt": ("MOT", "1,1,912,484,97,109,0,7,1\n"),
    "hf/metadata.csv": ("metadata.csv)", 'file_name,objects\na.png,"{""bbox"": [[1, 1, 5, 5]]}"\n'),
    "hf/metadata.jsonl": ("boxes outside", '{"file_name": "a.png", "bbox": [[1, 1, 5, 5]]}\n'),
    "masks.csv": ("Open Images masks", "MaskPath,ImageID,LabelName,BoxID,BoxXMin\na.png,0a,/m/0,1,0.5\n"),
    "human.csv": ("image labels", "ImageID,Source,LabelName,Confidence\n0a,verification,/m/0,1\n"),
    "label_02/0000.txt": ("KITTI tracking", "0 0 Van 0 0 -1.7 296 161 455 292 2 1.8 4.4 -4.5 1.8 13 -2\n"),
    "moods.json": ("Label Studio", json.dumps([{"data": {"text": "hi"}, "annotations": [MOOD]}])),
    "train.parquet": ("Parquet", "PAR1"),
    "more.tar.gz": ("tar archive", b"\x1f\x8b"),
    "annotations.mat": ("MATLAB", "MATLAB 5.0"),
}
UNRELATED = {
    "package.json": '{"name": "x", "objects": []}',
    "pom.xml": "<?xml version='1.0'?>\n<project><name>x</name></project>",
    "results.csv": "epoch,loss\n1,0.5\n",
    "notes.txt": "1,2,3,4,5,6,7,8\n",
    "mean.npy": b"\x93NUMPY",
    "budget.xlsx": b"PK\3\4",
    "best.pt": b"PK\3\4",
    "clip.mp4": b"\0",
}


class Unread(CliTest):
    def said(self, *paths):
        return [line for line in self.json("lint", *paths).get("remarks", []) if line.startswith("Not read")]

    def test_a_named_file_is_refused_by_its_kind(self):
        for name, (kind, content) in KINDS.items():
            with self.subTest(name):
                self.assertIn(kind, self.cli("lint", self.write(name, content), status=2).stderr)

    def test_a_sound_file_that_is_not_ours_is_not_called_malformed(self):
        for name, kind in (("package.json", "JSON"), ("pom.xml", "XML")):
            path = self.write(name, UNRELATED[name])
            self.assertIn(f"({kind} in no known", self.cli("lint", path, status=2).stderr)
            self.write(name, UNRELATED[name][:-3])
            self.assertIn("file-malformed", self.rules(path))

    def test_visdrone_is_not_taken_for_yolo(self):
        self.write("data/annotations/a.txt", "684,8,273,116,0,0,0,0\n")
        self.write("data/images/a.png", png(20, 20))
        self.assertIn("VisDrone", self.cli("fix", "data", "--all", status=2).stderr)

    def test_a_folder_gets_a_line_for_each_kind(self):
        for kind in ("voc", "coco", "yolo", "csv", "tfrecord"):
            with self.subTest(kind):
                write_dataset(self, kind, healthy_images(1), kind)
                for name, content in UNRELATED.items():
                    self.write(f"{kind}/{name}", content)
                self.assertEqual(self.said(kind), [])
                for name, (_, content) in KINDS.items():
                    self.write(f"{kind}/{name}", content)
                self.write(f"{kind}/val.parquet", "PAR1")
                lines = self.said(kind)
                self.assertEqual([n for n in KINDS if sum(f"{kind}/{n} " in x for x in lines) != 1], [])
                self.assertEqual(len(lines), len(KINDS))
                self.assertIn("train.parquet and 1 more file", str(lines))

    def test_labels_whose_content_was_never_fetched(self):
        pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 512\n"
        for kind in ("voc", "yolo", "kitti", "labelme", "dota"):
            with self.subTest(kind):
                root = write_dataset(self, kind, with_pictures(healthy_images(1, 40)), kind)
                file = next(file for file in root.rglob("img0007.*") if file.suffix != ".png")
                file.write_text(pointer)
                self.assertIn("git lfs pull", self.cli("fix", root, "--all", "--in-place", status=1).stdout)
                self.assertEqual(file.read_text(), pointer)
                file.unlink()
                file.symlink_to("../../store/4d7a")
                self.assertIn("link that leads to no file", str(self.said(root)))
                self.assertIn("link that leads to no file", self.cli("lint", root, status=1).stdout)
                self.cli("fix", root, "--all", "--in-place", status=1)
                self.assertTrue(file.is_symlink())
                self.assertIn(file.name, self.cli("fix", root, "-o", "copy", status=2).stderr)

    def test_other_text_is_an_error_only_in_the_place_of_an_images_labels(self):
        for kind in ("kitti", "dota"):
            with self.subTest(kind):
                root = write_dataset(self, kind, with_pictures(healthy_images(1, 40)), kind)
                file = next(root.rglob("img0007.txt"))
                file.with_name("readme.txt").write_text("Labelled in May.\n")
                self.assertIn("passed over", self.cli("lint", root, status=0).stdout)
                file.write_text("Access denied\n")
                self.assertIn("img0007.txt", self.cli("lint", root, status=1).stdout)

    def test_what_lies_outside_or_is_excluded_is_not_said(self):
        write_dataset(self, "voc", healthy_images(1))
        self.write("beside.zip", b"PK")
        self.write("data/old.zip", b"PK")
        self.assertEqual(self.said("data", "--exclude", "old.zip"), [])

    def test_a_folder_with_nothing_else_names_the_kind(self):
        self.write("data/train.parquet", "PAR1")
        self.assertIn("Parquet", self.cli("lint", "data", status=2).stderr)
