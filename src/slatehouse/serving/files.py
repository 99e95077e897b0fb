"""Exports to Parquet, JSON Lines and CSV. Each file is replaced by one rename."""

from contextlib import ExitStack
from pathlib import Path

from slatehouse.lake.database import quote_name, quote_text
from slatehouse.lake.files import replacing
from slatehouse.lake.table import Column
from slatehouse.serving.edition import EXPORTED, Edition
from slatehouse.spreadsheets import FORMULA_START, SIGNED_NUMBER

FORMATS = {"parquet": "format parquet", "jsonl": "format json", "csv": "format csv, header"}


def exported_files(folder: Path, suffix: str) -> list[Path]:
    return [folder / f"{table.name}.{suffix}" for table in EXPORTED]


def write_files(edition: Edition, folder: Path, suffix: str) -> None:
    cell = _for_spreadsheet if suffix == "csv" else lambda column: quote_name(column.name)
    options = f"{FORMATS[suffix]}, use_tmp_file false"
    paths = exported_files(folder, suffix)
    with ExitStack() as renames:
        for (table, view), path in zip(EXPORTED.items(), paths, strict=True):
            scratch = quote_text(str(renames.enter_context(replacing(path))))
            columns = ", ".join(map(cell, table.columns))
            edition.database.connection.execute(
                f"copy (select {columns} from {view}) to {scratch} ({options})"
            )


def _for_spreadsheet(column: Column) -> str:
    name = quote_name(column.name)
    if column.type != "varchar":
        return name
    is_formula = (
        f"regexp_matches({name}, {quote_text(FORMULA_START)})"
        f" and not regexp_full_match({name}, {quote_text(SIGNED_NUMBER)})"
    )
    return f"case when {is_formula} then '''' || {name} else {name} end as {name}"
