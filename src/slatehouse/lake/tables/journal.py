"""The record of what ran, kept whether or not it was published."""

from slatehouse.lake.table import Column, Scope, Table

RELEASES = Table(
    "releases",
    "A release. Under `slatehouse sql`, `is_live` marks the one being served.",
    Scope.JOURNAL,
    (
        Column(
            "status",
            "varchar",
            "`published`, `blocked`, `failed`, or `retired` once only its metrics are kept.",
            is_required=True,
        ),
        Column("recorded_at", "timestamptz", "When it was published or stopped.", is_required=True),
        Column("is_refresh", "boolean", "It re-ranks with its parent's models.", is_required=True),
        Column("is_rolled_back", "boolean", "No run makes it live again.", is_required=True),
        Column("parent_id", "varchar", "The latest earlier night, which warm-starts it."),
        Column("policy", "varchar", "A digest of the settings that shape it.", is_required=True),
        Column("settings", "varchar", "All its settings, as JSON.", is_required=True),
        Column("note", "varchar", "How it was scored, or why it stopped."),
    ),
    key=("release_id",),
)

CHECK_RESULTS = Table(
    "check_results",
    "The outcome of one gate for a release.",
    Scope.JOURNAL,
    (
        Column("stage", "varchar", "The asset that it guards.", is_required=True),
        Column("rule", "varchar", "The gate's name.", is_required=True),
        Column("passed", "boolean", "False blocks the release.", is_required=True),
        Column("offending_count", "bigint", "Rows that break the rule."),
        Column("offending_rows", "varchar", "A few of them, as JSON."),
        Column("message", "varchar", "The rule in words, and what to do."),
        Column("files_digest", "varchar", "Names the exact files that were judged.", True),
    ),
    key=("release_id", "stage", "rule"),
)

FEED_DAYS = Table(
    "feed_days",
    "A day of a log, as the feed gate judged it for a release.",
    Scope.JOURNAL,
    (
        Column("log", "varchar", "`impressions` or `events`.", is_required=True),
        Column("day", "date", "The day, in the project's time zone.", is_required=True),
        Column("row_count", "bigint", "Rows that it has.", is_required=True),
        Column("expected_rows", "bigint", "What other days suggest; null if they are too few."),
        Column(
            "verdict",
            "varchar",
            "`whole`, `unjudged`, `export_end`, `acknowledged`, `thin` or `missing`.",
            is_required=True,
        ),
        Column("reason", "varchar", "Why an outage was acknowledged."),
        Column("logs_end_at", "timestamptz", "The newest row then in the lake.", is_required=True),
    ),
    key=("release_id", "log", "day"),
)

STAGE_TIMINGS = Table(
    "stage_timings",
    "A stage of a run.",
    Scope.JOURNAL,
    (
        Column("run_id", "varchar", "The Dagster run.", is_required=True),
        Column("stage", "varchar", "The asset or its gates.", is_required=True),
        Column("started_at", "timestamptz", "When it began.", is_required=True),
        Column("seconds", "double", "Wall-clock time.", is_required=True),
        Column("peak_memory_mb", "double", "The process's peak so far.", is_required=True),
    ),
    key=("run_id", "stage"),
)
