"""Scores lists against a site's true preferences."""

from datetime import datetime

import numpy as np
import polars as pl

from slatehouse.simulation.site import Site

CELLS_PER_BLOCK = 2_000_000


def share_of_ideal(
    site: Site, lists: pl.DataFrame, seen: pl.DataFrame, cutoff: datetime, slots: int = 10
) -> float:
    """Position-weighted expected clicks of the top slots, as a share of the best possible.

    `lists` has `user_id, rank, item_id`, and the sum is over its users. The pairs in `seen`, and
    items not published by the cutoff, are worth nothing to these lists and to the ideal ones.
    """
    day = site.day_of(cutoff)
    examination = site.examination(slots)
    indexed = (
        pl.col("user_id").cast(pl.Enum(site.user_ids)),
        pl.col("item_id").cast(pl.Enum(site.item_ids)),
    )
    physical = [column.to_physical().cast(pl.Int64) for column in indexed]
    listed = lists.filter(pl.col("rank") <= slots).select(*physical, "rank").to_numpy()
    seen_pairs = seen.select(physical).to_numpy()
    users = np.unique(listed[:, 0])

    earned = ideal = 0.0
    for block in np.array_split(users, 1 + len(users) * site.spec.items // CELLS_PER_BLOCK):
        every_item = np.broadcast_to(np.arange(site.spec.items), (len(block), site.spec.items))
        chance = site.click_chance(block, every_item, day) * (site.published_day < day)
        user, item = seen_pairs[np.isin(seen_pairs[:, 0], block)].T
        chance[np.searchsorted(block, user), item] = 0
        user, item, rank = listed[np.isin(listed[:, 0], block)].T
        earned += float(chance[np.searchsorted(block, user), item] @ examination[rank - 1])
        ideal += float((-np.sort(-chance, axis=1)[:, :slots] @ examination).sum())
    return earned / ideal


def popular_lists(users: pl.Series, seen: pl.DataFrame, slots: int = 10) -> pl.DataFrame:
    """The yardstick: for each user, the most clicked items that they have not clicked."""
    depth = slots + seen.group_by("user_id").len().select(pl.max("len")).item()
    ranking = seen.group_by("item_id").len().sort("len", "item_id", descending=True).head(depth)
    return (
        users.to_frame()
        .join(ranking, how="cross", maintain_order="left_right")
        .join(seen, on=["user_id", "item_id"], how="anti", maintain_order="left")
        .select("user_id", "item_id", rank=pl.int_range(1, pl.len() + 1).over("user_id"))
    )
