"""The logs that a site's old, biased system leaves behind."""

from pathlib import Path

import numpy as np
import polars as pl

from slatehouse.arrays import Ints
from slatehouse.config.loading import SETTINGS_FILE
from slatehouse.simulation.site import Site

# The old system looks at this many items for each slot, and sees new items this often a day.
SHORTLIST_PER_SLOT = 4
PERIODS_PER_DAY = 6


def write_project(site: Site, folder: Path, days: int | None = None) -> None:
    """Write a project with the site's catalogue and a file of impressions for each day."""
    (folder / "logs").mkdir(parents=True, exist_ok=True)
    site.catalogue().write_parquet(folder / "items.parquet")
    for day in range(site.spec.days if days is None else days):
        logged_day(site, day).write_parquet(folder / "logs" / f"day-{day:03d}.parquet")
    (folder / SETTINGS_FILE).write_text(
        '[impressions]\npath = "logs/*.parquet"\n\n[items]\npath = "items.parquet"\n'
    )


def logged_day(site: Site, day: int) -> pl.DataFrame:
    periods = range(day * PERIODS_PER_DAY, (day + 1) * PERIODS_PER_DAY)
    return pl.concat(_logged_period(site, period) for period in periods)


def _logged_period(site: Site, period: int) -> pl.DataFrame:
    spec = site.spec
    random = np.random.default_rng([spec.seed, 2, period])
    day = period / PERIODS_PER_DAY
    slates = random.poisson(spec.users * spec.slates_per_user / spec.days / PERIODS_PER_DAY)
    users = random.choice(spec.users, slates, p=site.activity / site.activity.sum())
    published = site.published_by(day)
    is_random = random.random(slates) < spec.random_share
    items = _old_system_slates(site, users, day, random)
    for row in np.flatnonzero(is_random):
        items[row] = random.choice(published, spec.slate_size, replace=False)

    chance = site.click_chance(users, items, day) * site.examination(spec.slate_size)
    shown_at = site.instants(day + random.random(slates) / PERIODS_PER_DAY)
    slate = np.repeat(np.arange(slates), spec.slate_size)
    return pl.DataFrame(
        {
            "slate_id": slate,
            "user_id": site.user_ids.gather(users[slate]),
            "item_id": site.item_ids.gather(items.ravel()),
            "shown_at": shown_at.gather(slate),
            "position": np.tile(np.arange(1, spec.slate_size + 1), slates),
            "clicked": (random.random(chance.shape) < chance).ravel(),
            "is_random": is_random[slate],
            "is_shuffled": is_random[slate],
        }
    ).with_columns(
        slate_id=pl.format(f"s{period}-{{}}", "slate_id"),
        propensity=pl.when("is_random").then(1 / len(published)),
    )


def _old_system_slates(site: Site, users: Ints, day: float, random: np.random.Generator) -> Ints:
    """Prominent and fresh items, ordered with a noisy idea of each user's interests."""
    spec = site.spec
    published = site.published_by(day)
    push = (site.prominence * np.exp(2 * spec.freshness_effect * site.freshness(day)))[published]
    drawn = random.choice(
        published, (len(users), SHORTLIST_PER_SLOT * spec.slate_size), p=push / push.sum()
    )
    # A run of distinct items makes sure of a full slate however many draws repeat.
    run = random.integers(len(published), size=(len(users), 1)) + np.arange(spec.slate_size)
    shortlist = np.hstack([drawn, published[run % len(published)]])
    score = random.gumbel(size=shortlist.shape) + 0.3 * np.log(site.prominence[shortlist])
    score += spec.personalisation * spec.interest_effect * site.interest(users, shortlist, day)
    score[:, drawn.shape[1] :] -= 100

    by_item = np.argsort(shortlist, axis=1, kind="stable")
    shortlist, score = (np.take_along_axis(array, by_item, 1) for array in (shortlist, score))
    score[:, 1:][shortlist[:, 1:] == shortlist[:, :-1]] = -np.inf
    slates = np.take_along_axis(shortlist, np.argsort(-score, axis=1)[:, : spec.slate_size], 1)
    bonus = site.placement[slates] - np.linspace(0, 1, spec.slate_size)
    return np.take_along_axis(slates, np.argsort(-bonus, axis=1), 1)
