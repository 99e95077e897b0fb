"""A throwaway lake that holds a simulated site's logs."""

from pathlib import Path

import polars as pl

from slatehouse.config.settings import Settings
from slatehouse.lake.store import Lake
from slatehouse.lake.tables.inputs import IMPRESSIONS, ITEMS


def scratch_lake(folder: Path, settings: Settings, catalogue: pl.DataFrame) -> Lake:
    lake = Lake(folder / "data_lake", settings)
    listed = catalogue.with_columns(is_listed=True)
    lake.connect().write(ITEMS, listed, lake.folder(ITEMS) / "part-0.parquet")
    return lake


def add_logs(lake: Lake, impressions: pl.DataFrame) -> None:
    """Write whole days, in UTC. Simulated rows are clean, so they need no ingesting."""
    database = lake.connect()
    rows = impressions.with_columns(clicked_at=pl.when("clicked").then("shown_at"), dismissed=False)
    for (day,), part in rows.group_by(pl.col("shown_at").dt.date()):
        database.write(IMPRESSIONS, part, lake.day_file(IMPRESSIONS, day))
