"""Verdicts on differences, and flags on gains that come at a cost."""

from collections.abc import Sequence

import polars as pl

from slatehouse.config.evaluation import Evaluation
from slatehouse.evaluation.accuracy import EVERYTHING
from slatehouse.evaluation.metrics import CONCENTRATION, METRICS, primary_measure
from slatehouse.evaluation.protocol import Pair

BETTER, WORSE, SAME = "better", "worse", "not distinguishable"
MEASURE_KEY = ["protocol", "segment", "metric", "k"]


def is_primary_measure(config: Evaluation) -> pl.Expr:
    """Under any protocol."""
    metric, k = primary_measure(config)
    return (pl.col("metric") == metric) & pl.col("k").eq_missing(k)


def compare(
    metrics: pl.DataFrame, intervals: pl.DataFrame, pairs: Sequence[Pair], config: Evaluation
) -> pl.DataFrame:
    """The rows of `eval_comparisons`. `intervals` has those of the paired differences."""
    baselines = metrics.select(*MEASURE_KEY, baseline="config", baseline_value="value")
    rows = (
        pl.DataFrame(pairs, {"config": pl.String, "baseline": pl.String}, orient="row")
        .join(metrics.drop("ci_low", "ci_high"), on="config")
        .join(baselines, on=["baseline", *MEASURE_KEY], nulls_equal=True)
        .join(intervals, on=["config", "baseline", *MEASURE_KEY], how="left", nulls_equal=True)
        .with_columns(difference=pl.col("value") - pl.col("baseline_value"))
        .with_columns(verdict=_verdict(config.coverage_margin))
    )
    return rows.with_columns(flag=_flag(config)).sort("config", "baseline", *MEASURE_KEY)


def _verdict(coverage_margin: float) -> pl.Expr:
    # Coverage and its kin are counted, not estimated, so a margin stands in for an interval.
    is_counted = pl.col("metric").is_in(CONCENTRATION)
    difference, baseline = pl.col("difference"), pl.col("baseline_value")
    # Gini crowds up against 1, so its distance from 1 is what a margin can be a share of.
    is_gini = pl.col("metric") == "gini"
    margin = coverage_margin * pl.when(is_gini).then(1 - baseline).otherwise(baseline)
    rose = pl.when(is_counted).then(difference > margin).otherwise(pl.col("ci_low") > 0)
    fell = pl.when(is_counted).then(difference < -margin).otherwise(pl.col("ci_high") < 0)
    rising_is_better = pl.col("metric").is_in(
        [name for name, metric in METRICS.items() if metric.higher_is_better]
    )
    return (
        pl.when(~(rose | fell).fill_null(False))
        .then(pl.lit(SAME))
        .when(rose == rising_is_better)
        .then(pl.lit(BETTER))
        .otherwise(pl.lit(WORSE))
    )


def _flag(config: Evaluation) -> pl.Expr:
    is_accuracy, verdict = is_primary_measure(config), pl.col("verdict")
    total_rose = (is_accuracy & (pl.col("segment") == EVERYTHING) & (verdict == BETTER)).any()
    is_cost = total_rose.over("config", "baseline", "protocol") & (verdict == WORSE)
    return (
        pl.when(is_cost & (pl.col("metric") == "coverage") & (pl.col("k") == config.primary_k))
        .then(pl.lit("coverage_fell"))
        .when(is_cost & is_accuracy)
        .then(pl.lit("segment_fell"))
    )
