"""Measures metrics from the logs, for each unit of a period."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from slatehouse.config.experiments import Metric
from slatehouse.errors import UserError
from slatehouse.experiments.amounts import amount_of
from slatehouse.experiments.estimates import Observed
from slatehouse.lake.cutoff import Known
from slatehouse.lake.database import quote_text

DayRun = tuple[int, int]

_SHOWN = "select user_id, shown_at as logged_at, slate_id"


class Meter:
    """Reads the logs from `start` to the cutoff, and for `before_days` before them."""

    def __init__(self, known: Known, start: datetime, before_days: int) -> None:
        self.known, self.start, self.database = known, start, known.database
        self._since = _at(start - timedelta(days=before_days))
        self._define("logged_impressions", f"from impressions where shown_at >= {self._since}")
        self._define("period_impressions", f"from impressions where shown_at >= {_at(start)}")

    def enrol(self, users: pl.DataFrame) -> None:
        """`users` has `user_id, unit, first_at`. Units are numbered in the order of their names."""
        self.users = users.with_columns(unit_index=pl.col("unit").rank("dense").cast(pl.Int64) - 1)
        self.unit_count = users["unit"].n_unique()
        self.database.register("exposed", self.users.select("user_id", "unit_index", "first_at"))

    def measure(
        self, metric: Metric, day_runs: Sequence[DayRun] = (), sign: str = "1"
    ) -> list[Observed]:
        """The metric over its window, then on each run of days. `sign` is SQL, to weigh rows by."""
        return self._sum(self._rows_of(metric, sign), metric, day_runs)

    def impressions(self, sign: str = "1") -> Observed:
        """Its totals count each unit's impressions, each weighed by `sign`."""
        rows = f"{_SHOWN}, {sign} as amount, true as is_counted from logged_impressions"
        return self._sum(rows, Metric(), ())[0]

    def by_unit(self, value: pl.Expr, more: pl.DataFrame | None = None) -> pl.Series:
        """Aggregate the columns of each unit's users, with those of `more` joined on `user_id`."""
        users = self.users if more is None else self.users.join(more, on="user_id", how="left")
        return users.group_by("unit_index").agg(value=value).sort("unit_index")["value"]

    def _sum(self, rows: str, metric: Metric, day_runs: Sequence[DayRun]) -> list[Observed]:
        self._define("measured", rows)
        spans = [(0, metric.window_days or math.inf, False)]
        spans += [(first - 1, last, True) for first, last in day_runs]
        schema = {"from_day": pl.Float64, "to_day": pl.Float64, "is_daily": pl.Boolean}
        numbered = pl.DataFrame(spans, pl.Schema(schema), orient="row").with_row_index("span")
        self.database.register("spans", numbered)
        sums = self.database.frame(
            "experiments/unit_totals",
            start=self.start,
            cutoff=self.known.cutoff,
            per=metric.per,
            cap=metric.cap,
        )
        # Span -1, the period before, lands in the last row.
        totals, counts = np.zeros((2, len(spans) + 1, self.unit_count))
        cells = sums["span"].to_numpy(), sums["unit_index"].to_numpy()
        totals[cells], counts[cells] = sums["total"].to_numpy(), sums["count"].to_numpy()
        whole, *daily, before = map(Observed, totals, counts)
        return [Observed(whole.totals, whole.counts, before), *daily]

    def _rows_of(self, metric: Metric, sign: str) -> str:
        """A select of `user_id, logged_at, slate_id, amount, is_counted`."""
        if metric.event_type is None:
            amount = amount_of(self.database, "logged_impressions", metric.column or "clicked")
            return (
                f"{_SHOWN}, {sign} * {amount} as amount, {amount} is not null as is_counted "
                "from logged_impressions"
            )

        is_wanted = f"lower(event_type) = lower({quote_text(metric.event_type)})"
        if not self.database.connection.execute(
            f"from events where {is_wanted} limit 1"
        ).fetchall():
            raise UserError(f"No event has the type {metric.event_type}.")
        self._define(
            "logged_events", f"from events where {is_wanted} and event_at >= {self._since}"
        )
        amount = amount_of(self.database, "logged_events", metric.column) if metric.column else "1"
        is_counted = f"{amount} is not null" if metric.per == "event" else "false"
        events = (
            f"select user_id, event_at as logged_at, null::varchar as slate_id, {amount} as amount,"
            f" {is_counted} as is_counted from logged_events"
        )
        if metric.per in ("user", "event"):
            return events
        return f"{events} union all {_SHOWN}, null, true from logged_impressions"

    def _define(self, view: str, select: str) -> None:
        self.database.connection.execute(f"create or replace view {view} as {select}")


def _at(instant: datetime) -> str:
    return f"timestamptz '{instant.isoformat()}'"
