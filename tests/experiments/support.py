"""A small site that serves the live lists and logs them back, and the command line in process."""

import numpy as np
import polars as pl
from typer.testing import CliRunner

from slatehouse.cli.main import app


def slatehouse(*arguments):
    """What the command prints. A `UserError` is raised as it is."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def served_day(site, lists, day, visits_per_user=2.0):
    """The impressions of a day on which visitors see their list and click by their true taste."""
    random = np.random.default_rng([site.spec.seed, 7, day])
    visits = random.poisson(visits_per_user * site.activity / site.activity.mean())
    visitors = np.repeat(np.arange(site.spec.users), visits)
    slates = pl.DataFrame(
        {
            "user": visitors,
            "user_id": site.user_ids.gather(visitors),
            "slate_id": [f"served-{day}-{number}" for number in range(len(visitors))],
            "shown_at": site.instants(day + 0.9 * random.random(len(visitors))),
        }
    )
    shown = slates.join(lists, on="user_id", maintain_order="left_right")
    items = shown["item_id"].cast(pl.Enum(site.item_ids)).to_physical().to_numpy()
    chance = site.click_chance(shown["user"].to_numpy(), items[:, None], day)[:, 0]
    chance *= site.examination(shown["rank"].max())[shown["rank"].to_numpy() - 1]
    logged = ["slate_id", "user_id", "item_id", "shown_at", "is_random", "is_shuffled"]
    return shown.select(
        *logged,
        *("propensity", "policy", "experiment", "variant", "team"),
        position="rank",
        clicked=random.random(len(shown)) < chance,
        latency_ms=random.gamma(10, 10, len(shown)),
    )
