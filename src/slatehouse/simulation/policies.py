"""What makes the lists in a closed loop: the pipeline, or the textbook's click-rate ranking."""

from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl

from slatehouse.arrays import Ints
from slatehouse.config.loading import with_overrides
from slatehouse.config.settings import Settings
from slatehouse.evaluation.baselines import NO_EXPLORATION, baseline_settings
from slatehouse.lake.cutoff import Known
from slatehouse.simulation.loop import Policy
from slatehouse.simulation.scratch import add_logs, scratch_lake
from slatehouse.simulation.site import Site

RANDOM_QUOTA = 0.05
# Unclicked impressions that every item starts with. Never being shown so looks like failure.
SMOOTHING_IMPRESSIONS = 20


class ClickRateRanking:
    """Everyone gets the items with the best smoothed click rate, less a quota of random slots."""

    def __init__(self, site: Site, quota: float) -> None:
        self._site, self._quota = site, quota
        self._shown, self._clicks = np.zeros((2, site.spec.items))

    def slates(self, visitors: Ints, day: int) -> pl.DataFrame:
        spec, published = self._site.spec, self._site.published_by(day)
        rates = (self._clicks / (self._shown + SMOOTHING_IMPRESSIONS))[published]
        best, rest = np.split(published[np.argsort(-rates, kind="stable")], [spec.slate_size])
        random = np.random.default_rng([spec.seed, 4, day])
        drawn = np.array([random.choice(rest, spec.slate_size, replace=False) for _ in visitors])
        is_random = random.random(drawn.shape) < self._quota
        return pl.DataFrame(
            {
                "slate": np.repeat(np.arange(len(visitors)), spec.slate_size),
                "position": np.tile(np.arange(1, spec.slate_size + 1), len(visitors)),
                "item": np.where(is_random, drawn, best).ravel(),
                "is_random": is_random.ravel(),
                "is_shuffled": False,
            }
        )

    def learn(self, impressions: pl.DataFrame) -> None:
        items = impressions["item"].to_numpy()
        np.add.at(self._shown, items, 1)
        np.add.at(self._clicks, items, impressions["clicked"].to_numpy())


class Pipeline:
    """Each round is a night, warm-started from the one before, in a lake under `folder`."""

    def __init__(self, site: Site, settings: Settings, folder: Path) -> None:
        self._site, self._folder = site, folder
        self._lake = scratch_lake(folder, settings, site.catalogue())

    def slates(self, visitors: Ints, day: int) -> pl.DataFrame:
        from slatehouse.recommend.build import Build
        from slatehouse.recommend.lists import fallback_list, recommend

        site, lake = self._site, self._lake
        if day == 0:
            # With no logs yet, this is the first few items, which are in no order of merit.
            return ClickRateRanking(site, quota=0).slates(visitors, day)
        known = Known(lake, site.spec.start + timedelta(days=day))
        build = Build(known, lake.settings, self._folder / str(day), self._folder / str(day - 1))
        for name in ("catalogue", "audience", "als"):
            build.save(name)
        visits = site.user_ids.gather(visitors).to_frame().with_row_index("slate")
        listed = build.audience.filter("is_active").join(visits, on="user_id", how="semi")
        unknown = visits.join(listed, on="user_id", how="anti").select("slate")
        lists = [unknown.join(fallback_list(build), how="cross")]
        if len(listed):
            own = recommend(build, listed["user_index"].sort().to_numpy())
            lists.append(visits.join(own, on="user_id"))
        return pl.concat(lists, how="diagonal").select(
            "slate",
            "is_random",
            "is_shuffled",
            position="rank",
            item=pl.col("item_id").cast(pl.Enum(site.item_ids)).to_physical(),
        )

    def learn(self, impressions: pl.DataFrame) -> None:
        add_logs(self._lake, impressions)


def make_policy(name: str, site: Site, settings: Settings, folder: Path) -> Policy:
    settings = with_overrides(settings, {"lists.size": site.spec.slate_size})
    match name:
        case "click-rate":
            return ClickRateRanking(site, quota=0)
        case "click-rate-exploring":
            return ClickRateRanking(site, RANDOM_QUOTA)
        case "popularity":
            settings = baseline_settings(settings, "popularity")
        case "greedy":
            settings = with_overrides(settings, NO_EXPLORATION)
    return Pipeline(site, settings, folder)
