#!/usr/bin/env python3
"""Lint and fix seeded mutations of the test .h5 and .slp files with the release binary. See docs/fuzzing.md.

libFuzzer gets no guidance here, since the HDF5 library is not instrumented and runs in another process.
"""

from __future__ import annotations

import argparse
import random
import shutil
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "build/fuzz/h5"
STORES = sorted([*ROOT.glob("tests/data/dlc/old-*/*/*/*.h5"), *ROOT.glob("tests/data/sleap/[cmrs]*.slp")])
LIMITS = ("prlimit", "--cpu=30:", "--as=1000000000", "--core=0")
COMMANDS = (("lint",), ("fix", "--in-place", "--sync-from", "csv"))


def mutated(original: bytes, rng: random.Random) -> bytes:
    """One to three bytes change. Most of a store is padding, so they lie near bytes that are in use."""
    used = [at for at, byte in enumerate(original[:-8]) if byte]
    result = bytearray(original)
    for _ in range(rng.randint(1, 3)):
        at = rng.choice(used) + rng.randrange(4)
        result[at] = rng.choice((0, 255, result[at] ^ 1 << rng.randrange(8), rng.randrange(256)))
    return bytes(result)


def outcome(binary: Path, seed: int) -> str:
    """How the runs ended. The folder is kept if they went wrong."""
    store = STORES[seed % len(STORES)]
    folder = WORK / str(seed)
    folder.mkdir(parents=True)
    fixable = store.suffix == ".h5"
    if fixable:
        shutil.copy(store.with_suffix(".csv"), folder)
    (folder / store.name).write_bytes(mutated(store.read_bytes(), random.Random(seed)))
    for command in COMMANDS[: 1 + fixable]:
        done = subprocess.run([*LIMITS, binary, *command, folder, "--jobs", "1"], capture_output=True)
        if done.returncode < 0:
            return f"{command[0]} died of {signal.Signals(-done.returncode).name}"
        if done.returncode > (1 if command[0] == "lint" else 2):
            return f"{command[0]} exited with {done.returncode}"
        if done.returncode == 2 and b"CollectedData" not in done.stderr:
            return f"{command[0]} did not name the file"
    shutil.rmtree(folder)
    return "sound"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=5000)
    parser.add_argument("--binary", type=Path, default=ROOT / "build/release/dsvalidate")
    args = parser.parse_args()
    shutil.rmtree(WORK, ignore_errors=True)
    totals: Counter[str] = Counter()
    for seed in range(args.count):
        result = outcome(args.binary, seed)
        totals[result] += 1
        if result != "sound":
            print(f"{WORK / str(seed)}: {result}", flush=True)
    print(*(f"{count} {result}" for result, count in totals.most_common()), sep="\n")
    return 0 if totals["sound"] == args.count else 1


if __name__ == "__main__":
    sys.exit(main())
