"""Small lakes written by hand, without going through ingest."""

from datetime import UTC, datetime, timedelta

import polars as pl

from slatehouse.config.loading import with_overrides
from slatehouse.config.settings import Settings
from slatehouse.lake.cutoff import Known
from slatehouse.lake.store import Lake
from slatehouse.lake.tables.inputs import EVENTS, IMPRESSIONS, ITEMS, USERS
from slatehouse.recommend.build import Build

START = datetime(2024, 3, 1, tzinfo=UTC)


def at(hours):
    return START + timedelta(hours=hours)


def shown(user, item, hours, slate=None, clicked=None, dismissed=None, **more):
    """An impression. `clicked` and `dismissed` are the hours at which that happened."""
    return {
        "user_id": user,
        "item_id": item,
        "shown_at": at(hours),
        "slate_id": slate or f"{user}@{hours}",
        "clicked": clicked is not None,
        "clicked_at": None if clicked is None else at(clicked),
        "dismissed": dismissed is not None,
        "dismissed_at": None if dismissed is None else at(dismissed),
        **more,
    }


def event(user, item, hours, meaning="engagement", weight=1.0):
    return {
        "user_id": user,
        "item_id": item,
        "event_at": at(hours),
        "meaning": meaning,
        "weight": weight,
    }


def write_lake(folder, settings=None, impressions=(), events=(), items=(), users=()):
    lake = Lake(folder / "data_lake", with_overrides(Settings(), settings or {}))
    database = lake.connect()
    for table, rows, time in ((IMPRESSIONS, impressions, "shown_at"), (EVENTS, events, "event_at")):
        if len(rows):
            for (day,), part in _frame(rows).group_by(pl.col(time).dt.date()):
                database.write(table, part, lake.day_file(table, day))
    for table, rows in ((ITEMS, items), (USERS, users)):
        if len(rows):
            listed = _frame(rows).with_columns(is_listed=True)
            database.write(table, listed, lake.folder(table) / "part-0.parquet")
    return lake


def build_at(lake, hours):
    return Build(Known(lake, at(hours)), lake.settings)


def changed(build, settings):
    return build.with_settings(with_overrides(build.settings, settings))


def _frame(rows):
    return rows if isinstance(rows, pl.DataFrame) else pl.DataFrame(rows, infer_schema_length=None)
