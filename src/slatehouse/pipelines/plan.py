"""Which releases a command builds."""

from datetime import UTC, date, datetime, timedelta

from slatehouse.errors import UserError
from slatehouse.lake.days import end_of
from slatehouse.lake.release import known_for_release, policy_of
from slatehouse.pipelines.launch import Launcher


def run_newest(launcher: Launcher) -> datetime:
    """Build the newest night, after the one before it if that has no release to evaluate."""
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
    if known.first_at < previous and (previous, policy_of(project.settings)) not in built:
        launcher.night(previous, may_go_live=False)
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
