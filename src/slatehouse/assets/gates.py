"""Each suite as blocking asset checks, one check a rule."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg

from slatehouse.assets.context import Slatehouse
from slatehouse.expectations.results import page_of, raise_if_failed
from slatehouse.expectations.rule import Outcome, Suite
from slatehouse.expectations.suites import SUITES, own_suite
from slatehouse.night import Night


def gate_checks(key_prefix: Sequence[str] = ()) -> list[dg.AssetChecksDefinition]:
    """Renaming assets misses those that a check only waits for, so they get their prefix here."""
    return [*(_checks_of(suite, key_prefix) for suite in SUITES), _own_checks(key_prefix)]


def _checks_of(suite: Suite, key_prefix: Sequence[str]) -> dg.AssetChecksDefinition:
    @dg.multi_asset_check(
        name=f"{suite.stage}_gates",
        specs=[
            dg.AssetCheckSpec(
                rule.name,
                asset=suite.stage,
                description=rule.statement,
                additional_deps=[[*key_prefix, name] for name in suite.waits_for],
                blocking=True,
            )
            for rule in suite.rules
        ],
    )
    def checks(
        context: dg.AssetCheckExecutionContext, slatehouse: Slatehouse
    ) -> Iterator[dg.AssetCheckResult]:
        with slatehouse.attempt(context):
            night = slatehouse.night(context)
            outcomes = night.check(suite)
            for outcome in outcomes:
                yield _result(night, outcome.rule, [outcome])
            raise_if_failed(outcomes, night.release)

    return checks


def _own_checks(key_prefix: Sequence[str]) -> dg.AssetChecksDefinition:
    """A run's settings may differ from those that the graph was loaded with, so they share one."""
    waits_for = ("fallback_recommendations", "similar_items")

    @dg.multi_asset_check(
        specs=[
            dg.AssetCheckSpec(
                "own_gates",
                asset="recommendations",
                description="The project's own gates, from [gates.own] in slatehouse.toml.",
                additional_deps=[[*key_prefix, name] for name in waits_for],
                blocking=True,
            )
        ]
    )
    def own_gates(
        context: dg.AssetCheckExecutionContext, slatehouse: Slatehouse
    ) -> Iterator[dg.AssetCheckResult]:
        with slatehouse.attempt(context):
            night = slatehouse.night(context)
            suite = own_suite(night.project.settings)
            outcomes = night.check(suite) if suite.rules else []
            yield _result(night, "own_gates", outcomes)
            raise_if_failed(outcomes, night.release)

    return own_gates


def _result(night: Night, name: str, outcomes: Sequence[Outcome]) -> dg.AssetCheckResult:
    failed = [outcome for outcome in outcomes if not outcome.passed]
    metadata: dict[str, Any] = {
        "release_id": night.release.release_id,
        "offending_count": sum(outcome.offending_count or 0 for outcome in failed),
    }
    if failed:
        # As JSON, which the UI shows as it is; a description would be read as Markdown.
        details = {
            outcome.rule: {
                "message": outcome.message,
                "offending_rows": json.loads(outcome.offending_rows),
            }
            for outcome in failed
        }
        metadata["failures"] = dg.MetadataValue.json(details)
        metadata["results_page"] = dg.MetadataValue.path(page_of(night.release))
    return dg.AssetCheckResult(check_name=name, passed=not failed, metadata=metadata)
