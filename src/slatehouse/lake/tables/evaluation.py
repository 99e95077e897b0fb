"""Tables that judge releases and traffic."""

from slatehouse.lake.table import ITEM_ID, Column, Scope, Table

_CONFIG = Column("config", "varchar", "`main`, a baseline or a name of yours.", is_required=True)
_MEASURE = (
    Column("protocol", "varchar", "`catalogue`, `slate` or `random`.", is_required=True),
    Column("segment", "varchar", "`all`, or the users or items counted.", is_required=True),
    Column("metric", "varchar", "Such as `ndcg` or `coverage`.", is_required=True),
    Column("k", "integer", "Items counted from the top; null for `auc`."),
    Column("is_primary", "boolean", "It is the declared primary metric.", is_required=True),
    Column("value", "double", "The configuration's score.", is_required=True),
)
_MEASURE_KEY = ("protocol", "segment", "metric", "k")
_COUNT = Column("n", "bigint", "Users, or slates, behind the value.", is_required=True)
_METRIC_COLUMNS = (
    _CONFIG,
    *_MEASURE,
    Column("ci_low", "double", "Start of the 95% interval; null for few users and for coverage."),
    Column("ci_high", "double", "Its end."),
    _COUNT,
)
_COMPARISON_COLUMNS = (
    _CONFIG,
    Column("baseline", "varchar", "What it is compared with.", is_required=True),
    *_MEASURE,
    Column("baseline_value", "double", "The baseline's score.", is_required=True),
    Column("difference", "double", "`value` less `baseline_value`.", is_required=True),
    Column("ci_low", "double", "Start of the difference's 95% interval, paired by user."),
    Column("ci_high", "double", "Its end."),
    _COUNT,
    Column("verdict", "varchar", "`better`, `worse` or `not distinguishable`.", is_required=True),
    Column("flag", "varchar", "`coverage_fell` or `segment_fell`, though overall accuracy rose."),
)

EVAL_METRICS = Table(
    "eval_metrics",
    "A metric of a configuration, on the logs that follow the cutoff.",
    Scope.RELEASE,
    _METRIC_COLUMNS,
    key=("config", *_MEASURE_KEY),
)

EVAL_COMPARISONS = Table(
    "eval_comparisons",
    "A metric of a configuration against that of a baseline, on the same users.",
    Scope.RELEASE,
    _COMPARISON_COLUMNS,
    key=("config", "baseline", *_MEASURE_KEY),
)

SLATE_SCORES = Table(
    "slate_scores",
    "An impression after the cutoff, scored by a configuration with what the cutoff knew.",
    Scope.RELEASE,
    (
        _CONFIG,
        Column("slate_id", "varchar", "The slate.", is_required=True),
        Column("user_id", "varchar", "The user; null for an anonymous visitor."),
        ITEM_ID,
        Column("shown_at", "timestamptz", "When it was shown.", is_required=True),
        Column("clicked", "boolean", "It was clicked within the period.", is_required=True),
        Column("score", "double", "With position and slot held constant.", is_required=True),
    ),
)

EVAL_FUNNEL = Table(
    "eval_funnel",
    "Recall of the whole list that is left after a stage, or that one source reaches.",
    Scope.RELEASE,
    (
        _CONFIG,
        Column("step", "integer", "The stage's place, from 0; null for a source."),
        Column("stage", "varchar", "The stage, or `source`.", is_required=True),
        Column("source", "varchar", "The source; null for a stage."),
        Column("recall", "double", "Mean over users with a relevant item.", is_required=True),
        Column("lost", "double", "Recall that the stage loses."),
        Column("added", "double", "Recall that no other source reaches."),
        _COUNT,
    ),
    key=("config", "stage", "source"),
)

EVAL_ANN = Table(
    "eval_ann",
    "A search effort over the ALS vectors, tried on a sample of evaluated users.",
    Scope.RELEASE,
    (
        Column("search", "varchar", "`ivf` or `exact`.", is_required=True),
        Column("probes", "integer", "Inverted lists searched; null for exact search."),
        Column("recall", "double", "Share of exact search's top 100 found.", is_required=True),
        Column("k", "integer", "The k of `ndcg`.", is_required=True),
        Column("ndcg", "double", "Of the lists that the search alone gives.", is_required=True),
        Column("seconds", "double", "Time for 1,000 queries.", is_required=True),
        Column("is_knee", "boolean", "Further probes buy little recall.", is_required=True),
        _COUNT,
    ),
    key=("search", "probes"),
)

EVAL_PERIODS = Table(
    "eval_periods",
    "The logs on which a release was last evaluated.",
    Scope.RELEASE,
    (
        Column("ends_at", "timestamptz", "The cutoff plus the horizon.", is_required=True),
        Column("newest_at", "timestamptz", "The newest log row before that.", is_required=True),
        Column("impression_count", "bigint", "Impressions in the period.", is_required=True),
        Column("user_count", "bigint", "Users with a relevant item.", is_required=True),
        Column("settings", "varchar", "The evaluation settings, as JSON.", is_required=True),
    ),
)

MONITORS = Table(
    "monitors",
    "A measure of one day's traffic, or of that night's lists.",
    Scope.LAKE,
    (
        Column("day", "date", "The day, in the project's time zone.", is_required=True),
        Column("stream", "varchar", "`shown` (the logs) or `recommended`.", is_required=True),
        Column("metric", "varchar", "Such as `coverage` or `median_age_days`.", is_required=True),
        Column("value", "double", "Its value.", is_required=True),
        Column("n", "bigint", "Rows behind the value.", is_required=True),
    ),
    key=("day", "stream", "metric"),
)

_SWEEP_ID = Column("sweep_id", "varchar", "The sweep.", is_required=True)
_TRIAL = (
    _SWEEP_ID,
    Column("cutoff", "timestamptz", "Models knew only what came before.", is_required=True),
    Column("role", "varchar", "`choose`, or `confirm` for the last cutoff.", is_required=True),
)

SWEEPS = Table(
    "sweeps",
    "A sweep. Its plan is recorded before anything is scored.",
    Scope.LAKE,
    (
        _SWEEP_ID,
        Column("name", "varchar", "The study, or a name of yours.", is_required=True),
        Column("started_at", "timestamptz", "When it began.", is_required=True),
        Column("primary_protocol", "varchar", "As declared.", is_required=True),
        Column("primary_metric", "varchar", "As declared.", is_required=True),
        Column("primary_k", "integer", "As declared; null for `auc`."),
        Column("configs", "varchar", "Each configuration's overrides, as JSON.", is_required=True),
        Column("settings", "varchar", "The settings of `main`, as JSON.", is_required=True),
        Column("winner", "varchar", "Best on the `choose` cutoffs; null if it did not finish."),
        Column("verdict", "varchar", "The winner against `main`, on the `confirm` cutoff."),
    ),
    key=("sweep_id",),
)

SWEEP_METRICS = Table(
    "sweep_metrics",
    "A metric of a sweep's configuration at one cutoff.",
    Scope.LAKE,
    (*_TRIAL, *_METRIC_COLUMNS),
    key=("sweep_id", "cutoff", "config", *_MEASURE_KEY),
)

SWEEP_COMPARISONS = Table(
    "sweep_comparisons",
    "A metric of a sweep's configuration against that of `main` or a baseline, at one cutoff.",
    Scope.LAKE,
    (*_TRIAL, *_COMPARISON_COLUMNS),
    key=("sweep_id", "cutoff", "config", "baseline", *_MEASURE_KEY),
)
