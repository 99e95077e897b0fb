"""Online experiments. Each has its latest analysis only, which belongs to no release."""

from slatehouse.lake.table import Column, Scope, Table

_EXPERIMENT = Column("experiment", "varchar", "The experiment.", is_required=True)
_VARIANT = Column("variant", "varchar", "The arm compared with control.", is_required=True)
_CUTOFF = Column("cutoff", "timestamptz", "The analysis read the logs before this.", True)
_EFFECT = (
    Column("effect", "double", "Variant less control; null if it cannot be trusted or measured."),
    Column("ci_low", "double", "The interval's lower end, corrected for the number of tests."),
    Column("ci_high", "double", "Its upper end."),
    Column("p_value", "double", "Two-sided and corrected alike; always valid if sequential."),
    Column("control_value", "double", "The metric in control; 0.5 when interleaving."),
    Column("variant_value", "double", "The metric in the variant, before CUPED."),
    Column("control_units", "bigint", "Units in control; when interleaving, that prefer it."),
    Column("variant_units", "bigint", "Units in the variant, likewise."),
)

EXPERIMENT_RESULTS = Table(
    "experiment_results",
    "The effect of a variant on the primary metric or a guardrail.",
    Scope.LAKE,
    (
        _EXPERIMENT,
        _VARIANT,
        Column("metric", "varchar", "What is measured, or the guardrail's name.", True),
        Column("is_primary", "boolean", "False for a guardrail.", is_required=True),
        Column("better", "varchar", "Which way is good: `higher` or `lower`.", is_required=True),
        *_EFFECT,
        Column("variance_cut", "double", "The share of variance that CUPED removed."),
        Column("threshold", "double", "The smallest effect worth shipping, or the margin."),
        Column("guardrail", "varchar", "`holds`, `broken` or `unproven`; null for the primary."),
        Column("decision", "varchar", "For the variant: `ship`, `no`, `wait` or `invalid`.", True),
        Column("reason", "varchar", "The decision in words.", is_required=True),
        Column("alpha", "double", "Intervals cover with chance 1 - alpha.", is_required=True),
        Column("is_sequential", "boolean", "They hold however often they are read.", True),
        _CUTOFF,
    ),
    key=("experiment", "variant", "metric"),
)

EXPERIMENT_BREAKDOWNS = Table(
    "experiment_breakdowns",
    "The effect of a variant on the primary metric in a segment, or on some days of exposure.",
    Scope.LAKE,
    (
        _EXPERIMENT,
        _VARIANT,
        Column("kind", "varchar", "`segment` or `days`.", is_required=True),
        Column("part", "varchar", "Such as `region=fr`, or `days 2-3` since first exposure.", True),
        *_EFFECT,
        _CUTOFF,
    ),
    key=("experiment", "variant", "kind", "part"),
)

EXPERIMENT_NOTES = Table(
    "experiment_notes",
    "Something that a reader of an experiment's result must know.",
    Scope.LAKE,
    (
        _EXPERIMENT,
        Column(
            "subject",
            "varchar",
            "`progress`, `plan`, `sample_ratio`, `both_arms`, `logging` or `novelty`.",
            is_required=True,
        ),
        Column("level", "varchar", "`ok`, `warning`, or `failed`, which voids the result.", True),
        Column("message", "varchar", "What was found.", is_required=True),
        _CUTOFF,
    ),
)

EXPERIMENT_PLANS = Table(
    "experiment_plans",
    "A version of an experiment's plan.",
    Scope.LAKE,
    (
        _EXPERIMENT,
        Column("version", "integer", "1 as registered, and one more for each edit.", True),
        Column("registered_at", "timestamptz", "When it was recorded.", is_required=True),
        Column("had_results", "boolean", "The lake already held the experiment's logs.", True),
        Column("plan", "varchar", "The plan, as JSON.", is_required=True),
    ),
    key=("experiment", "version"),
)
