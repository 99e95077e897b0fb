"""Tables about the feedback loop."""

from slatehouse.lake.table import Column, Scope, Table

POSITION_BIAS = Table(
    "position_bias",
    "A position on a surface, by one method, from the logs before the cutoff.",
    Scope.RELEASE,
    (
        Column("method", "varchar", "`randomised`, `harvested` or `em`.", is_required=True),
        Column("surface", "varchar", "Null for impressions that name none."),
        Column("position", "integer", "1 is first.", is_required=True),
        Column("examination", "double", "Chance of a look, against position 1.", is_required=True),
        Column("ci_low", "double", "Start of the 95% interval."),
        Column("ci_high", "double", "Its end."),
        Column("is_used", "boolean", "The soundest method that is precise enough.", True),
        Column("trust", "double", "Weak items' curve over strong items'. 1 is no trust bias."),
        Column("trust_ci_low", "double", "Start of its 95% interval."),
        Column("trust_ci_high", "double", "Its end."),
    ),
    key=("method", "surface", "position"),
)

OPE_ESTIMATES = Table(
    "ope_estimates",
    "An estimate of the clicks per slot that a configuration would have had after the cutoff.",
    Scope.RELEASE,
    (
        Column("config", "varchar", "`main`, a baseline or a name of yours.", is_required=True),
        Column("estimator", "varchar", "Such as `ips` or `doubly_robust`.", is_required=True),
        Column("value", "double", "The estimate. Rely on it only as far as `verdict` says."),
        Column("ci_low", "double", "Start of the 95% interval; null where support is thin."),
        Column("ci_high", "double", "Its end."),
        Column("effective_sample_size", "double", "Equally weighted rows worth as much."),
        Column("unsupported_share", "double", "Of the new lists, what the logs could not show."),
        Column("mean_weight", "double", "Near 1 if the logs cover the new lists."),
        Column("n", "bigint", "Impressions that the estimator could use.", is_required=True),
        Column("verdict", "varchar", "`supported`, or why it is not to be relied on.", True),
    ),
    key=("config", "estimator"),
)

ALERTS = Table(
    "alerts",
    "A monitor that began to move further than chance, weekdays and traffic explain.",
    Scope.LAKE,
    (
        Column("day", "date", "The first day on which it was clear.", is_required=True),
        Column("stream", "varchar", "`shown` or `recommended`.", is_required=True),
        Column("metric", "varchar", "The monitor.", is_required=True),
        Column("kind", "varchar", "`break`, `creep` or `accepted_collapse`.", is_required=True),
        Column("value", "double", "That day's value, or for a creep the last days'."),
        Column("expected", "double", "What the weeks before suggest."),
        Column("message", "varchar", "What moved, and what to do.", is_required=True),
    ),
    key=("day", "stream", "metric"),
)
