"""What users engaged with and what they were shown, by index. Time is in days since 1970."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from slatehouse.arrays import Bools, Floats, Ints

# Deeper positions are too thinly logged to tell apart.
MAX_POSITION = 100
# Surfaces are hashed, which gives every cutoff the same numbering.
SURFACE_BUCKETS = 65521


@dataclass(frozen=True)
class Engagements:
    """The retrieval pool, by user, each user's oldest first."""

    users: Ints
    items: Ints
    days: Floats
    weights: Floats
    starts: Ints
    item_count: int

    @classmethod
    def of(cls, rows: pl.DataFrame, user_count: int, item_count: int) -> "Engagements":
        users, items, days, weights = (column.to_numpy(writable=True) for column in rows)
        starts = np.searchsorted(users, np.arange(user_count + 1))
        return cls(users, items, days, weights, starts, item_count)

    @property
    def user_count(self) -> int:
        return len(self.starts) - 1

    def counts(self, users: Ints) -> Ints:
        return self.starts[users + 1] - self.starts[users]

    def matrix(self, keep: Bools | slice = slice(None)) -> csr_matrix:
        """Weights with a row for each user and a column for each item."""
        cells = (self.weights[keep], (self.users[keep], self.items[keep]))
        return csr_matrix(cells, shape=(self.user_count, self.item_count))

    def newest(self, users: Ints, limit: int) -> Ints:
        """A row of items for each user, newest first, padded with -1."""
        counts = self.counts(users)
        back = np.arange(max(1, min(limit, counts.max(initial=0))))
        is_held = back < counts[:, None]
        items = np.full(is_held.shape, -1, np.int32)
        items[is_held] = self.items[(self.starts[users + 1, None] - 1 - back)[is_held]]
        return items


@dataclass(frozen=True)
class Exposures:
    """Impressions that came on screen and whose outcome is settled, by user."""

    users: Ints
    items: Ints
    days: Floats
    positions: Ints
    """0 where unknown."""
    surfaces: Ints
    is_chosen: Bools
    is_dismissed: Bools
    weights: Floats
    """Below 1 for bots and very heavy users."""

    @classmethod
    def of(cls, rows: pl.DataFrame, anonymous: int, heavy_user_factor: float) -> "Exposures":
        """Empties `rows` as it goes, so that they are never in memory twice."""
        users, items, days, positions, surfaces, is_chosen, is_dismissed = (
            rows.drop_in_place(name).to_numpy(writable=True) for name in rows.columns
        )
        loads = np.bincount(users, minlength=anonymous + 1)
        loads[anonymous] = 0
        usual = np.quantile(loads[loads > 0], 0.9, method="lower") if loads.any() else 1
        scales = np.minimum(1, heavy_user_factor * usual / np.maximum(loads, 1)).astype(np.float32)
        return cls(users, items, days, positions, surfaces, is_chosen, is_dismissed, scales[users])
