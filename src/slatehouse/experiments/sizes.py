"""The units needed to detect an effect with a two-sided test."""

import math

from statsmodels.stats.power import NormalIndPower
from statsmodels.stats.proportion import samplesize_proportions_2indep_onetail

from slatehouse.errors import UserError


def units_for_rate(baseline: float, effect: float, alpha: float, power: float) -> int:
    """In each arm, with the variance under the null pooled over both."""
    if not (0 < baseline < 1 and 0 < baseline + effect < 1):
        raise UserError(
            "--baseline, and --baseline plus --effect, must be rates between 0 and 1, as in "
            "--baseline 0.10 --effect 0.01. For a mean, give its --deviation."
        )
    _require_effect(effect)
    units = samplesize_proportions_2indep_onetail(effect, baseline, power, alpha=alpha)
    return math.ceil(float(units))


def units_for_mean(
    deviation: float, effect: float, alpha: float, power: float, ratio: float = 1
) -> int:
    """In one arm, if the other has `ratio` times as many. With 0, there is no other."""
    _require_effect(effect)
    # Solved once for a handy effect and scaled, since the solver fails on extreme ones.
    handy = 0.1
    units = NormalIndPower().solve_power(handy, alpha=alpha, power=power, ratio=ratio)
    return max(2, math.ceil(float(units) * (handy * deviation / effect) ** 2))


def _require_effect(effect: float) -> None:
    if not 1e-12 < abs(effect) < math.inf:
        raise UserError("No number of units can detect an effect of 0. Give a larger one.")
