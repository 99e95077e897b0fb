"""An analysis in words, in the order in which to read it. The terminal and the report share it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

Row = dict[str, Any]


@dataclass(frozen=True)
class Analysis:
    """One experiment's rows of `experiment_results`, `_breakdowns` and `_notes`."""

    results: list[Row]
    breakdowns: list[Row]
    notes: list[Row]

    @property
    def primaries(self) -> list[Row]:
        return [row for row in self.results if row["is_primary"]]

    def parts(self, variant: str, kind: str) -> list[Row]:
        return [row for row in self.breakdowns if (row["variant"], row["kind"]) == (variant, kind)]

    def lines(self, primary: Row) -> Iterator[tuple[str, str]]:
        """A heading and its text: effect, interval, guardrails, segment, decision."""
        if primary["effect"] is not None:
            yield from _effect_lines(primary)
            guardrails = [
                _guardrail(row)
                for row in self.results
                if row["variant"] == primary["variant"] and not row["is_primary"]
            ]
            for number, text in enumerate(guardrails or ["None set."]):
                yield "" if number else "Guardrails", text
            yield "Segment", _moved_most(self.parts(primary["variant"], "segment"))
        yield "Decision", f"{primary['decision'].upper()}. {primary['reason']}"


def figure(value: float, signed: bool = False) -> str:
    """Three significant digits, and at least three decimals below 100."""
    size = abs(value)
    digits = ",.1f" if size >= 100 else ".3f" if size >= 0.1 else "#.3g" if size else ".0f"
    return format(value, "+" * signed + digits)


def effect_of(row: Row) -> str:
    text = figure(row["effect"], signed=True)
    if row["control_value"] <= 0:
        return text
    return f"{text} ({row['effect'] / row['control_value']:+.1%})"


def interval_of(row: Row) -> str:
    return f"{figure(row['ci_low'], signed=True)} to {figure(row['ci_high'], signed=True)}"


def _effect_lines(row: Row) -> Iterator[tuple[str, str]]:
    values = f"{figure(row['variant_value'])} against {figure(row['control_value'])}"
    units = f"{row['variant_units']:,} and {row['control_units']:,} units"
    yield "Effect", f"{effect_of(row)} in {row['metric']}: {values}, on {units}."
    if row["variance_cut"] >= 0.005:
        yield "", f"Adjusted by the period before, which cut variance by {row['variance_cut']:.0%}."
    kind = "always valid" if row["is_sequential"] else "fixed horizon"
    chance = "p < 1e-12" if row["p_value"] < 1e-12 else f"p = {row['p_value']:.3g}"
    yield "Interval", f"{interval_of(row)} ({100 * (1 - row['alpha']):g}%, {kind}), {chance}."
    if row["threshold"]:
        yield "", f"The smallest effect worth shipping is {figure(row['threshold'])}."


def _guardrail(row: Row) -> str:
    if row["effect"] is None:
        return f"{row['metric']}: {row['guardrail']}, with too few values to measure."
    measured = f"{effect_of(row)}, {interval_of(row)}; margin {figure(row['threshold'])}"
    return f"{row['metric']}: {row['guardrail']}. {measured}."


def _moved_most(segments: list[Row]) -> str:
    """A clear move outranks a larger one that may be chance."""
    if not segments:
        return "None to compare."
    row = max(segments, key=lambda row: (_is_clear(row), abs(row["effect"])))
    doubt = "" if _is_clear(row) else ", which may be chance"
    return (
        f"{row['part']} moved most of {len(segments)}: {effect_of(row)}, {interval_of(row)}{doubt}."
    )


def _is_clear(row: Row) -> bool:
    return bool(row["ci_low"] > 0 or row["ci_high"] < 0)
