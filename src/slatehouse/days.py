"""Days and instants. Instants are kept in UTC, where arithmetic ignores daylight saving."""

from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from slatehouse.errors import UserError


def end_of(day: date, zone: ZoneInfo) -> datetime:
    """The midnight that ends a day, which is that night's cutoff."""
    return datetime.combine(day + timedelta(days=1), time(), zone).astimezone(UTC)


def day_of(cutoff: datetime, zone: ZoneInfo) -> date:
    """The day that a cutoff ends or falls in."""
    return (cutoff - timedelta(microseconds=1)).astimezone(zone).date()


def parse_instant(text: str, zone: ZoneInfo) -> datetime:
    try:
        instant = datetime.fromisoformat(text)
    except ValueError:
        raise UserError(f"{text!r} is not an ISO time such as 2024-03-01T00:00:00Z.") from None
    return instant.replace(tzinfo=instant.tzinfo or zone).astimezone(UTC)
