"""Rules on records, held against files that TensorFlow wrote."""

import json

from support import DATA, CliTest


class GoldenRecords(CliTest):
    def test_counts_places_and_verdicts_are_the_manifests(self):
        for entry in json.loads((DATA / "records/manifest.json").read_text()):
            with self.subTest(entry["path"]):
                status = {"pass": 0, "fail": 1}.get(entry.get("verdict"), (0, 1))
                report = self.json("lint", DATA / "records" / entry["path"], status=status)
                found = report["summary"]["by_rule"]
                self.assertEqual({rule: found.get(rule, 0) for rule in entry["defects"]}, entry["defects"])
                for finding in report["findings"]:
                    if entry["defects"].get(finding["rule"]):
                        self.assertIn(
                            {"record": finding["record"], "object": finding.get("object")}, entry["where"]
                        )
