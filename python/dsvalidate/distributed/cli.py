"""The command dsvalidate-dask."""

from __future__ import annotations

import argparse
import json
import os
import signal
import sys
from typing import Any

from .._errors import Error
from ._run import Runner


def _json_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"not JSON: {error}") from error
    if not isinstance(value, dict):
        raise argparse.ArgumentTypeError('not a JSON object, such as {"anon": true}')
    return value


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="dsvalidate-dask",
        usage="%(prog)s {lint,fix} [--scheduler ADDRESS] [--storage-options JSON] [FLAG...] URL...",
        description="Runs `dsvalidate lint` or `dsvalidate fix` on a Dask cluster.",
        epilog="All other arguments are those of `dsvalidate lint --help` and `dsvalidate fix --help`. "
        "A path may be a URL of fsspec's, such as s3://bucket/train-* or gs://bucket/records/.",
        allow_abbrev=False,
    )
    parser.add_argument("command", choices=["lint", "fix"])
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="such as tcp://head:8786 (default: $DASK_SCHEDULER_ADDRESS, else a cluster on this machine)",
    )
    parser.add_argument(
        "--storage-options", metavar="JSON", type=_json_object, help='for fsspec, such as {"anon": true}'
    )
    return parser


def main() -> int:
    words = sys.argv[1:]
    end = words.index("--") if "--" in words else len(words)
    own, rest = _parser().parse_known_args(words[:end])
    # So that a scheduler's stop, like Ctrl-C, removes what a fix has staged.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    try:
        return Runner(own.scheduler, own.storage_options).attach([own.command, *rest, *words[end:]])
    except Error as error:
        print(f"dsvalidate: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:  # Whoever closed the pipe, as `head` does, wants no more.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
