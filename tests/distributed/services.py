"""An S3 server, a Dask scheduler and its workers, as processes on the loopback interface."""

import atexit
import contextlib
import functools
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import distributed
import s3fs

HOST = "127.0.0.1"
PROGRAMS = Path(sys.prefix) / "bin"
PATIENCE = 180  # Seconds, for a machine that is busy with other work.
# By key, whose secret is KEY-secret.
IDENTITIES = {"test": ["Admin", "Read", "List", "Write", "Tagging"], "reader": ["Read"]}


def free_ports(count):
    with contextlib.ExitStack() as sockets:
        bound = [sockets.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in bound]


class Services(contextlib.ExitStack):
    """Keeps its data and logs in `folder`. It points this process's environment at the server."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.workers = []

    def spawn(self, name, command, **variables):
        log = self.enter_context((self.folder / f"{name}.log").open("ab"))
        process = subprocess.Popen(
            command, stdout=log, stderr=log, cwd=self.folder, env={**os.environ, **variables}
        )
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def wait_for(self, name, process, attempt):
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                return attempt()
            except Exception as error:
                if process.poll() is not None or time.monotonic() > deadline:
                    log = (self.folder / f"{name}.log").read_text()
                    raise RuntimeError(f"the {name} did not start:\n{log[-3000:]}") from error
                time.sleep(0.2)

    def start_s3(self):
        """Returns its file system, with one bucket, "records"."""
        flags = [
            f"-{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")
        ]
        ports = dict(zip(flags, free_ports(len(flags))))
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            del os.environ[name]
        os.environ.update(
            AWS_ENDPOINT_URL=f"http://{HOST}:{ports['-s3.port']}",
            AWS_ACCESS_KEY_ID="test",
            AWS_SECRET_ACCESS_KEY="test-secret",
            AWS_DEFAULT_REGION="us-east-1",
            AWS_EC2_METADATA_DISABLED="true",
            AWS_CONFIG_FILE=os.devnull,
            AWS_SHARED_CREDENTIALS_FILE=os.devnull,
            no_proxy=HOST,
        )
        (self.folder / "s3").mkdir()
        identities = [
            {
                "name": key,
                "credentials": [{"accessKey": key, "secretKey": f"{key}-secret"}],
                "actions": actions,
            }
            for key, actions in IDENTITIES.items()
        ]
        (self.folder / "identities.json").write_text(json.dumps({"identities": identities}))
        command = f"""server -dir=s3 -ip={HOST} -ip.bind={HOST} -s3 -s3.ip.bind={HOST} -s3.port.iceberg=0
            -master.telemetry=false -master.peers=none -master.volumeSizeLimitMB=1024 -volume.max=64
            -s3.config=identities.json
            -volume.minFreeSpace=0 -filer.localSocket=filer.sock -s3.localSocket=s3.sock""".split()
        server = self.spawn("server", [PROGRAMS / "weed", *command, *(f"{k}={v}" for k, v in ports.items())])
        self.wait_for("server", server, lambda: socket.create_connection((HOST, ports["-s3.port"])).close())
        s3 = s3fs.S3FileSystem(skip_instance_cache=True, use_listings_cache=False)
        self.wait_for("server", server, lambda: s3.mkdir("records"))
        self.wait_for("server", server, lambda: s3.pipe_file("records/ready", b"?"))
        return s3

    def start_scheduler(self):
        """Returns a client."""
        (port,) = free_ports(1)
        flags = [f"--host={HOST}", f"--port={port}", "--no-dashboard", f"--dashboard-address={HOST}:0"]
        self.scheduler = self.spawn("scheduler", [PROGRAMS / "dask", "scheduler", *flags])
        self.wait_for("scheduler", self.scheduler, lambda: socket.create_connection((HOST, port)).close())
        self.address = f"tcp://{HOST}:{port}"
        self.client = self.enter_context(distributed.Client(self.address, set_as_default=False))
        return self.client

    def keep_workers(self, count, **variables):
        """Starts those that are missing. They have no nanny, so one that is killed stays dead."""
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        flags = [
            f"--host={HOST}",
            "--nthreads=1",
            "--no-nanny",
            "--no-dashboard",
            "--local-directory=workers",
        ]
        while len(self.workers) < count:
            command = [PROGRAMS / "dask", "worker", self.address, *flags, f"--dashboard-address={HOST}:0"]
            self.workers.append(self.spawn("worker", command, **variables))
        self.client.wait_for_workers(count, timeout=PATIENCE)


@functools.cache
def running_s3():
    """The services that all tests share, and the file system of their S3 server."""
    folder = Path(tempfile.mkdtemp(prefix="dsvalidate-test-"))
    atexit.register(shutil.rmtree, folder)
    services = Services(folder)
    atexit.register(services.close)
    return services, services.start_s3()
