"""What audits query: the ingested tables with no cutoff applied, and a release's staged files.

Nothing here goes through `Known`, so that a fault in it shows up as a disagreement.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, TypeVar

from slatehouse.expectations.rule import SAMPLE_ROWS, Offenders, Suite
from slatehouse.lake.cutoff import OPEN_SHARE_OF_SPAN
from slatehouse.lake.database import Database, read_sql
from slatehouse.lake.release import Release
from slatehouse.lake.store import Lake
from slatehouse.lake.tables.inputs import INPUTS, ITEMS

T = TypeVar("T")

# Tables in sql/audits/facts/, each made when a query first names it.
_LOG_FACTS = ("log_bounds", "logged_users", "known_items", "known_users", "reacted_pairs")
_STAGED_FACTS = ("pool_rows",)


class Evidence:
    """Enough to audit any table against a project's logs."""

    def __init__(self, lake: Lake, cutoff: datetime) -> None:
        self.lake, self.cutoff, self.settings = lake, cutoff, lake.settings
        self.database = lake.connect()
        self.database.spill_beyond(self.settings.compute.query_memory_gb)
        for table in INPUTS:
            self.database.mount(table, lake.files(table))
        self._facts: set[str] = set()
        self._parameters = {
            **self.settings.filters.model_dump(),
            "cutoff": cutoff,
            "has_catalogue": bool(lake.files(ITEMS)),
            "window_minutes": self.settings.attribution.window_minutes,
            "open_share": OPEN_SHARE_OF_SPAN,
            "dormant_days": self.settings.training.dormant_days,
            "list_size": self.settings.lists.size,
        }

    def audit(self, query: str, **parameters: Any) -> Offenders:
        return self.offenders(read_sql(f"audits/{query}"), **parameters)

    def offenders(self, select: str, **parameters: Any) -> Offenders:
        self._make_facts(select)
        return count_rows(self.database, select, **self._parameters, **parameters)

    def _make_facts(self, select: str) -> None:
        for name in (*_LOG_FACTS, *_STAGED_FACTS):
            if name not in self._facts and re.search(rf"\b(from|join) {name}\b", select):
                self._make_facts(read_sql(f"audits/facts/{name}"))
                self.database.create_table(f"audits/facts/{name}", **self._parameters)
                self._facts.add(name)


class ReleaseEvidence(Evidence):
    def __init__(self, release: Release) -> None:
        super().__init__(release.lake, release.cutoff)
        self.release = release
        self._parts: dict[str, Any] = {}

    @contextmanager
    def showing(self, suite: Suite) -> Iterator[None]:
        """Put a suite's files in view, as they are on disk now."""
        for table in suite.tables:
            self.database.mount(table, self.release.files(table))
        for name, select in suite.views.items():
            self.database.execute(f"create or replace view {name} as {select}")
        try:
            yield
        finally:
            self._facts.difference_update(_STAGED_FACTS)
            for name in _STAGED_FACTS:
                self.database.execute(f"drop table if exists {name}")
            for name in self._parts:
                self.database.connection.unregister(name)
            self._parts.clear()

    def part(self, name: str, kind: type[T]) -> T:
        """A saved model part. One that is a frame also becomes a view of the same name."""
        import polars as pl

        from slatehouse.models.parts import load

        if kind is not pl.DataFrame:
            return load(kind, self.release.models / name)
        if name not in self._parts:
            self._parts[name] = load(kind, self.release.models / name)
            self.database.register(name, self._parts[name])
        frame: T = self._parts[name]
        return frame


def count_rows(database: Database, select: str, **parameters: Any) -> Offenders:
    """How many rows a query returns and the first few in order, in one pass and little memory."""
    ((count, sample),) = database.execute(
        f"select count(*), to_json(min(offender, {SAMPLE_ROWS})) from (\n{select}\n) as offender",
        **parameters,
    ).fetchall()
    # NaN and Infinity are not JSON, so they stay words.
    return Offenders(count, json.loads(sample or "[]", parse_constant=str))
