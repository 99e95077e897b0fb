"""How many units and days an experiment needs, by rehearsing it on the newest logs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from slatehouse.config.experiments import Experiment, absolute
from slatehouse.errors import UserError
from slatehouse.experiments.assignment import assign
from slatehouse.experiments.estimates import cuped
from slatehouse.experiments.measuring import Meter
from slatehouse.experiments.nightly import logs_end
from slatehouse.experiments.sizes import units_for_mean
from slatehouse.lake.cutoff import Known
from slatehouse.lake.store import Lake

_LENGTHS_DAYS = (1, 2, 3, 5, 7, 10, 14, 21, 28, 42, 56)


@dataclass(frozen=True)
class Rehearsal:
    """The experiment, had it run over the last so many days. Units are of its smallest arm."""

    days: int
    units: int
    baseline: float
    deviation: float
    """Of a unit's value, after CUPED."""


@dataclass(frozen=True)
class Forecast:
    rehearsals: list[Rehearsal]
    needed: list[int]
    """Units of the smallest arm, for each rehearsal."""
    lift: float
    """The effect planned for, relative to the baseline."""

    @property
    def days(self) -> int | None:
        """The shortest rehearsal with enough units."""
        pairs = zip(self.rehearsals, self.needed, strict=True)
        return next((one.days for one, needed in pairs if one.units >= needed), None)

    @property
    def projected_days(self) -> int | None:
        """If units go on arriving as they did between the two longest rehearsals."""
        *earlier, last = self.rehearsals
        days, units = (earlier[-1].days, earlier[-1].units) if earlier else (0, 0)
        rate = (last.units - units) / (last.days - days)
        return last.days + math.ceil((self.needed[-1] - last.units) / rate) if rate > 0 else None


def forecast(lake: Lake, name: str, plan: Experiment, power: float) -> Forecast:
    """Totals for each user grow with time, so the effect is held as a share of the baseline."""
    control, *variants = plan.shares.values()
    smallest, largest = sorted((control, min(variants)))
    taken = smallest * (plan.traffic[1] - plan.traffic[0])
    rehearsals = list(_rehearse(lake, name, plan, taken))
    if not rehearsals:
        raise UserError(f"The logs hold no whole day on which to measure {plan.metric.label}.")
    typical = min(rehearsals, key=lambda rehearsal: abs(rehearsal.days - plan.horizon_days))
    lift = absolute(plan.min_effect, typical.baseline) / abs(typical.baseline)
    alpha, ratio = plan.alpha / len(variants), largest / smallest
    needed = [
        units_for_mean(one.deviation, lift * one.baseline, alpha, power, ratio)
        for one in rehearsals
    ]
    return Forecast(rehearsals, needed, lift)


def _rehearse(lake: Lake, name: str, plan: Experiment, taken: float) -> Iterator[Rehearsal]:
    if (end := logs_end(lake)) is None:
        return
    known = Known(lake, end)
    logged_days = math.ceil((end - known.first_at) / timedelta(days=1))
    # The older half of the logs is left to be the period before, as the real one will have.
    longest = max(1, logged_days - min(plan.before_days, logged_days // 2))
    lengths = {days for days in _LENGTHS_DAYS if days < longest}
    for days in sorted(
        {*lengths, min(plan.horizon_days, longest), min(longest, _LENGTHS_DAYS[-1])}
    ):
        meter = Meter(known, end - timedelta(days=days), plan.before_days)
        users = meter.database.frame("experiments/shown_users")
        meter.enrol(users.with_columns(assign(known, name, plan, end, users["user_id"])["unit"]))
        (observed,) = meter.measure(plan.metric)
        if observed.is_measurable and observed.value:
            (values,) = cuped([observed.linearised()], observed)
            units = int(taken * meter.unit_count)
            yield Rehearsal(days, units, observed.value, float(np.std(values, ddof=1)))
