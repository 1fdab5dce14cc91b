"""lint() and fix() on a Dask cluster, for datasets in object storage or on a shared disk.

    dsvalidate.distributed.lint("s3://bucket/train-*", client=client).raise_for_errors()

It needs `dsvalidate[dask]` on the client and on every worker.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .._api import read_only
from .._options import FixOptions, LintOptions, Paths, flags, path_words
from .._report import FixReport, Report
from ._run import Runner

if TYPE_CHECKING:
    from distributed import Client
    from typing_extensions import Unpack

__all__ = ["fix", "lint"]


def lint(
    urls: Paths | None = None,
    *,
    client: Client | str | None = None,
    storage_options: Mapping[str, Any] | None = None,
    **options: Unpack[LintOptions],
) -> Report:
    """dsvalidate.lint() on a cluster, with the same keywords and the same result.

    `urls` are files, folders, globs or a pipeline config: fsspec URLs, or paths that the workers see too.
    `client` is a Client or a scheduler's address. None takes the current client, else starts a local cluster.
    `storage_options` go to fsspec. A file that cannot be read raises Error, with its name.
    """
    given, inputs = flags(options, LintOptions), path_words(urls)
    runner = Runner(client, storage_options)
    outcome = runner.run(["lint", "--format=json", *given, *inputs])
    render = _Page(runner, [*read_only(given), *inputs])
    return Report.from_json(outcome.json(), ok=outcome.ok, render=render)


def fix(
    urls: Paths | None = None,
    *,
    client: Client | str | None = None,
    storage_options: Mapping[str, Any] | None = None,
    **options: Unpack[FixOptions],
) -> FixReport:
    """dsvalidate.fix() on a cluster. The arguments are as for lint(), and `output` may be a URL."""
    arguments = ["fix", "--format=json", *flags(options, FixOptions), *path_words(urls)]
    outcome = Runner(client, storage_options).run(arguments)
    return FixReport.from_json(outcome.json(), ok=outcome.ok)


@dataclass(frozen=True)
class _Page:
    """Makes the HTML report, by a second run."""

    runner: Runner
    arguments: list[str]

    def __call__(self) -> str:
        return self.runner.run(["lint", "--format=html", *self.arguments]).output.decode(errors="replace")

    def __reduce__(self) -> tuple[type[None], tuple[()]]:
        """A copied or pickled report leaves the runner behind, and so has no page."""
        return type(None), ()
