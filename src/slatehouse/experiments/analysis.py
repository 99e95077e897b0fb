"""Analyses a trial: checks first, then effects, guardrails, breakdowns and the decision."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from slatehouse.config.experiments import absolute
from slatehouse.experiments.checks import check_randomisation
from slatehouse.experiments.decision import INVALID, Gain, decide, judge_guardrail
from slatehouse.experiments.estimates import Estimate, Observed, change_in_lift
from slatehouse.experiments.looks import Look
from slatehouse.experiments.readout import Analysis, Row
from slatehouse.experiments.trial import Note, Outcome, Trial

# With fewer units in an arm, a few heavy ones can fool the normal approximation. It is the least
# for a segment, and for a decision before the horizon.
MIN_UNITS = 30
MAX_SEGMENTS_PER_COLUMN = 20


def analyse(trial: Trial) -> Analysis:
    # On one thread, so that sums round the same way on any machine.
    with threadpool_limits(1, "blas"):
        return _analyse(trial)


def _analyse(trial: Trial) -> Analysis:
    notes = [*trial.notes, *check_randomisation(trial)]
    is_valid = all(note.level != "failed" for note in notes)
    results = [row for variant in trial.variants for row in _results(trial, variant, is_valid)]
    breakdowns: list[Row] = []
    if is_valid:
        breakdowns = [*_breakdown(trial, "segment", _segments(trial)), *_days(trial)]
        notes += _novelty(trial)
    return Analysis(results, breakdowns, [note._asdict() for note in notes])


def _results(trial: Trial, variant: str, is_valid: bool) -> list[Row]:
    look, is_over = trial.look, trial.look.progress >= 1
    rows, gains = [], []
    for outcome in (trial.primary, *trial.guardrails):
        estimate = trial.estimate(outcome.observed, variant) if is_valid else None
        if not (is_over or _is_large(trial, estimate)):
            estimate = None
        row = _figures(estimate, look, len(trial.variants))
        row["threshold"] = estimate and absolute(outcome.threshold, estimate.control_value)
        row |= {"metric": outcome.name, "better": outcome.better}
        rows.append(row | {"is_primary": outcome is trial.primary})
        gains.append(_gain(row, outcome) if estimate else None)

    names = [guardrail.name for guardrail in trial.guardrails]
    statuses = dict(zip(names, map(judge_guardrail, gains[1:]), strict=True))
    decision, reason = decide(gains[0], statuses, is_over)
    if not is_valid:
        decision, reason = INVALID, "A check failed, so no effect can be trusted."
    shared = {"variant": variant, "decision": decision, "reason": reason}
    shared_look = {"alpha": look.alpha, "is_sequential": look.is_sequential}
    return [
        row | shared | shared_look | {"guardrail": status}
        for row, status in zip(rows, [None, *statuses.values()], strict=True)
    ]


def _gain(row: Row, outcome: Outcome) -> Gain:
    sign = 1 if outcome.better == "higher" else -1
    low, high = sorted((sign * row["ci_low"], sign * row["ci_high"]))
    return Gain(low, sign * row["effect"], high, row["threshold"])


def _figures(estimate: Estimate | None, look: Look, tests: int) -> dict[str, Any]:
    if estimate is None:
        return {"effect": None}
    figures = asdict(estimate)
    error, freedom = (np.array(figures.pop(n)) for n in ("standard_error", "degrees_of_freedom"))
    half_width = float(look.half_width(error, freedom, tests))
    return figures | {
        "ci_low": estimate.effect - half_width,
        "ci_high": estimate.effect + half_width,
        "p_value": float(look.p_value(np.array(estimate.effect), error, freedom, tests)),
    }


def _is_large(trial: Trial, estimate: Estimate | None) -> bool:
    if estimate is None:
        return False
    units = (estimate.control_units, estimate.variant_units)
    # When interleaving, a small side is the finding, not a want of data.
    return (min(units) if trial.slot_leads is None else sum(units) / 2) >= MIN_UNITS


@dataclass(frozen=True)
class _Part:
    variant: str
    name: str
    estimate: Estimate | None


def _breakdown(trial: Trial, kind: str, parts: Iterator[_Part]) -> list[Row]:
    """The parts large enough to measure, corrected as one family."""
    kept = [part for part in parts if _is_large(trial, part.estimate)]
    return [
        {"variant": part.variant, "kind": kind, "part": part.name}
        | _figures(part.estimate, trial.look, len(kept))
        for part in kept
    ]


def _segments(trial: Trial) -> Iterator[_Part]:
    for column, values in trial.segments.items():
        levels = values.fill_null("unknown").rename("level")
        commonest = levels.value_counts().sort("count", "level", descending=[True, False])
        for level in commonest["level"][:MAX_SEGMENTS_PER_COLUMN] if len(commonest) > 1 else []:
            for variant in trial.variants:
                among = (levels == level).to_numpy()
                estimate = trial.estimate(trial.primary.observed, variant, among)
                yield _Part(variant, f"{column}={level}", estimate)


def _days(trial: Trial) -> list[Row]:
    parts = (
        _Part(variant, name, trial.estimate(observed, variant, observed.counts > 0))
        for variant in trial.variants
        for name, observed in trial.days.items()
    )
    return _breakdown(trial, "days", parts)


def _novelty(trial: Trial) -> Iterator[Note]:
    """Tests each unit's first day against its later ones, which overlapping intervals cannot."""
    if len(trial.days) < 2 or trial.slot_leads is not None:
        return
    first, *rest = trial.days.values()
    later = Observed(*np.sum([(days.totals, days.counts) for days in rest], axis=0))
    for variant in trial.variants:
        arms = ((first[own], later[own]) for own in map(trial.is_in, (variant, trial.control)))
        change = change_in_lift(*arms)
        figures = _figures(change, trial.look, len(trial.variants))
        if _is_large(trial, change) and figures["p_value"] < trial.look.alpha:
            fades = (figures["effect"] < 0) == (trial.primary.better == "higher")
            finding = "worse (novelty)" if fades else "better (primacy)"
            yield Note(
                "novelty",
                "warning",
                f"After a user's first day, {variant} does {finding}; p = {figures['p_value']:.2g}."
                " The later days are the better guide to the long run.",
            )
