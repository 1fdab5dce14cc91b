"""A .zip is a path. Python's zipfile packs them."""

import json
import random
import stat
import struct
import warnings
import zipfile
from unittest import mock

from datasets import Image, coco_document, voc_xml
from support import SAMPLES, CliTest, tree

SWAPPED = voc_xml(Image("a.png", [("cat", 150, 20, 50, 80)])).encode()
MENDED = voc_xml(Image("a.png", [("cat", 50, 20, 150, 80)])).encode()
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def link(name):
    member = zipfile.ZipInfo(name)
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


class ZipTest(CliTest):
    def pack(self, members, name="x.zip", method=zipfile.ZIP_DEFLATED):
        with zipfile.ZipFile(self.write(name, b""), "w", method) as archive, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for member, content in members.items() if isinstance(members, dict) else members:
                archive.writestr(member, content)
        return self.dir / name

    def assert_same_report(self, *command):
        """For x.zip as for the folder x.dir."""
        packed, plain = (self.json(*command, name) for name in ("x.zip", "x.dir"))
        for key in ("datasets", "findings"):
            without_prints = [
                [{**each, "fingerprint": ""} for each in r.get(key, [])] for r in (packed, plain)
            ]
            self.assertEqual(*(json.loads(json.dumps(x).replace("x.zip", "x.dir")) for x in without_prints))


class Reading(ZipTest):
    def test_every_format_reads_and_is_fixed_as_its_folder_is(self):
        for number, sample in enumerate(sorted(SAMPLES.glob("*/broken"))):
            with self.subTest(sample.parent.name):
                self.setUp()
                archive = self.pack(tree(self.copy(sample, "x.dir")), method=METHODS[number % 2])
                before = tree(archive)
                self.assert_same_report("lint")
                self.assert_same_report("stats")
                self.assertEqual(self.cli("show", "x.zip", "-o", "shown").returncode, 0)
                if sample.parent.name == "sleap":
                    continue
                self.cli("fix", "x.zip", "--all", "-o", "out")
                self.cli("fix", "x.dir", "--all", "--in-place")
                self.assertEqual(tree(self.dir / "out"), tree(self.dir / "x.dir"))
                self.assertEqual(tree(archive), before)

    def test_a_member_of_many_megabytes(self):
        rng = random.Random(1)
        images = [Image(f"{n}.png", [("cat", 10 + n % 30, 20, 150, 80)] * (1 + n % 2)) for n in range(300)]
        document = coco_document([*images, Image("z.png", [("cat", 150, 20, 50, 80)])])
        for entry in document["annotations"]:
            entry["note"] = rng.randbytes(5000).hex()
        self.write("x.dir/a.json", json.dumps(document))
        self.cli("fix", "x.dir/a.json")
        mended = tree(self.dir / "x.dir/a.fixed.json")
        for method in METHODS:
            self.pack({"a.json": json.dumps(document)}, method=method)
            self.assert_same_report("lint")
            self.cli("fix", "x.zip", "--force")
            self.assertTrue(tree(self.dir / "x.fixed/a.json") == mended)

    def test_names_as_real_tools_write_them(self):
        members = [("d\\", b""), ("d\\a.xml", SWAPPED), ("./e", b""), ("./e//café.xml", SWAPPED)]
        self.pack([*members, ("__MACOSX/d/._a.xml", b"\0\5\x16\7")], "X.ZIP")
        self.cli("fix", "X.ZIP", status=0)
        self.assertEqual(tree(self.dir / "X.fixed"), {"d/a.xml": MENDED, "e/café.xml": MENDED})

    def test_zip64(self):
        with mock.patch("zipfile.ZIP64_LIMIT", 10):
            self.pack({"a.xml": SWAPPED, "b.xml": SWAPPED})
        self.assertEqual(self.rules("x.zip")["box-swapped"], 2)

    def test_a_path_inside_a_glob_and_a_link_to_a_store(self):
        self.pack({"a/a.xml": SWAPPED, "b/b.xml": SWAPPED}).rename(self.dir / "blob")
        (self.dir / "x.zip").symlink_to("blob")
        for path, count in (("x.zip/", 2), ("x.zip/a", 1), ("x.zip/*/*.xml", 2), ("*.zip", 2)):
            self.assertEqual(self.rules(path)["box-swapped"], count)
        self.assertEqual(self.json("fix", "x.zip/a/a.xml")["outputs"], ["x.fixed"])
        self.assertEqual(tree(self.dir / "x.fixed"), {"a/a.xml": MENDED, "b/b.xml": SWAPPED})

    def test_images_in_an_archive(self):
        self.pack(tree(SAMPLES / "csv/broken/images"))
        table = self.copy(SAMPLES / "csv/broken/train_labels.csv")
        self.assertEqual(self.rules(table, "--images", "x.zip")["image-corrupt"], 1)

    def test_one_that_is_not_named_is_said_and_copied_but_not_opened(self):
        self.write("d/a.xml", SWAPPED)
        archive = self.pack({"b.xml": SWAPPED}, "d/more.zip")
        report = self.json("lint", "d")
        self.assertEqual(report["summary"]["by_rule"]["box-swapped"], 1)
        self.assertIn("d/more.zip", str(report["remarks"]))
        self.assertNotIn("Not read", str(self.json("lint", "d", "d/more.zip")))
        for _ in range(2):
            self.cli("fix", "d", "--force", status=0)
        self.assertEqual(tree(self.dir / "d.fixed/more.zip"), tree(archive))


