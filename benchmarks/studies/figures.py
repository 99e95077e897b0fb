"""The charts of REPORT.md. Each has a panel for every log."""

import polars as pl

from benchmarks.studies.lookup import setting_of, value_of
from benchmarks.studies.measure import NO_DIVERSITY, WEEKLY_TAU
from slatehouse.evaluation.metrics import METRICS
from slatehouse.evaluation.segments import segment_order
from slatehouse.report import charts

WIDTH = 230
COLD_SEGMENTS = ["all", "new_users", "history:0", "new_items", "tail_items", "head_items"]


def draw_figures(findings):
    panels = {
        "baselines-catalogue": lambda found: _baselines(found, "catalogue", "ndcg"),
        "baselines-slate": lambda found: _baselines(found, "slate", "auc"),
        "popularity": _popularity,
        "diversity": _diversity,
        "freshness": _freshness,
        "profiles": _profiles,
        "funnel": lambda f: charts.bars(f.funnel, "stage", "recall", "Recall left", ".0%", 180),
        "ceiling": lambda f: charts.effort_curve(
            f.ceilings, "budget", "ceiling", "Candidates asked for", "Recall ceiling", WIDTH
        ),
        "ann": lambda f: charts.effort_curve(
            f.ann.drop_nulls("probes"), "probes", "recall", "Probes", "Index recall", WIDTH
        ),
        "cold": _cold,
        "time": lambda f: charts.bars(
            f.timings, "stage", "share", "Share of the night", ".0%", 150
        ),
    }
    return {
        name: charts.side_by_side([panel(f).properties(title=log) for log, f in findings.items()])
        for name, panel in panels.items()
    }


def _at_ten(comparisons, **equal):
    return comparisons.filter(pl.col("k").fill_null(10) == 10, **equal)


def _baselines(found, protocol, metric):
    rows = _at_ten(found.release.comparisons, protocol=protocol, metric=metric, segment="all")
    title = f"{METRICS[metric].label} of main less the baseline's"
    return charts.differences(rows.sort("baseline"), "baseline", title, WIDTH)


def _points(found, study, metric):
    return pl.DataFrame(
        {
            "config": config,
            "x": value_of(found.variations, config, metric),
            "y": value_of(found.variations, config),
            "label": setting_of(config),
        }
        for config in found.configs[study]
    )


def _gains_over(found, baseline):
    rows = _at_ten(found.variations.comparisons, protocol="catalogue", metric="ndcg", segment="all")
    return rows.filter(baseline=baseline).select(
        "config", "difference", "ci_low", "ci_high", "verdict"
    )


def _popularity(found):
    return charts.path(_points(found, "popularity", "coverage"), "Coverage@10", "nDCG@10", WIDTH)


def _diversity(found):
    points = _points(found, "diversity", "diversity").join(
        _gains_over(found, NO_DIVERSITY), on="config", how="left", maintain_order="left"
    )
    gains = points.with_columns(
        pl.col("ci_low", "ci_high").fill_null(0), y=pl.col("difference").fill_null(0)
    )
    return charts.path(gains, "Diversity@10", "nDCG@10 less that at weight 0", WIDTH)


def _freshness(found):
    rows = _points(found, "freshness", "age_days").join(
        _gains_over(found, WEEKLY_TAU), on="config", maintain_order="left"
    )
    named = rows.with_columns(name="tau " + pl.col("label"))
    return charts.differences(named, "name", "nDCG@10 less that at tau 7", WIDTH)


def _profiles(found):
    rows = _at_ten(
        found.variations.comparisons, protocol="catalogue", metric="ndcg", baseline="content"
    )
    histories = {s for s in rows["segment"] if s.startswith("history:")} - {"history:0"}
    lines = [
        rows.filter(config=f"profiles.kind={kind}", segment=segment).with_columns(
            name=pl.lit(f"{short}, {segment.removeprefix('history:')}")
        )
        for kind, short in (("moving_average", "moving"), ("multi_interest", "multi"))
        for segment in sorted(histories, key=segment_order)
    ]
    title = "nDCG@10 less the mean profile's"
    return charts.differences(pl.concat(lines).drop_nulls("ci_low"), "name", title, 210)


def _cold(found):
    rows = _at_ten(found.release.comparisons, protocol="slate", metric="auc", baseline="popularity")
    lines = pl.concat(rows.filter(segment=name) for name in COLD_SEGMENTS).drop_nulls("ci_low")
    return charts.differences(lines, "segment", "AUC of main less popularity's", 210)
