"""Writes a query's rows to Parquet, whatever their columns."""

from pathlib import Path
from typing import Any

from slatehouse.lake.database import Database, quote_text
from slatehouse.lake.files import replacing

# Bloom filters cost a fifth of the time to write, and whole scans never use them.
_OPTIONS = "format parquet, use_tmp_file false, write_bloom_filter false"


def write_select(database: Database, select: str, path: Path, **parameters: Any) -> int:
    """Replace `path` with the rows of a select. Returns their number."""
    with replacing(path) as scratch:
        target = f"{quote_text(str(scratch))} ({_OPTIONS})"
        ((count,),) = database.execute(f"copy ({select}\n) to {target}", **parameters).fetchall()
    return int(count)


def column_types(database: Database, select: str) -> dict[str, str]:
    described = database.connection.execute(f"describe {select}").fetchall()
    return {name: kind for name, kind, *_ in described}
