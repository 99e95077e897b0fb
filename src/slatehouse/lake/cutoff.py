"""The one place that applies a cutoff. Model code reaches the lake only through `Known`."""

from datetime import UTC, datetime, timedelta

from slatehouse.days import day_of
from slatehouse.lake.store import Lake
from slatehouse.lake.tables.inputs import EVENTS, IMPRESSIONS, ITEMS, USERS

# On a brief log, an impression waits for its click for at most this share of the log's span.
OPEN_SHARE_OF_SPAN = 0.1


class Known:
    """What had happened strictly before an instant.

    `database` has the views `impressions`, `events`, `items`, `item_versions`, `users`,
    `reactions` and `first_appearances`.
    """

    def __init__(self, lake: Lake, cutoff: datetime) -> None:
        self._lake = lake
        self.lake_root = lake.root
        self.cutoff = cutoff
        self.database = database = lake.connect()
        database.spill_beyond(lake.settings.compute.query_memory_gb)
        last_day = day_of(cutoff, lake.settings.zone)
        for table in (IMPRESSIONS, EVENTS):
            paths = [path for day, path in lake.day_files(table).items() if day <= last_day]
            database.mount(table, paths, f"ingested_{table.name}")
        for table in (ITEMS, USERS):
            database.mount(table, lake.files(table), f"ingested_{table.name}")
        for view in ("impressions", "events", "items", "item_versions", "users", "reactions"):
            database.create_view(f"cutoff/{view}", cutoff=cutoff)
        database.create_view("lake/first_appearances")

        self.has_catalogue = bool(lake.files(ITEMS))
        first_at, newest_at = database.row("cutoff/log_span")
        self.has_logs = first_at is not None
        self.first_at: datetime = (first_at or cutoff).astimezone(UTC)
        self.newest_at: datetime = (newest_at or cutoff).astimezone(UTC)

    @property
    def settled_before(self) -> datetime:
        """An unclicked impression at or after this may yet be clicked, so is not a negative."""
        window = timedelta(minutes=self._lake.settings.attribution.window_minutes)
        return self.cutoff - min(window, (self.cutoff - self.first_at) * OPEN_SHARE_OF_SPAN)

    def days_back(self, days: float) -> datetime:
        """The start of a window counted back from the newest log row."""
        return max(self.first_at, self.newest_at - timedelta(days=days))

    def earlier(self, cutoff: datetime) -> "Known":
        return Known(self._lake, min(cutoff, self.cutoff))
