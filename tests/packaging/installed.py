"""What the packaging tests share. `scripts/test --packages` fills dist/ and runs them."""

import json
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CONDA_ENV = ROOT / "scripts/conda-env"
# Nothing may lead back to the checkout or to a build environment.
BARE = {"PATH": "/usr/bin:/bin"}


def run(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode != status:
        raise AssertionError(f"status {done.returncode} from {command}\n{done.stdout}{done.stderr}")
    return done.stdout


def package(extension):
    (path,) = (ROOT / "dist").glob(f"dsvalidate*.{extension}")
    return path


def loaded_libraries(program):
    """The path of each, by soname."""
    lines = (line.split(" (0x")[0].split("=>") for line in run("ldd", program, env=BARE).splitlines())
    return {parts[0].strip(): Path(parts[1].strip()).resolve() for parts in lines if len(parts) == 2}


class InstalledTest(unittest.TestCase):
    """A class installs once, under cls.home. Each test has a copy of the broken samples in self.dir."""

    @classmethod
    def setUpClass(cls):
        cls.home = Path(tempfile.mkdtemp(prefix="installed here ")).resolve()
        cls.addClassCleanup(shutil.rmtree, cls.home)

    def setUp(self):
        self.dir = self.home / self._testMethodName
        for sample in (ROOT / "sample_data").glob("*/broken"):
            shutil.copytree(sample, self.dir / sample.parent.name)

    def use(self, *command, status=0):
        return run(*command, status=status, cwd=self.dir, env=BARE)

    def assert_lints_and_fixes(self, program):
        """The defects are those that sample_data/README.md lists. Between them they call on every library."""

        def errors(*args, status):
            report = json.loads(self.use(program, "lint", *args, "--format", "json", status=status))
            return {finding["rule"] for finding in report["findings"] if finding["severity"] == "error"}

        planted = {"box-swapped", "box-out-of-bounds", "box-not-finite", "box-empty"}
        self.assertEqual(errors("tfrecord/train.record", "--image-check", "decode", status=1), planted)
        self.use(program, "fix", "tfrecord/train.record", "--all")
        self.assertEqual(errors("tfrecord/train.fixed.record", status=0), set())

        planted = {"keypoint-half-labelled", "keypoint-not-finite", "keypoint-out-of-bounds"}
        self.assertEqual(errors("dlc", status=1), planted)
        self.use(program, "fix", "dlc", "--in-place", "--clear-keypoints", "--drop", "keypoint-out-of-bounds")
        self.assertEqual(errors("dlc", status=0), set())

        self.assertEqual(errors("voc", status=1), {"box-swapped", "image-size-invalid"})
        self.use(program, "show", "tfrecord/train.record", "--rule", "box-swapped", "--output", "drawn")
        (picture,) = (self.dir / "drawn").glob("*.png")
        self.assertEqual(picture.read_bytes()[:4], b"\x89PNG")

    def assert_python_lints_and_fixes(self, venv):
        self.assert_lints_and_fixes(venv / "bin/dsvalidate")
        script = (
            "import dsvalidate\n"
            "print(dsvalidate.lint('csv', select=['box-swapped']).findings[0].rule)\n"
            "dsvalidate.fix('csv/train_labels.csv')\n"
            "print(len(dsvalidate.lint('csv/train_labels.fixed.csv', select=['box-swapped']).findings))\n"
        )
        self.assertEqual(self.use(venv / "bin/python", "-c", script).split(), ["box-swapped", "0"])
