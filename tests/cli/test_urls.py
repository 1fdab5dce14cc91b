"""URLs where nothing can read them. tests/distributed/test_storage.py has those that are read."""

import os
import shlex
import sys

from support import ROOT, SAMPLES, CliTest


class Urls(CliTest):
    def refusal(self, *args, package=False):
        """With a Python that has no other package than ours, or not even that."""
        path = shlex.quote(str(ROOT / "python")) if package else ""
        python = self.write("python", f'#!/bin/sh\nPYTHONPATH={path} exec {shlex.quote(sys.executable)} -BS "$@"\n')
        python.chmod(0o755)
        done = self.cli(*args, env={**os.environ, "DSVALIDATE_PYTHON": str(python)}, status=2)
        self.assertEqual((done.stdout, done.stderr.count("\n")), ("", 1), done.stderr)
        return done.stderr

    def test_it_says_what_to_install(self):
        extras = {"s3://b/a*": "s3", "gs://b/a": "gcs", "http://127.0.0.1:9/a": "http", "sftp://h/a": "remote"}
        for url, extra in extras.items():
            for package in (False, True):
                said = self.refusal("lint", url, package=package)
                self.assertIn(url, said)
                self.assertIn(f"pip install 'dsvalidate[{extra}]'", said)

    def test_without_any_python(self):
        done = self.cli("stats", "s3://b/a", env={"DSVALIDATE_PYTHON": str(self.dir / "absent")}, status=2)
        self.assertIn("pip install 'dsvalidate[s3]'", done.stderr)

    def test_a_message_has_no_secret(self):
        shown = {
            "sftp://me:SECRET@h:22/a": "sftp://me@h:22/a",
            "sftp://me:SE@CRET@h/a": "sftp://me@h/a",
            "https://SECRET@h/a%20b?sig=SECRET": "https://h/a b",
            "abfs://box@account/a?sv=SECRET": "abfs://box@account/a has a query",
            "s3://key:SEC/RET@b/a": "%2F",
            "s3://b/train-?????-of-00002": "s3://b/train-?????-of-00002",
        }
        for url, words in shown.items():
            for package in (False, True):
                said = self.refusal("lint", url, package=package)
                self.assertIn(words, said)
                self.assertNotIn("RET", said)

    def test_two_urls_do_not_pass_for_one(self):
        self.assertIn("differ only", self.refusal("lint", "https://h/get?id=1", "https://h/get?id=2"))

    def test_storage_options_that_are_no_json(self):
        said = self.refusal("lint", "s3://b/a", "--storage-options", "secret=SECRET", package=True)
        self.assertIn("not a JSON object", said)
        self.assertNotIn("SECRET", said)

    def test_a_file_url_is_a_path(self):
        data = SAMPLES / "yolo/broken"
        self.assertEqual(self.json("lint", f"file://{data}"), self.json("lint", data))
