"""What the UI shows of a table besides its schema."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import dagster as dg

from slatehouse.lake.database import quote_name
from slatehouse.lake.store import Lake
from slatehouse.lake.table import Column, Table

ROW_COUNT = "dagster/row_count"
PREVIEW_ROWS = 8
PREVIEW_CHARACTERS = 80
# The event log outlives the lake's rows, so nothing that could tell who a user is goes into it.
_PERSONAL = ("user_id", "slate_id", "cluster_id", "shown_at", "engaged_at")


def preview(lake: Lake, table: Table, paths: Sequence[Path]) -> dict[str, Any]:
    """The row count and a few rows. Those go in a table, since Markdown would run users' text."""
    if not paths:
        return {}
    columns = [c for c in table.own_columns if c.name not in _PERSONAL and "[" not in c.type]
    cells = ", ".join(map(_shortened, columns))
    database = lake.connect()
    database.mount(table, paths)
    rows = database.select(f"select {cells} from {table.name} limit {PREVIEW_ROWS}")
    schema = dg.TableSchema([dg.TableColumn(column.name, column.type) for column in columns])
    records = [dg.TableRecord(row) for row in rows.iter_rows(named=True)]
    return {
        ROW_COUNT: database.select(f"select count(*) from {table.name}").item(),
        "preview": dg.MetadataValue.table(records, schema),
    }


def _shortened(column: Column) -> str:
    name = quote_name(column.name)
    value = f"round({name}, 4)" if column.type == "double" else name
    return f"left({value}::varchar, {PREVIEW_CHARACTERS}) as {name}"
