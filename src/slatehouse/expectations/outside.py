"""Runs the pool gates on a training table made elsewhere."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from slatehouse.errors import UserError
from slatehouse.expectations.evidence import Evidence
from slatehouse.expectations.judge import judge
from slatehouse.expectations.pools import LABEL_RULES
from slatehouse.expectations.rule import Outcome, Rule, audit
from slatehouse.expectations.structure import repeated_keys
from slatehouse.ingest.loose import select_from
from slatehouse.lake.store import Lake
from slatehouse.lake.tables.release import RANKER_POOL

_REQUIRED = ("slate_id", "user_id", "item_id", "label")
_COLUMNS = [
    replace(c, type="boolean" if c.name == "label" else c.type, is_required=c.name in _REQUIRED)
    for c in RANKER_POOL.columns
    if c.name in (*_REQUIRED, "shown_at", "label_kind")
]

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
        day_first = lake.settings.impressions.day_first
        offered = select_from(database, files, _COLUMNS, Path(folder), day_first)
        database.connection.execute(
            f"create table offered as select * replace (label::integer as label) from ({offered})"
        )
    if not database.execute("from offered limit 1").fetchall():
        raise UserError("The table has no rows.")
    database.create_table("audits/pools/ranker_pool")
    return [outcome for outcome, _ in judge("audit", _RULES, evidence)]
