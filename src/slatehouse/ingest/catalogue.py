"""Keeps every version of the items and the users, so that an edit does not change the past."""

from datetime import UTC, datetime
from pathlib import Path

from slatehouse.ingest.columns import REQUIRED
from slatehouse.ingest.deliveries import Deliveries
from slatehouse.ingest.intake import Intake
from slatehouse.ingest.ledger import Edit
from slatehouse.ingest.parquet import column_types, write_select
from slatehouse.lake.database import Database, parquet_source, quote_name
from slatehouse.lake.store import Lake
from slatehouse.lake.table import Table
from slatehouse.lake.tables.inputs import ITEMS


def versions_file(lake: Lake, table: Table) -> Path:
    return lake.folder(table) / "part-0.parquet"


def note_edit(database: Database, lake: Lake, intake: Intake, logs: list[Deliveries]) -> None:
    """Record the catalogue files that have changed, and when, on the clock of the logs."""
    changes = [
        (arrival.previous_digest, arrival.digest)
        for arrival in intake.arrivals
        if arrival.is_new_content or arrival.previous_digest
    ]
    if not changes:
        return
    newest = []
    for source in logs:
        last_day = max(source.account.delivered_days(), default=None)
        deliveries = source.account.deliveries.values()
        source.mount(database, "delivered", [d for d in deliveries if last_day in d.rows_by_day])
        newest += database.execute("select max(__at) from delivered having count(*) > 0").fetchall()
    intake.deliveries.account.edits.append(
        Edit(
            replaced_by_new=changes,
            present=sorted(intake.present_digests()),
            ingested_at=min(max(newest)[0].astimezone(UTC), datetime.now(UTC)) if newest else None,
            published_cutoff=max((release.cutoff for release in lake.published()), default=None),
        )
    )


def write_versions(database: Database, lake: Lake, source: Deliveries, edits_applied: int) -> int:
    """Apply the edits after the first `edits_applied`. Returns the number of repeated rows."""
    table, account, path = source.table, source.account, versions_file(lake, source.table)
    (key,) = REQUIRED[table.name]
    # Users go through the query for items, and are never unlisted.
    borrowed = "" if table is ITEMS else ", true as is_listed"
    database.mount(table, [path] if edits_applied else [], "stored")
    database.execute(
        f"create or replace table versions as select *{borrowed}, {key} as __id from stored"
    )
    repeats = 0
    for number, edit in enumerate(account.edits[edits_applied:], start=edits_applied):
        repeats += _apply(database, source, edit, is_first=number == 0)

    declared = [column.name for column in table.columns]
    further = sorted(set(column_types(database, "versions")) - {*declared, "__id", "is_listed"})
    listed = ", ".join(map(quote_name, declared + further))
    select = f"select {listed} from versions order by {key}, known_from nulls first"
    account.versions = write_select(database, select, path)
    account.edits_applied = len(account.edits)
    return repeats


def _apply(database: Database, source: Deliveries, edit: Edit, is_first: bool) -> int:
    table, deliveries = source.table, source.account.deliveries
    (key,) = REQUIRED[table.name]
    parts = ["select *, 'stored' as __role, 0 as __order from versions"]
    for number, (old, new) in enumerate(edit.replaced_by_new):
        for role, digest in (("replaced", old), ("new", new)):
            if digest:
                cleaned = parquet_source([source.archive.cleaned(deliveries[digest])])
                parts.append(
                    f"select * exclude (__reason, __row), {key} as __id, '{role}' as __role,"
                    f" __reason is null as __is_usable, {number} as __file,"
                    f" row_number() over () as __order from {cleaned}"
                )
    # One union gives a further column the same type in every row, so that rows can be compared.
    rows = " union all by name ".join(f"({part})" for part in parts)
    database.connection.execute(f"create or replace view every_row as {rows}")
    names = [
        name
        for name in column_types(database, "every_row")
        if name not in ("updated_at", "known_from", "is_listed") and not name.startswith("__")
    ]
    content = f"hash({', '.join(map(quote_name, names))})"
    published = "published_at" if table is ITEMS else "null::timestamptz"
    database.connection.execute(
        f"create or replace table compared_rows as select *, {content} as __content,"
        f" {published} as __published_at from every_row"
    )
    present = parquet_source([source.archive.cleaned(deliveries[d]) for d in edit.present])
    database.connection.execute(
        f"create or replace view present_ids as select {key} as __id from {present}"
    )
    database.create_table(
        "ingest/versions",
        is_first=is_first,
        may_unlist=table is ITEMS and not source.settings.items.deltas,
        ingested_at=edit.ingested_at,
        published_cutoff=edit.published_cutoff,
    )
    return int(database.row("ingest/repeated_versions")[0])
