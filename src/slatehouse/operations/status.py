"""How a project stands. It reads without the lock, so it answers while a run writes."""

import os
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from slatehouse.feedback.alerts import recent_alerts
from slatehouse.lake.records import ReleaseRecord
from slatehouse.lake.store import Lake
from slatehouse.lake.tables import TABLES
from slatehouse.lake.tables.inputs import EVENTS, IMPRESSIONS, INPUTS, REJECTED_ROWS
from slatehouse.lake.tables.journal import CHECK_RESULTS
from slatehouse.project import Project
from slatehouse.serving.exports import Exports


def status_of(project: Project) -> dict[str, Any]:
    lake = project.lake
    records, stamp = lake.records(), lake.live_stamp()
    live = next((r for r in records if r.release_id == stamp.get("release_id")), None)
    # A refresh that passes must not hide a night that is blocked.
    latest = {r.is_refresh: r for r in sorted(records, key=lambda record: record.recorded_at)}
    exports = Exports(project)
    days = [*lake.day_files(IMPRESSIONS), *lake.day_files(EVENTS)]
    return {
        "live": live and _live(lake, live) | {"withheld_slots": int(stamp["withheld_slots"])},
        "last_night": _attempt(lake, latest[False]) if False in latest else None,
        "last_refresh": _attempt(lake, latest[True]) if True in latest else None,
        "logs_through": max(days, default=None),
        "alerts": recent_alerts(lake)["message"].to_list(),
        "exports": [
            {
                "destination": str(destination),
                "release_id": held and held.release_id,
                "is_current": held is not None and held.edition == stamp.get("edition"),
            }
            for destination in dict.fromkeys([*exports.configured, *exports.held])
            for held in [exports.held.get(destination)]
        ],
        "retained_releases": sum(record.status == "published" for record in records),
        "disk_bytes": _disk_bytes(project),
    }


def age_hours(record: ReleaseRecord) -> float:
    return (datetime.now(UTC) - record.cutoff) / timedelta(hours=1)


def _live(lake: Lake, record: ReleaseRecord) -> dict[str, Any]:
    return {
        "release_id": record.release_id,
        "cutoff": record.cutoff,
        "age_hours": age_hours(record),
        "is_stale": age_hours(record) > lake.settings.schedule.stale_hours,
        "note": record.note,
    }


def _attempt(lake: Lake, record: ReleaseRecord) -> dict[str, Any]:
    database = lake.connect()
    database.mount(CHECK_RESULTS, lake.files(CHECK_RESULTS, record.release_id))
    gates = database.execute("select stage || ': ' || rule, passed from check_results").fetchall()
    return {
        "release_id": record.release_id,
        "status": "rolled back" if record.is_rolled_back else record.status,
        "recorded_at": record.recorded_at,
        "note": record.note,
        "gates_passed": sum(passed for _, passed in gates),
        "gates_failed": [name for name, passed in gates if not passed],
    }


def _disk_bytes(project: Project) -> dict[str, int]:
    lake = project.lake
    logs = [lake.root / "_ingest", *(lake.folder(table) for table in (*INPUTS, REJECTED_ROWS))]
    tables = [lake.folder(table) for table in TABLES.values() if lake.folder(table) not in logs]
    sizes = {
        "logs": sum(map(_size, logs)),
        "releases": sum(map(_size, tables)),
        "models": _size(lake.root / "_models"),
    }
    return sizes | {
        "other": max(_size(lake.root) - sum(sizes.values()), 0),
        "run_history": _size(project.dagster_home),
    }


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            # A run may remove a file between the listing and this.
            with suppress(FileNotFoundError):
                total += Path(parent, name).stat().st_size
    return total
