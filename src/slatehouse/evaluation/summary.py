"""Comparisons in words, for the terminal and the report."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from slatehouse.evaluation.comparisons import SAME
from slatehouse.evaluation.metrics import Measure

Row = Mapping[str, Any]

PLACES = {
    "catalogue": "over the catalogue",
    "slate": "within slates",
    "random": "on random traffic",
}


def number(value: float, signed: bool = False) -> str:
    """Enough digits to tell small shares apart."""
    digits = 1 if abs(value) >= 10 else 3 if abs(value) >= 0.1 else 4
    return f"{value:{'+' if signed else ''}.{digits}f}"


def _listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def measure_of(row: Row) -> str:
    return f"{Measure(row['metric'], row['k']).label} {PLACES[row['protocol']]}"


def interval_of(row: Row, signed: bool = False) -> str:
    if row["ci_low"] is None:
        return ""
    return f"{number(row['ci_low'], signed)} to {number(row['ci_high'], signed)}"


def difference_of(row: Row) -> str:
    text, interval = number(row["difference"], signed=True), interval_of(row, signed=True)
    return f"{text} ({interval})" if interval else text


def standing(overall: pl.DataFrame) -> str:
    """Such as: better than random and recency; worse than als."""
    return "; ".join(
        f"{verdict} {'from' if verdict == SAME else 'than'} {_listed(rows['baseline'])}"
        for (verdict,), rows in overall.sort("verdict", "baseline").group_by(
            "verdict", maintain_order=True
        )
    )


def against_yardstick(comparisons: pl.DataFrame) -> pl.DataFrame:
    """The comparisons with popularity, or where that was not scored, with another baseline."""
    names = set(comparisons["baseline"])
    return comparisons.filter(
        baseline="popularity" if "popularity" in names else min(names, default="")
    )


def headlines(comparisons: pl.DataFrame, k: int) -> pl.DataFrame:
    """The few rows that lead: the primary metric, AUC, and coverage and Gini at `k`."""
    metric, is_catalogue = pl.col("metric"), pl.col("protocol") == "catalogue"
    is_spread = is_catalogue & metric.is_in(["coverage", "gini"]) & (pl.col("k") == k)
    return comparisons.filter(
        pl.col("segment") == "all", pl.col("is_primary") | (metric == "auc") | is_spread
    ).sort(~pl.col("is_primary"), is_spread, pl.col("protocol") == "random", "metric", "baseline")


def flag_sentences(comparisons: pl.DataFrame) -> list[str]:
    """One for each configuration, baseline and protocol whose gain came at a cost."""
    sentences = []
    flagged = comparisons.drop_nulls("flag").sort(
        "config", "baseline", "protocol", "flag", "segment"
    )
    for rows in flagged.partition_by("config", "baseline", "protocol"):
        costs = [
            f"coverage falls from {row['baseline_value']:.1%} to {row['value']:.1%}"
            for row in rows.filter(flag="coverage_fell").iter_rows(named=True)
        ]
        if segments := ", ".join(rows.filter(flag="segment_fell")["segment"]):
            costs.append(f"it is worse for {segments}")
        config, baseline, protocol = rows.select("config", "baseline", "protocol").row(0)
        sentences.append(
            f"{config} is more accurate than {baseline} {PLACES[protocol]}, "
            f"but {' and '.join(costs)}."
        )
    return sentences
