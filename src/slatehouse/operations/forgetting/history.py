"""Deletes the events that name users from the run history in a project's `.dagster/`.

Dagster can delete only whole runs, and leaves their checks and their bytes behind.
"""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

BUSY_SECONDS = 60
# Samples and error messages are in these. Materialisations never hold a user's id.
_SEARCHED = {
    "event_logs": (
        "event",
        "dagster_event_type is null or dagster_event_type like '%FAIL%'"
        " or dagster_event_type in ('STEP_UP_FOR_RETRY', 'ENGINE_EVENT')"
        " or (dagster_event_type = 'ASSET_CHECK_EVALUATION' and event like '%\"success\": false%')",
    ),
    "asset_check_executions": ("evaluation_event", "execution_status = 'FAILED'"),
}


def erase_events(dagster_home: Path, mention: re.Pattern[str]) -> None:
    for path in dagster_home.glob("history/runs/*.db"):
        with closing(sqlite3.connect(path, BUSY_SECONDS, isolation_level=None)) as database:
            database.create_function("mentions", 1, lambda text: bool(mention.search(text or "")))
            database.execute("pragma secure_delete = on")
            tables = {name for (name,) in database.execute("select name from sqlite_master")}
            for table in tables & _SEARCHED.keys():
                column, kinds = _SEARCHED[table]
                database.execute(f"delete from {table} where ({kinds}) and mentions({column})")
            if database.total_changes:
                database.execute("vacuum")
                database.execute("pragma wal_checkpoint(truncate)")
