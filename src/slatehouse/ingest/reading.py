"""Keeps a source file's rows as Parquet, under its own column names and uninterpreted."""

import csv
import glob
import io
import json
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from slatehouse.config.inputs import Input
from slatehouse.errors import UserError
from slatehouse.ingest.columns import familiar_names, squash
from slatehouse.ingest.layouts import reader_for
from slatehouse.ingest.parquet import write_select
from slatehouse.ingest.sources import UnfinishedFileError, open_content
from slatehouse.lake.database import Database, quote_name, quote_text, read_sql
from slatehouse.lake.files import replacing
from slatehouse.lake.table import Table

MAX_LINE_BYTES = 2_000_000
MAX_COLUMNS = 2000
_HEADER_WITHIN_LINES = 50
_PARQUET_MARK = b"PAR1"


@dataclass(frozen=True)
class Original:
    """The lake's copy of a source file."""

    folder: Path

    @property
    def rows(self) -> Path:
        """Written last, and absent if the file named no columns."""
        return self.folder / "rows.parquet"

    @property
    def unreadable_lines(self) -> Path:
        return self.folder / "unreadable_lines.parquet"


@dataclass(frozen=True)
class Header:
    """How to find the column names of delimited text."""

    familiar_names: set[str]
    fixed_names: Sequence[str] = ()
    """For tab-separated files that have no header and no quoting."""


def header_for(table: Table, spec: Input) -> Header:
    reader = reader_for(table, spec)
    return Header(familiar_names(table, spec.columns), reader.fixed_names if reader else ())


def read_file(database: Database, file: Path, header: Header, original: Original) -> None:
    with open_content(file) as content:
        start = content.read(len(_PARQUET_MARK))
        content.seek(0)
        if not start:
            raise UnfinishedFileError("it is empty")
        if start == _PARQUET_MARK or ".parquet" in file.name.lower():
            with replacing(original.rows) as scratch, scratch.open("wb+") as copy:
                shutil.copyfileobj(content, copy)
                copy.seek(max(copy.tell() - len(_PARQUET_MARK), 1))
                if not _PARQUET_MARK.startswith(start):
                    raise UserError("is not a Parquet file.")
                if copy.read() != _PARQUET_MARK:
                    raise UnfinishedFileError("it has no Parquet footer yet")
            return
        # DuckDB takes only one kind of line end in a file; Python's text mode evens them out.
        text = original.folder / "text"
        original.folder.mkdir(parents=True, exist_ok=True)
        try:
            with text.open("w", encoding="utf-8", newline="\n") as plain:
                shutil.copyfileobj(io.TextIOWrapper(content, encoding="utf-8-sig"), plain)  # type: ignore[type-var]
            _read_text(database, text, ".json" in file.name.lower(), header, original)
        except UnicodeDecodeError as error:
            if error.reason == "unexpected end of data":
                raise UnfinishedFileError("it ends in the middle of a character") from None
            raise UserError(
                "is neither Parquet nor UTF-8 text. Save it as CSV, TSV or JSON Lines in UTF-8."
            ) from None
        finally:
            text.unlink(missing_ok=True)


def _read_text(
    database: Database, text: Path, is_json: bool, header: Header, original: Original
) -> None:
    with text.open(encoding="utf-8") as lines:
        head = list(islice(iter(lambda: lines.readline(MAX_LINE_BYTES), ""), _HEADER_WITHIN_LINES))
    if any(len(line) == MAX_LINE_BYTES for line in head):
        raise UserError(f"has a line longer than the limit of {MAX_LINE_BYTES:,} bytes.")
    opening = "".join(head).lstrip()[:1]
    if not opening:
        raise UnfinishedFileError("it is empty")
    with text.open("rb") as content:
        content.seek(max(text.stat().st_size - MAX_LINE_BYTES, 0))
        open_line = content.read().rpartition(b"\n")[2].decode(errors="ignore").strip()
    if is_json and opening == "[":
        raise UserError("is one JSON array. Write it as JSON Lines, with one object on each line.")
    if is_json or opening == "{":
        _read_json_lines(database, text, open_line, original)
    else:
        _read_delimited(database, text, head, open_line, header, original)


