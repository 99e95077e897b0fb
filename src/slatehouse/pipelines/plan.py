"""Which releases a command builds."""

import logging
from datetime import UTC, date, datetime, timedelta

from slatehouse.days import day_of, end_of
from slatehouse.errors import GateError, UserError
from slatehouse.lake.release import known_for_release, policy_of
from slatehouse.operations.due import missed_days
from slatehouse.pipelines.launch import Launcher

log = logging.getLogger(__name__)


def run_newest(launcher: Launcher) -> datetime:
    """Build the newest night, after those missed and the one before it, which it evaluates."""
    project, now = launcher.project, datetime.now(UTC)
    zone, known = project.settings.zone, known_for_release(project.lake, now)
    last_ended = now.astimezone(zone).date() - timedelta(days=1)
    day = min(known.newest_at.astimezone(zone).date(), last_ended)
    cutoff, previous = end_of(day, zone), end_of(day - timedelta(days=1), zone)
    if known.first_at >= cutoff:
        raise UserError(
            "Every log row is from today, so no night has ended yet. "
            f"To build a release now: slatehouse run --as-of {now:%Y-%m-%dT%H:%M:%SZ}"
        )
    built = {(record.cutoff, record.policy) for record in project.lake.published()}
    earlier = {end_of(missed, zone) for missed in missed_days(project, day)}
    if (previous, policy_of(project.settings)) not in built:
        earlier.add(previous)
    for instant in sorted(instant for instant in earlier if known.first_at < instant):
        try:
            launcher.night(instant, may_go_live=False)
        except GateError:
            log.warning("A gate blocked the night of %s. Going on.", day_of(instant, zone))
    launcher.night(cutoff)
    return cutoff


def run_as_of(launcher: Launcher, cutoff: datetime) -> datetime:
    known_for_release(launcher.project.lake, cutoff)
    launcher.night(cutoff)
    return cutoff


def run_days(launcher: Launcher, first: date, last: date) -> datetime:
    zone = launcher.project.settings.zone
    for day in (first, last):
        known_for_release(launcher.project.lake, end_of(day, zone))
    for offset in range((last - first).days + 1):
        launcher.night(end_of(first + timedelta(days=offset), zone))
    return end_of(last, zone)