class Safety(ZipTest):
    def assert_refused(self, words, *command):
        before = tree(self.dir)
        self.assertIn(words, self.cli(*command, status=2).stderr)
        self.assertEqual(tree(self.dir), before)
        self.assertFalse((self.dir / "x.fixed").exists())

    def test_no_name_or_link_leads_out(self):
        secret = self.write("secret.txt", "secret")
        members = {"a.xml": SWAPPED, "../../up.txt": b"1", "/root.txt": b"2", "C:\\..\\drive.txt": b"3"}
        members |= {link("out"): "..", "out/through.txt": b"4", link("same.txt"): "up.txt"}
        members |= {link("far.txt"): str(secret), link("near.txt"): "../../secret.txt", link("loop"): "loop"}
        self.pack({**members, ".dsvalidate-staging/journal": b""}, "deep/x.zip")
        before = tree(self.dir)
        self.assertIn("3 members with a link", self.cli("fix", "deep/x.zip", status=0).stdout)
        wanted = {"a.xml": MENDED, "up.txt": b"1", "root.txt": b"2", "drive.txt": b"3"}
        wanted |= {"out/through.txt": b"4", "same.txt": b"1"}
        self.assertEqual(tree(self.dir), before | {f"deep/x.fixed/{k}": v for k, v in wanted.items()})
        self.assertFalse(any(path.is_symlink() for path in self.dir.parent.rglob("*")))

    def test_of_two_members_with_one_name_the_later_counts(self):
        self.pack([("a.xml", SWAPPED), ("a.xml", MENDED)])
        self.assertIn("another member has too", self.cli("lint", "x.zip", status=0).stdout)

    def test_the_archive_is_never_written(self):
        self.pack({"a.xml": SWAPPED})
        self.assert_refused("x.fixed", "fix", "x.zip", "--in-place")
        for output in ("x.zip", "x.zip/out"):
            self.assert_refused("x.zip", "fix", "x.zip", "-o", output, "--force")
            self.assert_refused("x.zip", "lint", "x.zip", "-o", output)
            self.assert_refused("x.zip", "lint", "x.zip", "--write-baseline", output)
        self.write("x/a.xml", SWAPPED)
        self.assert_refused("both", "fix", "x.zip", "x")

    def test_a_private_archive_gives_a_private_copy(self):
        self.pack({"d/a.xml": SWAPPED, "d/b.txt": b""}).chmod(0o600)
        self.cli("fix", "x.zip", status=0)
        modes = [path.stat().st_mode & 0o777 for path in sorted(self.dir.glob("x.fixed/**/*"))]
        self.assertEqual(modes, [0o700, 0o600, 0o600])

    def test_a_damaged_archive(self):
        whole = tree(self.pack({"a.xml": SWAPPED}))
        for words, content in (("cut short", whole[:-30]), ("empty", b""), ("web page", b"<html>")):
            self.write("x.zip", content)
            self.assert_refused(words, "lint", "x.zip")

    def test_a_damaged_member_stops_the_whole_fix(self):
        noise = random.Random(2).randbytes(3 << 20)
        for method in METHODS:
            content = bytearray(tree(self.pack({"a.xml": SWAPPED, "weights.bin": noise}, method=method)))
            content[len(content) // 2] ^= 1
            self.write("x.zip", bytes(content))
            self.assert_refused("x.zip/weights.bin is damaged", "fix", "x.zip")
        content = tree(self.pack({"a.xml": SWAPPED}, method=zipfile.ZIP_STORED))
        self.write("x.zip", content.replace(b">150<", b">151<"))
        self.assert_refused("x.zip/a.xml is damaged", "lint", "x.zip")

    def test_a_member_that_cannot_be_unpacked(self):
        self.pack({"a.xml": SWAPPED}, method=zipfile.ZIP_LZMA)
        self.assert_refused("LZMA", "lint", "x.zip")
        content = bytearray(tree(self.pack({"a.xml": SWAPPED})))
        content[content.index(b"PK\1\2") + 8] |= 1
        self.write("x.zip", bytes(content))
        self.assert_refused("encrypted", "lint", "x.zip")

    def test_bombs(self):
        content = bytearray(tree(self.pack({"a.xml": SWAPPED})))
        size = content.index(b"PK\1\2") + 24
        for words, claimed in (("400 times", 2**31), ("damaged", 2**20), ("damaged", 10)):
            struct.pack_into("<I", content, size, claimed)
            self.write("x.zip", bytes(content))
            self.assert_refused(words, "lint", "x.zip")
        self.pack({"a/" * 101 + "a.xml": SWAPPED})
        self.assert_refused("100 folders", "lint", "x.zip")

    def test_seeded_damage_gives_a_message_or_the_right_labels(self):
        whole = tree(self.pack({"d/a.xml": SWAPPED, "d/b.xml": SWAPPED}))
        rng = random.Random(3)
        for _ in range(60):
            content = bytearray(whole)
            content[rng.randrange(len(content))] = rng.randrange(256)
            self.write("x.zip", bytes(content))
            done = self.cli("lint", "x.zip", status=(1, 2))
            self.assertIn("x.zip" if done.returncode == 2 else "box-swapped", done.stdout + done.stderr)
