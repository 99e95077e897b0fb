"""An in-memory DuckDB connection that runs the files in `sql/`."""

import glob
import re
import uuid
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from slatehouse.lake.table import Table

if TYPE_CHECKING:
    import polars as pl


@cache
def read_sql(name: str) -> str:
    """The text of `sql/<name>.sql`."""
    return files("slatehouse").joinpath(f"sql/{name}.sql").read_text(encoding="utf-8")


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quote_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def parquet_source(paths: Sequence[Path]) -> str:
    """A table expression over exactly these files, whatever their names hold."""
    listed = ", ".join(quote_text(glob.escape(str(path))) for path in paths)
    return f"read_parquet([{listed}], union_by_name = true, hive_partitioning = false)"


def _used(statement: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    named = re.findall(r"\$(\w+)", re.sub(r"(?m)^\s*--.*$", "", statement))
    return {name: value for name, value in parameters.items() if name in named}


class Database:
    """Query files are named by their path under `sql/`. Parameters they do not use are ignored."""

    def __init__(self, timezone: str, spill_folder: Path) -> None:
        self._timezone, self._spill_folder = timezone, spill_folder

    @cached_property
    def connection(self) -> duckdb.DuckDBPyConnection:
        connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "python_enable_replacements": False,
                # Files are replaced in place, within the resolution of the cache's timestamps.
                "enable_external_file_cache": False,
                "temp_directory": f"{self._spill_folder}-{uuid.uuid4().hex}",
            }
        )
        connection.execute("set enable_progress_bar = false")
        connection.execute(f"set timezone = {quote_text(self._timezone)}")
        return connection

    def spill_beyond(self, memory_gb: float) -> None:
        """Only for joins, sorts and plain aggregates. Those that gather lists fail instead."""
        self.connection.execute(f"set memory_limit = '{memory_gb}GiB'")

    def execute(self, statement: str, **parameters: Any) -> duckdb.DuckDBPyConnection:
        return self.connection.execute(statement, _used(statement, parameters))

    def frame(self, query: str, **parameters: Any) -> "pl.DataFrame":
        return self.select(read_sql(query), **parameters)

    def select(self, statement: str, **parameters: Any) -> "pl.DataFrame":
        import polars as pl

        result = self.connection.sql(statement, params=_used(statement, parameters))
        return pl.DataFrame(result.to_arrow_table())

    def row(self, query: str, **parameters: Any) -> tuple[Any, ...]:
        """The result of a query that returns one row."""
        (row,) = self.execute(read_sql(query), **parameters).fetchall()
        return row

    def may_repeat(self, rows: str, columns: Sequence[str]) -> bool:
        """False if no two rows agree on these columns. Sorting hashes is several times quicker
        than grouping text.
        """
        select = f"select hash({', '.join(map(quote_name, columns))}) as key from {rows}"
        hashes = self.connection.sql(select).fetchnumpy()["key"]
        hashes.sort()
        return bool((hashes[1:] == hashes[:-1]).any())

    def create_table(self, query: str, **parameters: Any) -> None:
        """Keep a query's result as a table named after its file."""
        name = query.rpartition("/")[2]
        self.execute(f"create or replace table {name} as {read_sql(query)}", **parameters)

    def create_view(self, query: str, **parameters: Any) -> None:
        """Define a view named after its file. Views cannot bind values, so variables hold them."""
        name = query.rpartition("/")[2]
        for parameter, value in parameters.items():
            self.connection.execute(f"set variable {name}_{parameter} = ?", [value])
        select = re.sub(r"\$(\w+)", rf"getvariable('{name}_\1')", read_sql(query))
        self.connection.execute(f"create or replace view {name} as {select}")

    def register(self, name: str, frame: "pl.DataFrame") -> None:
        self.connection.register(name, frame.to_arrow())

    def mount(self, table: Table, paths: Sequence[Path], name: str | None = None) -> None:
        """Show Parquet files as a view that has every declared column, even with no files."""
        blanks = ", ".join(f"null::{c.type} as {quote_name(c.name)}" for c in table.columns)
        select = f"select {blanks} where false"
        if paths:
            select = f"({select}) union all by name (from {parquet_source(paths)})"
        self.connection.execute(f"create or replace view {name or table.name} as {select}")

    def write(
        self,
        table: Table,
        rows: "str | pl.DataFrame",
        path: Path,
        constants: Mapping[str, Any] | None = None,
    ) -> int:
        """Replace `path` with the declared columns of a frame, or of the table or view so named.

        Optional columns that the rows lack are null. Returns the number of rows.
        """
        from slatehouse.lake.frames import write_frame

        frame = self.select(f"from {rows}") if isinstance(rows, str) else rows
        write_frame(table, frame, path, constants or {})
        return len(frame)
