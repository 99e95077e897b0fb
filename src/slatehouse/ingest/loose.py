"""Reads a table that is handed to a command, and is not one of the project's inputs."""

from collections.abc import Sequence
from pathlib import Path

import duckdb

from slatehouse.errors import UserError
from slatehouse.ingest.columns import squash
from slatehouse.ingest.parquet import column_types
from slatehouse.ingest.reading import Header, Original, read_file
from slatehouse.ingest.sources import UnfinishedFileError, find_files
from slatehouse.ingest.values import read_column
from slatehouse.lake.database import Database, parquet_source, quote_name
from slatehouse.lake.table import Column


def named_files(path: str) -> list[Path]:
    """The files that a file name, folder or glob on the command line stands for."""
    # A file named outright may be in the lake, which searches leave out.
    if files := [Path(path)] if Path(path).is_file() else find_files(Path.cwd(), path):
        return files
    raise UserError(f"No file matches {path}.")


def select_from(
    database: Database,
    files: Sequence[Path],
    columns: Sequence[Column],
    scratch: Path,
    day_first: bool | None = None,
) -> str:
    """A select of these columns, in our types, that holds while `scratch` does.

    A required column must be present. A value that cannot be read is null, and sets its row's
    `is_unreadable`.
    """
    return " union all ".join(
        _select_one(database, file, columns, Original(scratch / str(number)), day_first)
        for number, file in enumerate(files)
    )


def _select_one(
    database: Database,
    file: Path,
    columns: Sequence[Column],
    original: Original,
    day_first: bool | None,
) -> str:
    required = [column.name for column in columns if column.is_required]
    try:
        read_file(database, file, Header(set(map(squash, required))), original)
        rows = f"from {parquet_source([original.rows])}"
        types = column_types(database, rows)
    except (UnfinishedFileError, duckdb.Error) as error:
        raise UserError(f"Cannot read {file}: {error}") from None
    except UserError as error:
        raise UserError(f"{file} {error}") from None
    if original.unreadable_lines.exists():
        broken = database.select(f"from {parquet_source([original.unreadable_lines])}")
        if len(broken):
            raise UserError(f"{file} has {len(broken):,} unreadable lines: {broken.row(0)}")
    present = {squash(name): name for name in types}
    if missing := [name for name in required if squash(name) not in present]:
        raise UserError(f"{file} has no column {', '.join(missing)}. It has {list(types)}.")

    outputs, unreadable = [], ["false"]
    for column in columns:
        value = "null"
        if theirs := present.get(squash(column.name)):
            reading = read_column(column, f"source.{quote_name(theirs)}", types[theirs], day_first)
            value = reading.value
            unreadable.append(f"(({value}) is null and {reading.is_given})")
        outputs.append(f"cast({value} as {column.type}) as {quote_name(column.name)}")
    outputs.append(f"coalesce({' or '.join(unreadable)}, false) as is_unreadable")
    return f"select {', '.join(outputs)} {rows} as source"