def _read_json_lines(database: Database, text: Path, open_line: str, original: Original) -> None:
    if open_line.startswith("{"):
        try:
            json.loads(open_line)
        except (ValueError, RecursionError):
            raise UnfinishedFileError("its last line is cut short") from None
    database.create_view("ingest/json_lines", path=glob.escape(str(text)), limit=MAX_LINE_BYTES)
    write_select(database, read_sql("ingest/unreadable_json_lines"), original.unreadable_lines)
    objects = "(select line from json_lines where is_object)"
    if not (fields := json_fields(database, objects, "line")):
        raise UserError("has no line that is a JSON object.")
    write_select(database, f"select {fields} from {objects}", original.rows)


def json_fields(
    database: Database, rows: str, column: str, leave_out: Sequence[str] = ()
) -> str | None:
    """A select item that spreads a column of JSON objects over one text column for each key."""
    found = database.connection.execute(
        f"select distinct unnest(json_keys({column})) from {rows} limit {MAX_COLUMNS + 1}"
    ).fetchall()
    keys = sorted(key for (key,) in found if key and key.lower() not in leave_out)
    _check_names(keys)
    structure = quote_text(json.dumps(dict.fromkeys(keys, "varchar")))
    return f"unnest(json_transform({column}, {structure}))" if keys else None


def _read_delimited(
    database: Database,
    text: Path,
    head: list[str],
    open_line: str,
    header: Header,
    original: Original,
) -> None:
    if header.fixed_names:
        separator, skipped, names, quote = "\t", 0, list(header.fixed_names), ""
    else:
        (separator, skipped, names), quote = _find_header(head, header.familiar_names), '"'
    _check_names([name for name in names if name])
    if open_line and quote not in open_line and open_line.count(separator) < len(names) - 1:
        raise UnfinishedFileError("its last line is cut short")

    types = ", ".join(f"c{index}: 'varchar'" for index in range(len(names)))
    cells = {name: f"nullif(trim(c{index}), '')" for index, name in enumerate(names) if name}
    source = (
        f"read_csv({quote_text(glob.escape(str(text)))}, auto_detect = false, header = false,"
        f" skip = {skipped}, columns = {{{types}}}, delim = '{separator}', quote = '{quote}',"
        f" escape = '{quote}', nullstr = ['', '\\N'], max_line_size = {MAX_LINE_BYTES},"
        " hive_partitioning = false, store_rejects = true)"
    )
    listed = ", ".join(f"{cell} as {quote_name(name)}" for name, cell in cells.items())
    # Files that were joined end to end repeat their header.
    is_header = " and ".join(
        f"{quote_name(name)} is not distinct from {quote_text(name)}" for name in cells
    )
    is_blank = f"coalesce({', '.join(map(quote_name, cells))}) is null"
    select = f"from (select {listed} from {source}) where not ({is_blank} or {is_header})"
    database.execute("drop table if exists reject_errors; drop table if exists reject_scans")
    with replacing(original.rows) as scratch:
        write_select(database, select, scratch)
        write_select(database, read_sql("ingest/unreadable_csv_lines"), original.unreadable_lines)


def _find_header(head: list[str], familiar_names: set[str]) -> tuple[str, int, list[str]]:
    """The separator, the number of lines up to and including the header, and its names.

    The header is the line with the most familiar names, else the first with several cells.
    """
    best = (-1, False, 0, 0), (",", 0, [""])
    for separator in ",;\t|":
        for number, line in enumerate(head, start=1):
            (cells,) = csv.reader(
                [line[: csv.field_size_limit()].rstrip("\n")],
                delimiter=separator,
                skipinitialspace=True,
            )
            names = [cell.strip() for cell in cells]
            filled = {squash(name) for name in names if name}
            rank = (len(filled & familiar_names), len(filled) > 1, -number, len(names))
            if filled and rank > best[0]:
                best = rank, (separator, number, names)
    (familiar, *_), (separator, number, names) = best
    if not familiar and any(name.isdigit() for name in names):
        raise UserError(f"seems to have no header: line {number} holds numbers. Add one.")
    return separator, number, names


def _check_names(names: Sequence[str]) -> None:
    if len(names) > MAX_COLUMNS:
        raise UserError(f"has more than the limit of {MAX_COLUMNS:,} columns.")
    for name, count in Counter(name.lower() for name in names).items():
        if count > 1:
            raise UserError(f"has {count} columns named {name!r}. Rename all but one.")
