import concurrent.futures
import contextlib
import itertools
import os
import signal
import subprocess
import sys
from unittest import mock

import dsvalidate
import dsvalidate.distributed
from cluster import BROKEN, ClusterTest, sixty_four_shards, train_shard
from dsvalidate.distributed._store import Store
from shards import examples, files_of, train_and_val, with_keypoints
from support import tree

# A client that gets a signal as it is about to write its second fixed shard.
SIGNALLED_CLIENT = """
import os, signal, sys
from dsvalidate.distributed import _staging, cli
from dsvalidate.distributed._store import Store

signal.signal(signal.SIGINT, signal.default_int_handler)
number = int(sys.argv.pop())
_staging.THREADS = 1
copy, written = Store.copy, []
def copy_and_signal(store, source, target):
    if ".dsvalidate-dask-" in source:
        if written:
            os.killpg(0, number)
        written.append(target)
    copy(store, source, target)
Store.copy = copy_and_signal
sys.exit(cli.main())
"""


def visible(files):
    return {name: content for name, content in files.items() if "/." not in f"/{name}"}


class FixTest(ClusterTest):
    def assert_as_local(self, path, *flags):
        """The same report, and the same bytes everywhere. Returns the report."""
        remote = [flag.replace("--output=", f"--output={self.root}/") for flag in flags]
        report = self.dask_json("fix", f"{self.root}/{path}", *remote)
        local = self.json("fix", path, *flags)
        self.assertEqual({**report, "next_steps": []}, {**local, "next_steps": []})
        files = {str(p.relative_to(self.dir)): p.read_bytes() for p in self.dir.rglob("*") if p.is_file()}
        self.assertEqual(self.objects(), files)
        return report


