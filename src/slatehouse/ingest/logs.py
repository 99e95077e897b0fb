"""Writes the days of impressions and events that are owed, in batches of bounded size."""

import json
import logging
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, datetime, timedelta

from slatehouse.days import day_of, end_of
from slatehouse.ingest.columns import TIME_COLUMN
from slatehouse.ingest.days import microseconds, mount_slates
from slatehouse.ingest.deliveries import Deliveries
from slatehouse.ingest.ledger import DayCount
from slatehouse.ingest.meanings import describe, rule_for
from slatehouse.ingest.parquet import column_types, write_select
from slatehouse.lake.database import Database, quote_name
from slatehouse.lake.store import Lake
from slatehouse.lake.tables.inputs import EVENTS

log = logging.getLogger(__name__)

BATCH_ROWS = 1_000_000
MAX_ASSUMPTIONS_SHOWN = 20
_DAY = timedelta(days=1)
_ROW_ORDER = {
    "impressions": ("shown_at", "slate_id", "position", "item_id"),
    "events": ("event_at", "user_id", "item_id", "event_type"),
}


class LogWriter:
    def __init__(
        self, database: Database, lake: Lake, impressions: Deliveries, events: Deliveries
    ) -> None:
        self._database = database
        self._lake = lake
        self._impressions = impressions
        self._events = events
        self._assumed: dict[str | None, str] = {}
        self.duplicates_dropped = 0

    def write_owed_days(self) -> None:
        for source in (self._events, self._impressions):
            account = source.account
            for day in account.days_owed - account.delivered_days():
                shutil.rmtree(self._lake.day_file(source.table, day).parent, ignore_errors=True)
                account.days.pop(day, None)
            for batch in _batches(source):
                log.info("Writing %s: %s to %s", source.table.name, min(batch), max(batch))
                self._write_batch(source, batch)
            account.days_owed.clear()
        for event_type, meaning in list(self._assumed.items())[:MAX_ASSUMPTIONS_SHOWN]:
            which = f"of type {event_type!r}" if event_type else "with no type"
            log.info("Events %s are taken as %s (see events.types).", which, meaning)

    def _write_batch(self, source: Deliveries, delivered_rows: dict[date, int]) -> None:
        database, table, zone = self._database, source.table, self._lake.settings.zone
        start, end = end_of(min(delivered_rows) - _DAY, zone), end_of(max(delivered_rows), zone)
        self._mount_period(source, "delivered", start, end)
        database.create_table("ingest/period_rows", start=start, end=end)
        if database.may_repeat("period_rows", _ROW_ORDER[table.name]):
            database.execute(
                "create or replace table period_rows as select distinct * from period_rows"
            )
        if table is EVENTS:
            self._define_meanings("period_rows")
            finished = "interpreted_events"
        else:
            self._define_impressions(start, end)
            finished = "attributed_impressions"

        declared = [column.name for column in table.columns]
        further = sorted(set(column_types(database, "period_rows")) - {*declared, "__at"})
        listed = ", ".join(map(quote_name, declared + further))
        database.connection.execute(
            f"create or replace view finished as select {listed} from {finished}"
        )
        rows, time = "finished", TIME_COLUMN[table.name]
        if len(delivered_rows) > 1:
            database.execute("create or replace table finished_rows as from finished")
            rows = "finished_rows"
        order = ", ".join(_ROW_ORDER[table.name])
        for day, delivered in delivered_rows.items():
            count = write_select(
                database,
                f"from {rows} where {time} >= $start and {time} < $end order by {order}",
                self._lake.day_file(table, day),
                start=end_of(day - _DAY, zone),
                end=end_of(day, zone),
            )
            before = source.account.days.get(day, DayCount(rows=0, duplicates=0))
            source.account.days[day] = DayCount(rows=count, duplicates=delivered - count)
            self.duplicates_dropped += max(delivered - count - before.duplicates, 0)

    def _mount_period(self, source: Deliveries, view: str, start: datetime, end: datetime) -> bool:
        """Show the deliveries that have rows in a period. False if there are none."""
        zone = self._lake.settings.zone
        first, last = start.astimezone(zone).date(), day_of(end, zone)
        deliveries = [
            delivery
            for delivery in source.account.deliveries.values()
            if any(first <= day <= last for day in delivery.rows_by_day)
        ]
        source.mount(self._database, view, deliveries)
        return bool(deliveries)

    def _define_meanings(self, events: str) -> None:
        """Define `interpreted_events` over the table or view so named."""
        database, spec = self._database, self._lake.settings.events
        database.execute(f"create or replace view plain_events as from {events}")
        types = database.execute(
            "select distinct coalesce(event_type, $default) from plain_events order by all",
            default=spec.default_type,
        ).fetchall()
        rules = []
        for (event_type,) in types:
            rule, is_assumed = rule_for(event_type, spec)
            rules.append({"event_type": event_type, **rule.model_dump()})
            if is_assumed and events == "period_rows":
                self._assumed[event_type] = describe(rule)
        database.create_table("ingest/event_rules", rules=json.dumps(rules))
        database.create_view("ingest/interpreted_events", default_type=spec.default_type)

    def _define_impressions(self, start: datetime, end: datetime) -> None:
        """Define `attributed_impressions` over `period_rows`."""
        database, settings = self._database, self._lake.settings
        window = timedelta(minutes=settings.attribution.window_minutes)
        slate_window = timedelta(days=settings.attribution.slate_window_days)
        all_deliveries = self._impressions.account.deliveries.values()
        has_slate_ids = mount_slates(database, "slates", self._impressions, all_deliveries)
        reach = max(window, slate_window) if has_slate_ids else window

        self._mount_period(self._events, "nearby_events", start - window, end + reach)
        self._mount_period(self._impressions, "later_impressions", end, end + window)
        self._define_meanings("nearby_events")
        database.create_table(
            "ingest/attributions",
            start=start,
            end=end,
            window=microseconds(window),
            slate_window=microseconds(slate_window),
        )
        zone = settings.zone
        first_day, last_day = start.astimezone(zone).date(), day_of(end, zone)
        database.create_table("ingest/reused_slates", first_day=first_day, last_day=last_day)
        spec = settings.impressions
        gap = timedelta(minutes=spec.session_gap_minutes)
        database.create_view(f"ingest/{spec.slate}_slates", gap=microseconds(gap))
        database.execute(f"create or replace view timed_impressions as from {spec.slate}_slates")
        database.create_view("ingest/attributed_impressions")


def _batches(source: Deliveries) -> Iterator[dict[date, int]]:
    """Runs of owed days with their row counts.

    The days of a run have the same columns, so a day's file does not depend on its batch.
    """
    rows: Counter[date] = Counter()
    columns: dict[date, set[tuple[str, str]]] = defaultdict(set)
    for delivery in source.account.deliveries.values():
        rows.update(delivery.rows_by_day)
        for day in delivery.rows_by_day.keys() & source.account.days_owed:
            columns[day].update(delivery.further_types.items())
    batch: dict[date, int] = {}
    size = 0
    for day in sorted(rows):
        is_owed = day in source.account.days_owed
        if batch and (
            not is_owed
            or size + rows[day] > BATCH_ROWS
            or columns[day] != columns[next(iter(batch))]
        ):
            yield batch
            batch, size = {}, 0
        if is_owed:
            batch[day] = rows[day]
            size += rows[day]
    if batch:
        yield batch
