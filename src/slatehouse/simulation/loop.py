"""Closed-loop rounds: a policy's lists are shown and clicked, and it learns from those clicks."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl
from sklearn.metrics import ndcg_score

from slatehouse.arrays import Ints
from slatehouse.simulation.site import Site


class Policy(Protocol):
    def slates(self, visitors: Ints, day: int) -> pl.DataFrame:
        """A row for each slot shown on each visit, with `slate` (the visit's number), `position`,
        `item` (an index), `is_random` and `is_shuffled`.
        """

    def learn(self, impressions: pl.DataFrame) -> None:
        """Take in a round's log."""


@dataclass(frozen=True)
class Round:
    round: int
    true_quality: float
    """Expected clicks, as a share of those of the best possible lists."""
    offline_score: float | None
    """nDCG of the lists against the clicks that they drew themselves. None with no click."""
    coverage: float
    """Share of the catalogue shown in this round."""
    coverage_so_far: float


def run_rounds(site: Site, policy: Policy, slates: int) -> Iterator[Round]:
    """A round is a day. Every policy meets the same visitors."""
    spec, ever_shown = site.spec, np.zeros(site.spec.items, np.bool_)
    examination = site.examination(spec.slate_size)
    for day in range(spec.days):
        random = np.random.default_rng([spec.seed, 3, day])
        visitors = random.choice(spec.users, slates, p=site.activity / site.activity.sum())
        users, visitor_rows = np.unique(visitors, return_inverse=True)
        shown = policy.slates(visitors, day).sort("slate", "position")
        slate, item, position = (shown[name].to_numpy() for name in ("slate", "item", "position"))

        every_item = np.broadcast_to(np.arange(spec.items), (len(users), spec.items))
        chances = site.click_chance(users, every_item, day) * (site.published_day < day)
        ideal = -np.sort(-chances, axis=1)[:, : spec.slate_size] @ examination
        expected = np.zeros((slates, spec.slate_size))
        expected[slate, position - 1] = chances[visitor_rows[slate], item]
        expected *= examination
        clicks = random.random(expected.shape) < expected
        # Within the first half of the day, so that every outcome is settled by midnight.
        shown_at = site.instants(day + random.random(slates) / 2)
        policy.learn(
            shown.with_columns(
                slate_id=pl.format(f"s{day}-{{}}", "slate"),
                user_id=site.user_ids.gather(visitors[slate]),
                item_id=site.item_ids.gather(item),
                shown_at=shown_at.gather(slate),
                clicked=clicks[slate, position - 1],
            )
        )

        ever_shown[item] = True
        judged = clicks[clicks.any(axis=1)]
        order = np.broadcast_to(examination, judged.shape)
        yield Round(
            round=day + 1,
            true_quality=float(expected.sum() / ideal[visitor_rows].sum()),
            offline_score=float(ndcg_score(judged, order)) if len(judged) else None,
            coverage=len(np.unique(item)) / spec.items,
            coverage_so_far=float(ever_shown.mean()),
        )
