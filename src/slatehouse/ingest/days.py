"""Works out which days of the logs a change touches."""

from collections.abc import Iterable
from datetime import timedelta
from math import ceil

from slatehouse.config.settings import Settings
from slatehouse.errors import UserError
from slatehouse.ingest.deliveries import Deliveries
from slatehouse.ingest.ledger import Delivery, recipe_of
from slatehouse.lake.database import Database, parquet_source, read_sql


def table_recipes(settings: Settings) -> dict[str, str]:
    """For each log, stands for the settings that turn its cleaned rows into its table."""
    meanings = settings.events.model_dump(include={"default_type", "types"})
    slates = settings.impressions.model_dump(include={"slate", "session_gap_minutes"})
    return {
        "events": recipe_of(meanings),
        "impressions": recipe_of(meanings, slates, settings.attribution.model_dump()),
    }


def microseconds(period: timedelta) -> int:
    """Queries take periods as numbers, since DuckDB's intervals follow daylight saving."""
    return period // timedelta(microseconds=1)


def check_span(impressions: Deliveries, events: Deliveries) -> None:
    days = impressions.account.delivered_days() | events.account.delivered_days()
    limit = impressions.settings.ingest.max_span_days
    if days and (max(days) - min(days)).days > limit:
        both = [*impressions.account.deliveries.values(), *events.account.deliveries.values()]
        first, last = (
            f"{day} (in {next(d.names[0] for d in both if day in d.rows_by_day)!r})"
            for day in (min(days), max(days))
        )
        raise UserError(
            f"The logs run from {first} to {last}; the limit is {limit:,} days. "
            "Mend the times, or raise ingest.max_span_days."
        )


def mount_slates(
    database: Database, view: str, impressions: Deliveries, deliveries: Iterable[Delivery]
) -> bool:
    """Show who used each of the source's slate ids on each day. False if there are no such ids."""
    paths = [impressions.archive.slates(d) for d in deliveries if "slate_id" in d.matched]
    select = f"from {parquet_source(paths)}" if paths else read_sql("ingest/no_slates")
    database.connection.execute(f"create or replace view {view} as {select}")
    return bool(paths)


def owe_days(
    database: Database,
    impressions: Deliveries,
    events: Deliveries,
    changed: dict[str, list[Delivery]],
) -> None:
    """Note the days to write again, given the deliveries that were added or withdrawn."""
    for log in (impressions, events):
        log.account.days_owed.update(day for d in changed[log.table.name] for day in d.rows_by_day)
    others = impressions.account.delivered_days() - impressions.account.days_owed
    if not others:
        return
    attribution = impressions.settings.attribution

    def owe(query: str, **parameters: object) -> None:
        rows = database.execute(read_sql(query), **parameters).fetchall()
        impressions.account.days_owed.update(day for (day,) in rows if day in others)

    window = microseconds(timedelta(minutes=attribution.window_minutes))
    if events.account.deliveries:
        # A new impression can take over the click of one shown shortly before it.
        impressions.mount(database, "delivered", changed["impressions"])
        owe("ingest/days_in_reach", window=window)
    events.mount(database, "delivered", changed["events"])
    owe("ingest/days_in_reach", window=window)
    if mount_slates(database, "slates", impressions, impressions.account.deliveries.values()):
        if changed["events"]:
            owe("ingest/days_of_named_slates", days=ceil(attribution.slate_window_days) + 1)
        if mount_slates(database, "changed_slates", impressions, changed["impressions"]):
            owe("ingest/days_of_contested_slates")
