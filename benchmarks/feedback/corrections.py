"""Each training correction against the defaults, on true preferences, over several seeds."""

from dataclasses import replace

import numpy as np

from benchmarks.feedback.support import known_logs
from benchmarks.sites import SHOP, SITES
from slatehouse.cli.output import print_table
from slatehouse.config.loading import with_overrides
from slatehouse.config.settings import Settings
from slatehouse.evaluation.baselines import baseline_settings
from slatehouse.recommend.build import Build
from slatehouse.recommend.lists import recommend
from slatehouse.simulation.site import Site
from slatehouse.simulation.truth import share_of_ideal

SIZE = {"users": 2000, "items": 1500}
SEEDS = 3
SCORED_USERS = 1000
STUDIED = {
    **{name: SITES[name] for name in ("personalised logs", "fast news", "other click law")},
    "paid placement": (Site, replace(SHOP, placement_effect=1, examination_decay=0.7)),
}
POSITION = ("none", "feature", "additive", "weights")
RETRIEVAL = {
    "plain": {},
    "exposure 0.5": {"als.exposure_power": 0.5},
    "length 0.5": {"als.length_power": 0.5},
    "cosine": {"als.length_power": 1},
}


def measure(site):
    """Returns the share of the ideal for each position correction, and for each of retrieval's."""
    with known_logs(site) as known:
        base = Build(known, with_overrides(Settings(), {"exploration.share": 0}))
        seen = known.database.select("select user_id, item_id from impressions where clicked")
        users = base.active_users[:SCORED_USERS]

        def quality(build):
            return share_of_ideal(site, recommend(build, users), seen, known.cutoff)

        def changed(overrides):
            return base.with_settings(with_overrides(base.settings, overrides))

        default, by_position, by_retrieval = quality(base), [], []
        for correction in POSITION:
            build = changed({"ranker.position_correction": correction})
            if correction != "none":
                # These differ only in how the ranker is fitted to the same features.
                build.values["ranker_features"] = base.ranker_features
            by_position.append(quality(build))
        for overrides in RETRIEVAL.values():
            build = changed(overrides)
            whole = quality(build) if overrides else default
            alone = quality(build.with_settings(baseline_settings(build.settings, "als")))
            by_retrieval.append((whole, alone))
    return by_position, by_retrieval


def main():
    by_position, by_retrieval = [], []
    for name, (kind, spec) in STUDIED.items():
        runs = [measure(kind(replace(spec, seed=seed, **SIZE))) for seed in range(SEEDS)]
        position, retrieval = map(np.array, zip(*runs, strict=True))
        gains = position[:, POSITION.index("feature")] - position[:, POSITION.index("none")]
        means = (f"{mean:.3f}" for mean in position.mean(axis=0))
        by_position.append([name, *means, f"{gains.min():+.3f} to {gains.max():+.3f}"])
        means = (f"{whole:.3f} ({alone:.3f})" for whole, alone in retrieval.mean(axis=0))
        by_retrieval.append([name, *means])
    print_table(["site", *POSITION, "feature less none, by seed"], by_position)
    print("\nThe whole pipeline (ALS alone)")
    print_table(["site", *RETRIEVAL], by_retrieval)
