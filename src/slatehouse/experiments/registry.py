"""The record of each plan as it was registered, and of every later edit."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

import polars as pl

from slatehouse.config.section import flattened
from slatehouse.experiments.store import file_of
from slatehouse.experiments.trial import Note
from slatehouse.lake.store import Lake
from slatehouse.lake.tables.experiments import EXPERIMENT_PLANS
from slatehouse.lake.tables.inputs import IMPRESSIONS


@dataclass(frozen=True)
class History:
    versions: list[dict[str, Any]]
    """Rows of `experiment_plans`, oldest first."""

    @property
    def moved_horizon(self) -> bool:
        """Choosing when to stop, with results in view, is peeking."""
        return any(
            later["had_results"] and _changes(earlier, later).keys() & {"start", "horizon_days"}
            for earlier, later in pairwise(self.versions)
        )

    def notes(self) -> Iterator[Note]:
        yield _note(self.versions[0], "Registered", ".")
        for earlier, later in pairwise(self.versions):
            changes = "; ".join(f"{key} {how}" for key, how in _changes(earlier, later).items())
            yield _note(later, "Plan edited", f": {changes}.")
        if self.moved_horizon:
            reason = "Its dates moved with results in view, so the intervals stay sequential."
            yield Note("plan", "warning", reason)


def register(lake: Lake, name: str) -> History:
    """Record the plan in the settings, unless it is the one last recorded."""
    plan, database = lake.settings.experiments[name], lake.open([EXPERIMENT_PLANS.name])
    versions = database.select(
        "from experiment_plans where experiment = $name order by version", name=name
    ).to_dicts()
    if versions and json.loads(versions[-1]["plan"]) == plan.model_dump(mode="json"):
        return History(versions)
    database.mount(IMPRESSIONS, lake.files(IMPRESSIONS))
    logged = database.execute("from impressions where experiment = $name limit 1", name=name)
    versions.append(
        {
            "experiment": name,
            "version": len(versions) + 1,
            "registered_at": datetime.now(UTC),
            "had_results": bool(logged.fetchall()),
            "plan": plan.model_dump_json(),
        }
    )
    database.write(EXPERIMENT_PLANS, pl.DataFrame(versions), file_of(lake, EXPERIMENT_PLANS, name))
    return History(versions)


def _note(version: dict[str, Any], event: str, ending: str) -> Note:
    day = f"{version['registered_at'].astimezone(UTC):%Y-%m-%d}"
    if version["had_results"]:
        return Note("plan", "warning", f"{event} on {day}, after its logs began to arrive{ending}")
    return Note("plan", "ok", f"{event} on {day}, before any of its logs arrived{ending}")


def _changes(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, str]:
    old, new = (_values(version["plan"]) for version in (earlier, later))
    return {
        key: f"from {old.get(key, 'unset')} to {new.get(key, 'unset')}"
        for key in sorted(old | new)
        if old.get(key) != new.get(key)
    }


def _values(plan: str) -> dict[str, str]:
    values = json.loads(plan)
    # A variant that changes no setting would otherwise leave no trace.
    values["arms"] = sorted(values["variants"])
    return {key: json.dumps(value) for key, value in flattened(values) if value is not None}
