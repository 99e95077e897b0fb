"""Runs the pool gates on a training table made elsewhere."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from slatehouse.errors import UserError
from slatehouse.expectations.evidence import Evidence
from slatehouse.expectations.judge import judge
from slatehouse.expectations.pools import LABEL_RULES
from slatehouse.expectations.rule import Outcome, Rule, audit
from slatehouse.expectations.structure import repeated_keys
from slatehouse.ingest.columns import squash
from slatehouse.ingest.parquet import column_types
from slatehouse.ingest.reading import Header, Original, read_file
from slatehouse.ingest.sources import UnfinishedFileError
from slatehouse.ingest.values import read_column
from slatehouse.lake.database import parquet_source, quote_name
from slatehouse.lake.store import Lake
from slatehouse.lake.tables.release import RANKER_POOL

_REQUIRED = ("slate_id", "user_id", "item_id", "label")
_OPTIONAL = ("shown_at", "label_kind")

_RULES: tuple[Rule[Evidence], ...] = (
    Rule(
        "values_are_readable",
        "Every row has a slate_id, an item_id and a label, and any shown_at is a time.",
        audit("pools/unreadable_rows"),
        "Write labels as 1 or 0, and ids as text or whole numbers.",
    ),
    Rule(
        "key_is_unique",
        "No two rows share slate_id, user_id and item_id.",
        lambda evidence: evidence.offenders(repeated_keys("ranker_pool", _REQUIRED[:3])),
        "Keep one row for each slate and item.",
    ),
    *LABEL_RULES,
)


def audit_pool(lake: Lake, files: Sequence[Path], cutoff: datetime) -> list[Outcome]:
    evidence = Evidence(lake, cutoff)
    database = evidence.database
    with TemporaryDirectory() as folder:
        selects = [
            _read_pool(evidence, file, Original(Path(folder, str(number))))
            for number, file in enumerate(files)
        ]
        database.connection.execute(f"create table offered as {' union all '.join(selects)}")
    if not database.execute("from offered limit 1").fetchall():
        raise UserError("The table has no rows.")
    database.create_table("audits/pools/ranker_pool")
    return [outcome for outcome, _ in judge("audit", _RULES, evidence)]


def _read_pool(evidence: Evidence, file: Path, original: Original) -> str:
    """A select of the file's pool columns, in our types."""
    database = evidence.database
    try:
        read_file(database, file, Header(set(map(squash, _REQUIRED))), original)
        rows = f"from {parquet_source([original.rows])}"
        types = column_types(database, rows)
    except (UnfinishedFileError, duckdb.Error) as error:
        raise UserError(f"Cannot read {file}: {error}") from None
    except UserError as error:
        raise UserError(f"{file} {error}") from None
    if original.unreadable_lines.exists():
        broken = evidence.offenders(f"from {parquet_source([original.unreadable_lines])}")
        if broken.count:
            raise UserError(f"{file} has {broken.count:,} unreadable lines: {broken.sample[0]}")
    present = {squash(name): name for name in types}
    if missing := [name for name in _REQUIRED if squash(name) not in present]:
        raise UserError(f"{file} has no column {', '.join(missing)}. It has {list(types)}.")

    outputs, unreadable = [], ["false"]
    for column in (c for c in RANKER_POOL.columns if c.name in (*_REQUIRED, *_OPTIONAL)):
        value = "null"
        if theirs := present.get(squash(column.name)):
            read_as = replace(column, type="boolean") if column.name == "label" else column
            day_first = evidence.settings.impressions.day_first
            reading = read_column(read_as, f"source.{quote_name(theirs)}", types[theirs], day_first)
            value = reading.value
            unreadable.append(f"(({value}) is null and {reading.is_given})")
        outputs.append(f"cast({value} as {column.type}) as {column.name}")
    is_unreadable = f"coalesce({' or '.join(unreadable)}, false) as is_unreadable"
    return f"select {', '.join(outputs)}, {is_unreadable} {rows} as source"
