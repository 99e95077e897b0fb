"""The sites that `slatehouse simulate` offers, and the running of several policies on one."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from slatehouse.config.loading import with_overrides
from slatehouse.config.settings import Settings
from slatehouse.simulation.loop import run_rounds
from slatehouse.simulation.policies import make_policy
from slatehouse.simulation.site import Site, SiteSpec

_PERSONAL = SiteSpec(users=300, items=2000, arriving_share=0, freshness_effect=0, base_log_odds=-3)
SITES = {
    # Everyone agrees on each item's worth.
    "textbook": replace(_PERSONAL, interest_effect=0, style_effect=0, base_log_odds=-1.5),
    "personal": _PERSONAL,
}
# A project's settings that name its own data, which a simulated site does not have.
_WITHOUT_OWN_DATA = {
    "timezone": "UTC",
    "content.method": "tfidf",
    **{f"ranker.{kind}_columns": () for kind in ("item", "user", "impression")},
}

log = logging.getLogger(__name__)


def simulate(
    site_name: str, policies: Sequence[str], settings: Settings, rounds: int, slates: int
) -> pl.DataFrame:
    """A row for each policy and round."""
    site = Site(replace(SITES[site_name], days=rounds, seed=settings.seed))
    settings, results = with_overrides(settings, _WITHOUT_OWN_DATA), []
    for name in dict.fromkeys(policies):
        with TemporaryDirectory() as folder:
            for result in run_rounds(site, make_policy(name, site, settings, Path(folder)), slates):
                log.info("%s: round %d of %d", name, result.round, rounds)
                results.append({"policy": name, **vars(result)})
    return pl.DataFrame(results, schema_overrides={"offline_score": pl.Float64})
