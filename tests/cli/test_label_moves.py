"""--fix-paths puts YOLO label files where Ultralytics looks for them."""

from test_ultralytics import NAMES, ROW, SPLITS, YoloTest

OTHER = "1 0.6 0.6 0.2 0.2\r\n"


def labels(root):
    files = (file for file in root.rglob("*") if file.suffix.lower() == ".txt")
    found = {str(file.relative_to(root)): file.read_bytes().decode() for file in files}
    return {name: text for name, text in found.items() if not name.startswith(".dsvalidate")}


def rename(root, *pairs):
    for old, new in pairs:
        (root / old).rename(root / new)


def link_split(root, pool):
    rename(root, ("images/train", pool))
    (root / "images/train").symlink_to(f"../{pool}")


def beside(root):
    rename(root, *((f"labels/train/{i}.txt", f"images/train/{i}.txt") for i in "01"))
    (root / "labels/train").rmdir()


def jpeg_images(root):
    rename(root, ("images", "JPEGImages"))
    (root / "data.yaml").write_text(SPLITS.replace("images", "JPEGImages") + NAMES)


def capital(root):
    rename(root, ("labels", "Labels"))


# The harm, and where the labels of train and val then belong.
HARMS = [
    (lambda root: rename(root, ("labels/train/0.txt", "labels/train/0.TXT")), "labels/train", "labels/val"),
    (
        lambda root: rename(root, ("labels/train/0.txt", "labels/train/0.png.txt")),
        "labels/train",
        "labels/val",
    ),
    (capital, "labels/train", "labels/val"),
    (beside, "labels/train", "labels/val"),
    (jpeg_images, "JPEGImages/train", "JPEGImages/val"),
    (lambda root: link_split(root, "pool"), "pool", "labels/val"),
]


class Moves(YoloTest):
    def harmed(self, harm, name="d", first=ROW):
        root = self.dataset([first, OTHER], root=name).parent
        harm(root)
        return root

    def test_each_harm_in_a_copy_and_in_place(self):
        for number, (harm, train, val) in enumerate(HARMS):
            with self.subTest(number):
                root = self.harmed(harm, f"d{number}")
                config, before = root / "data.yaml", labels(root)
                wanted = {f"{train}/0.txt": ROW, f"{train}/1.txt": OTHER, f"{val}/0.txt": OTHER}
                self.assertIn("--fix-paths", self.cli("lint", config, status=1).stdout)
                self.assertIn(f"{train}/0.txt", self.cli("fix", config, "--fix-paths", "--diff").stdout)
                changes = self.json("fix", config, "--fix-paths", "--dry-run", status=0)["changes"]
                self.assertEqual(
                    sorted((self.dir / one["new"]["label_file"]) for one in changes),
                    sorted(root / name for name in wanted.keys() - before.keys()),
                )
                self.cli("fix", config, "--fix-paths", status=0)
                self.assertEqual((labels(root), labels(root.with_suffix(".fixed"))), (before, wanted))
                self.assertEqual(self.verdict(root.with_suffix(".fixed") / "data.yaml"), ([], (2, 3)))
                self.cli("fix", "data.yaml", "--fix-paths", "--in-place", status=0, cwd=root)
                self.assertEqual(labels(root), wanted)
                gone = {name: text for name, text in before.items() if name not in wanted}
                self.assertEqual(labels(root / ".dsvalidate-backup/1"), gone)
                self.assertEqual(self.json("fix", config, "--all", "--in-place", status=0)["changes"], [])

    def test_with_other_edits_of_the_file(self):
        for number, (harm, train, _) in enumerate(HARMS):
            with self.subTest(number):
                root = self.harmed(harm, f"d{number}", "0,0.5,0.5,0.3,0.3\n" + OTHER)
                self.cli("fix", root / "data.yaml", "--all", "--in-place", status=0)
                self.assertEqual(labels(root)[f"{train}/0.txt"], "0 0.5 0.5 0.3 0.3\n" + OTHER)

    def test_a_dropped_image_takes_its_labels_along(self):
        root = self.harmed(capital)
        (root / "images/train/0.png").write_bytes(b"")
        self.cli("fix", root / "data.yaml", "--fix-paths", "--drop", "image-corrupt", "--in-place", status=0)
        self.assertEqual(labels(root), {"labels/train/1.txt": OTHER, "labels/val/0.txt": OTHER})

    def test_wrong_names_and_labels_without_an_image_move_with_their_folder(self):
        root = self.harmed(capital)
        rename(root, ("Labels/train/0.txt", "Labels/train/0.TXT"))
        self.write("d/Labels/train/9.txt", ROW)
        self.cli("fix", root / "data.yaml", "--fix-paths", "--in-place")
        self.assertEqual(set(labels(root)), {"labels/val/0.txt", *(f"labels/train/{i}.txt" for i in "019")})

    def test_a_later_copy_keeps_the_link_to_the_labels(self):
        root = self.harmed(HARMS[5][0])
        self.cli("fix", root / "data.yaml", "--fix-paths", "--in-place", status=0)
        self.cli("fix", root / "data.yaml", "-o", "copy", status=0)
        self.assertEqual(self.verdict("copy/data.yaml"), ([], (2, 3)))

    def assert_declined(self, root, reason, *args):
        before = labels(self.dir)
        said = self.cli("fix", root / "data.yaml", "--fix-paths", "--in-place", *args, status=1).stdout
        self.assertIn(reason, said + self.cli("lint", root / "data.yaml", *args, status=1).stdout)
        self.assertEqual(labels(self.dir), before)

    def test_never_out_of_the_dataset(self):
        self.assert_declined(self.harmed(lambda root: link_split(root, "../pool")), "would leave the dataset")

    def test_never_over_another_file(self):
        root = self.harmed(lambda root: None)
        self.write("d/labels/train/0.TXT", OTHER)
        self.assert_declined(root, "merge or remove")
        root = self.harmed(capital, "e")
        self.write("e/Labels/train/0.TXT", OTHER)
        self.assert_declined(root, "would take the place of another file")

    def test_not_for_one_of_two_images(self):
        root = self.harmed(HARMS[1][0])
        self.write("d/images/train/0.jpg", (root / "images/train/0.png").read_bytes())
        self.assert_declined(root, "either of two images")

    def test_not_away_from_images_that_they_serve(self):
        root = self.harmed(jpeg_images)
        self.write("d/images/train/0.png", (root / "JPEGImages/train/0.png").read_bytes())
        self.assert_declined(root, "also needed for another image")

    def test_not_a_part_of_a_folder(self):
        self.assert_declined(self.harmed(capital), "no fix moves them", "--exclude", "*/train/1.txt")
