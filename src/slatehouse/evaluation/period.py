"""The logs that follow a cutoff, up to the horizon."""

from datetime import UTC, datetime, timedelta
from functools import cached_property

import polars as pl

from slatehouse.lake.cutoff import Known
from slatehouse.lake.store import Lake


def horizon_after(lake: Lake, cutoff: datetime) -> datetime:
    """Added on the local clock, so that a night is evaluated on whole days."""
    horizon = timedelta(days=lake.settings.evaluation.horizon_days)
    return (cutoff.astimezone(lake.settings.zone) + horizon).astimezone(UTC)


class Period:
    """From `cutoff` on, and strictly before `end`. Reactions after the end do not count."""

    def __init__(self, lake: Lake, cutoff: datetime, end: datetime | None = None) -> None:
        self.cutoff = cutoff
        self.end = end or horizon_after(lake, cutoff)
        later = Known(lake, self.end)
        self.database = later.database
        self.newest_at = later.newest_at

    @cached_property
    def digest(self) -> str | None:
        """Changes whenever the period's rows do. None if it has none."""
        digest: str | None = self.database.row("evaluation/period_digest", cutoff=self.cutoff)[0]
        return digest

    @cached_property
    def impressions(self) -> pl.DataFrame:
        return self.database.frame("evaluation/later_impressions", cutoff=self.cutoff)
