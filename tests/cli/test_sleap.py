"""SLEAP files, and damage to any HDF5 file. tests/data/sleap/make.py has the numbers."""

import random
import struct

from datasets import Image, voc_xml
from support import DATA, SAMPLES, CliTest, png, tree

SLEAP = DATA / "sleap"
TABLE = DATA / "dlc/old-table/labeled-data/vid/CollectedData_lab.h5"
SWAPPED = voc_xml(Image("a.png", [("cat", 150, 20, 50, 80)]))


class Sleap(CliTest):
    def faults(self, path):
        findings = self.json("lint", path)["findings"]
        return sorted((f["record"], f["rule"]) for f in findings if f["severity"] != "note")

    def test_every_layout_counts_only_what_a_user_labelled(self):
        for layout in ("records", "columns", "matrix"):
            with self.subTest(layout):
                report = self.json("lint", SLEAP / f"{layout}.slp")
                (dataset,) = report["datasets"]
                counts = [dataset[key] for key in ("format", "images", "objects", "keypoints")]
                self.assertEqual(counts, ["sleap", 2, 3, 7])
                (found,) = (f for f in report["findings"] if f["severity"] != "note")
                place = [found[key] for key in ("rule", "record", "individual", "keypoint")]
                self.assertEqual(place, ["keypoint-out-of-bounds", 2, "male", "tail"])
                self.assertIn("pictures were not checked", str(report["remarks"]))

    def test_numbers_that_lead_nowhere(self):
        expected = [
            (0, "keypoint-count"),
            (0, "reference-dangling"),
            (1, "keypoint-not-finite"),
            (2, "frame-duplicate"),
            (3, "reference-dangling"),
        ]
        self.assertEqual(self.faults(SLEAP / "faults.slp"), expected)

    def test_the_frames_of_a_package(self):
        expected = [(1, "image-corrupt"), (2, "keypoint-out-of-bounds")]
        expected += [(3, "image-missing"), (3, "keypoint-out-of-bounds")]
        self.assertEqual(self.faults(SLEAP / "sparse.pkg.slp"), expected)

    def test_one_frame_in_two_splits_is_a_leak(self):
        for split in ("train", "val"):
            self.copy(SAMPLES / "sleap/healthy/labels.pkg.slp", f"{split}.pkg.slp")
        self.assertEqual(self.rules(".")["split-leak"], 3)

    def test_a_sequence_of_images_is_looked_for(self):
        self.write("a.png", png(35, 100))
        found = self.faults(self.copy(SLEAP / "images.slp"))
        self.assertEqual(found, [(0, "keypoint-out-of-bounds"), (1, "image-missing")])

    def test_predictions_in_a_folder_are_no_dataset(self):
        for name in ("records.slp", "predictions.slp"):
            self.copy(SLEAP / name)
        self.assertEqual([each["path"] for each in self.json("lint")["datasets"]], ["records.slp"])

    def test_a_feature_that_we_do_not_know_is_refused(self):
        self.assertIn("points-in-3d", self.cli("lint", SLEAP / "newer.slp", status=2).stderr)

    def test_show_draws_an_embedded_frame(self):
        self.cli("show", SAMPLES / "sleap/broken", "-o", "out", status=0)
        self.assertEqual(len(tree(self.dir / "out")), 3)

    def test_it_is_read_only(self):
        file = self.copy(SLEAP / "faults.slp")
        self.assertFalse(any(f.get("fix") for f in self.json("lint", file)["findings"]))
        self.assertIn("read only", self.cli("fix", file, "--in-place", status=2).stderr)
        self.write("a.xml", SWAPPED)
        done = self.cli("fix", file, "a.xml", "--in-place", "--all", "--drop", "frame-duplicate", status=1)
        self.assertIn("read only", done.stdout)
        self.assertNotIn("box-swapped", self.rules("a.xml"))
        self.assertEqual(tree(file), tree(SLEAP / "faults.slp"))


class DamagedHdf5(CliTest):
    def test_it_is_a_finding_and_the_rest_is_checked(self):
        table, package = TABLE.read_bytes(), (SLEAP / "sparse.pkg.slp").read_bytes()
        damaged = {
            # A layout message: version 3, chunked, two dimensions. Given none, HDF5 1.10 divides by zero.
            "CollectedData_crash.h5": table.replace(b"\3\2\2\xf0\x11", b"\3\2\0\xf0\x11"),
            # Five rows, of an unlimited number, become more than are stored.
            "CollectedData_rows.h5": table.replace(
                struct.pack("<Qq", 5, -1), struct.pack("<Qq", 4 << 20, -1)
            ),
            "cut.slp": package[: len(package) // 2],
            "empty.slp": b"",
            "other.slp": table,
            "pointer.slp": b"version https://git-lfs.github.com/spec/v1\n",
        }
        for name, content in {**damaged, "a.xml": SWAPPED}.items():
            self.write(name, content)
        done = self.cli("lint", status=1)
        self.assertEqual(done.stderr, "")
        errors = {(f["file"], f["rule"]) for f in self.json("lint")["findings"] if f["severity"] == "error"}
        self.assertEqual(errors, {("a.xml", "box-swapped"), *((name, "file-malformed") for name in damaged)})

    def test_seeded_mutations_never_end_the_run(self):
        sources = [TABLE, SLEAP / "columns.slp", SLEAP / "matrix.slp", SLEAP / "sparse.pkg.slp"]
        rng = random.Random(17)
        for number in range(240):
            source = sources[number % len(sources)]
            content = bytearray(source.read_bytes())
            used = [at for at, byte in enumerate(content[:-8]) if byte]
            for _ in range(3):
                content[rng.choice(used) + rng.randrange(4)] = rng.choice((0, 255, rng.randrange(256)))
            self.write(f"{number}/{source.name}", bytes(content))
        self.write("z.xml", SWAPPED)
        found = self.rules(".")
        self.assertEqual(found["box-swapped"], 1)
        self.assertGreater(found["file-malformed"], 24)
