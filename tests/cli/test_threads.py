"""What ThreadSanitizer runs, beside the scheduler's unit tests."""

from datasets import SEEDED_FORMATS, write_seeded
from support import CliTest, tree


class Threads(CliTest):
    def test_any_number_of_threads_gives_the_same_output(self):
        # Enough for several batches.
        counts = {"tfrecord": 4000, "coco": 6000, "csv": 6000, "dlc": 3000, "cvat": 1500, "huggingface": 3000}
        for kind in SEEDED_FORMATS:
            with self.subTest(format=kind):
                path = write_seeded(self, kind, 7, broken=True, count=counts.get(kind, 600))
                output = self.dir / f"{kind}.out{path.suffix}"
                results = []
                for jobs in (1, 2, 7):
                    report = self.cli("lint", path, "--format", "json", "--jobs", jobs, status=1).stdout
                    told = self.cli(
                        "fix", path, "--all", "--insist", "-o", output, "--force", "--jobs", jobs
                    ).stdout
                    results.append((report, told, tree(output)))
                self.assertTrue(results[0] == results[1] == results[2])
