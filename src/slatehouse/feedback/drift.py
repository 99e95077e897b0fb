"""Finds the days on which a monitor moved further than its own past explains.

A regression on earlier days, with terms for the weekday and the amount of traffic, predicts the
days judged. A break is one day far from that. A creep is several days that are off on average.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
from scipy.special import bdtr, stdtrit

from slatehouse.arrays import Ints
from slatehouse.feedback.watches import Watch

BASELINE_DAYS = 56
MIN_BASELINE_DAYS = 7
# Each test's kind, the days that it judges, and the days that it leaves between those and its
# baseline. With a gap, a slow creep has not yet become the baseline.
TESTS = (("break", 1, 0), ("creep", 3, 2), ("creep", 7, 0), ("creep", 7, 10))
# Of one test on one day. A project makes about a hundred tests a day.
FALSE_ALARM_CHANCE = 5e-5
# A move raises one alert, and no other until the monitor has been calm for this long.
CALM_DAYS = 7
# On the log scale. Twice the traffic can at most double a measure such as coverage.
TRAFFIC_SLOPE_SPREAD = 0.3
MIN_NOISE = 0.003
MAX_LIKENESS = 0.9


@dataclass(frozen=True)
class Move:
    day: date
    kind: str
    value: float
    expected: float


def find_moves(rows: pl.DataFrame, watch: Watch, min_change: float, since: date) -> Iterator[Move]:
    """`rows` have `day`, `value` and `n`, by day. No later day bears on a day's verdict."""
    series = _Series(rows, watch, min_change)
    last_moved = dict.fromkeys(watch.bad_ways, -np.inf)
    for day, number in zip(rows["day"], series.days, strict=True):
        if (since - day).days > CALM_DAYS:
            continue
        for kind, length, gap in TESTS:
            if found := series.test(number, length, gap):
                level, expected = found
                way = int(np.sign(level - expected))
                if number - last_moved[way] > CALM_DAYS and day >= since:
                    yield Move(day, kind, watch.unscaled(level), watch.unscaled(expected))
                last_moved[way] = number
                break


class _Series:
    def __init__(self, rows: pl.DataFrame, watch: Watch, min_change: float) -> None:
        self.days: Ints = rows["day"].to_physical().to_numpy()
        self._values, self._counts = rows["value"].to_numpy(), rows["n"].to_numpy()
        self._levels, self._watch = watch.scaled(self._values), watch
        self._least_change = watch.tolerance * min_change

    def test(self, last_day: int, length: int, gap: int) -> tuple[float, float] | None:
        """The judged days' level and its prediction, if they are far apart in a bad way."""
        first_day = last_day + 1 - length
        edges = [first_day - gap - BASELINE_DAYS, first_day - gap, first_day, last_day + 1]
        start, end, first, last = np.searchsorted(self.days, edges)
        before, judged = np.arange(start, end), np.arange(first, last)
        # A baseline says little about drift over a longer time than its own.
        if len(before) < max(MIN_BASELINE_DAYS, 2 * (length + gap)) or 2 * len(judged) <= length:
            return None
        level = float(self._levels[judged].mean())
        if abs(level - self._levels[before].mean()) < self._least_change / 2:
            return None
        # Weekday terms cost certainty, so they count only if they narrow the prediction.
        weekdays = (False, True) if len(before) >= 2 * MIN_BASELINE_DAYS else (False,)
        margin, expected = min(self._predict(before, judged, flag) for flag in weekdays)
        change = level - expected
        is_move = (
            np.sign(change) in self._watch.bad_ways
            and abs(change) > max(margin, self._least_change)
            and (not self._watch.is_rate or self._is_beyond_luck(judged, expected))
        )
        return (level, expected) if is_move else None

    def _predict(self, before: Ints, judged: Ints, by_weekday: bool) -> tuple[float, float]:
        """How far the judged days' mean level may stray by chance, and from what."""
        usual_count = np.median(self._counts[before])
        rows, past = np.concatenate([before, judged]), len(before)
        groups = self.days[rows] % 7 * by_weekday
        indicators = groups[:, None] == np.unique(groups[:past])
        if not indicators.any(axis=1).all():
            return np.inf, 0.0
        design = np.column_stack([indicators, np.log(self._counts[rows] / usual_count)])
        # Thinner days are noisier. Busier ones still have the noise that is not from sampling.
        variances = np.maximum(usual_count / self._counts[rows], 1)
        scales = variances[:past] ** -0.5
        known, levels = design[:past] * scales[:, None], self._levels[before] * scales
        freedom = past - design.shape[1]
        residuals = levels - known @ np.linalg.lstsq(known, levels)[0]
        noise = max(residuals @ residuals / freedom, MIN_NOISE**2)

        # Where traffic has hardly varied, its effect is known only from the prior.
        precision = known.T @ known / noise
        precision[-1, -1] += TRAFFIC_SLOPE_SPREAD**-2
        target = design[past:].mean(axis=0)
        reach = np.linalg.solve(precision, target)
        expected = float(reach @ known.T @ levels / noise)

        # Days that resemble their neighbours average out slowly, and show less of their range.
        # The second term is the first's bias in a short series (Marriott and Pope).
        likeness = residuals[1:] @ residuals[:-1] / (noise * freedom)
        likeness = np.clip(likeness + (1 + 3 * likeness) / past, 0, MAX_LIKENESS)
        own, shared = (_variance_of_mean(count, likeness) for count in (len(judged), past))
        variance = target @ reach + noise * (own * variances[past:].mean() + shared - 1 / past)
        variance *= (1 - 1 / past) / (1 - shared)
        margin = stdtrit(freedom, 1 - FALSE_ALARM_CHANCE) * np.sqrt(variance)
        return float(margin), expected

    def _is_beyond_luck(self, judged: Ints, expected: float) -> bool:
        """With few clicks, a day with none is far off on the log scale and yet no surprise."""
        count, rate = self._counts[judged].sum(), np.clip(self._watch.unscaled(expected), 0, 1)
        hits = round(self._values[judged] @ self._counts[judged])
        tails = bdtr(hits, count, rate), bdtr(count - hits, count, 1 - rate)
        return bool(min(tails) < FALSE_ALARM_CHANCE)


def _variance_of_mean(count: int, likeness: float) -> float:
    """Of so many days in a row, each of variance 1 and with this correlation to the next."""
    lags = np.arange(1, count)
    return float(count + 2 * (count - lags) @ likeness**lags) / count**2
