"""Prints how lists compare with a baseline."""

from datetime import datetime

import polars as pl

from slatehouse.cli.output import plain, print_table
from slatehouse.evaluation import summary
from slatehouse.evaluation.metrics import METRICS
from slatehouse.feedback.alerts import recent_alerts
from slatehouse.feedback.position_bias import saved_position_bias
from slatehouse.lake.records import ReleaseRecord
from slatehouse.lake.release import Release
from slatehouse.lake.store import Lake


def print_evaluation(lake: Lake, cutoff: datetime) -> None:
    """The newest evaluation at or before a cutoff, against popularity."""
    database = lake.open(["eval_comparisons", "eval_periods"])
    period = database.select(
        "from eval_periods where cutoff <= $cutoff order by cutoff desc limit 1", cutoff=cutoff
    )
    if period.is_empty():
        print("\nNot evaluated yet: no logs follow a release's cutoff.")
        return
    release_id, newest_at = period.select("release_id", "newest_at").row(0)
    rows = database.select(
        "from eval_comparisons where release_id = $id and config = 'main'", id=release_id
    )
    print(f"\nEvaluated {release_id} on the logs that follow it, to {newest_at:%Y-%m-%d %H:%M %Z}.")
    if rows.is_empty():
        print("They hold no new choice to judge by, or evaluation.baselines is empty.")
        return
    print_comparison(summary.against_yardstick(rows), lake.settings.evaluation.primary_k)


def print_comparison(rows: pl.DataFrame, k: int) -> None:
    """`rows` compare one configuration with one baseline."""
    print_table(
        ["metric", rows["config"][0], rows["baseline"][0], "difference (95%)", "verdict"],
        (
            (
                summary.measure_of(row),
                summary.number(row["value"]),
                summary.number(row["baseline_value"]),
                summary.difference_of(row),
                row["verdict"],
            )
            for row in summary.headlines(rows, k).iter_rows(named=True)
        ),
    )
    for sentence in summary.flag_sentences(rows):
        print(f"Flag: {plain(sentence)}")


def print_scores(metrics: pl.DataFrame, k: int) -> None:
    """One configuration's overall metrics at `k`."""
    rows = metrics.filter(segment="all", k=k).sort(pl.col("metric").cast(pl.Enum(list(METRICS))))
    print_table(
        ["metric", rows["config"][0], "95% interval", "n"],
        (
            (
                summary.measure_of(row),
                summary.number(row["value"]),
                summary.interval_of(row),
                row["n"],
            )
            for row in rows.iter_rows(named=True)
        ),
    )


def print_feedback(lake: Lake, record: ReleaseRecord) -> None:
    if bias := saved_position_bias(Release.of(lake, record)):
        print(f"\n{bias.note}")
    for message in recent_alerts(lake)["message"]:
        print(f"Alert: {plain(message)}")
