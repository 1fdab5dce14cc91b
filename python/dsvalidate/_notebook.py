"""A report as the output of a notebook's cell."""

from __future__ import annotations

import html
import json
import re

from ._errors import Error


def framed(page: str) -> str:
    """The page runs its own script, with no access to the notebook."""
    # Without a base, a link to "#findings" would load the notebook's own address into the frame.
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    return (
        f'<div><iframe sandbox="allow-scripts" title="dsvalidate report" srcdoc="{html.escape(page)}" '
        'style="width: 100%; height: 720px; border: 1px solid #8884; box-sizing: border-box"></iframe>'
        "<small>Drawn from a second reading of the data, which gave the same totals. "
        "If the report is missing above, trust this notebook or run the cell again.</small></div>"
    )


def plain(text: str) -> str:
    return f'<pre style="white-space: pre-wrap">{html.escape(text)}</pre>'


def totals_of(page: str) -> dict[str, int]:
    """The findings of each rule, from the data that the page carries for its script."""
    match = re.search(r'<script id="data" type="application/json">([^<]*)</script>', page)
    if match is None:
        raise Error("the binary's HTML report is not of a kind that this package knows")
    return {rule["id"]: sum(rule["counts"]) for rule in json.loads(match[1])["rules"]}
