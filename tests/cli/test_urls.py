"""URLs where nothing can read them. tests/distributed/test_storage.py has those that are read."""

import os
import shlex
import shutil
import socket
import subprocess
import sys
import venv

from support import BINARY, ROOT, SAMPLES, CliTest


class Urls(CliTest):
    """No Python here has fsspec. If one had, it would reach only self.host, where nothing answers."""

    def setUp(self):
        super().setUp()
        reserved = socket.socket()
        self.addCleanup(reserved.close)
        reserved.bind(("127.0.0.1", 0))
        self.host = "{}:{}".format(*reserved.getsockname())
        self.env = {
            "PATH": os.defpath,
            "PYTHONDONTWRITEBYTECODE": "1",
            "AWS_ENDPOINT_URL": f"http://{self.host}",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_EC2_METADATA_DISABLED": "true",
            "STORAGE_EMULATOR_HOST": f"http://{self.host}",
        }

    def refusal(self, *args, package=False):
        """With a Python that has no other package than ours, or not even that."""
        path = shlex.quote(str(ROOT / "python")) if package else ""
        script = f'#!/bin/sh\nPYTHONPATH={path} exec {shlex.quote(sys.executable)} -S "$@"\n'
        python = self.write("python", script)
        python.chmod(0o755)
        done = self.cli(*args, env={**self.env, "DSVALIDATE_PYTHON": str(python)}, status=2)
        self.assertEqual((done.stdout, done.stderr.count("\n")), ("", 1), done.stderr)
        return done.stderr

    def test_it_says_what_to_install(self):
        needs = {
            "s3://b/a*": "s3fs",
            "gs://b/a": "gcsfs",
            f"http://{self.host}/a": "fsspec aiohttp",
            f"sftp://{self.host}/a": "fsspec",
        }
        for url, packages in needs.items():
            self.assertIn(f"`pip install dsvalidate-*.whl {packages}`", self.refusal("lint", url))
            said = self.refusal("lint", url, package=True)
            self.assertIn(url, said)
            self.assertRegex(said, f"pip.* {packages}`")

    def test_without_any_python(self):
        done = self.cli("stats", "s3://b/a", env={**self.env, "DSVALIDATE_PYTHON": "absent"}, status=2)
        self.assertIn("pip install dsvalidate-*.whl s3fs", done.stderr)

    def test_a_link_to_the_program_leads_to_the_python_of_its_environment(self):
        home = self.dir / "dsvalidate"
        venv.create(home, symlinks=True)
        (next(home.glob("lib/*/site-packages")) / "dsvalidate.pth").write_text(str(ROOT / "python"))
        (self.dir / "command").symlink_to(shutil.copy(BINARY, home / "bin"))

        def advice():
            command = [self.dir / "command", "lint", "s3://b/a"]
            return subprocess.run(command, env=self.env, capture_output=True, text=True).stderr

        self.assertIn(f"`{home}/bin/python3 -m pip install s3fs`", advice())
        with (home / "pyvenv.cfg").open("a") as settings:
            settings.write("uv = 0.9.0\n")
        self.assertIn(f"`uv pip install --python {home}/bin/python3 s3fs`", advice())
        (home / "pipx_metadata.json").touch()
        self.assertIn("`pipx inject dsvalidate s3fs`", advice())

    def test_a_message_has_no_secret(self):
        host = self.host
        shown = {
            f"sftp://me:SECRET@{host}/a": f"sftp://me@{host}/a",
            f"sftp://me:SE@CRET@{host}/a": f"sftp://me@{host}/a",
            f"sftp://me:SEC/RET@{host}/a": "%2F",
            f"https://SECRET@{host}/a%20b?sig=SECRET": f"https://{host}/a b",
            f"HTTPS://SECRET@{host}/a": "lower case",
            f"simplecache::https://SECRET@{host}/a": "chained",
            f"zip://a::https://SECRET@{host}/a.zip": "chained",
            f"webdav://box@{host}/a?sv=SECRET": f"webdav://box@{host}/a has a query",
            "s3://SECRET:SECRET@b/a": "take no credentials",
            "s3://key:SEC/RET@b/a": "%2F",
            "s3://b/train-?????-of-00002": "s3://b/train-?????-of-00002",
        }
        for url, words in shown.items():
            for package in (False, True):
                said = self.refusal("lint", url, package=package)
                self.assertIn(words, said)
                self.assertNotIn("RET", said)

    def test_two_urls_do_not_pass_for_one(self):
        urls = [f"https://{self.host}/get?id={number}" for number in (1, 2)]
        self.assertIn("differ only", self.refusal("lint", *urls))

    def test_storage_options_that_are_no_json(self):
        said = self.refusal("lint", "s3://b/a", "--storage-options", "secret=SECRET", package=True)
        self.assertIn("not a JSON object", said)
        self.assertNotIn("SECRET", said)

    def test_a_file_url_is_a_path(self):
        data = SAMPLES / "yolo/broken"
        self.assertEqual(self.json("lint", f"file://{data}"), self.json("lint", data))
