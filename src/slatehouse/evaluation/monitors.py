"""Daily measures of what was shown."""

from datetime import date
from pathlib import Path

import polars as pl

from slatehouse.evaluation.concentration import concentration
from slatehouse.lake.store import Lake
from slatehouse.lake.tables.evaluation import MONITORS
from slatehouse.lake.tables.inputs import EVENTS, IMPRESSIONS, ITEMS

SHOWN = "shown"


def update_monitors(lake: Lake) -> int:
    """Measure the days whose logs are newer than their measures. Returns how many it measured."""
    logged = lake.day_files(IMPRESSIONS)
    files = {day: lake.day_file(MONITORS, day).with_stem(SHOWN) for day in logged}
    for path in lake.files(MONITORS):
        if path.stem == SHOWN and path not in files.values():
            path.unlink()
    stale = [day for day, path in files.items() if _written_at(path) <= _written_at(logged[day])]
    if not stale:
        return 0
    # Later days too, because a day's logs decide when items first appeared.
    days = shown_measures(lake, min(stale)).partition_by("day")
    database = lake.connect()
    for rows in days:
        database.write(MONITORS, rows, lake.day_file(MONITORS, rows["day"][0]).with_stem(SHOWN))
    return len(days)


def shown_measures(lake: Lake, first_day: date) -> pl.DataFrame:
    database = lake.open([IMPRESSIONS.name, EVENTS.name, ITEMS.name])
    database.create_table("monitors/item_spans", has_catalogue=bool(lake.files(ITEMS)))
    spread = concentration(database, database.frame("monitors/shown_counts", first_day=first_day))
    return (
        database.frame("monitors/shown_ages", first_day=first_day)
        .join(spread, left_on="day", right_on="sample")
        .unpivot(index=["day", "n"], variable_name="metric")
        .with_columns(stream=pl.lit(SHOWN))
        .sort("day", "metric")
    )


def _written_at(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0
