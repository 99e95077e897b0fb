"""Writes a frame as a declared table. Polars does this in a third of DuckDB's time."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from slatehouse.lake.files import replacing
from slatehouse.lake.table import Table

_TYPES: dict[str, pl.DataType] = {
    "bigint": pl.Int64(),
    "boolean": pl.Boolean(),
    "date": pl.Date(),
    "double": pl.Float64(),
    "float[]": pl.List(pl.Float32),
    "integer": pl.Int32(),
    "timestamptz": pl.Datetime("us", "UTC"),
    "varchar": pl.String(),
    "varchar[]": pl.List(pl.String),
}


def write_frame(table: Table, rows: pl.DataFrame, path: Path, constants: Mapping[str, Any]) -> None:
    absent = {c.name: None for c in table.columns if not c.is_required and c.name not in rows}
    filled = {
        name: pl.repeat(value, len(rows)) for name, value in (absent | dict(constants)).items()
    }
    typed = rows.select(
        filled.get(c.name, pl.col(c.name)).cast(_TYPES[c.type]).alias(c.name) for c in table.columns
    )
    # Through memory, because Polars would report a full disk as a fault in the file.
    content = io.BytesIO()
    typed.write_parquet(content, compression="snappy")
    with replacing(path) as scratch:
        scratch.write_bytes(content.getbuffer())
