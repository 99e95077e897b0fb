"""Daily measures of two streams of slots: what was shown, and what we recommended."""

from datetime import date, timedelta
from pathlib import Path

import polars as pl

from slatehouse.days import day_of
from slatehouse.evaluation.concentration import concentration
from slatehouse.evaluation.releases import as_built
from slatehouse.lake.database import Database, parquet_source
from slatehouse.lake.files import replacing
from slatehouse.lake.release import Release
from slatehouse.lake.store import Lake
from slatehouse.lake.tables.evaluation import MONITORS
from slatehouse.lake.tables.inputs import EVENTS, IMPRESSIONS, ITEMS
from slatehouse.lake.tables.journal import RELEASES
from slatehouse.lake.tables.release import RECOMMENDATIONS, RETRIEVAL_POOL, SHORT_LISTS

SHOWN, RECOMMENDED = "shown", "recommended"
NEW_ITEM_DAYS = 3
CATEGORY_REFERENCE_DAYS = 28
MAX_OVERLAP_ROWS = 1_000_000
_DAY = timedelta(days=1)


def update_monitors(lake: Lake) -> int:
    """Measure the days whose logs or lists are newer than their measures. Returns how many."""
    logged = lake.day_files(IMPRESSIONS)
    for path in lake.files(MONITORS):
        if path.stem == SHOWN and path not in (_file(lake, SHOWN, day) for day in logged):
            path.unlink()
    new_logs = [day for day, path in logged.items() if _is_stale(_file(lake, SHOWN, day), [path])]
    # Of several releases in a day, the last stands for it.
    records = {day_of(record.cutoff, lake.settings.zone): record for record in lake.published()}
    recorded = {day: lake.files(RELEASES, record.release_id) for day, record in records.items()}
    new_lists = [
        day
        for day, paths in recorded.items()
        if _is_stale(_file(lake, RECOMMENDED, day), paths + recorded.get(day - _DAY, []))
    ]
    if not new_logs and not new_lists:
        return 0

    database = lake.open([IMPRESSIONS.name, EVENTS.name, ITEMS.name])
    database.spill_beyond(lake.settings.compute.query_memory_gb)
    database.create_view("lake/first_appearances")
    database.create_table("monitors/item_spans", has_catalogue=bool(lake.files(ITEMS)))
    # Later days too, because a day's logs decide when items first appeared.
    days = _shown(database, min(new_logs)).partition_by("day") if new_logs else []
    for rows in days:
        database.write(MONITORS, rows, _file(lake, SHOWN, rows["day"][0]), {"stream": SHOWN})
    for day in new_lists:
        earlier = as_built(lake, records[day - _DAY]) if day - _DAY in records else None
        rows = _recommended(database, day, as_built(lake, records[day]), earlier)
        database.write(MONITORS, rows, _file(lake, RECOMMENDED, day), {"stream": RECOMMENDED})
    return len(days) + len(new_lists)


def _is_stale(result: Path, sources: list[Path]) -> bool:
    written_at = result.stat().st_mtime_ns if result.exists() else 0
    return any(written_at <= source.stat().st_mtime_ns for source in sources)


def _shown(database: Database, first_day: date) -> pl.DataFrame:
    since = first_day - timedelta(days=CATEGORY_REFERENCE_DAYS)
    database.create_view("monitors/shown_slots", first_day=since)
    database.execute("create or replace view slots as from shown_slots")
    database.register("item_days", database.frame("monitors/item_days"))
    return _by_metric(_measure(database, first_day, list_size=None, empty_lists=0))


def _recommended(
    database: Database, day: date, release: Release, earlier: Release | None
) -> pl.DataFrame:
    for table in (RECOMMENDATIONS, SHORT_LISTS, RETRIEVAL_POOL):
        database.mount(table, release.files(table))
    database.create_view("monitors/recommended_slots", day=day)
    database.execute("create or replace view slots as from recommended_slots")
    # Each night's counts are kept, so that later nights need not read its lists again.
    kept = [
        release.lake.root / "_monitors" / f"{day - back * _DAY}.parquet"
        for back in range(CATEGORY_REFERENCE_DAYS + 1)
    ]
    with replacing(kept[0]) as scratch:
        database.frame("monitors/item_days").write_parquet(scratch)
    counts = parquet_source([path for path in kept if path.exists()])
    database.register("item_days", database.select(f"from {counts}"))

    empty = database.select("select count(user_id) from short_lists where length = 0").item()
    database.mount(
        RECOMMENDATIONS,
        earlier.files(RECOMMENDATIONS) if earlier else [],
        "earlier_recommendations",
    )
    (overlap,) = database.row("monitors/list_overlap", max_rows=MAX_OVERLAP_ROWS)
    return _by_metric(
        _measure(database, day, release.lake.settings.lists.size, empty).with_columns(
            list_overlap=pl.lit(overlap, pl.Float64),
            length_popularity=pl.lit(_length_popularity(database, release), pl.Float64),
        )
    )


def _length_popularity(database: Database, release: Release) -> float | None:
    from slatehouse.recommend.build import Build

    if not (release.models / "als").exists():
        return None
    build = Build.of(release)
    # Rounded, so that lengths which differ only by rounding tie.
    lengths = build.catalogue.select("item_id", length=build.als_lengths.round(5))
    database.register("lengths", lengths)
    correlation: float | None = database.row("monitors/length_popularity")[0]
    return correlation


def _measure(
    database: Database, first_day: date, list_size: int | None, empty_lists: int
) -> pl.DataFrame:
    """A row for each day of the view `slots`. `item_days` also covers the days before them."""
    measures = database.frame("monitors/ages", first_day=first_day, new_days=NEW_ITEM_DAYS)
    spread = concentration(database, database.frame("monitors/spread", first_day=first_day))
    for more in (
        spread.rename({"sample": "day"}),
        database.frame(
            "monitors/lists", first_day=first_day, list_size=list_size, empty_lists=empty_lists
        ),
        database.frame(
            "monitors/shifts", first_day=first_day, earlier_days=CATEGORY_REFERENCE_DAYS
        ),
    ):
        measures = measures.join(more, on="day", how="left")
    return measures


def _by_metric(measures: pl.DataFrame) -> pl.DataFrame:
    metric, random_count = pl.col("metric"), pl.col("random_count")
    return (
        measures.unpivot(index=["day", "n", "random_count"], variable_name="metric")
        .filter(pl.col("value").is_finite())
        .with_columns(
            n=pl.when(metric == "click_rate_random")
            .then(random_count)
            .when(metric == "click_rate_other")
            .then(pl.col("n") - random_count)
            .otherwise("n")
        )
        .sort("day", "metric")
    )


def _file(lake: Lake, stream: str, day: date) -> Path:
    return lake.day_file(MONITORS, day).with_stem(stream)
