"""What must hold of any dataset in any format, tried on seeded ones."""

from datasets import SEEDED_FORMATS, write_seeded
from support import CliTest, tree

SEEDS = range(4)
# So many of these boxes are broken that a wider mistake may be suspected.
FLAG_SETS = [
    [],
    ["--insist"],
    ["--all"],
    ["--all", "--insist", "--drop-empty-images", "--min-size", "3%", "--force"],
]


class Properties(CliTest):
    def each(self, check):
        for kind in SEEDED_FORMATS:
            for seed in SEEDS:
                with self.subTest(format=kind, seed=seed):
                    check(kind, seed)

    def test_fixing_healthy_data_gives_identical_bytes(self):
        def check(kind, seed):
            path = write_seeded(self, kind, seed, broken=False)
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
                path = write_seeded(self, kind, seed, broken=True)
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
            findings = self.json("lint", write_seeded(self, kind, seed, broken=True, share=0.1))["findings"]
            flags = {finding["fix"] for finding in findings if "fix" in finding}
            self.assertTrue(flags)
            for flag in flags:
                path = write_seeded(self, kind, seed, broken=True, share=0.1)
                self.cli("fix", path, "--in-place", *flag.split())
                after = self.json("lint", path)["findings"]
                for rule in {finding["rule"] for finding in findings if finding.get("fix") == flag}:
                    # A drop renumbers objects, so count: only those that did not name the flag may stay.
                    may_stay = [f for f in findings if f["rule"] == rule and f.get("fix") != flag]
                    self.assertLessEqual(sum(f["rule"] == rule for f in after), len(may_stay), (flag, rule))

        self.each(check)

    def test_a_dry_run_foretells_the_real_one(self):
        def check(kind, seed):
            path = write_seeded(self, kind, seed, broken=True)
            before = tree(self.dir)
            dry = self.json("fix", path, "--all", "--insist", "--dry-run")
            self.assertEqual(tree(self.dir), before)
            real = self.json("fix", path, "--all", "--insist", "--in-place")
            self.assertEqual(dry["changes"], real["changes"])
            self.assertEqual(dry["summary"], real["summary"])
            self.assertEqual(real["summary"]["by_rule"], self.rules(path))

        self.each(check)
