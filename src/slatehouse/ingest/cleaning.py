"""Gives a file's rows our columns and types, and says what is wrong with the unusable ones."""

from collections.abc import Mapping
from dataclasses import dataclass

from slatehouse.config.inputs import Input
from slatehouse.errors import UserError
from slatehouse.ingest import columns, values
from slatehouse.ingest.layouts import reader_for
from slatehouse.ingest.parquet import column_types
from slatehouse.ingest.reading import Original, json_fields
from slatehouse.lake.database import Database, parquet_source, quote_name, quote_text, read_sql
from slatehouse.lake.table import Table
from slatehouse.lake.tables.inputs import ITEMS

# Outside these years a log time is a placeholder or a broken clock.
FIRST_YEAR, LAST_YEAR = 1990, 2099
MAX_REJECTED_ROW_CHARACTERS = 10_000


@dataclass(frozen=True)
class Cleaning:
    select: str
    """Our columns and the further ones, then `__reason` and `__row`, set on unusable rows."""
    matched: dict[str, str]
    further_types: dict[str, str]
    first_position: int | None


def mount_source(
    database: Database, table: Table, spec: Input, original: Original
) -> dict[str, str]:
    """Show a file as the view `source`, flattened if it has a layout. Returns its column types."""
    select = f"from {parquet_source([original.rows])}"
    if reader := reader_for(table, spec):
        present = column_types(database, select)
        blanks = "".join(
            f", null::varchar as {name}" for name in reader.optional if name not in present
        )
        database.connection.execute(f"create or replace view original as select *{blanks} {select}")
        select = f"from ({read_sql(f'ingest/layouts/{spec.format}_{table.name}')})"
        if "fields" in (flat := column_types(database, select)):
            fields = json_fields(database, f"({select})", "fields", leave_out=list(flat))
            select = f"select * exclude (fields), {fields or ''} {select}"
    database.connection.execute(f"create or replace view source as {select}")
    return column_types(database, "source")


def plan_cleaning(
    database: Database,
    table: Table,
    spec: Input,
    types: Mapping[str, str],
    earlier_match: Mapping[str, str],
    first_position: int | None,
) -> Cleaning:
    """How to clean the view `source`, whose columns have these types."""
    present = list(types)
    matched = columns.match_columns(table, present, spec.columns, earlier_match)
    if missing := [name for name in columns.REQUIRED[table.name] if name not in matched]:
        raise UserError(columns.describe_missing(table, missing, present))
    sources = {ours: f"source.{quote_name(theirs)}" for ours, theirs in matched.items()}
    day_first = spec.day_first
    if day_first is None:
        texts = [
            sources[column.name]
            for column in table.columns
            if column.type == "timestamptz" and types.get(matched.get(column.name, "")) == "VARCHAR"
        ]
        day_first = _find_day_first(database, table, texts)

    parsed, outputs, checks = [], [], []
    for column in columns.input_columns(table):
        name = column.name
        if name not in matched:
            outputs.append(f"null::{column.type} as {name}")
            continue
        reading = values.read_column(column, sources[name], types[matched[name]], day_first)
        parsed.append(f"{reading.value} as __{name}")
        output = f"__{name}"
        checks.append(
            (f"__{name} is null and {reading.is_given}", f"{name} is not {reading.expected}")
        )
        may_be_anonymous = name == "user_id" and table.name in columns.TIME_COLUMN
        if name in columns.REQUIRED[table.name] and not may_be_anonymous:
            checks.append((f"__{name} is null", f"{name} is empty"))
        if name == columns.TIME_COLUMN.get(table.name):
            start, end = (
                f"timestamptz '{year}-01-01 00:00:00Z'" for year in (FIRST_YEAR, LAST_YEAR + 1)
            )
            reason = f"{name} is not in the years {FIRST_YEAR} to {LAST_YEAR}"
            checks.append((f"__{name} < {start} or __{name} >= {end}", reason))
        if name == "position":
            if first_position is None:
                first_position = _find_first_position(database, reading.value)
            top = 1 if first_position is None else first_position
            output = f"try(__position + {1 - top})"
            reason = f"position is below {top}, the top one (see impressions.first_position)"
            checks.append((f"__position < {top}", reason))
        outputs.append(f"{output}::{column.type} as {name}")

    if table is ITEMS:
        is_untitled = "__title is null" if "title" in matched else "true"
        is_total = "lower(__item_id) in ('total', 'totals', 'grand total')"
        checks.append(
            (f"{is_total} and {is_untitled}", "the row looks like a spreadsheet's totals")
        )

    further = columns.further_columns(table, present, matched.values())
    further_types = _further_types(database, further, types)
    for name, theirs in further.items():
        source = f"source.{quote_name(theirs)}"
        if further_types[name] == "VARCHAR":
            is_nested = types[theirs].endswith(("]", ")")) and not values.is_number(types[theirs])
            source = (
                f"to_json({source})::varchar"
                if is_nested
                else values.as_text(source, types[theirs])
            )
            reason = f"{name} is longer than {values.MAX_TEXT_BYTES:,} bytes"
            checks.append((f"strlen({source}) > {values.MAX_TEXT_BYTES}", reason))
        outputs.append(f"try_cast({source} as {further_types[name]}) as {quote_name(name)}")

    reasons = " ".join(f"when {test} then {quote_text(reason)}" for test, reason in checks)
    as_read = ", ".join(f"{quote_text(name)}: source.{quote_name(name)}" for name in present)
    row = f"left(to_json({{{as_read}}})::varchar, {MAX_REJECTED_ROW_CHARACTERS})"
    select = f"""
        select {", ".join(outputs)},
            __reason, case when __reason is not null then {row} end as __row
        from (
            select *, case {reasons} end as __reason
            from (select *, {", ".join(parsed)} from source) as source
        ) as source"""
    return Cleaning(select, matched, further_types, first_position)


