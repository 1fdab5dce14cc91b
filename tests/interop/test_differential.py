"""On seeded, mutated records: what TensorFlow refuses is an error, and it reads each fix that lints clean.

DSVALIDATE_MUTANTS sets how many of each kind are tried.
"""

import gzip
import json
import os
import random
import struct
import subprocess
import sys
import zlib
from pathlib import Path

from datasets import Image, example, features_of, framed, masked_crc, records
from support import ROOT, CliTest, png

COUNT = int(os.environ.get("DSVALIDATE_MUTANTS", "1000"))
BATCH = 250
BOXES = [("cat", 1, 1, 7, 7), ("dog", 2, 1, 6, 8)]
# A record for the fix to change goes before each mutant, and a healthy one after it.
BEFORE = records([Image("a.png", [("cat", 7, 1, 1, 7)], 8, 8)])
AFTER = records([Image("c.png", BOXES, 9, 9)])
FEATURES = features_of(Image("b.png", BOXES, 8, 8, png(8, 8, 1)))
PICTURES = [
    (ROOT / "tests/image/data" / name).read_bytes()
    for name in (
        *("baseline.jpg", "progressive.jpg", "grey.jpg", "cmyk.jpg", "turned-6.jpg"),
        *("rgba.png", "palette.png", "interlaced.png", "grey16.png", "rgb.bmp", "grey.bmp"),
    )
]
CHECK = ("--image-check", "decode", "--ignore", "image-duplicate,box-no-anchor")


def mutated(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice((1, 1, 2, 3))):
        # Half of the changes go to the start, where the headers are.
        at = rng.randrange(max(1, min(len(data), rng.choice((200, len(data))))))
        kind = rng.randrange(8)
        if kind < 3 and data:
            data[at] ^= 1 << rng.randrange(8)
        elif kind < 5:
            data[at : at + 1] = [rng.choice((0, 1, 0x7F, 0x80, 0xFF))]
        elif kind == 5:
            data[at:at] = rng.randbytes(rng.randint(1, 9))
        elif kind == 6:
            del data[at : at + rng.randint(1, 9)]
        else:
            del data[at:]
    return bytes(data)


def with_right_checksums(picture):
    """Lets a change to a PNG reach the decoder."""
    picture, at = bytearray(picture), 8
    while at + 12 <= len(picture):
        end = at + 8 + int.from_bytes(picture[at : at + 4], "big")
        if end + 4 <= len(picture):
            picture[end : end + 4] = struct.pack(">I", zlib.crc32(picture[at + 4 : end]))
        at = end + 4
    return bytes(picture)


def bad_framing(rng):
    record = framed(example(FEATURES))
    if rng.random() < 0.2:
        length = struct.pack("<Q", rng.randrange(2000))
        return BEFORE + length + masked_crc(length) + record[12:] + AFTER
    return BEFORE + mutated(rng, record + AFTER)


def bad_stream(rng):
    return mutated(rng, gzip.compress(BEFORE + framed(example(FEATURES)) + AFTER, mtime=0))


def bad_payload(rng):
    if rng.random() < 0.2:
        values = [rng.choice((1, 0.5, "cat"))] * rng.randrange(4)
        return BEFORE + framed(example({**FEATURES, rng.choice(list(FEATURES)): values})) + AFTER
    return BEFORE + framed(mutated(rng, example(FEATURES))) + AFTER


def bad_picture(rng):
    picture = mutated(rng, rng.choice(PICTURES))
    if picture.startswith(b"\x89PNG") and rng.random() < 0.7:
        picture = with_right_checksums(picture)
    # With no declared size, a damaged one cannot give the picture away.
    return (
        BEFORE
        + framed(example({**FEATURES, "image/encoded": [picture], "image/width": [], "image/height": []}))
        + AFTER
    )


class Differential(CliTest):
    worker = None

    @classmethod
    def tearDownClass(cls):
        if cls.worker:
            cls.worker.communicate()

    def refusal(self, name):
        """Why TensorFlow cannot read the file, or None."""
        if not Differential.worker:
            command = [sys.executable, "-B", Path(__file__).with_name("tensorflow_verdicts.py")]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            Differential.worker = subprocess.Popen(command, text=True, **pipes)
        print(self.dir / name, file=self.worker.stdin, flush=True)
        if answer := self.worker.stdout.readline():
            return json.loads(answer)
        self.worker.communicate()
        Differential.worker = None
        return "TensorFlow died"

    def files_with_errors(self, names, *flags, saying=""):
        findings = self.json("lint", *names, "--input-format", "tfrecord", *CHECK, *flags)["findings"]
        return {f["file"] for f in findings if f["severity"] == "error" and saying in f["message"]}

    def compare(self, make, extension="record"):
        self.assertIsNone(self.refusal(self.write("healthy.record", BEFORE + framed(example(FEATURES)))))
        refused, clean, faults = 0, 0, []
        for first in range(0, COUNT, BATCH):
            seeds = range(first, min(first + BATCH, COUNT))
            names = [self.write(f"{seed}.{extension}", make(random.Random(seed))).name for seed in seeds]
            # Wrong labels do not stop TensorFlow from reading, so they must not count as the reason.
            reported = self.files_with_errors(names, "--ignore", "box-,label-,coords-")
            for name in names:
                if why := self.refusal(name):
                    refused += 1
                    faults += [f"missed {name}: {why}"] * (name not in reported)
            # No fix rewrites a stream that cannot be decoded to its end.
            stuck = self.files_with_errors(names, "--select", "record-corrupt", saying="cannot be decoded")
            names = [name for name in names if name not in stuck]
            drop = ("--drop", "image-corrupt,image-format,image-missing,field-type,list-length-mismatch")
            outputs = self.json("fix", *names, "--input-format", "tfrecord", "--all", *drop, *CHECK)[
                "outputs"
            ]
            for name in sorted(set(outputs) - self.files_with_errors(outputs)):
                clean += 1
                if why := self.refusal(name):
                    faults.append(f"wrote {name}: {why}")
        print(f"{make.__name__}: of {COUNT}, {refused} refused and {clean} fixed", file=sys.stderr)
        self.assertFalse(faults, "\n".join(faults))
        self.assertGreater(min(refused, clean), COUNT // 20)

    def test_framing(self):
        self.compare(bad_framing)

    def test_compressed_streams(self):
        self.compare(bad_stream, "record.gz")

    def test_payloads(self):
        self.compare(bad_payload)

    def test_pictures(self):
        self.compare(bad_picture)
