"""Exports to PostgreSQL, in one transaction."""

from collections.abc import Iterable

import polars as pl
import psycopg
from psycopg.sql import SQL, Composed, Identifier

from slatehouse.lake.table import Table
from slatehouse.serving.edition import EXPORTED, Edition

PASSING_FAULTS = (psycopg.OperationalError,)
CONNECT_SECONDS = 10
BATCH_ROWS = 100_000
_TYPES = {"varchar": "text", "double": "double precision"}


def write(edition: Edition, url: str, name: str) -> None:
    """Rows are replaced, not tables, so that readers never wait and grants and views survive."""
    with psycopg.connect(
        url, autocommit=True, connect_timeout=CONNECT_SECONDS, client_encoding="utf8"
    ) as connection:
        with connection.transaction():
            # Even `if not exists` needs the right to create schemas.
            if not connection.execute("select to_regnamespace(%s)", [name]).fetchall()[0][0]:
                connection.execute(SQL("create schema {}").format(Identifier(name)))
            for table, view in EXPORTED.items():
                _replace_rows(connection, Identifier(name, table.name), table, edition, view)
        # Giving space back would lock readers out, and the next export needs it anyway.
        vacuum = SQL("vacuum (analyze, truncate false) {}")
        for table in EXPORTED:
            connection.execute(vacuum.format(Identifier(name, table.name)))


def _listed(names: Iterable[str]) -> Composed:
    return SQL(", ").join(map(Identifier, names))


def _replace_rows(
    connection: psycopg.Connection, target: Identifier, table: Table, edition: Edition, view: str
) -> None:
    names = [column.name for column in table.columns]
    declared = SQL(", ").join(
        Identifier(column.name) + SQL(f" {_TYPES.get(column.type, column.type)}")
        for column in table.columns
    )
    key, columns = _listed(table.key), _listed(names)
    connection.execute(
        SQL("create table if not exists {} ({}, unique ({}))").format(target, declared, key)
    )
    # Shuts out other writers, and no reader.
    connection.execute(SQL("lock table {} in exclusive mode").format(target))
    connection.execute(SQL("delete from {}").format(target))
    statement = SQL("copy {} ({}) from stdin (format csv)").format(target, columns)
    with connection.cursor().copy(statement) as copy:
        for batch in edition.database.connection.table(view).to_arrow_reader(BATCH_ROWS):
            copy.write(pl.DataFrame(batch).select(names).write_csv(include_header=False))
