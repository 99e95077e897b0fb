"""The rule that turns intervals into a decision."""

from collections.abc import Mapping
from dataclasses import dataclass

SHIP, NO, WAIT, INVALID = "ship", "no", "wait", "invalid"
HOLDS, BROKEN, UNPROVEN = "holds", "broken", "unproven"


@dataclass(frozen=True)
class Gain:
    """An effect with its interval, signed so that more is better."""

    low: float
    value: float
    high: float
    threshold: float


def judge_guardrail(gain: Gain | None) -> str:
    """Showing no significant harm is not enough: the interval must rule out the margin."""
    if gain and gain.high < -gain.threshold:
        return BROKEN
    return HOLDS if gain and gain.low >= -gain.threshold else UNPROVEN


def decide(gain: Gain | None, guardrails: Mapping[str, str], is_over: bool) -> tuple[str, str]:
    """The decision, and the reason for it."""
    broken, unproven = (
        ", ".join(name for name, status in guardrails.items() if status == wanted)
        for wanted in (BROKEN, UNPROVEN)
    )
    undecided = NO if is_over else WAIT
    if broken:
        return NO, f"A guardrail is broken: {broken}."
    if gain is None:
        return undecided, "There are too few units to judge by."
    if gain.high < 0:
        return NO, "It is significantly worse than control."
    # An estimate that stops a test early is biased upwards, so the whole interval must agree.
    is_too_small = (gain.value if is_over else gain.high) < gain.threshold
    if gain.low > 0 and is_too_small:
        return NO, "The effect is significant, but below the smallest worth shipping."
    if gain.high < gain.threshold:
        return NO, "The interval rules out an effect worth shipping."
    if gain.low <= 0:
        return undecided, "The interval holds both no effect and one worth shipping."
    if not is_over and gain.low < gain.threshold:
        return WAIT, "It is better than control, but perhaps not by enough."
    if unproven:
        return undecided, f"It is better, but harm beyond the margin is not ruled out: {unproven}."
    return SHIP, "It is better by enough" + (", and every guardrail holds." if guardrails else ".")
