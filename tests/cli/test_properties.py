"""What must hold of any dataset in any format, tried on seeded ones."""

import shutil

from datasets import (
    BOX_FORMATS,
    TOOL_FORMATS,
    broken_images,
    dlc_rows,
    healthy_images,
    write_dataset,
    write_dlc,
)
from support import CliTest, tree

FORMATS = [*BOX_FORMATS, *TOOL_FORMATS, "open-images", "dlc"]
SEEDS = range(4)
# So many of these boxes are broken that a wider mistake may be suspected.
FLAG_SETS = [
    [],
    ["--insist"],
    ["--all"],
    ["--all", "--insist", "--drop-empty-images", "--min-size", "3%", "--force"],
]


class Properties(CliTest):
    def make(self, kind, seed, broken, count=30, share=0.3):
        shutil.rmtree(self.dir / "data", ignore_errors=True)
        if kind == "dlc":
            return write_dlc(self, dlc_rows(seed, count, broken))
        images = broken_images(seed, count, share) if broken else healthy_images(seed, count)
        if broken and kind == "dota":
            images[0].boxes.append(("cat", 9, 9, 9, 9))  # Corners in any order are no defect there.
        return write_dataset(self, kind, images)

    def each(self, check):
        for kind in FORMATS:
            for seed in SEEDS:
                with self.subTest(format=kind, seed=seed):
                    check(kind, seed)

    def test_fixing_healthy_data_gives_identical_bytes(self):
        def check(kind, seed):
            path = self.make(kind, seed, broken=False)
            summary = self.json("lint", path)["summary"]
            self.assertEqual((summary["errors"], summary["warnings"]), (0, 0), summary)
            before = tree(self.dir)
            self.cli("fix", path, "--all", status=0)
            self.assertEqual(tree(self.dir), before)
            copy = self.dir / f"{kind}{seed}{path.suffix}"
            self.cli("fix", path, "--all", "-o", copy, status=0)
            self.assertEqual(tree(copy), tree(path))

        self.each(check)

    def test_fixing_twice_equals_fixing_once(self):
        def check(kind, seed):
            for flags in FLAG_SETS:
                path = self.make(kind, seed, broken=True)
                original = tree(path)
                self.cli("fix", path, "--in-place", *flags)
                once = tree(path)
                # No repair moves the corners of an oriented box.
                if "--insist" in flags and (kind != "dota" or "--all" in flags):
                    self.assertNotEqual(once, original)
                self.assertEqual(self.json("fix", path, "--in-place", *flags)["changes"], [])
                self.assertEqual(tree(path), once)

        self.each(check)

    def test_no_finding_survives_the_flag_that_it_names(self):
        def check(kind, seed):
            findings = self.json("lint", self.make(kind, seed, broken=True, share=0.1))["findings"]
            flags = {finding["fix"] for finding in findings if "fix" in finding}
            self.assertTrue(flags)
            for flag in flags:
                path = self.make(kind, seed, broken=True, share=0.1)
                self.cli("fix", path, "--in-place", *flag.split())
                after = self.json("lint", path)["findings"]
                for rule in {finding["rule"] for finding in findings if finding.get("fix") == flag}:
                    # A drop renumbers objects, so count: only those that did not name the flag may stay.
                    may_stay = [f for f in findings if f["rule"] == rule and f.get("fix") != flag]
                    self.assertLessEqual(sum(f["rule"] == rule for f in after), len(may_stay), (flag, rule))

        self.each(check)

    def test_a_dry_run_foretells_the_real_one(self):
        def check(kind, seed):
            path = self.make(kind, seed, broken=True)
            before = tree(self.dir)
            dry = self.json("fix", path, "--all", "--insist", "--dry-run")
            self.assertEqual(tree(self.dir), before)
            real = self.json("fix", path, "--all", "--insist", "--in-place")
            self.assertEqual(dry["changes"], real["changes"])
            self.assertEqual(dry["summary"], real["summary"])
            self.assertEqual(real["summary"]["by_rule"], self.rules(path))

        self.each(check)

    def test_any_number_of_threads_gives_the_same_output(self):
        # Enough for several batches.
        counts = {"tfrecord": 4000, "coco": 6000, "csv": 6000, "dlc": 3000, "cvat": 1500, "huggingface": 3000}
        for kind in FORMATS:
            with self.subTest(format=kind):
                path = self.make(kind, 7, broken=True, count=counts.get(kind, 600))
                output = self.dir / f"{kind}.out{path.suffix}"
                results = []
                for jobs in (1, 2, 7):
                    report = self.cli("lint", path, "--format", "json", "--jobs", jobs, status=1).stdout
                    told = self.cli(
                        "fix", path, "--all", "--insist", "-o", output, "--force", "--jobs", jobs
                    ).stdout
                    results.append((report, told, tree(output)))
                self.assertTrue(results[0] == results[1] == results[2])
