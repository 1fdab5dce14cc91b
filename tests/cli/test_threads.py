"""What ThreadSanitizer runs, beside the scheduler's unit tests."""

from datasets import SEEDED_FORMATS, write_seeded
from support import DATA, CliTest, tree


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

    def test_threads_share_the_processes_that_read_h5_files(self):
        sound = (DATA / "dlc/old-table/labeled-data/vid/CollectedData_lab.h5").read_bytes()
        names = [f"data/labeled-data/v{number:02}/CollectedData_lab.h5" for number in range(40)]
        cut = names[3::8]
        for name in names:
            self.write(name, sound[:2000] if name in cut else sound)
        alone, together = (self.json("lint", "data", "--jobs", jobs) for jobs in (1, 7))
        self.assertEqual(alone, together)
        self.assertEqual([f["file"] for f in together["findings"] if f["rule"] == "file-malformed"], cut)
