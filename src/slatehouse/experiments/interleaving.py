"""Lists that mix two arms' lists by team draft, and then explore as any list does."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from slatehouse.arrays import Ints
from slatehouse.experiments.team_draft import NO_TEAM, draft, draft_chances
from slatehouse.models.features import Pairs
from slatehouse.recommend.build import Build
from slatehouse.recommend.candidates import find_candidates
from slatehouse.recommend.exploration import explore_uniformly, propensity_given
from slatehouse.recommend.lists import make_lists
from slatehouse.recommend.lottery import Purpose, draw
from slatehouse.recommend.scorers import score


def interleaved_lists(build: Build, teams: Mapping[str, Build], users: Ints) -> pl.DataFrame:
    """As `make_lists`, with a `team`. `build` is the project's own, whose filters are loosest."""
    size, config = build.settings.lists.size, build.settings.exploration
    offers = pl.concat(
        _offers(team, users).with_columns(side=pl.lit(side, pl.Int64))
        for side, team in enumerate(teams.values())
    )
    items = np.full((len(users), len(teams), size), -1, np.int64)
    items[offers["row"], offers["side"], offers["rank"] - 1] = offers["item"]
    groups = items
    if all(team.settings.selection.collapse_duplicates for team in teams.values()):
        groups = np.append(next(iter(teams.values())).duplicate_groups, -1)[items].astype(np.int64)

    rounds = np.arange((size + 1) // 2)
    coins = draw(build.lottery_keys[users, None], Purpose.TEAM_DRAFT, rounds) < 0.5
    merged, pickers = draft(items, groups, coins)
    slots = explore_uniformly(build, users, merged.astype(np.int32))
    propensities = propensity_given(
        *draft_chances(items, groups, slots.items.astype(np.int64)),
        (merged >= 0).sum(axis=1),
        build.eligibility.counts[users],
        config.share,
        config.shuffled_share,
    )

    rows, ranks = np.nonzero(slots.items >= 0)
    shown, is_random = slots.items[rows, ranks], slots.is_random[rows, ranks]
    drafted_ranks = (merged[rows] == shown[:, None]).argmax(axis=1)
    sides = np.where(is_random, NO_TEAM, pickers[rows, drafted_ranks])
    lottery_scores = np.zeros(len(rows))
    lottery_scores[is_random] = score(build, Pairs(build, users[rows[is_random]], shown[is_random]))
    listed = pl.DataFrame(
        {
            "row": rows,
            "item": shown.astype(np.int64),
            # A slot with no team takes its score and source from a team that offered the item.
            "side": np.where(sides == NO_TEAM, (items[rows, 0] != shown[:, None]).all(1), sides),
            "is_random": is_random,
        }
    ).join(offers, on=["row", "item", "side"], how="left", maintain_order="left")
    return listed.select(
        user_id=build.audience["user_id"].gather(users[rows]),
        rank=(ranks + 1).astype(np.int32),
        item_id=build.catalogue["item_id"].gather(shown),
        score=pl.when("is_random").then(lottery_scores).otherwise("score"),
        source=pl.when("is_random").then(pl.lit("exploration")).otherwise("source"),
        is_random="is_random",
        is_shuffled=slots.is_shuffled[rows, ranks],
        propensity=propensities[rows, ranks],
        is_propensity_estimated=False,
        team=pl.Series([*teams, None]).gather(sides),
    )


def _offers(team: Build, users: Ints) -> pl.DataFrame:
    """A team's own lists, by each user's row in `users` and each item's index."""
    lists = make_lists(team, find_candidates(team, users), explores=False)
    rows = pl.DataFrame(
        {"user_id": team.audience["user_id"].gather(users), "row": np.arange(len(users))}
    )
    items = team.catalogue.select("item_id", item=pl.col("item_index").cast(pl.Int64))
    return (
        lists.join(rows, on="user_id")
        .join(items, on="item_id")
        .select("row", "item", "rank", "score", "source")
    )
