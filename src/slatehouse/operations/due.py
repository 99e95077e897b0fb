"""Which nights are due: those that were missed, and those whose logs have come since."""

from datetime import date, datetime, timedelta

from slatehouse.days import day_of, end_of
from slatehouse.ingest.sources import find_sources, stamp_of
from slatehouse.lake.tables.inputs import EVENTS, IMPRESSIONS
from slatehouse.project import Project

_DAY = timedelta(days=1)


def missed_days(project: Project, before: date) -> list[date]:
    """The days between the newest published night and this one that no run has tried."""
    zone, settings = project.settings.zone, project.settings.schedule
    nights = [record for record in project.lake.records() if not record.is_refresh]
    built = [day_of(record.cutoff, zone) for record in nights if record.has_passed]
    tried = {record.cutoff for record in nights}
    return [
        day
        for day in (before - back * _DAY for back in range(settings.catch_up_nights, 0, -1))
        if day > max(built, default=date.max) and end_of(day, zone) not in tried
    ]


def ready_days(project: Project, now: datetime) -> dict[date, str]:
    """Ended days that still lack a release and are now worth a try, oldest first.

    Each comes with a key that changes when its files do, so that no state is tried twice.
    """
    lake, zone, config = project.lake, project.settings.zone, project.settings.schedule
    nights = [record for record in lake.records() if not record.is_refresh]
    built_until = max((record.cutoff for record in nights if record.has_passed), default=None)
    stopped_at = {record.cutoff: record.recorded_at for record in nights}
    logs = [pair for table in (IMPRESSIONS, EVENTS) for pair in lake.day_files(table).items()]
    today, ready = now.astimezone(zone).date(), {}
    for day in (today - back * _DAY for back in range(config.catch_up_nights + 1, 0, -1)):
        cutoff = end_of(day, zone)
        if built_until and cutoff <= built_until:
            continue
        # A late file for any earlier day may be what a blocked night lacked.
        written_at = max((path.stat().st_mtime for d, path in logs if d <= day), default=0)
        has_late_logs = cutoff in stopped_at and written_at > stopped_at[cutoff].timestamp()
        marker = config.ready_file and config.ready_file.replace("{day}", day.isoformat())
        markers = find_sources(project.root, marker) if marker else []
        if marker and not markers:
            continue
        if has_late_logs:
            ready[day] = f"{day} late {written_at}"
        elif markers:
            ready[day] = f"{day} ready {stamp_of(markers[0])}"
    return ready
