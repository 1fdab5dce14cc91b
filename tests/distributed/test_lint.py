import concurrent.futures
import gzip
import json
import os
import pickle
import shlex
import shutil
import subprocess
import sys
import uuid
from unittest import mock

import dsvalidate
import dsvalidate.distributed
from cluster import VAL, ClusterTest, sixty_four_shards, train_shard
from datasets import example, framed
from shards import IMAGES_IN_SHARD, PIPELINE, examples, shard_name, train_and_val, with_keypoints


class SixtyFourShards(ClusterTest):
    def setUp(self):
        super().setUp()
        self.store(sixty_four_shards())

    def test_as_one_local_run(self):
        report = self.dask_json("lint", self.data, status=1)
        self.assertEqual(report, self.json("lint", "data"))
        self.assertEqual((self.tasks("command"), self.tasks("lint")), (1, 64))
        # Each of eight tasks merges its own, and the seven of the training set are merged again.
        self.assertEqual(self.tasks("merge"), 9)
        self.assertEqual(sum(each["images"] for each in report["datasets"]), 64 * IMAGES_IN_SHARD)
        places = {(finding["rule"], finding["file"]) for finding in report["findings"]}
        self.assertIn(("image-duplicate", f"data/{train_shard(0)}"), places)
        self.assertIn(("split-leak", f"data/{shard_name('val', VAL - 1, VAL)}"), places)

    def test_a_worker_is_killed_half_way(self):
        self.kill_a_worker("lint", 32)
        self.assertEqual(self.dask_json("lint", self.data, status=1), self.json("lint", "data"))
        self.assertEqual(self.living_workers(), 1)
        self.assertGreater(self.tasks("lint"), 64)

    def test_the_worker_that_runs_the_command_is_killed(self):
        self.kill_the_coordinator("lint", 8)
        self.assertEqual(self.dask_json("lint", self.data, status=1), self.json("lint", "data"))
        self.assertEqual((self.living_workers(), self.tasks("command")), (1, 2))

    def test_a_client_that_is_killed_leaves_no_task(self):
        self.before_each("lint", "sleep 1")
        with subprocess.Popen(self.command("lint", self.data), cwd=self.dir) as client:
            self.wait_until(lambda: self.tasks("lint") > 0)
            client.kill()
        self.wait_until(lambda: not any(self.client.processing().values()))
        self.assertLess(self.tasks("lint"), 64)
        self.before_each("lint", "")
        running = lambda dask_worker: len(dask_worker.state.all_running_tasks)  # noqa: E731
        self.wait_until(lambda: not any(self.client.run(running).values()))

    def test_the_cache_goes_by_etag(self):
        def tasks_of_a_run():
            self.forget_tasks()
            report, local = self.dask_json("lint", self.data, "--cache=cache"), self.json("lint", "data")
            self.assertEqual({**report, "remarks": []}, {**local, "remarks": []})
            return self.tasks("lint")

        self.assertEqual(tasks_of_a_run(), 64)
        self.assertEqual(tasks_of_a_run(), 0)
        old = sixty_four_shards()[train_shard(5)]
        self.store({train_shard(5): old[:40] + b"?" + old[41:]})
        self.assertEqual(tasks_of_a_run(), 1)


