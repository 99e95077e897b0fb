"""Where tables live, who may write them, and which releases count."""

import glob
import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path

from slatehouse.config.settings import Settings
from slatehouse.errors import UserError
from slatehouse.lake.database import Database, parquet_source, quote_text
from slatehouse.lake.files import replacing
from slatehouse.lake.table import Scope, Table
from slatehouse.lake.tables import TABLES
from slatehouse.lake.tables.journal import RELEASES
from slatehouse.lake.tables.release import RECOMMENDATIONS
from slatehouse.lake.views import VIEWS

FORMAT_VERSION = 1
LIVE_TABLE = "live_recommendations"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ReleaseRecord:
    release_id: str
    cutoff: datetime
    parent_id: str | None
    policy: str
    settings: str
    note: str | None


class Lake:
    def __init__(self, root: Path, settings: Settings) -> None:
        self.root = root
        self.settings = settings
        self.live_file = root / f"{LIVE_TABLE}.parquet"
        self._format_file = root / "format.json"
        if self._format_file.exists():
            version = json.loads(self._format_file.read_bytes())["format_version"]
            if version > FORMAT_VERSION:
                raise UserError(
                    f"{root} has lake format {version}, and this slatehouse reads up to "
                    f"{FORMAT_VERSION}. Upgrade slatehouse."
                )

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Be the only writer. A thread may nest this; readers never need it."""
        from filelock import FileLock, Timeout

        self.root.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.root / ".lock", is_singleton=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            log.warning("Another run is writing to %s. Waiting for it to finish.", self.root)
            lock.acquire()
        try:
            if not self._format_file.exists():
                with replacing(self._format_file) as scratch:
                    scratch.write_text(json.dumps({"format_version": FORMAT_VERSION}))
            yield
        finally:
            lock.release()

    def connect(self) -> Database:
        """A connection with no table in view."""
        return Database(self.settings.timezone, self.root / "_spill")

    def open(self, names: Iterable[str] = (*TABLES, LIVE_TABLE, *VIEWS)) -> Database:
        """A connection on which these tables and views go by their bare names."""
        database = self.connect()
        published = self.published()
        for name in dict.fromkeys(n for name in names for n in (*VIEWS.get(name, ()), name)):
            if name in VIEWS:
                database.create_view(f"views/{name}")
            elif name == LIVE_TABLE:
                paths = [self.live_file] if self.live_file.exists() else []
                database.mount(RECOMMENDATIONS, paths, name)
            elif name == RELEASES.name:
                database.mount(RELEASES, self.files(RELEASES), "recorded_releases")
                database.create_view("lake/releases", live_release_id=self.live_release_id())
            elif (table := TABLES[name]).scope is Scope.RELEASE:
                paths = [path for r in published for path in self.files(table, r.release_id)]
                database.mount(table, paths + sorted(self.outside_folder(table).glob("*.parquet")))
            else:
                database.mount(table, self.files(table))
        return database

    def folder(self, table: Table, release_id: str | None = None) -> Path:
        folder = self.root / table.name
        return folder / f"release={release_id}" if release_id else folder

    def outside_folder(self, table: Table) -> Path:
        """For rows about another system's lists, which come and go with no release."""
        return self.folder(table) / "outside" / "release=none"

    def files(self, table: Table, release_id: str | None = None) -> list[Path]:
        return sorted(self.folder(table, release_id).rglob("*.parquet"))

    def day_file(self, table: Table, day: date) -> Path:
        """Logs have one file a day, in the project's time zone."""
        return self.folder(table) / f"day={day.isoformat()}" / "part-0.parquet"

    def day_files(self, table: Table) -> dict[date, Path]:
        return {
            date.fromisoformat(p.parent.name.removeprefix("day=")): p for p in self.files(table)
        }

    def published(self) -> list[ReleaseRecord]:
        """For each cutoff, oldest first, the latest release that passed its gates."""
        return self._published_among(self.files(RELEASES))

    def live_record(self) -> ReleaseRecord:
        release_id = self.live_release_id()
        if release_id is None:
            raise UserError("No release is live yet. Build one with `slatehouse run`.")
        return self._published_among(self.files(RELEASES, release_id))[0]

    def _published_among(self, records: list[Path]) -> list[ReleaseRecord]:
        database = self.connect()
        database.mount(RELEASES, records)
        database.create_view("lake/published_releases")
        return [
            ReleaseRecord(release_id, cutoff.astimezone(UTC), *rest)
            for release_id, cutoff, *rest in database.execute("from published_releases").fetchall()
        ]

    def live_release_id(self) -> str | None:
        """The live file names its own release, so the two cannot disagree."""
        if not self.live_file.exists():
            return None
        ((release_id,),) = (
            self.connect()
            .execute(
                "select decode(value) from parquet_kv_metadata($path) where key = 'release_id'",
                path=glob.escape(str(self.live_file)),
            )
            .fetchall()
        )
        return str(release_id)

    @contextmanager
    def going_live(self, release_id: str) -> Iterator[None]:
        """Copy a release's recommendations now, and make them live by a rename after the block."""
        source = parquet_source(self.files(RECOMMENDATIONS, release_id))
        stamp = f"kv_metadata {{release_id: {quote_text(release_id)}}}"
        with replacing(self.live_file) as scratch:
            target = f"{quote_text(str(scratch))} (format parquet, use_tmp_file false, {stamp})"
            self.connect().execute(f"copy (from {source}) to {target}")
            yield
