"""A release's lists as they may be served now: less whatever has since been taken down."""

from datetime import UTC, datetime, timedelta

from slatehouse.lake.release import short_digest
from slatehouse.lake.store import LIVE_TABLES, Lake
from slatehouse.lake.tables.inputs import ITEMS, USERS
from slatehouse.lake.tables.release import RECOMMENDATIONS, SIMILAR_ITEMS

# Logs older than this are history being replayed, in which today's date would expire everything.
REPLAY_AGE = timedelta(days=30)
MAX_DROPPED_SHARE = 0.5
# What an export holds, and the view of each. The fallback list is among the recommendations.
EXPORTED = {RECOMMENDATIONS: "served_lists", SIMILAR_ITEMS: "served_similar_items"}


class Edition:
    """`database` has the views of `EXPORTED`. `name` changes whenever their rows do."""

    def __init__(self, lake: Lake, release_id: str, cutoff: datetime) -> None:
        self.lake, self.release_id = lake, release_id
        self.database = database = lake.connect()
        for table in (ITEMS, USERS):
            database.mount(table, lake.files(table))
        for table in LIVE_TABLES.values():
            database.mount(table, lake.files(table, release_id))
        now, records = datetime.now(UTC), lake.records()
        built_at = next((r.recorded_at for r in records if r.release_id == release_id), now)
        database.create_view("serving/released_lists")
        database.create_table(
            "serving/restrictions",
            now=now,
            newest_cutoff=max([cutoff, *(record.cutoff for record in records)]),
            present_since=built_at - REPLAY_AGE,
            max_dropped_share=MAX_DROPPED_SHARE,
        )
        database.create_table("serving/withheld_ranks", now=now)
        state = database.row("serving/edition")
        self.withheld_slots = int(state[0])
        self.name = short_digest(f"{release_id} {state}")
        if self.withheld_slots:
            for view in EXPORTED.values():
                database.create_view(f"serving/{view}")
        else:
            # The release's files are in order already, which spares sorting every list.
            database.execute("create view served_lists as from released_lists")
            database.execute("create view served_similar_items as from similar_items")

    @classmethod
    def of(cls, lake: Lake, release_id: str) -> "Edition":
        (record,) = lake.records(release_id)
        return cls(lake, release_id, record.cutoff)
