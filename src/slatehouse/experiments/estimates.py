"""Effects and their standard errors, from one value for each unit of randomisation."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from statsmodels.stats.weightstats import CompareMeans

from slatehouse.arrays import Bools, Floats

# Fewer units than this cannot tell a coefficient from noise, and would make intervals too narrow.
MIN_CUPED_UNITS = 100


@dataclass(frozen=True)
class Observed:
    """A metric is the sum of `totals` over the sum of `counts`. Each has a value for each unit."""

    totals: Floats
    counts: Floats
    before: "Observed | None" = None
    """The same units before the experiment. One with no history has a count of 0."""

    @classmethod
    def of(cls, values: Floats, before: Floats | None = None) -> Self:
        """A plain mean. NaN in `before` is a unit with no history."""
        past = None if before is None else cls(np.nan_to_num(before), 1.0 * ~np.isnan(before))
        return cls(values, np.ones(len(values)), past)

    def __getitem__(self, is_kept: Bools) -> "Observed":
        before = self.before[is_kept] if self.before else None
        return Observed(self.totals[is_kept], self.counts[is_kept], before)

    @property
    def value(self) -> float:
        count = self.counts.sum()
        return float(self.totals.sum() / count) if count else 0.0

    @property
    def is_measurable(self) -> bool:
        return bool(np.count_nonzero(self.counts) >= 2)

    def linearised(self) -> Floats:
        """The delta method: values whose mean is the ratio, and whose mean varies as it does."""
        values: Floats = self.value + (self.totals - self.value * self.counts) / self.counts.mean()
        return values


@dataclass(frozen=True)
class Estimate:
    effect: float
    standard_error: float
    degrees_of_freedom: float
    control_value: float
    variant_value: float
    control_units: int
    variant_units: int
    variance_cut: float = 0


def difference(variant: Observed, control: Observed) -> Estimate | None:
    """Welch's comparison, after CUPED where there is a period before."""
    if not (variant.is_measurable and control.is_measurable):
        return None
    values = [variant.linearised(), control.linearised()]
    plain, adjusted = (
        CompareMeans.from_data(*v) for v in (values, cuped(values, variant, control))
    )
    error = float(adjusted.std_meandiff_separatevar)
    return Estimate(
        effect=float(adjusted.d1.mean - adjusted.d2.mean),
        standard_error=error,
        degrees_of_freedom=float(adjusted.dof_satt()) if error else math.inf,
        control_value=control.value,
        variant_value=variant.value,
        control_units=len(control.totals),
        variant_units=len(variant.totals),
        variance_cut=1 - (error / float(plain.std_meandiff_separatevar)) ** 2 if error else 0,
    )


def cuped(values: list[Floats], *arms: Observed) -> list[Floats]:
    """Each arm's values, less what the period before predicts. All arms share one coefficient."""
    pasts = [arm.before for arm in arms if arm.before]
    if sum(np.count_nonzero(past.counts) for past in pasts) < MIN_CUPED_UNITS:
        return values
    usual = sum(p.totals.sum() for p in pasts) / sum(p.counts.sum() for p in pasts)
    habits = [past.totals - usual * past.counts for past in pasts]
    spread = np.concatenate([habit - habit.mean() for habit in habits])
    if not spread.any():
        return values
    slope = (spread * np.concatenate(values)).sum() / (spread**2).sum()
    return [own - slope * habit for own, habit in zip(values, habits, strict=True)]


def preference(leads: Floats) -> Estimate | None:
    """The sign test. `leads` has each unit's credit to the variant less that to control.

    The effect is the share preferring the variant, less a half, among those with a preference.
    """
    wins, losses = int((leads > 0).sum()), int((leads < 0).sum())
    if wins + losses < 2:
        return None
    share = wins / (wins + losses)
    return Estimate(share - 0.5, 0.5 / math.sqrt(wins + losses), math.inf, 0.5, share, losses, wins)


def change_in_lift(
    variant: tuple[Observed, Observed], control: tuple[Observed, Observed]
) -> Estimate | None:
    """The log of the relative lift in a later period over that in an earlier one.

    Relative, because units are most active on the day they are first seen, whatever their arm.
    """
    if not all(period.is_measurable and period.value > 0 for period in (*variant, *control)):
        return None

    def logged(period: Observed) -> Floats:
        return math.log(period.value) + period.linearised() / period.value

    return difference(*(Observed.of(logged(b) - logged(a)) for a, b in (variant, control)))