class SixtyFourShards(FixTest):
    def setUp(self):
        super().setUp()
        self.store(sixty_four_shards())

    def test_only_the_shards_that_need_it_are_rewritten(self):
        def etags():
            return {
                each["name"].rpartition("/")[2]: each["ETag"]
                for each in self.s3.ls(self.data, detail=True)
                if each["type"] == "file"
            }

        before = etags()
        self.assert_as_local("data", "--all", "--in-place")
        changed = {name for name, etag in etags().items() if etag != before[name]}
        self.assertEqual(changed, {train_shard(number) for number in BROKEN})
        self.assertEqual((self.tasks("lint"), self.tasks("fix")), (64, len(BROKEN)))

    def test_shards_appear_whole_though_a_worker_is_killed(self):
        self.cli("fix", "data/train*", "--all", "-o", "out")
        self.kill_a_worker("fix", len(BROKEN) // 2)
        seen = set()
        with concurrent.futures.ThreadPoolExecutor() as pool:
            run = pool.submit(self.dask, "fix", f"{self.data}/train*", "--all", "-o", f"{self.root}/out")
            while not concurrent.futures.wait([run], timeout=0.2).done:
                with contextlib.suppress(
                    FileNotFoundError
                ):  # A hidden file went between listing and reading.
                    seen |= visible(self.objects("out")).items()
            run.result()
        self.assertEqual(self.living_workers(), 1)
        self.assertLessEqual(seen, tree(self.dir / "out").items())
        self.assertEqual(self.objects("out"), tree(self.dir / "out"))
        self.assertEqual(visible(self.objects()), self.objects())


class OtherFormats(FixTest):
    CSV = b"filename,width,height,class,xmin,ymin,xmax,ymax\na.png,9,9,cat,5,1,1,5\n"

    def test_they_are_fixed_as_without_dask(self):
        self.store({"boxes.csv": self.CSV})
        self.assertIn("dsvalidate fix data --swap-coords\n", self.dask("lint", "data", status=1).stdout)
        self.dask("fix", "data", "--in-place", status=0)
        self.dask("fix", f"{self.data}/boxes.csv", "-o", "copy.csv", status=0)
        for name in ("data/boxes.csv", "copy.csv"):
            self.assertEqual((self.dir / name).read_bytes(), self.CSV.replace(b"5,1,1,5", b"1,1,5,5"))
        self.assertIn("only TFRecord", self.dask("fix", self.data, "--in-place", status=2).stderr)
        self.assertEqual(self.objects("data"), {"boxes.csv": self.CSV})


class Plans(FixTest):
    def test_a_cause_that_only_all_shards_together_show(self):
        self.store(files_of("train", [shard[:2] for shard in examples(8, divide=False)]))
        self.assertEqual(self.assert_as_local("data", "--clip")["summary"]["changes"], 0)
        report = self.assert_as_local("data", "--normalize")
        self.assertEqual(
            (list(report["summary"]["by_action"]), report["summary"]["errors"]), (["normalize"], 0)
        )

    def test_the_worker_that_runs_the_command_is_killed(self):
        self.store(train_and_val())
        self.kill_the_coordinator("fix", 2)
        self.assert_as_local("data", "--in-place")
        self.assertEqual(self.tasks("command"), 2)

    def test_copies_in_other_shards_are_dropped(self):
        self.store(train_and_val(broken=()))
        report = self.assert_as_local("data", "--drop=image-duplicate,split-leak", "--in-place")
        self.assertEqual((report["summary"]["by_action"]["drop-image"], self.tasks("fix")), (2, 2))

    def test_a_stray_keypoint_is_cleared(self):
        self.store(with_keypoints())
        report = self.assert_as_local("data", "--drop=keypoint-outlier", "--output=out")
        self.assertEqual(report["summary"]["by_action"], {"clear-keypoint": 1})

    def test_dry_runs_single_files_and_sizes(self):
        self.store(train_and_val())
        self.assert_as_local("data", "--all", "--dry-run")
        self.assert_as_local(f"data/{train_shard(0, 6)}", "--min-size=40%", "--drop-empty-images")

    def test_between_the_store_and_the_disk(self):
        self.store(train_and_val())
        self.cli("fix", "data/train*", "-o", "reference")
        self.dask("fix", f"{self.data}/train*", "-o", "down")
        self.dask("fix", "data/train*", "-o", f"{self.root}/up")
        self.dask("fix", "data/train*", "-o", "across")
        for files in (tree(self.dir / "down"), self.objects("up"), tree(self.dir / "across")):
            self.assertEqual(files, tree(self.dir / "reference"))

    def test_a_shard_on_the_disk_keeps_its_permissions_owner_and_group(self):
        self.store(train_and_val())
        owner = (12345, 23456) if os.geteuid() == 0 else (os.geteuid(), max([os.getegid(), *os.getgroups()]))
        shards = list(self.dir.glob("data/train*"))
        for shard in shards:
            os.chown(shard, *owner)
            shard.chmod(0o640)
        before = tree(self.dir / "data")
        self.dask("fix", "data/train*", "--in-place")
        self.assertNotEqual(visible(tree(self.dir / "data")), before)
        access = {(each.st_uid, each.st_gid, each.st_mode & 0o7777) for each in map(os.stat, shards)}
        self.assertEqual(access, {(*owner, 0o640)})


class Failures(FixTest):
    def setUp(self):
        super().setUp()
        self.store(train_and_val())
        self.before = self.objects()

    def test_classes_are_not_changed_on_a_cluster(self):
        for flag in ("--align-classes", "--map-class=cat=dog"):
            self.assertIn("do not run on a cluster", self.dask("fix", self.data, flag, status=2).stderr)
        self.assertEqual(self.objects(), self.before)

    def test_a_task_that_fails_changes_nothing(self):
        self.before_each("fix", 'if [ "$number" -gt 1 ]; then echo "No space left" >&2; exit 2; fi')
        done = self.dask("fix", self.data, "--in-place", status=2)
        self.assertRegex(done.stderr, r"train\.record-0000[03].*No space left")
        self.assertEqual(visible(self.objects()), self.before)

    def test_each_write_of_the_last_step_fails_in_turn(self):
        copy = Store.copy
        for options, writes in (({"in_place": True}, 4), ({"output": f"{self.root}/out"}, 6)):
            for failing in range(writes):
                numbers = itertools.count()

                def copy_or_fail(*args, numbers=numbers, failing=failing):
                    if next(numbers) == failing:
                        raise dsvalidate.Error("the store is down")
                    copy(*args)

                with (
                    mock.patch.object(Store, "copy", copy_or_fail),
                    self.assertRaisesRegex(dsvalidate.Error, "down"),
                ):
                    dsvalidate.distributed.fix(f"{self.data}/train*", client=self.client, **options)
                self.assertEqual(self.objects(), self.before)

    def status_after(self, number, *flags):
        arguments = [
            "fix",
            f"{self.data}/train*",
            *flags,
            "--scheduler",
            self.services.address,
            f"{number:d}",
        ]
        return subprocess.run(
            [sys.executable, "-B", "-c", SIGNALLED_CLIENT, *arguments],
            capture_output=True,
            cwd=self.dir,
            timeout=600,
            start_new_session=True,
        ).returncode

    def test_ctrl_c_in_the_last_step_undoes_it(self):
        for number, flag in ((signal.SIGINT, "--in-place"), (signal.SIGTERM, f"--output={self.root}/out")):
            self.assertEqual(self.status_after(number, flag), 128 + number)
            self.assertEqual(self.objects(), self.before)

    def test_an_output_that_is_half_replaced_keeps_its_notice(self):
        self.dask("fix", f"{self.data}/train*", "-o", f"{self.root}/out")
        self.assertEqual(self.status_after(signal.SIGINT, f"--output={self.root}/out", "--force"), 130)
        self.assertIn(".dsvalidate-unfinished", self.objects("out"))

    def test_a_client_that_is_killed_leaves_a_notice_and_the_originals(self):
        self.assertEqual(self.status_after(signal.SIGKILL, "--in-place"), -signal.SIGKILL)
        broken = [train_shard(number, 6) for number in (0, 3)]
        now = self.objects("data")
        self.assertEqual(sum(now[name] != self.before[f"data/{name}"] for name in broken), 1)
        self.assertEqual(
            self.objects("data/.dsvalidate-backup/1"), {n: self.before[f"data/{n}"] for n in broken}
        )
        self.assertIn(f"{self.data}/.dsvalidate-backup/1", now[".dsvalidate-unfinished"].decode())
        self.assertIn("only some of the shards", self.dask("lint", self.data).stdout)
        self.assertIn(".dsvalidate-unfinished", self.dask("fix", self.data, "--in-place", status=2).stderr)

    def test_force_leaves_no_shard_of_an_earlier_set(self):
        self.store({train_shard(0, 9): b""}, "out.fixed")
        arguments = ["fix", f"{self.data}/train*", "-o", f"{self.root}/out.fixed", "--force"]
        self.assertIn(train_shard(0, 9), self.dask(*arguments, status=2).stderr)

    def test_an_output_that_exists_or_is_the_input(self):
        self.store({"keep": b"?"}, "out")
        arguments = ["fix", f"{self.data}/train*", "-o"]
        self.assertIn("no earlier copy", self.dask(*arguments, f"{self.root}/out", status=2).stderr)
        self.assertIn(self.data, self.dask(*arguments, self.data, "--force", status=2).stderr)
        self.assertEqual(self.objects(), {**self.before, "out/keep": b"?"})
