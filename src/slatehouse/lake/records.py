"""What is on record about a release, and which of several stands for a cutoff."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Status = Literal["published", "retired", "blocked", "failed"]


@dataclass(frozen=True)
class ReleaseRecord:
    release_id: str
    cutoff: datetime
    recorded_at: datetime
    status: Status
    is_refresh: bool
    is_rolled_back: bool
    parent_id: str | None
    policy: str
    settings: str
    note: str | None

    @property
    def night_id(self) -> str:
        """The release that fitted its models."""
        return self.parent_id if self.is_refresh and self.parent_id else self.release_id

    @property
    def has_passed(self) -> bool:
        return self.status in ("published", "retired")


def one_per_cutoff(records: Iterable[ReleaseRecord]) -> list[ReleaseRecord]:
    """The latest of each cutoff's releases, oldest cutoff first. One still in use is preferred."""
    ranked = sorted(
        records,
        key=lambda r: (
            r.cutoff,
            not r.is_refresh,
            r.status == "published",
            not r.is_rolled_back,
            r.recorded_at,
        ),
    )
    return list({record.cutoff: record for record in ranked}.values())
