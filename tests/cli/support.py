"""What the command-line tests share. The binary under test is $DSVALIDATE."""

import json
import os
import re
import shutil
import struct
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = str(Path(os.environ.get("DSVALIDATE", ROOT / "build/release/dsvalidate")).resolve())
DATA = ROOT / "tests/data"
SAMPLES = ROOT / "sample_data"


class CliTest(unittest.TestCase):
    """Each test runs in an empty folder of its own, self.dir."""

    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.dir = Path(folder.name).resolve() / "work"
        self.dir.mkdir()

    def cli(self, *args, status=(0, 1), **options):
        """Runs the binary, and fails the test unless it exits with `status` (one or several)."""
        options = {"cwd": self.dir, "stdin": subprocess.DEVNULL, **options}
        if "input" in options:
            del options["stdin"]
        done = subprocess.run([BINARY, *map(str, args)], capture_output=True, timeout=300, **options)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        wanted = status if isinstance(status, tuple) else (status,)
        self.assertIn(done.returncode, wanted, f"{args}\n{done.stdout}{done.stderr}")
        return done

    def json(self, *args, **options):
        return json.loads(self.cli(*args, "--format", "json", **options).stdout)

    def rules(self, *args):
        """The counts by rule that `lint` gives."""
        return self.json("lint", *args)["summary"]["by_rule"]

    def defects(self, *args):
        """The rule and line of each error and warning that `lint` gives."""
        findings = self.json("lint", *args)["findings"]
        return [(f["rule"], f.get("line")) for f in findings if f["severity"] != "note"]

    def counts(self, *args):
        """The format, images and objects of each dataset that `lint` finds."""
        return [(d["format"], d["images"], d["objects"]) for d in self.json("lint", *args)["datasets"]]

    def write(self, name, content):
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def copy(self, source, name=None):
        target = self.dir / (name or source.name)
        target.parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if source.is_dir() else shutil.copyfile)(source, target)
        return target


def late_libraries(program=BINARY):
    """The sonames that cmake/late_loading.cpp has put into a program, each before the name of a function."""
    found = re.findall(rb"(lib\w+\.so[.\d]+)\0(?:_ZN|GEOS|zip_|raqm_|Fc|FT_)", Path(program).read_bytes())
    return {soname.decode() for soname in found}


def tree(path):
    """The bytes of a file, or of every file under a folder by relative path, backups aside."""
    if path.is_file():
        return path.read_bytes()
    files = (file for file in path.rglob("*") if file.is_file() and ".dsvalidate-backup" not in file.parts)
    return {str(file.relative_to(path)): file.read_bytes() for file in files}


def png(width, height, seed=0, rows=()):
    """A grey picture, or that of `rows`. Each seed gives other bytes."""

    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    pixels = bytearray((b"\0" + b"\x80" * width) * height)
    pixels[1:4] = seed.to_bytes(3, "big")
    pixels = b"".join(b"\0" + row for row in rows) or pixels
    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", header)
        + chunk(b"IDAT", zlib.compress(pixels))
        + chunk(b"IEND", b"")
    )
