"""The formats whose images are files. The reference is the binary alone."""

import shlex
import shutil

from cluster import ClusterTest
from datasets import healthy_images, write_dataset
from support import SAMPLES, png, tree


class EveryFormat(ClusterTest):
    def test_in_a_bucket_and_on_a_shared_disk(self):
        for sample in SAMPLES.glob("*/broken"):
            self.store(tree(sample), f"data/{sample.parent.name}")
        local = self.json("lint", "data", "--image-check=decode")
        self.assertGreaterEqual(len({each["format"] for each in local["datasets"]}), 13)
        for path in (self.data, "data"):
            self.forget_tasks()
            self.assertEqual(self.dask_json("lint", path, "--image-check=decode"), local)
            self.assertGreaterEqual(self.tasks("look"), 11)


class Images(ClusterTest):
    def setUp(self):
        super().setUp()
        images = healthy_images(1, 300)
        for seed, image in enumerate(images):
            image.picture = png(image.width, image.height, seed % 298)
        images[7].picture = images[7].picture[:-30]
        write_dataset(self, "coco", images)
        self.local = self.json("lint", "data")
        counts = self.local["summary"]["by_rule"]
        self.assertEqual((counts["image-corrupt"], counts["image-duplicate"]), (1, 2))

    def test_a_worker_is_killed(self):
        self.kill_a_worker("look", 1)
        self.assertEqual(self.dask_json("lint", "data"), self.local)

    def test_the_cache_goes_by_etag(self):
        def remark_of_a_run():
            self.forget_tasks()
            report = self.dask_json("lint", self.data, "--cache=cache")
            self.assertEqual(report["findings"], self.json("lint", "data")["findings"])
            return report["remarks"][-1]

        self.store(tree(self.dir / "data"))
        self.assertIn("Read 300 images", remark_of_a_run())
        self.store({"images/img0020.png": png(200, 100, 20)[:-12] + bytes(12)})
        self.assertIn("Read 1 image,", remark_of_a_run())
        self.assertEqual(self.tasks("look"), 1)

    def test_a_task_that_keeps_crashing(self):
        self.before_each("look", "kill -SEGV $$")
        self.assertRegex(self.dask("lint", "data", status=2).stderr, r"data/images/img\d+.png.*signal 11")

    def test_the_members_of_a_zip(self):
        shutil.make_archive(str(self.dir / "data"), "zip", self.dir / "data")
        self.assertEqual(self.dask_json("lint", "data.zip"), self.json("lint", "data.zip"))

    def test_workers_that_find_other_files_under_those_names(self):
        self.before_each("command", "cd /")
        self.before_each("look", f"touch {shlex.quote(str(self.dir))}/data/images/*")
        report = self.dask_json("lint", "data")
        self.assertEqual(self.tasks("command"), 1)
        self.assertIn("The workers do not see", report["remarks"].pop())
        self.assertEqual(report, {"remarks": [], **self.local})
