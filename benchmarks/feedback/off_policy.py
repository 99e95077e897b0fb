"""Bias and interval coverage of each estimator, over repeated logs from a known world."""

import numpy as np
import polars as pl

from slatehouse.cli.output import print_table
from slatehouse.config.settings import Settings
from slatehouse.feedback.off_policy import ESTIMATORS, Estimator
from slatehouse.feedback.position_bias import PositionBias

KINDS, ITEMS, SLOTS = 8, 20, 3
EXAMINATION = 0.7 ** np.arange(SLOTS)
REPEATS = 200


class World:
    """Visitors are of a few kinds. The old policy knows their tastes, and explores a little. The
    new one, whose click rate is wanted, follows another noisy guess at them.
    """

    def __init__(self, seed):
        random = np.random.default_rng(seed)
        self.chance = random.beta(1.5, 6, (KINDS, ITEMS))
        keen = np.exp(8 * self.chance)
        self.old = 0.7 * keen / keen.sum(axis=1, keepdims=True) + 0.3 / ITEMS
        guess = self.chance + random.normal(0, 0.3, self.chance.shape)
        self.new = np.argsort(-guess, axis=1)[:, :SLOTS]
        self.truth = float((np.take_along_axis(self.chance, self.new, 1) * EXAMINATION).mean())

    def estimates(self, seed, visits):
        random = np.random.default_rng([1, seed])
        visitors = np.repeat(np.arange(visits), SLOTS)
        kinds, slots = random.integers(KINDS, size=visits)[visitors], np.tile(range(SLOTS), visits)
        items = (random.random((len(kinds), 1)) > self.old.cumsum(axis=1)[kinds]).sum(axis=1)
        slot_columns = {
            "user_id": pl.Series(visitors).cast(pl.String),
            "position": slots + 1,
            "appeal": 1.0,
        }
        clicked = random.random(len(items)) < self.chance[kinds, items] * EXAMINATION[slots]
        logs = pl.DataFrame(slot_columns).with_columns(
            cluster=visitors,
            item_id=pl.Series(items).cast(pl.String),
            surface=pl.lit(None, pl.String),
            last_position=SLOTS,
            propensity=self.old[kinds, items],
            clicked=clicked,
            is_random=False,
        )
        policy = pl.DataFrame(slot_columns).rename({"user_id": "owner"})
        policy = policy.with_columns(
            item_id=pl.Series(self.new[kinds, slots]).cast(pl.String), probability=1.0
        )
        curve = pl.DataFrame({"position": np.arange(SLOTS) + 1, "examination": EXAMINATION})
        bias = PositionBias(curve.with_columns(surface=pl.lit(None, pl.String), is_used=True), "")
        return Estimator(logs, bias, Settings()).estimates(policy)


def main():
    found = []
    for seed in range(REPEATS):
        world = World(seed)
        found.append(world.estimates(seed, visits=3000).with_columns(truth=world.truth))
    error = pl.col("value") / pl.col("truth") - 1
    covers = pl.col("truth").is_between("ci_low", "ci_high")
    lines = []
    for name in ESTIMATORS:
        rows = pl.concat(found).filter(estimator=name)
        figures = rows.select(a=error.mean(), b=(error**2).mean().sqrt(), c=covers.mean()).row(0)
        shares = ["" if figure is None else f"{figure:.1%}" for figure in figures]
        lines.append([name, *shares, rows["ci_low"].count()])
    print_table(["estimator", "bias", "RMS error", "intervals cover", "intervals given"], lines)
