"""Whether a day of a log has as many rows as the site's other days lead one to expect."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from statistics import median, median_low
from typing import Literal

REFERENCE_DAYS = 28
MIN_REFERENCE_DAYS = 3
# A day is short only this many standard deviations below its expected rows, on a log scale.
DEVIATIONS = 3.5
# A brief history is taken to vary by a tenth from day to day, as if on this many days' evidence.
PRIOR_SPREAD, PRIOR_DAYS = 0.1, 2
# Where even the lowest plausible day has fewer visits than this, an empty one may be chance.
MIN_VISITS = 5
# Friday to Sunday: somewhere, each is a day of rest.
_REST_DAYS = (4, 5, 6)
# Until such a day has been seen once, it may bring as little as this share of a working day.
REST_DAY_SHARE = 0.05
# A log with this many unexplained gaps is simply intermittent.
MAX_GAPS = 3

Verdict = Literal["whole", "unjudged", "thin", "missing"]


@dataclass(frozen=True)
class Volumes:
    rows: Mapping[date, int]
    """Every day from the log's first, empty ones too, apart from a partial last day."""
    rows_per_visit: float

    def judge(self, day: date, row_count: int, thin_share: float) -> tuple[Verdict, int | None]:
        """The verdict on a day with so many rows, and how many were expected."""
        expected = self._expect(day)
        if not expected:
            return "unjudged", None
        spread = math.sqrt(self.rows_per_visit / expected)
        is_low = row_count == 0 or row_count < thin_share * expected
        if is_low:
            # Without the day itself, which would otherwise make its neighbours look erratic.
            others = {other: rows for other, rows in self.rows.items() if other != day}
            spread = max(spread, Volumes(others, self.rows_per_visit)._spread(day))
        lowest = expected * math.exp(-DEVIATIONS * spread)
        verdict: Verdict = "whole"
        if lowest < MIN_VISITS * self.rows_per_visit:
            verdict = "unjudged"
        elif row_count == 0:
            verdict = "missing" if self._gap_count <= MAX_GAPS else "unjudged"
        elif is_low:
            verdict = "thin" if row_count < lowest else "unjudged"
        return verdict, round(expected)

    @cached_property
    def _expectations(self) -> dict[date, float | None]:
        return {day: self._expect(day) for day in self.rows}

    @cached_property
    def _references(self) -> dict[date, int]:
        """The first day is left out, since an export or a site may begin at any hour."""
        return dict(sorted(self.rows.items())[1:])

    def _expect(self, day: date) -> float | None:
        others = {
            other: rows
            for other, rows in self._references.items()
            if other != day and abs((other - day).days) <= REFERENCE_DAYS
        }
        # Nothing is owed that the site had not reached before, which spares a launch.
        reached = max((rows for other, rows in self.rows.items() if other < day), default=0)
        if sum(map(bool, others.values())) < MIN_REFERENCE_DAYS:
            return None
        alike = [other for other in others if other.weekday() == day.weekday()]
        if not alike:
            busy = [other for other in others if others[other]]
            working = [other for other in busy if other.weekday() not in _REST_DAYS]
            usual = median_low(others[other] for other in _nearest(day, working or busy, 3))
            return min(reached, usual) * (REST_DAY_SHARE if day.weekday() in _REST_DAYS else 1)
        guesses = [others[o] * _growth(others, day, day - o) for o in _nearest(day, alike, 4)]
        if len(alike) == 1:
            # It may have been a spike, so other weekdays, or weekend days, get a say.
            peers = [other for other in others if (other.weekday() > 4) == (day.weekday() > 4)]
            guesses.append(median_low(others[other] for other in _nearest(day, peers, 7)))
        return min(reached, median_low(guesses))

    def _spread(self, day: date) -> float:
        """How widely the other days stray from their expectations. Outages barely move a median."""
        by_day = {
            other: math.log(self.rows[other] / expected)
            for other, expected in self._expectations.items()
            if expected and self.rows[other] and self._is_predictable(other)
        }
        errors = [by_day[other] for other in _nearest(day, by_day, REFERENCE_DAYS)]
        # Expectations err on the low side, and that steady margin is not noise.
        margin = max(median(errors or [0]), 0)
        observed = 1.4826 * median([abs(error - margin) for error in errors] or [0])
        weighted = len(errors) * observed**2 + PRIOR_DAYS * PRIOR_SPREAD**2
        days = len(errors) + PRIOR_DAYS
        # Widened, as Student's t is, for a spread that was itself estimated from few days.
        return math.sqrt(weighted / days) * (1 + 2 / days)

    def _is_predictable(self, day: date) -> bool:
        week = timedelta(days=7)
        has_like = day - week in self._references or day + week in self._references
        return has_like or day.weekday() not in _REST_DAYS

    @cached_property
    def _gap_count(self) -> int:
        return sum(
            bool(expected and not self.rows[day] and self.rows.get(day - timedelta(days=1)))
            for day, expected in self._expectations.items()
        )


def _nearest(day: date, days: Iterable[date], count: int) -> list[date]:
    return sorted(days, key=lambda other: (abs(other - day), other))[:count]


def _growth(rows: Mapping[date, int], day: date, lag: timedelta) -> float:
    """How the days around `day` compare with those `lag` before them.

    The lower of the recent and the long-run figure follows a decline at once, and does not expect
    a campaign to last.
    """
    ratios = {o: rows[o] / rows[o - lag] for o in rows if rows[o] and rows.get(o - lag)}
    if not ratios:
        return 1
    recent = median_low(ratios[other] for other in _nearest(day, ratios, 4))
    return min(recent, median_low(ratios.values()))
