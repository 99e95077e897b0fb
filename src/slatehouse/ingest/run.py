"""Brings the lake's impressions, events, items and users up to date with the source files."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, field

import duckdb

from slatehouse.errors import SlatehouseError, UserError
from slatehouse.ingest.catalogue import note_edit, versions_file, write_versions
from slatehouse.ingest.corrections import apply_corrections
from slatehouse.ingest.days import check_span, owe_days, table_recipes
from slatehouse.ingest.deliveries import Deliveries
from slatehouse.ingest.intake import Intake
from slatehouse.ingest.ledger import Archive, Delivery, Ledger
from slatehouse.ingest.logs import LogWriter
from slatehouse.lake.database import Database
from slatehouse.lake.tables.inputs import INPUTS
from slatehouse.project import Project

log = logging.getLogger(__name__)


@dataclass
class IngestSummary:
    rows: dict[str, int] = field(default_factory=dict)
    """All the rows of each table. The other counts are of this run alone."""
    files_read: int = 0
    files_waiting: int = 0
    duplicates_dropped: int = 0
    rows_rejected: int = 0
    days_rewritten: int = 0


def ingest(project: Project) -> IngestSummary:
    """Ingest what is new. Bad input raises `UserError` and changes only `rejected_rows`."""
    if not (project.settings.impressions.path or project.settings.events.path):
        raise UserError("Set impressions.path or events.path in slatehouse.toml.")
    with project.lake.writing():
        try:
            return _Run(project).run()
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            raise SlatehouseError(
                f"Ingesting failed, and the next run will resume: {error}"
            ) from None


def finish_ingest(project: Project, reading: Collection[str] = ()) -> None:
    """Write what the tables are owed, looking for new files only of the inputs so named."""
    unread = {
        table.name: getattr(project.settings, table.name).model_copy(update={"path": None})
        for table in INPUTS
        if table.name not in reading
    }
    with project.lake.writing():
        _Run(Project(project.root, project.settings.model_copy(update=unread))).write()


class _Run:
    def __init__(self, project: Project) -> None:
        self.lake = project.lake
        self.archive = Archive(self.lake)
        self.ledger = self._saved_ledger()
        self.sources = [
            Deliveries(table, project.settings, self.archive, self.ledger.accounts[table.name])
            for table in INPUTS
        ]
        self.logs, self.catalogues = self.sources[:2], self.sources[2:]
        self.intakes = [Intake(source, project.root) for source in self.sources]
        self.summary = IngestSummary()

    def _saved_ledger(self) -> Ledger:
        return self.archive.load(table.name for table in INPUTS)

    def write(self) -> None:
        self._owe_stale_tables()
        if self._has_work():
            self.archive.mark_untidy()
            database = self.lake.connect()
            with database.connection:
                self._take_in(database)
                self._write_tables(database)

    def run(self) -> IngestSummary:
        self.write()
        self.archive.tidy(self.ledger)

        for source in self.sources:
            account = source.account
            rows = account.versions + sum(day.rows for day in account.days.values())
            self.summary.rows[source.table.name] = rows
        waiting = {name: why for intake in self.intakes for name, why in intake.waiting().items()}
        self.summary.files_waiting = len(waiting)
        notes = [f"{name!r} waits for a later run: {why}." for name, why in waiting.items()]
        if not any(self.summary.rows[source.table.name] for source in self.logs):
            raise UserError("\n".join(["The logs have no rows yet.", *notes]))
        for note in notes:
            log.warning("%s", note)
        return self.summary

    def _owe_stale_tables(self) -> None:
        """Tables are stale if their settings have changed or their files have been deleted."""
        recipes = table_recipes(self.lake.settings)
        for source in self.logs:
            account, recipe = source.account, recipes[source.table.name]
            account.days_owed.update(
                day
                for day in account.days
                if account.table_recipe != recipe
                or not self.lake.day_file(source.table, day).exists()
            )
            account.table_recipe = recipe
        for source in self.catalogues:
            is_recleaned = source.account.cleaning_recipe != source.recipe
            if is_recleaned or not versions_file(self.lake, source.table).exists():
                source.account.edits_applied = 0

    def _has_work(self) -> bool:
        return any(intake.changed_files() for intake in self.intakes) or any(
            source.account.cleaning_recipe != source.recipe
            or source.account.days_owed
            or source.account.edits_applied < len(source.account.edits)
            for source in self.sources
        )

    def _take_in(self, database: Database) -> None:
        """Read and judge every new file. The saved ledger and the tables are not touched."""
        before = [_by_key(source) for source in self.logs]
        for intake in self.intakes:
            intake.take_in(database)
        for intake in self.intakes[:2]:
            apply_corrections(database, intake)
        cleaned = [delivery for intake in self.intakes for delivery in intake.cleaned]
        if refusals := [why for intake in self.intakes if (why := intake.refusal(database))]:
            self.archive.tidy(self._saved_ledger(), spared=cleaned)
            raise UserError("\n".join(refusals))
        impressions, events = self.logs
        check_span(impressions, events)

        changed = {}
        for source, old in zip(self.logs, before, strict=True):
            new = _by_key(source)
            changed[source.table.name] = [(old | new)[key] for key in old.keys() ^ new.keys()]
        owe_days(database, impressions, events, changed)
        for intake in self.intakes[2:]:
            note_edit(database, self.lake, intake, self.logs)
        self.summary.files_read = len({delivery.digest for delivery in cleaned})
        self.summary.rows_rejected = sum(delivery.rows_rejected for delivery in cleaned)

    def _write_tables(self, database: Database) -> None:
        # If this run dies, the next cannot tell which edits a table holds, so it applies them all.
        edited = [
            (source, source.account.edits_applied)
            for source in self.catalogues
            if source.account.edits_applied < len(source.account.edits)
        ]
        for source, _ in edited:
            source.account.edits_applied = 0
        self.archive.save(self.ledger)

        summary = self.summary
        summary.days_rewritten = len({day for s in self.logs for day in s.account.days_owed})
        writer = LogWriter(database, self.lake, *self.logs)
        writer.write_owed_days()
        summary.duplicates_dropped = writer.duplicates_dropped + sum(
            write_versions(database, self.lake, source, applied) for source, applied in edited
        )
        self.archive.save(self.ledger)
        log.info(
            "Ingested. Files read: %d, days written: %d, repeats dropped: %d, rows rejected: %d.",
            *(summary.files_read, summary.days_rewritten),
            *(summary.duplicates_dropped, summary.rows_rejected),
        )


def _by_key(source: Deliveries) -> dict[str, Delivery]:
    return {delivery.key: delivery for delivery in source.account.deliveries.values()}
