"""Finding the binary, running it, and `python -m dsvalidate`."""

import os
import shutil
import signal
import subprocess
import sys

import dsvalidate
from package_support import GOOD, SWAPPED, PackageTest
from support import BINARY, ROOT

PYTHON = [sys.executable, "-B"]


class BinaryTest(PackageTest):
    def script(self, name, body):
        path = self.write(name, f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return str(path)


class CommandTest(BinaryTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "python/dsvalidate", "site/dsvalidate")

    def command(self, *args, **environment):
        environment = {"PYTHONPATH": "site", "PATH": str(self.dir / "bin"), **environment}
        return subprocess.run(
            [*PYTHON, "-m", "dsvalidate", *args], env=environment, capture_output=True, text=True
        )

    def test_output_and_status_are_the_binarys(self):
        for path, status in ((self.boxes(GOOD, folder="good"), 0), (self.boxes(SWAPPED), 1), ("absent", 2)):
            ours, theirs = (
                self.command("lint", path, DSVALIDATE=BINARY),
                self.cli("lint", path, status=status),
            )
            self.assertEqual(
                (ours.returncode, ours.stdout, ours.stderr), (status, theirs.stdout, theirs.stderr)
            )

    def test_the_version_is_the_projects(self):
        self.assertIn(
            f"project(dsvalidate VERSION {dsvalidate.__version__} ", (ROOT / "CMakeLists.txt").read_text()
        )

    def test_the_variable_comes_before_the_packages_own_and_that_before_the_path(self):
        self.script("bin/dsvalidate", "echo script")  # As a shim, which could loop.
        done = self.command("--version")
        self.assertEqual(done.returncode, 2)
        self.assertIn("nor on the PATH", done.stderr)

        os.mkdir("later")
        os.symlink(BINARY, "later/dsvalidate")
        self.assertRegex(self.command("--version", PATH="bin:later").stdout, r"\d+\.\d+\.\d+")
        os.mkdir("site/bin")
        os.symlink("/bin/echo", "site/bin/dsvalidate")
        self.assertEqual(self.command("own", PATH="bin:later").stdout, "own\n")
        self.assertEqual(self.command(DSVALIDATE=self.script("named", "echo named")).stdout, "named\n")

    def test_the_packages_own_is_in_the_bin_of_the_prefix_that_it_was_installed_in(self):
        os.renames("site", "prefix/lib/python3.9/site-packages")
        os.mkdir("prefix/bin")
        os.symlink("/bin/echo", "prefix/bin/dsvalidate")
        self.assertEqual(self.command("own", PYTHONPATH="prefix/lib/python3.9/site-packages").stdout, "own\n")


class FailureTest(BinaryTest):
    def test_a_variable_that_names_nothing(self):
        self.set_environment(DSVALIDATE="absent")
        self.assertRaisesRegex(dsvalidate.Error, "DSVALIDATE is absent", dsvalidate.lint)

    def test_a_run_that_broke_never_passes(self):
        cases = {
            "kill -KILL $$": "signal 9",
            "echo no libfmt >&2; exit 127": "exit status 127: no libfmt",
            "exit 0": "no JSON report",
            """echo '{"schema": 1, "findings": ['""": "no JSON report",
            """echo '{"schema": 2}'""": "schema 2",
        }
        for body, message in cases.items():
            with self.subTest(body):
                self.set_environment(DSVALIDATE=self.script("broken", body))
                self.assertRaisesRegex(dsvalidate.Error, message, dsvalidate.lint)

    def test_an_interrupt_lets_the_binary_clean_up_and_waits_for_it(self):
        # Jupyter's stop button may reach only the kernel.
        os.mkfifo("started")
        body = """
            trap 'sleep 1; : >cleaned; exit 2' TERM
            head -c 2000000 /dev/zero  # More than a pipe holds, so Python is now reading.
            echo >started
            for i in $(seq 600); do sleep 0.1; done
        """
        self.set_environment(DSVALIDATE=self.script("slow", body))
        program = "import dsvalidate, signal; signal.signal(2, signal.default_int_handler); dsvalidate.fix()"
        with subprocess.Popen([*PYTHON, "-c", program], stderr=subprocess.PIPE) as python:
            (self.dir / "started").read_text()
            python.send_signal(signal.SIGINT)
            self.assertIn(b"KeyboardInterrupt", python.stderr.read())
        self.assertTrue((self.dir / "cleaned").exists())
