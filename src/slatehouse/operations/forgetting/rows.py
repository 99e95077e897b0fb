"""Deletes users' rows from the ingested files and from every table."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from slatehouse.ingest.deliveries import Deliveries
from slatehouse.ingest.ledger import Archive, Delivery
from slatehouse.ingest.parquet import column_types, write_select
from slatehouse.ingest.run import finish_ingest
from slatehouse.lake.database import Database, parquet_source
from slatehouse.lake.store import Lake
from slatehouse.lake.tables.inputs import EVENTS, IMPRESSIONS, INPUTS, USERS
from slatehouse.project import Project

_IS_THEIRS = "coalesce(list_contains($user_ids, user_id), false)"


def erase_inputs(project: Project, user_ids: Sequence[str]) -> int:
    """Clean the files that held them again, and rewrite their days. Returns the rows deleted."""
    lake, archive = project.lake, Archive(project.lake)
    archive.forgotten.add(user_ids)
    ledger, database = archive.load(table.name for table in INPUTS), lake.connect()
    deleted = 0
    for table in (IMPRESSIONS, EVENTS):
        for day, path in lake.day_files(table).items():
            if count := _count(database, path, user_ids):
                ledger.accounts[table.name].days_owed.add(day)
                deleted += count
    if count := sum(_count(database, path, user_ids) for path in lake.files(USERS)):
        ledger.accounts[USERS.name].edits_applied = 0
        deleted += count

    for table in INPUTS:
        source = Deliveries(table, project.settings, archive, ledger.accounts[table.name])
        for delivery in list(source.account.deliveries.values()):
            _clean_again(database, source, delivery, user_ids)
    archive.mark_untidy()
    archive.save(ledger)
    finish_ingest(project)
    # This takes with it whatever a refused or killed run had copied.
    archive.tidy(archive.load(table.name for table in INPUTS))
    return deleted


def _clean_again(
    database: Database, source: Deliveries, delivery: Delivery, user_ids: Sequence[str]
) -> None:
    archive = source.archive
    count = _count(database, archive.cleaned(delivery), user_ids)
    original = archive.original(delivery.digest)
    had_rows = archive.forgotten.drop_from(
        database, original, source.table, source.spec, delivery.matched
    )
    if not count and not had_rows:
        return
    if delivery.kept_rows is not None:
        # Or rows that a later file replaced would move up into their places.
        delivery = delivery.model_copy(update={"kept_rows": delivery.kept_rows - count})
    archive.rejected(delivery).unlink(missing_ok=True)
    source.account.deliveries[delivery.digest] = source.clean(database, delivery)


def erase_built_tables(lake: Lake, user_ids: Sequence[str]) -> int:
    """From every Parquet file that has users, whichever table it is of. Returns rows deleted."""
    lake.clear_unpublished()
    for spilled in lake.root.glob("_spill-*"):
        shutil.rmtree(spilled, ignore_errors=True)
    for scratch in list(lake.root.rglob(".*.partial")):
        shutil.rmtree(scratch) if scratch.is_dir() else scratch.unlink(missing_ok=True)

    database, deleted = lake.connect(), 0
    for path in sorted(lake.root.glob("*/**/*.parquet")):
        is_input = path.relative_to(lake.root).parts[0] == "_ingest"
        if not is_input and (count := _count(database, path, user_ids)):
            others = f"from {parquet_source([path])} where not {_IS_THEIRS}"
            write_select(database, others, path, user_ids=user_ids)
            deleted += count
    return deleted


def _count(database: Database, path: Path, user_ids: Sequence[str]) -> int:
    rows = f"from {parquet_source([path])}"
    if column_types(database, rows).get("user_id") != "VARCHAR":
        return 0
    counting = f"select count(*) {rows} where {_IS_THEIRS}"
    return int(database.execute(counting, user_ids=user_ids).fetchall()[0][0])
