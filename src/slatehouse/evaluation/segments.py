"""Which segments each query belongs to."""

import polars as pl

from slatehouse.errors import UserError
from slatehouse.evaluation.accuracy import EVERYTHING
from slatehouse.evaluation.period import Period
from slatehouse.lake.cutoff import Known

# A column's rarer values share the segment `(other)`.
MAX_VALUES = 20


def describe_visitors(period: Period, known: Known, columns: tuple[str, ...]) -> pl.DataFrame:
    """A row for each user of the period, with a column for each way of segmenting them."""
    visitors = period.database.frame("evaluation/visitors", cutoff=period.cutoff)
    present = known.database.connection.table("users").columns
    if missing := [name for name in columns if name not in present]:
        raise UserError(
            f"evaluation.user_columns lists {missing}, but the users have only {present}."
        )
    own = known.database.frame("evaluation/user_columns", wanted=["user_id", *columns])
    named = own.select("user_id", *(own[name].alias(f"user.{name}") for name in set(columns)))
    return visitors.join(named, on="user_id", how="left")


def members(units: pl.DataFrame, queries: pl.DataFrame, visitors: pl.DataFrame) -> pl.DataFrame:
    """A row for each query in each segment. A user's units are one `cluster`."""
    described = units.select("unit_index", "user_id", "surface").join(
        visitors, on="user_id", how="left", maintain_order="left"
    )
    # Each anonymous slate is a cluster of its own.
    clusters = described.select(
        pl.coalesce(pl.col("user_id").rank("dense"), pl.len() + 1 + pl.col("unit_index"))
    ).to_series()
    labels = [described["tenure"].fill_null("anonymous_users")] + [
        column.name + ":" + _common_values(column)
        for column in described.drop("unit_index", "user_id", "tenure")
    ]
    by_unit = (
        pl.DataFrame({"query_index": units["unit_index"], "segment": label, "cluster": clusters})
        for label in labels
    )
    by_items = queries.select(
        "query_index", segment="scope", cluster=clusters.gather(queries["unit_index"])
    )
    return pl.concat([by_items, *by_unit], how="vertical_relaxed").drop_nulls()


def segment_order(segment: str) -> tuple[bool, str, int, str]:
    """`all` first, then each kind together, with numbers in their order."""
    kind, colon, value = segment.partition(":")
    digits = value.partition("-")[0].removesuffix("+")
    number = int(digits) if digits.isdecimal() and len(digits) < 19 else -1
    return segment != EVERYTHING, kind if colon else " " + kind.partition("_")[2], number, segment


def _common_values(column: pl.Series) -> pl.Series:
    counts = column.drop_nulls().alias("value").value_counts()
    rare = counts.sort("count", "value", descending=[True, False])["value"][MAX_VALUES:]
    return column.replace(rare, "(other)") if len(rare) else column
