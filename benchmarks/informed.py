"""How well a site's logs could be used at best: `python -m benchmarks.informed SITE`.

This recommender is told every item's true qualities and the click law, and infers only what each
user is like, by weighing the site's other users on how well each explains that user's clicks.
"""

import sys
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl

from benchmarks.sites import SITES
from slatehouse.simulation.traffic import logged_day
from slatehouse.simulation.truth import share_of_ideal

SAMPLED_USERS = 1000
SLOTS = 10


def informed_lists(site, logs, day):
    def chances(items, day):
        grid = np.broadcast_to(items, (site.spec.users, len(items)))
        return site.click_chance(np.arange(site.spec.users), grid, day)

    published, examination = site.published_by(day), site.examination(site.spec.slate_size)
    now = np.hstack([chances(items, day).astype("f") for items in np.array_split(published, 30)])
    logs = logs.with_columns(item=pl.col("item_id").cast(pl.Enum(site.item_ids)).to_physical())
    for (user_id,), rows in logs.group_by("user_id"):
        fit = np.zeros(site.spec.users)
        fit[site.user_ids.index_of(user_id)] = -np.inf
        for (shown_at,), slate in rows.group_by("shown_at"):
            chance = chances(slate["item"].to_numpy(), site.day_of(shown_at))
            chance *= examination[slate["position"].to_numpy() - 1]
            fit += np.log(np.where(slate["clicked"], chance, 1 - chance)).sum(axis=1)
        scores = np.exp(fit - fit.max()).astype("f") @ now
        scores[np.isin(published, rows.filter("clicked")["item"])] = -1
        best = site.item_ids.gather(published[np.argsort(-scores)[:SLOTS]])
        yield best.to_frame().with_row_index("rank", 1).with_columns(user_id=pl.lit(user_id))


def main():
    kind, spec = SITES[sys.argv[1]]
    site = kind(replace(spec, seed=1))
    logs = pl.concat(logged_day(site, day) for day in range(spec.days))
    users = logs["user_id"].unique().sort().sample(SAMPLED_USERS, seed=0)
    lists = informed_lists(site, logs.filter(pl.col("user_id").is_in(users.implode())), spec.days)
    seen = logs.filter("clicked").select("user_id", "item_id").unique()
    cutoff = spec.start + timedelta(days=spec.days)
    print(f"{share_of_ideal(site, pl.concat(lists), seen, cutoff):.3f} of the ideal")


if __name__ == "__main__":
    main()
