"""Turns an estimate into an interval: fixed at the horizon, and always valid before it."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import stats

from slatehouse.arrays import Floats

# The mixture's variance over the estimate's, at the horizon. This makes a 95% sequence narrowest
# there, at 3.04 standard errors.
MIXTURE_RATIO = 8.2


@dataclass(frozen=True)
class Look:
    alpha: float
    progress: float = 1
    """The share of the horizon that has passed."""
    is_sequential: bool = False

    def half_width(self, error: Floats, freedom: Floats, tests: int = 1) -> Floats:
        """Bonferroni's intervals, so that all of `tests` cover together."""
        alpha = self.alpha / tests
        tail = alpha / 2
        if self.is_sequential:
            # Robbins's normal mixture, whose likelihood ratio ever reaches 1 / alpha with chance
            # at most alpha. Its normal bound goes to the same tail of Student's t.
            ratio = MIXTURE_RATIO * self.progress
            bound = math.sqrt((1 + 1 / ratio) * math.log((1 + ratio) / alpha**2))
            tail = max(stats.norm.sf(bound), 1e-100)
        width: Floats = stats.t.isf(tail, freedom) * error
        return width

    def p_value(self, effect: Floats, error: Floats, freedom: Floats, tests: int = 1) -> Floats:
        """Below alpha exactly where the interval leaves out zero."""
        with np.errstate(divide="ignore", invalid="ignore"):
            tail = stats.t.sf(np.where(effect == 0, 0, np.abs(effect) / error), freedom)
        chance = 2 * tail
        if self.is_sequential:
            ratio = MIXTURE_RATIO * self.progress
            exponent = stats.norm.isf(tail) ** 2 * ratio / (2 * (1 + ratio))
            chance = math.sqrt(1 + ratio) * np.exp(-exponent)
        corrected: Floats = np.minimum(chance * tests, 1)
        return corrected