class FewShards(ClusterTest):
    def setUp(self):
        super().setUp()
        self.files = train_and_val()
        self.store(self.files)

    def lint(self, *args, **options):
        return dsvalidate.distributed.lint(*args, client=self.client, **options)

    def test_each_way_to_name_shards(self):
        self.store({"pipeline.config": PIPELINE.encode()})
        for path in (
            "data/train*",
            "data/train.record@6",
            f"data/{train_shard(0, 6)}",
            "data/pipeline.config",
        ):
            with self.subTest(path):
                self.assertEqual(self.dask_json("lint", f"{self.root}/{path}"), self.json("lint", path))

    def test_local_files_and_settings(self):
        self.write("dsvalidate.yaml", "version: 1\nmin-size: 40%\nmodel: faster-rcnn\n")
        self.assertEqual(self.dask_json("lint", "data"), self.json("lint", "data"))
        self.assertEqual(
            self.dask_json("lint", f"file://{self.dir}/data"), self.json("lint", self.dir / "data")
        )

    def test_urls_in_a_config_and_as_patterns(self):
        local = self.json("lint", "data", "--exclude=val*")
        self.assertEqual(len(local["datasets"]), 1)
        self.assertEqual(self.dask_json("lint", self.data, f"--exclude={self.data}/val*"), local)
        self.write("gate.yaml", f"datasets: [{self.data}]\nexclude: [{self.data}/val*]\n")
        report = self.dask_json("lint", "--config=gate.yaml")
        self.assertEqual((report["datasets"], report["findings"]), (local["datasets"], local["findings"]))

    def test_a_shard_that_is_in_two_datasets(self):
        paths = [f"data/{train_shard(0, 6)}", "data"]
        urls = [f"{self.root}/{path}" for path in paths]
        self.assertEqual(self.dask_json("lint", *urls), self.json("lint", *paths))
        self.assertIn("two of the datasets", self.dask("fix", *urls, "--in-place", status=2).stderr)
        self.assertEqual(self.objects("data"), self.files)

    def test_shards_in_an_archive_are_read_whole(self):
        shutil.make_archive(str(self.dir / "data"), "zip", self.dir / "data")
        self.s3.put_file(str(self.dir / "data.zip"), f"{self.root}/data.zip")
        self.assertEqual(self.dask_json("lint", f"{self.root}/data.zip"), self.json("lint", "data.zip"))
        self.assertEqual(self.tasks("lint"), 0)

    def test_files_without_shard_numbers(self):
        single = {f"{n}.tfrecord": framed(example(each)) for n, each in enumerate(examples(1, broken=[0])[0])}
        self.store({**single, "many.tfrecord": self.files[train_shard(1, 6)]}, "loose")
        report = self.dask_json("lint", f"{self.root}/loose")
        self.assertEqual(report, self.json("lint", "loose"))
        self.assertEqual(len(report["datasets"]), 2)
        self.assertIn("a file for each record", self.dask("fix", f"{self.root}/loose", status=2).stderr)

    def test_a_pipeline_config_leads_to_no_other_bucket(self):
        other = f"b{uuid.uuid4().hex}"
        self.s3.mkdir(other)
        self.s3.pipe_file(f"{other}/train.record", self.files[train_shard(0, 6)])
        for written in (f"{other}/train.record", f"../../../{other}/train.record"):
            self.store({"pipeline.config": PIPELINE.replace("train.record-*", written).encode()})
            report = self.dask_json("lint", f"{self.data}/pipeline.config", status=1)
            self.assertEqual(report["summary"]["by_rule"]["config-path-missing"], 1)
            self.assertEqual([each["images"] for each in report["datasets"]], [2 * IMAGES_IN_SHARD])

    def test_damaged_empty_and_compressed_shards(self):
        names = [train_shard(number, 6) for number in range(6)]
        whole = [self.files[name] for name in names]
        self.store(
            dict(zip(names, [whole[0][:-9], b"", gzip.compress(whole[2]), gzip.compress(whole[3])[:200]]))
        )
        report = self.dask_json("lint", self.data, status=1)
        self.assertEqual(report, self.json("lint", "data"))
        self.assertIn("record-truncated", report["summary"]["by_rule"])

    def test_a_shard_that_is_not_there(self):
        self.s3.rm(f"{self.data}/{train_shard(2, 6)}")
        report = self.lint(f"{self.data}/train*", select="shard-missing")
        self.assertFalse(report.ok)
        self.assertIn(train_shard(2, 6), report.findings[0].message)
        for url in (f"{self.data}/absent.record", f"{self.data}/absent*", "s3://absent-bucket/a.record"):
            self.assertIn(url, self.dask("lint", url, status=2).stderr)

    def test_a_shard_that_goes_or_changes_during_the_run(self):
        url, gate = f"{self.data}/{train_shard(5, 6)}", self.dir / "gate"
        self.before_each("lint", f"until [ -e {shlex.quote(str(gate))} ]; do sleep 0.05; done")
        for harm in (self.s3.rm, lambda url: self.s3.pipe_file(url, b"")):
            self.store(self.files)
            self.forget_tasks()
            gate.unlink(missing_ok=True)
            with concurrent.futures.ThreadPoolExecutor() as pool:
                run = pool.submit(self.lint, self.data, fail_on="never")
                self.wait_until(lambda: self.tasks("lint") > 0)
                harm(url)
                gate.touch()
            self.assertRaisesRegex(dsvalidate.Error, url, run.result)

    def test_a_task_that_keeps_crashing(self):
        self.before_each("lint", "kill -SEGV $$")
        done = self.dask("lint", f"{self.data}/{train_shard(1, 6)}", status=2)
        self.assertEqual(done.stdout, "")
        self.assertRegex(done.stderr, f"{train_shard(1, 6)}.*signal 11")

    def test_wrong_credentials(self):
        done = self.dask("lint", self.data, '--storage-options={"key": "test", "secret": "wrong"}', status=2)
        self.assertIn(self.root, done.stderr)

    def test_keypoints_remarks_and_statistics_survive_the_merge(self):
        self.store(with_keypoints(), "pose")
        self.assertEqual(self.dask_json("lint", f"{self.root}/pose"), self.json("lint", "pose"))
        pages = [run("lint", "pose", "data", "--format=html").stdout for run in (self.dask, self.cli)]
        self.assertEqual(pages[0].replace("dsvalidate-dask fix", "dsvalidate fix"), pages[1])

    def test_the_files_of_the_client(self):
        """No path is local, so the worker takes none of these from its own disk."""
        self.write("gate/pipeline.config", PIPELINE.replace('input_path: "', f'input_path: "{self.data}/'))
        self.write("gate/label_map.pbtxt", self.files["label_map.pbtxt"])
        summary = self.write("summary.md", "Before\n")
        flags = ["--write-baseline=known.txt", "--baseline-all", "--output=report.json"]
        self.dask("lint", "gate/pipeline.config", *flags, status=0)
        report = json.loads((self.dir / "report.json").read_text())
        self.assertEqual(sum(each["images"] for each in report["datasets"]), 8 * IMAGES_IN_SHARD)
        self.dask("lint", "gate/pipeline.config", "--baseline=known.txt", status=0)
        with mock.patch.dict(os.environ, GITHUB_STEP_SUMMARY=str(summary)):
            self.assertIn("::error", self.dask("lint", self.data, "--format=github", status=1).stdout)
        self.assertRegex(summary.read_text(), "(?s)^Before\n.*box-swapped")

    def test_the_python_report(self):
        report = self.lint(self.data, select=["box-swapped"])
        self.assertEqual(
            (report.findings[0].rule, report.findings[0].file),
            ("box-swapped", f"{self.data}/{train_shard(0, 6)}"),
        )
        self.assertRaises(dsvalidate.FindingsError, report.raise_for_errors)
        self.assertEqual(pickle.loads(pickle.dumps(report)), report)
        self.assertIn("box-swapped", report.to_html())

    def test_with_no_cluster_it_starts_one(self):
        script = f"import dsvalidate.distributed as d; print(d.lint({self.data!r}).summary.errors)"
        done = subprocess.run(
            [sys.executable, "-B", "-c", script],
            capture_output=True,
            text=True,
            cwd=self.dir,
            env={**os.environ, "TMPDIR": str(self.dir)},
            timeout=600,
        )
        self.assertEqual(
            (done.stdout, done.stderr), (f"{self.json('lint', 'data')['summary']['errors']}\n", "")
        )
        self.assertEqual(self.tasks("lint"), 0)
