"""Great Expectations gives the verdict on what each rule finds."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations.core.batch_definition import BatchDefinition
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

from slatehouse.expectations.rule import SAMPLE_ROWS, E_contra, Expected, Offenders, Outcome, Rule

# A validation result of Great Expectations, in its JSON form.
Result = dict[str, Any]


def judge(
    stage: str, rules: Sequence[Rule[E_contra]], evidence: E_contra
) -> list[tuple[Outcome, Result]]:
    """A rule whose audit or expectation raises has failed, and has no count."""
    results: dict[str, Result] = {}
    audited: dict[str, Offenders] = {}
    errors: dict[str, str] = {}
    for rule in rules:
        try:
            found = rule.find(evidence)
            if isinstance(found, Expected):
                results |= _validate(found.rows, {rule.name: (found.expectation, found.kwargs)})
            else:
                audited[rule.name] = found
        except Exception as error:
            errors[rule.name] = f"{type(error).__name__}: {error}"
    counts = {name: [found.count] for name, found in audited.items()}
    counts |= {name: [None] for name in errors}  # type: ignore[list-item]
    results |= _validate(
        pd.DataFrame(counts),
        {
            name: ("expect_column_max_to_be_between", {"column": name, "max_value": 0})
            for name in counts
        },
    )
    judged = []
    for rule in rules:
        result = results[rule.name]
        error_text = errors.get(rule.name) or _raised(result)
        passed = bool(result["success"]) and not error_text
        found = audited.get(rule.name) or _unexpected(result, passed)
        message = rule.statement
        if error_text:
            message += f" It could not be checked, which counts as failing: {error_text}"
        elif not passed:
            message += f" {rule.advice}"
        sample = json.dumps([] if error_text else found.sample, ensure_ascii=False, default=str)
        count = None if error_text else found.count
        judged.append((Outcome(stage, rule.name, passed, count, sample, message), result))
    return judged


@cache
def _batches() -> BatchDefinition[Any]:
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=ProgressBarsConfig(globally=False),
    )
    context = gx.get_context(config, mode="ephemeral")
    asset = context.data_sources.add_pandas("slatehouse").add_dataframe_asset("audits")
    return asset.add_batch_definition_whole_dataframe("findings")


def _validate(
    rows: pd.DataFrame, expectations: Mapping[str, tuple[str, Mapping[str, Any]]]
) -> dict[str, Result]:
    if not expectations:
        return {}
    batch = _batches().get_batch({"dataframe": rows})
    suite = gx.ExpectationSuite(
        "gates",
        expectations=[
            ExpectationConfiguration(kind, dict(kwargs), meta={"rule": name}).to_domain_obj()
            for name, (kind, kwargs) in expectations.items()
        ],
    )
    results: list[Any] = [result.to_json_dict() for result in batch.validate(suite).results]
    return {result["expectation_config"]["meta"]["rule"]: result for result in results}


def _raised(result: Result) -> str | None:
    """What the expectation raised. It is reported either once, or for each metric."""
    info = result["exception_info"]
    reports = [info] if "raised_exception" in info else info.values()
    return next((r["exception_message"] for r in reports if r["raised_exception"]), None)


def _unexpected(result: Result, passed: bool) -> Offenders:
    """An expectation about each row lists values, and one about a whole column observes one."""
    details = result["result"]
    if "unexpected_count" in details:
        values = details.get("partial_unexpected_list", [])[:SAMPLE_ROWS]
        return Offenders(details["unexpected_count"], [{"value": value} for value in values])
    return Offenders.of([] if passed else [{"observed_value": details.get("observed_value")}])
