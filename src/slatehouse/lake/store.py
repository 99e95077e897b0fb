"""Where tables live, who may write them, and which releases count."""

import json
import logging
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, date
from pathlib import Path

from slatehouse.config.settings import Settings
from slatehouse.errors import UserError
from slatehouse.lake.database import Database, read_sql
from slatehouse.lake.files import replacing
from slatehouse.lake.records import ReleaseRecord, one_per_cutoff
from slatehouse.lake.table import Scope, Table
from slatehouse.lake.tables import TABLES
from slatehouse.lake.tables.journal import RELEASES
from slatehouse.lake.tables.release import FALLBACK_RECOMMENDATIONS, RECOMMENDATIONS, SIMILAR_ITEMS
from slatehouse.lake.views import VIEWS

FORMAT_VERSION = 1
LIVE_TABLE = "live_recommendations"
# Each is one file at the top of the lake.
LIVE_TABLES = {
    f"live_{table.name}": table
    for table in (RECOMMENDATIONS, FALLBACK_RECOMMENDATIONS, SIMILAR_ITEMS)
}

log = logging.getLogger(__name__)


class Lake:
    def __init__(self, root: Path, settings: Settings) -> None:
        self.root = root
        self.settings = settings
        self.live_files = {name: root / f"{name}.parquet" for name in LIVE_TABLES}
        self.live_file = self.live_files[LIVE_TABLE]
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

    def open(self, names: Iterable[str] = (*TABLES, *LIVE_TABLES, *VIEWS)) -> Database:
        """A connection on which these tables and views go by their bare names."""
        database = self.connect()
        shown = one_per_cutoff(record for record in self.records() if record.has_passed)
        for name in dict.fromkeys(n for asked in names for n in (*VIEWS.get(asked, ()), asked)):
            if name in VIEWS:
                database.create_view(f"views/{name}")
            elif name in LIVE_TABLES:
                path = self.live_files[name]
                database.mount(LIVE_TABLES[name], [path] if path.exists() else [], name)
            elif name == RELEASES.name:
                database.mount(RELEASES, self.files(RELEASES), "recorded_releases")
                database.create_view("lake/releases", live_release_id=self.live_release_id())
            elif (table := TABLES[name]).scope is Scope.RELEASE:
                paths = [path for r in shown for path in self.files(table, r.release_id)]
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

    def models_folder(self, release_id: str) -> Path:
        return self.root / "_models" / release_id

    def records(self, release_id: str | None = None) -> list[ReleaseRecord]:
        """Of every release, or of one, whatever became of it. Oldest first."""
        if not (paths := self.files(RELEASES, release_id)):
            return []
        database = self.connect()
        database.mount(RELEASES, paths)
        rows = database.execute(read_sql("lake/release_records")).fetchall()
        return [
            ReleaseRecord(name, cutoff.astimezone(UTC), recorded_at.astimezone(UTC), *rest)
            for name, cutoff, recorded_at, *rest in rows
        ]

    def amend(self, release_id: str, **values: object) -> None:
        """Change some columns of a release's record."""
        (path,), database = self.files(RELEASES, release_id), self.connect()
        database.mount(RELEASES, [path])
        database.write(RELEASES, RELEASES.name, path, values)

    def published(self) -> list[ReleaseRecord]:
        """For each cutoff, oldest first, the latest retained release that fitted its own models."""
        return one_per_cutoff(
            r for r in self.records() if r.status == "published" and not r.is_refresh
        )

    def live_record(self) -> ReleaseRecord:
        release_id = self.live_release_id()
        if release_id is None:
            raise UserError("No release is live yet. Build one with `slatehouse run`.")
        return self.records(release_id)[0]

    def live_release_id(self) -> str | None:
        """The live file names its own release, so the two cannot disagree."""
        return self.live_stamp().get("release_id")

    def live_stamp(self, name: str = LIVE_TABLE) -> dict[str, str]:
        """The `release_id`, `edition` and `withheld_slots` in a live file's footer."""
        import pyarrow.parquet as pq

        if not self.live_files[name].exists():
            return {}
        with self.live_files[name].open("rb") as live:
            footer = pq.read_metadata(live).metadata
        return {key.decode(): value.decode() for key, value in footer.items()}

    def clear_unpublished(self, also: str | None = None) -> None:
        """Remove what blocked, failed or killed runs left behind, and the release `also`."""
        kept = {record.release_id for record in self.records() if record.has_passed} - {also}
        folders = [*self.root.glob("_models/*")] + [
            folder
            for table in TABLES.values()
            if table.scope is Scope.RELEASE
            for folder in self.folder(table).glob("release=*")
        ]
        for folder in folders:
            if folder.name.removeprefix("release=") not in kept:
                shutil.rmtree(folder)
        shutil.rmtree(self.root / "_staging", ignore_errors=True)
