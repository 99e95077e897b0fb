"""Simulated sites of several kinds."""

from dataclasses import replace

import numpy as np

from slatehouse.simulation.site import Site, SiteSpec


class MultiplicativeSite(Site):
    """Another click law, so that a model cannot win by sharing the simulator's log-odds form."""

    def click_chance(self, users, items, day):
        spec = self.spec
        style = np.einsum("ud,uid->ui", self.user_style[users], self.item_style[items])
        liking = 0.04 + self.interest(users, items, day) ** 2
        worth = 0.2 + 0.8 / (1 + np.exp(-1.5 * self.appeal[items] - spec.style_effect * style))
        staleness = 1 - np.exp(-spec.freshness_effect)
        return 0.7 * liking * worth * (1 - staleness * (1 - self.freshness(day)[items]))


SHOP = SiteSpec(
    users=4000,
    items=3000,
    days=21,
    topics=12,
    slates_per_user=10,
    base_log_odds=-4.2,
    interest_effect=3.6,
    style_effect=0.4,
    appeal_effect=0.6,
    freshness_effect=0.3,
    freshness_tau_days=30,
    arriving_share=0.15,
    drifting_share=0.1,
    # A personalised old system gives tastes away by what it shows, which only we can read.
    personalisation=0,
)
NEWS = replace(
    SHOP,
    days=14,
    base_log_odds=-5.4,
    freshness_effect=2.2,
    freshness_tau_days=1.5,
    arriving_share=0.85,
    drifting_share=0.3,
)

SITES = {
    "slow shop": (Site, SHOP),
    "personalised logs": (Site, replace(SHOP, slates_per_user=7, personalisation=0.5)),
    "fast news": (Site, NEWS),
    "sparse": (Site, replace(SHOP, users=6000, topics=24, slates_per_user=5)),
    "dense": (Site, replace(SHOP, users=1500, items=1500, slates_per_user=60, style_effect=0.9)),
    "poor text": (Site, replace(SHOP, topic_word_share=0.12, style_effect=0.8)),
    "other click law": (MultiplicativeSite, replace(SHOP, slates_per_user=14, random_share=0)),
}
