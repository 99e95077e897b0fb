"""Power, false positives and CUPED, by simulation through the product's own estimators."""

from dataclasses import dataclass

import numpy as np
from statsmodels.stats.proportion import proportions_ztest
from threadpoolctl import threadpool_limits

from slatehouse.experiments.estimates import Estimate, Observed, difference
from slatehouse.experiments.looks import Look

ALPHA = 0.05
DAYS = 14
TESTS_PER_POPULATION = 20


def p_values(estimates: list[Estimate], look: Look) -> np.ndarray:
    figures = [(one.effect, one.standard_error, one.degrees_of_freedom) for one in estimates]
    return look.p_value(*np.transpose(figures))


def power(units: int, baseline: float, effect: float, tests: int) -> float:
    random, places = np.random.default_rng(1), np.arange(units)
    successes = random.binomial(units, [baseline + effect, baseline], (tests, 2))
    with threadpool_limits(1, "blas"):
        arms = ([Observed.of(1.0 * (places < count)) for count in pair] for pair in successes)
        estimates = [difference(*pair) for pair in arms]
    return float((p_values(estimates, Look(ALPHA)) < ALPHA).mean())


@dataclass(frozen=True)
class Population:
    """Running totals by day and user. Users join on their first visit, and heavy ones return."""

    impressions: np.ndarray
    clicks: np.ndarray
    impressions_before: np.ndarray
    clicks_before: np.ndarray

    @classmethod
    def draw(cls, users: int, random: np.random.Generator) -> "Population":
        visits_a_day, click_rate = random.lognormal(-1.5, 1.5, users), random.beta(1, 9, users)
        impressions = 10 * random.poisson(visits_a_day, (DAYS, users))
        before = 10 * random.poisson(DAYS * visits_a_day)
        clicks = random.binomial(impressions, click_rate)
        totals = (
            impressions.cumsum(0),
            clicks.cumsum(0),
            before,
            random.binomial(before, click_rate),
        )
        return cls(*(1.0 * total for total in totals))

    def observed(self, day: int, per: str) -> Observed:
        counts = (self.impressions[day], self.impressions_before)
        now, before = counts if per == "impression" else np.ones_like(counts)
        return Observed(self.clicks[day], now, Observed(self.clicks_before, before))


def false_positives(tests: int, users: int, per: str) -> dict[str, float]:
    """The share of A/A tests called significant, by how they are read."""
    random = np.random.default_rng(2)
    by_day: list[list[Estimate]] = [[] for _ in range(DAYS)]
    by_impression, top_shares = [], []
    for test in range(tests):
        if test % TESTS_PER_POPULATION == 0:
            people = Population.draw(users, random)
            clicks, shown = people.clicks[-1], people.impressions[-1]
            top_shares.append(np.sort(shown)[-users // 100 :].sum() / shown.sum())
        is_treated = random.random(users) < 0.5
        arms = (is_treated, ~is_treated)
        for day, estimates in enumerate(by_day):
            observed, has_joined = people.observed(day, per), people.impressions[day] > 0
            estimates.append(difference(*(observed[has_joined & arm] for arm in arms)))
        sums = ([totals[arm].sum() for arm in arms] for totals in (clicks, shown))
        by_impression.append(proportions_ztest(*sums)[1])

    fixed = np.array([p_values(estimates, Look(ALPHA)) for estimates in by_day]) < ALPHA
    looks = [Look(ALPHA, day / DAYS, is_sequential=True) for day in range(1, DAYS + 1)]
    sequential = np.array(list(map(p_values, by_day, looks))) < ALPHA
    return {
        "Once, at the horizon": fixed[-1].mean(),
        "Daily, sequential intervals": sequential.any(axis=0).mean(),
        "Daily sequential, then fixed at the horizon": (sequential.any(axis=0) | fixed[-1]).mean(),
        "Daily, fixed intervals (naive peeking)": fixed.any(axis=0).mean(),
        "At the horizon, each impression as a unit": (np.array(by_impression) < ALPHA).mean(),
        "(Share of impressions from the top 1% of users)": np.mean(top_shares),
    }


def variance_cut(correlation: float, tests: int, users: int) -> tuple[float, float]:
    """As seen in the spread of estimates over many tests, and as the analysis reports it."""
    random, plain, adjusted = np.random.default_rng(3), [], []
    for _ in range(tests):
        before, noise = random.exponential(size=(2, 2, users))
        after = correlation * before + np.sqrt(1 - correlation**2) * noise
        plain.append(after[0].mean() - after[1].mean())
        adjusted.append(difference(*map(Observed.of, after, before)))
    seen = 1 - np.var([one.effect for one in adjusted]) / np.var(plain)
    return float(seen), float(np.mean([one.variance_cut for one in adjusted]))
