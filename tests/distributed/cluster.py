"""What the cluster tests share. Their reference is the binary alone, on a local copy of the same files."""

import functools
import json
import shlex
import subprocess
import sys
import time
import uuid

from services import PATIENCE, running_s3
from shards import shard_name, train_and_val
from support import BINARY, CliTest

TRAIN, VAL, BROKEN = 60, 4, (0, 7, 8, 21, 33, 34, 50, 58)
# The workers' $DSVALIDATE. It notes each start by its kind, and lets a test act first.
WRAPPER = """#!/bin/sh
case "$*" in
  *--image-task=*) kind=look ;;
  *--task=*) kind=$1 ;;
  *) kind=command; echo "$PPID" >{folder}/coordinator ;;
esac
echo "$kind" >>{folder}/tasks
number=$(grep -cx "$kind" {folder}/tasks)
coordinator=$(cat {folder}/coordinator)
if [ -e {folder}/"$kind.hook" ]; then . {folder}/"$kind.hook"; fi
exec {binary} "$@"
"""


@functools.cache
def running():
    services, s3 = running_s3()
    folder = services.folder
    wrapper = folder / "wrapper"
    wrapper.write_text(WRAPPER.format(folder=shlex.quote(str(folder)), binary=shlex.quote(BINARY)))
    wrapper.chmod(0o755)
    return services, s3, services.start_scheduler()


@functools.cache
def sixty_four_shards():
    return train_and_val(TRAIN, VAL, BROKEN)


def train_shard(number, count=TRAIN):
    return shard_name("train", number, count)


class ClusterTest(CliTest):
    """self.root in S3 stands for self.dir."""

    def setUp(self):
        super().setUp()
        self.services, self.s3, self.client = running()
        self.services.keep_workers(2, DSVALIDATE=str(self.services.folder / "wrapper"))
        for leftover in [*self.services.folder.glob("*.hook"), *self.services.folder.glob("*.once")]:
            leftover.unlink()
        self.forget_tasks()
        self.root = f"s3://records/{uuid.uuid4().hex}"
        self.data = f"{self.root}/data"

    def store(self, files, folder="data"):
        self.s3.pipe({f"{self.root}/{folder}/{name}": content for name, content in files.items()})
        for name, content in files.items():
            self.write(f"{folder}/{name}", content)

    def objects(self, folder=""):
        """The bytes of all under a folder in S3, hidden or not, by relative path."""
        start = f"{self.root}/{folder}".removeprefix("s3://").rstrip("/") + "/"
        # SeaweedFS lists a folder that has just been emptied, or is about to be filled.
        names = [name for name in self.s3.find(start) if name.startswith(start) and not name.endswith("/")]
        return {
            name.removeprefix(start): data for name, data in (self.s3.cat(names) if names else {}).items()
        }

    def command(self, name, *args):
        program = [sys.executable, "-B", "-m", "dsvalidate.distributed"]
        return [*program, name, "--scheduler", self.services.address, *map(str, args)]

    def dask(self, *args, status=(0, 1)):
        done = subprocess.run(self.command(*args), capture_output=True, text=True, cwd=self.dir, timeout=600)
        self.assertIn(done.returncode, status if isinstance(status, tuple) else (status,), done.stderr)
        return done

    def dask_json(self, *args, **options):
        """With the paths of the local copy."""
        return json.loads(self.dask(*args, "--format=json", **options).stdout.replace(f"{self.root}/", ""))

    def forget_tasks(self):
        (self.services.folder / "tasks").write_text("")

    def tasks(self, command):
        return (self.services.folder / "tasks").read_text().split().count(command)

    def before_each(self, command, script):
        (self.services.folder / f"{command}.hook").write_text(script)

    def once(self, command, number, script, condition="true"):
        """Runs `script` in the place of a worker's binary, once `number` tasks have started."""
        flag = shlex.quote(str(self.services.folder / f"{command}.once"))
        due = f'[ "$number" -ge {number} ] && {condition} && (set -C; : >{flag}) 2>/dev/null'
        self.before_each(command, f"if {due}; then {script}; fi\n")

    def kill_a_worker(self, command, number):
        """One that only has tasks."""
        self.once(command, number, 'kill -9 "$PPID"; exit 2', '[ "$PPID" != "$coordinator" ]')

    def kill_the_coordinator(self, command, number):
        self.once(command, number, 'kill -9 "$coordinator"')

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)

    def living_workers(self):
        return sum(worker.poll() is None for worker in self.services.workers)
