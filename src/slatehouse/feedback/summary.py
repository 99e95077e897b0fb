"""Puts estimates into words, for the terminal and the report."""

from collections.abc import Mapping
from typing import Any

ESTIMATE_HEADINGS = (
    "estimator",
    "clicks per slot",
    "95% interval",
    "effective size",
    "unsupported",
    "verdict",
)


def estimate_cells(row: Mapping[str, Any]) -> list[str]:
    """A value that has no interval is left out, so that its verdict stands in its place."""

    def number(name: str, style: str) -> str:
        return "" if row[name] is None else format(row[name], style)

    has_interval = row["ci_low"] is not None
    return [
        row["estimator"],
        number("value", ".5g") if has_interval else "",
        f"{row['ci_low']:.3g} to {row['ci_high']:.3g}" if has_interval else "",
        number("effective_sample_size", ",.1f"),
        number("unsupported_share", ".0%"),
        row["verdict"],
    ]
