"""What lists are like, whatever was chosen: novelty, diversity, calibration and age."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from slatehouse.arrays import Bools, Floats, Ints
from slatehouse.evaluation.metrics import Measure
from slatehouse.models.records import day_number
from slatehouse.models.snapshot import Snapshot

CELLS_PER_BLOCK = 20_000_000


@dataclass(frozen=True)
class Traits:
    snapshot: Snapshot
    engaged_users: Ints
    """For each item."""

    def of(self, users: Ints, ranked: pl.DataFrame, ks: list[int]) -> dict[Measure, Floats]:
        """A value for each unit, NaN where it has none. `users` has each unit's user."""
        slots = ranked.filter(pl.col("unit_index").is_not_null(), pl.col("rank") <= max(ks))
        units, ranks, codes = (
            slots[name].to_numpy() for name in ("unit_index", "rank", "item_code")
        )
        items = np.full((len(users), ranks.max(initial=1)), -1, np.int32)
        items[units, ranks - 1] = np.minimum(codes, len(self.engaged_users) - 1)
        block_count = 1 + items.size * items.shape[1] // CELLS_PER_BLOCK
        blocks = [
            self._of_block(users[rows], items[rows], ks)
            for rows in np.array_split(np.arange(len(users)), block_count)
        ]
        return {measure: np.concatenate([b[measure] for b in blocks]) for measure in blocks[0]}

    def _of_block(self, users: Ints, items: Ints, ks: list[int]) -> dict[Measure, Floats]:
        snapshot = self.snapshot
        bits = -np.log2((self.engaged_users[items] + 1) / len(snapshot.audience))
        ages = np.maximum(day_number(snapshot.known.cutoff) - snapshot.born_days[items], 0)
        categories = np.where(items >= 0, snapshot.categories[items], -1)
        engaged = snapshot.category_engagements.of(users[:, None], np.maximum(categories, 0))
        values: dict[Measure, Floats] = {}
        with np.errstate(invalid="ignore", divide="ignore"):
            wanted_shares = engaged / snapshot.engagements.counts(users)[:, None]
            if not snapshot.categories.any():
                wanted_shares[:] = np.nan
            for k in ks:
                is_held = items[:, :k] >= 0
                values |= {
                    Measure("novelty", k): _mean(bits[:, :k], is_held),
                    Measure("diversity", k): diversity(items[:, :k], snapshot.content.vectors),
                    Measure("calibration_error", k): calibration_error(
                        categories[:, :k], wanted_shares[:, :k]
                    ),
                    Measure("age_days", k): _mean(ages[:, :k], is_held),
                }
        return values


def diversity(items: Ints, vectors: Floats) -> Floats:
    """1 less the mean cosine between two of a row's items, among those with a content vector."""
    # Sorted, so that the same items in another order give the very same sum.
    items = np.sort(items, axis=1)
    has_content = np.asarray(vectors.any(axis=1))[items] & (items >= 0)
    counts = has_content.sum(axis=1)
    listed = csr_array(
        (np.ones(counts.sum(), np.float32), items[has_content], np.append(0, counts.cumsum())),
        shape=(len(items), len(vectors)),
    )
    # The squared length of a sum of unit vectors is their count plus every pair's cosine, twice.
    squared_lengths = np.square(listed @ vectors).sum(axis=1, dtype=np.float64)
    pair_counts = np.where(counts > 1, counts * (counts - 1), np.nan)
    spread: Floats = 1 - (squared_lengths - counts) / pair_counts
    return spread


def calibration_error(categories: Ints, wanted_shares: Floats) -> Floats:
    """Total variation distance between a row's mix of categories and that of the user's history.

    `wanted_shares` is the history's share of each slot's category. Empty slots have category -1.
    """
    is_held = categories >= 0
    alike = (categories[:, :, None] == categories[:, None, :]).sum(axis=2)
    lengths = is_held.sum(axis=1, keepdims=True)
    return 1 - _mean(np.minimum(wanted_shares * lengths / alike, 1), is_held)


def _mean(values: Floats, is_held: Bools) -> Floats:
    mean: Floats = np.where(is_held, values, 0).sum(axis=1) / is_held.sum(axis=1)
    return mean
