"""The report's section on online experiments: the latest analysis of each."""

import polars as pl

from slatehouse.evaluation.comparisons import BETTER, SAME, WORSE
from slatehouse.experiments.readout import Analysis, Row
from slatehouse.experiments.store import saved_analyses
from slatehouse.lake.store import Lake
from slatehouse.report import charts
from slatehouse.report.sections import Section

_TITLES = {"segment": "Effect by segment", "days": "Effect by days since first exposure"}


def experiment_sections(lake: Lake) -> list[Section]:
    return [
        {
            "name": name,
            "notes": analysis.notes,
            "variants": [_variant(analysis, primary) for primary in analysis.primaries],
        }
        for name, analysis in saved_analyses(lake).items()
    ]


def _variant(analysis: Analysis, primary: Row) -> Section:
    drawn = [
        _chart(rows, title, primary["better"])
        for kind, title in _TITLES.items()
        if len(rows := analysis.parts(primary["variant"], kind)) > 1
    ]
    return primary | {"lines": list(analysis.lines(primary)), "charts": drawn}


def _chart(rows: list[Row], title: str, better: str) -> charts.Chart:
    above, below = (BETTER, WORSE) if better == "higher" else (WORSE, BETTER)
    verdict = (
        pl.when(pl.col("ci_low") > 0)
        .then(pl.lit(above))
        .when(pl.col("ci_high") < 0)
        .then(pl.lit(below))
        .otherwise(pl.lit(SAME))
    )
    frame = pl.DataFrame(rows).with_columns(difference="effect", verdict=verdict)
    return charts.differences(frame, "part", title, 320)
