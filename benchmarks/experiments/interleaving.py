"""Team draft against an A/B test, for two rankers on a site whose preferences are known."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from benchmarks.experiments.error_rates import ALPHA, p_values
from slatehouse.experiments.estimates import Observed, difference, preference
from slatehouse.experiments.looks import Look
from slatehouse.experiments.sizes import units_for_mean
from slatehouse.experiments.team_draft import draft
from slatehouse.simulation.site import Site, SiteSpec

SLOTS = 10
MEAN_EXTRA_VISITS = 4
CONTROL_NOISE = 1.0


@dataclass(frozen=True)
class Contest:
    """Each ranker sees the true log-odds through noise. They share half of its variance."""

    chances: np.ndarray
    lists: np.ndarray
    visits: np.ndarray
    examination: np.ndarray

    @classmethod
    def draw(cls, users: int, variant_noise: float) -> "Contest":
        site, random = Site(SiteSpec(users=users, items=100)), np.random.default_rng(4)
        every_item = np.broadcast_to(np.arange(site.spec.items), (users, site.spec.items))
        chances = site.click_chance(np.arange(users), every_item, day=site.spec.days)
        shared, *own = random.normal(scale=0.5**0.5, size=(3, *chances.shape))
        lists = [
            np.argsort(-logit(chances) - noise * (shared + errors), axis=1)[:, :SLOTS]
            for noise, errors in zip((CONTROL_NOISE, variant_noise), own, strict=True)
        ]
        visits = 1 + random.poisson(MEAN_EXTRA_VISITS * site.activity / site.activity.mean())
        return cls(chances, np.stack(lists, axis=1), visits, site.examination(SLOTS))

    def _clicks(self, users: np.ndarray, items: np.ndarray, random) -> np.ndarray:
        chances = self.chances[users[:, None], items] * self.examination
        return random.binomial(self.visits[users, None], chances)

    def arm(self, users: np.ndarray, team: int, random) -> Observed:
        """Clicks per impression, with an earlier period of as many visits under control."""
        now, before = (self._clicks(users, self.lists[users, t], random) for t in (team, 0))
        shown = 1.0 * SLOTS * self.visits[users]
        return Observed(1.0 * now.sum(axis=1), shown, Observed(1.0 * before.sum(axis=1), shown))

    def leads(self, users: np.ndarray, random, clicks_at_random: bool = False) -> np.ndarray:
        lists = self.lists[users]
        merged, teams = draft(lists, lists, random.random((len(users), SLOTS // 2)) < 0.5)
        if clicks_at_random:
            clicks = random.binomial(self.visits[users, None], 0.2 * self.examination)
        else:
            clicks = self._clicks(users, merged, random)
        return (clicks * ((teams == 1) * 1.0 - (teams == 0))).sum(axis=1)

    @property
    def true_lift(self) -> float:
        chances = np.take_along_axis(self.chances[:, None], self.lists, axis=2)
        control, variant = self.visits @ (chances @ self.examination)
        return float(variant / control - 1)


def under_random_clicks(contest: Contest, tests: int, users: int) -> tuple[float, float]:
    """The mean share preferring the variant, and the share of tests that find a preference."""
    random = np.random.default_rng(5)
    samples = (random.integers(len(contest.visits), size=users) for _ in range(tests))
    found = [preference(contest.leads(s, random, clicks_at_random=True)) for s in samples]
    significant = p_values(found, Look(ALPHA)) < ALPHA
    return float(np.mean([one.variant_value for one in found])), float(significant.mean())


def users_needed(contest: Contest, tests: int) -> dict[str, tuple[int, float]]:
    """For each design, the users in all for a power of 0.8, and the power then seen."""
    random, population = np.random.default_rng(6), len(contest.visits)

    def ab(users: np.ndarray, uses_cuped: bool):
        arms = [
            contest.arm(half, t, random)
            for half, t in zip(np.array_split(users, 2), (1, 0), strict=True)
        ]
        return difference(*(a if uses_cuped else Observed(a.totals, a.counts) for a in arms))

    designs = {
        "A/B": lambda users: ab(users, uses_cuped=False),
        "A/B with CUPED": lambda users: ab(users, uses_cuped=True),
        "Interleaving": lambda users: preference(contest.leads(users, random)),
    }
    needed = {}
    for name, run in designs.items():
        pilot_size = 40 * population
        pilot = run(np.tile(np.arange(population), 40))
        deviation = pilot.standard_error * pilot_size**0.5
        users = units_for_mean(deviation, pilot.effect, ALPHA, power=0.8, ratio=0)
        found = [run(random.integers(population, size=users)) for _ in range(tests)]
        needed[name] = users, float((p_values(found, Look(ALPHA)) < ALPHA).mean())
    return needed
