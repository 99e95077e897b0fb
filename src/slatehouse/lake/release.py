"""A release: its identity, where its tables are staged, and its record."""

import hashlib
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import polars as pl

from slatehouse.config.settings import RELEASE_SETTINGS, Settings
from slatehouse.errors import UserError
from slatehouse.lake.cutoff import Known
from slatehouse.lake.database import Database
from slatehouse.lake.records import ReleaseRecord, Status
from slatehouse.lake.store import Lake
from slatehouse.lake.table import Table
from slatehouse.lake.tables.journal import RELEASES

# In a release's models once a user is forgotten, so that no later fit starts from them.
NO_WARM_START = "no_warm_start"


def policy_of(settings: Settings) -> str:
    """Names the settings that shape a release."""
    return "slatehouse-" + short_digest(settings.model_dump_json(include=set(RELEASE_SETTINGS)))


def known_for_release(lake: Lake, cutoff: datetime) -> Known:
    """Refuses a cutoff at which no release can be built."""
    # Once live, a release from the future would shut out every real night before it.
    if cutoff > datetime.now(UTC):
        raise UserError(f"The cutoff {cutoff.isoformat()} is still to come.")
    known = Known(lake, cutoff)
    if not known.has_logs:
        raise UserError(f"The logs hold nothing from before {cutoff:%Y-%m-%d %H:%M:%S} UTC.")
    return known


@dataclass
class Release:
    lake: Lake
    release_id: str
    cutoff: datetime
    parent_id: str | None
    is_published: bool
    is_refresh: bool = False

    @classmethod
    def at(cls, lake: Lake, cutoff: datetime, refreshing: str | None = None) -> "Release":
        """The release for a cutoff. The same rows, settings and parent give the same id.

        One that is `refreshing` a night has that night as its parent, and fits no models.
        """
        known = known_for_release(lake, cutoff)
        earlier = [r for r in lake.published() if r.cutoff < cutoff and not r.is_rolled_back]
        parent_id = refreshing or (earlier[-1].release_id if earlier else None)
        rows = known.database.row("cutoff/fingerprint")
        identity = (cutoff, rows, policy_of(lake.settings), parent_id, version("slatehouse"))
        arms = [(name, plan.serving()) for name, plan in lake.settings.running_at(cutoff).items()]
        text = " ".join(map(str, [*identity, *arms, *(["refresh"] if refreshing else [])]))
        release_id = f"{cutoff:%Y%m%dT%H%M%SZ}-{short_digest(text)}"
        is_published = any(record.status == "published" for record in lake.records(release_id))
        return cls(lake, release_id, cutoff, parent_id, is_published, refreshing is not None)

    @classmethod
    def of(cls, lake: Lake, record: ReleaseRecord) -> "Release":
        identity = (record.release_id, record.cutoff, record.parent_id)
        return cls(lake, *identity, is_published=True, is_refresh=record.is_refresh)

    @cached_property
    def known(self) -> Known:
        return Known(self.lake, self.cutoff)

    @property
    def staging(self) -> Path:
        return self.lake.root / "_staging" / self.release_id

    @property
    def models(self) -> Path:
        """Fitted models. They are used only once the release's record says it is published."""
        return self.lake.models_folder(self.release_id)

    @property
    def parent_models(self) -> Path | None:
        folder = self.lake.models_folder(self.parent_id) if self.parent_id else None
        return None if folder is None or (folder / NO_WARM_START).exists() else folder

    def folder(self, table: Table) -> Path:
        """Where a table of this release is now: in staging until it is published."""
        if self.is_published:
            return self.lake.folder(table, self.release_id)
        return self.staging / table.name

    def files(self, table: Table) -> list[Path]:
        return sorted(self.folder(table).glob("*.parquet"))

    def clear(self, table: Table) -> None:
        shutil.rmtree(self.folder(table), ignore_errors=True)

    def write(
        self,
        table: Table,
        rows: str | pl.DataFrame,
        database: Database | None = None,
        part: str = "part-0",
    ) -> int:
        """Write a frame, or a table or view in `database`, as one file of the release's table."""
        path = self.folder(table) / f"{part}.parquet"
        return (database or self.lake.connect()).write(table, rows, path, self._stamp)

    def journal(self, table: Table, rows: pl.DataFrame, part: str = "part-0") -> None:
        """Write rows that are visible at once, whatever becomes of the release."""
        path = self.lake.folder(table, self.release_id) / f"{part}.parquet"
        self.lake.connect().write(table, rows, path, self._stamp)

    def record(self, status: Status, note: str | None) -> None:
        """Recording `published` is the one step that makes the release's tables visible."""
        row = {
            "status": status,
            "recorded_at": datetime.now(UTC),
            "is_refresh": self.is_refresh,
            "is_rolled_back": False,
            "parent_id": self.parent_id,
            "policy": policy_of(self.lake.settings),
            "settings": self.lake.settings.model_dump_json(),
            "note": note,
        }
        self.journal(RELEASES, pl.DataFrame([row]))
        self.is_published = status == "published"

    @property
    def _stamp(self) -> dict[str, object]:
        return {"release_id": self.release_id, "cutoff": self.cutoff}


def short_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]
