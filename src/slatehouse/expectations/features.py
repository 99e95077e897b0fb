"""The gates on the ranker's features."""

from collections.abc import Callable
from typing import Any

import polars as pl

from slatehouse.expectations.evidence import ReleaseEvidence
from slatehouse.expectations.recompute import changed_features
from slatehouse.expectations.rule import Offenders, Row, Rule, Suite
from slatehouse.lake.tables.release import RANKER_POOL

# Ours, those of the known layouts, and the usual names for the same things.
_OUTCOMES = """
    clicked clicked_at dismissed dismissed_at viewed label click is_click is_clicked click_time
    is_like is_follow is_comment is_forward is_hate is_profile_enter long_view play_time_ms
    profile_stay_time comment_stay_time read_time scroll_percentage next_read_time
    next_scroll_percentage dwell dwell_time dwell_seconds dwell_ms watch_time watch_seconds
    purchased converted conversion revenue
"""
OUTCOME_COLUMNS = {
    "impression_columns": frozenset(_OUTCOMES.split()),
    "item_columns": frozenset({"total_inviews", "total_pageviews", "total_read_time"}),
}
# At a true click rate of 0.6, 27 clicks in 30 rows happen three times in 10,000.
MIN_TELLING_ROWS = 30
MIN_TELLING_SHARE = 0.9


def _on_features(query: str, **parameters: Any) -> Callable[[ReleaseEvidence], Offenders]:
    def find(evidence: ReleaseEvidence) -> Offenders:
        # With too few slates to learn from there are no rows, and no feature columns either.
        if evidence.part("ranker_features", pl.DataFrame).is_empty():
            return Offenders.of([])
        return evidence.audit(f"features/{query}", **parameters)

    return find


def _outcome_columns(evidence: ReleaseEvidence) -> Offenders:
    settings = evidence.settings
    rows: list[Row] = []
    for setting, outcomes in OUTCOME_COLUMNS.items():
        for name in getattr(settings.ranker, setting):
            where = {"setting": f"ranker.{setting}", "column": name}
            if name in settings.gates.known_before_showing:
                continue
            if name.lower().removeprefix("source_") in outcomes:
                rows.append(where | {"problem": "its name is that of an outcome"})
            elif setting == "impression_columns":
                telling = _on_features(
                    "telling_values",
                    column=f"shown:{name}",
                    min_rows=MIN_TELLING_ROWS,
                    min_share=MIN_TELLING_SHARE,
                )(evidence)
                problem = {"problem": "it gives the click away"}
                rows += [{**where, **problem, **band} for band in telling.sample[:1]]
    return Offenders.of(rows)


FEATURES_SUITE = Suite(
    "ranker_features",
    (
        Rule(
            "rows_come_from_the_pool",
            "Every training row is a row of the ranker's pool, with the same label.",
            _on_features("rows_not_in_pool"),
        ),
        Rule(
            "features_precede_slates",
            "Every row's features were made from logs that end before its slate opened.",
            _on_features("late_snapshots", made_at="features_as_of"),
        ),
        Rule(
            "als_precedes_slates",
            "No row has ALS scores from a model that was fitted to its own slate.",
            _on_features("late_snapshots", made_at="als_fitted_before"),
        ),
        Rule(
            "counts_match_logs",
            "No row counts more engagements than the logs held when its features were made.",
            _on_features("inflated_counts"),
        ),
        Rule(
            "features_match_truncated_logs",
            "A sample's features are the same when made again from logs cut off before it.",
            changed_features,
        ),
        Rule(
            "no_outcome_features",
            "No column that is known only after an item is shown is a feature.",
            _outcome_columns,
            "Remove the column from the setting. If it really is known before the item is shown, "
            "add it to gates.known_before_showing.",
        ),
    ),
    tables=(RANKER_POOL,),
    parts=("ranker_features",),
)
