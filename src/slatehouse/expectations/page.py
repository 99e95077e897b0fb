"""A release's results as one page. Great Expectations' own Data Docs need a network to open."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import jinja2

from slatehouse.lake.files import replacing


def write_page(page: Path, release_id: str, stages: Sequence[str]) -> None:
    """Show the results that each stage has left beside the page."""
    files = {stage: page.with_name(f"{stage}.json") for stage in stages}
    results: dict[str, list[object]] = {
        s: json.loads(f.read_bytes()) if f.exists() else [] for s, f in files.items()
    }
    html = _template().render(release_id=release_id, results=results, parse_json=json.loads)
    with replacing(page) as scratch:
        scratch.write_text(html, encoding="utf-8")


@cache
def _template() -> jinja2.Template:
    loader = jinja2.PackageLoader("slatehouse.expectations", ".")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined
    )
    return environment.get_template("results.html.j2")