def _find_day_first(database: Database, table: Table, texts: list[str]) -> bool | None:
    """Whether dates such as 01/02/2024 start with the day; None if there are no such dates."""
    if not texts:
        return None
    times = " union all ".join(f"select trim({text}) as written from source" for text in texts)
    database.connection.execute(f"create or replace view written_times as {times}")
    example, day_firsts, month_firsts = database.row(
        "ingest/date_order", pattern=values.NUMERIC_DATE
    )
    if example is None:
        return None
    if bool(day_firsts) == bool(month_firsts):
        raise UserError(
            f"has dates such as {example!r}, and they do not settle whether the day or the month "
            f"comes first. Set {table.name}.day_first to true or false."
        )
    return bool(day_firsts)


def _find_first_position(database: Database, position: str) -> int | None:
    """0 if zeros are about as common as ones: a few stray zeros must not shift every position."""
    ((zeros, ones),) = database.connection.execute(
        "select count(*) filter (__at = 0), count(*) filter (__at = 1)"
        f" from (select {position} as __at from source)"
    ).fetchall()
    return int(2 * zeros < ones) if zeros or ones else None


def _further_types(
    database: Database, further: Mapping[str, str], types: Mapping[str, str]
) -> dict[str, str]:
    """Ids and codes such as 007 are text. Other text is numbers or flags if all of it is."""
    found, tests = {}, {}
    for name, theirs in further.items():
        kind, source = types[theirs], f"source.{quote_name(theirs)}"
        if name.lower().endswith("_id") or name.endswith("Id"):
            found[name] = "VARCHAR"
        elif kind == "VARCHAR":
            number = r"(?i)-?(0|[1-9]\d{0,14})(\.\d+)?(e[-+]?\d+)?|nan|n/a|null|"
            tests[name] = f"""case
                when bool_and(regexp_full_match({source}, '{number}')) is not false then 'DOUBLE'
                when bool_and(lower({source}) in ('true', 'false')) then 'BOOLEAN'
                else 'VARCHAR' end"""
        else:
            is_plain = values.is_number(kind) or kind.startswith(("BOOLEAN", "DATE", "TIMESTAMP"))
            found[name] = kind if is_plain and not kind.endswith("]") else "VARCHAR"
    if tests:
        (row,) = database.connection.execute(
            f"select {', '.join(tests.values())} from source"
        ).fetchall()
        found.update(zip(tests, row, strict=True))
    return found
