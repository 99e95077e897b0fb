"""Each item's neighbours, by what they say and by who engages with them."""

import numpy as np
import polars as pl

from slatehouse.arrays import Ints, unit_rows
from slatehouse.recommend.build import Build

# Engaged users at which behaviour counts as much as content.
USERS_FOR_EQUAL_SAY = 50


def similar_items(build: Build, items: Ints) -> pl.DataFrame:
    """Neighbours are items that an unknown visitor may be shown, and never near-duplicates."""
    count, content = build.settings.lists.similar_items, build.content.vectors
    by_behaviour = build.neighbours[items].tocoo()
    by_content = build.content_neighbours.items[items]
    first = np.concatenate([items[by_behaviour.row], np.repeat(items, by_content.shape[1])])
    second = np.concatenate([by_behaviour.col, by_content.ravel()])
    is_kept = build.eligibility.allows(np.full(len(second), build.anonymous), second)
    is_kept &= build.duplicate_groups[first] != build.duplicate_groups[second]
    first, second = first[is_kept], second[is_kept]

    engaged = build.item_rates.engaged_users
    support = np.minimum(engaged[first], engaged[second])
    has_content = content[first].any(axis=1)
    trust = np.where(has_content, support / (support + USERS_FOR_EQUAL_SAY), 1)
    behaviour = np.einsum(
        "pd,pd->p", *(unit_rows(build.als.items[side]) for side in (first, second))
    )
    text = np.einsum("pd,pd->p", content[first], content[second])
    ids = build.catalogue["item_id"]
    return (
        pl.DataFrame(
            {
                "item_id": ids.gather(first),
                "similar_item_id": ids.gather(second),
                "score": trust * behaviour + (1 - trust) * text,
            }
        )
        .unique(["item_id", "similar_item_id"])
        .sort("item_id", "score", "similar_item_id", descending=[False, True, False])
        .with_columns(rank=pl.int_range(1, pl.len() + 1).over("item_id"))
        .filter(pl.col("rank") <= count)
    )
