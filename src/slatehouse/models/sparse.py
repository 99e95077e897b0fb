"""Values that only some pairs of a user and an item have."""

from dataclasses import dataclass

import numpy as np

from slatehouse.arrays import Floats, Ints


def pair_keys(users: Ints, items: Ints) -> Ints:
    """One integer for each pair, which sorts by user and then by item."""
    return (users.astype(np.int64) << 32) | items


@dataclass(frozen=True)
class PairValues:
    keys: Ints
    values: Floats

    @classmethod
    def summed(cls, users: Ints, items: Ints, values: Floats) -> "PairValues":
        from scipy.sparse import csr_array

        shape = (users.max(initial=0) + 1, items.max(initial=0) + 1)
        cells = csr_array((values.astype(np.float32), (users, items)), shape=shape).tocoo()
        return cls(pair_keys(cells.row, cells.col), cells.data)

    def of(self, users: Ints, items: Ints) -> Floats:
        """The value of each pair, or 0."""
        wanted = pair_keys(users, items)
        if wanted.size == 0:
            return np.zeros(wanted.shape, np.float32)
        # A block's users are close together, so its slice of the keys stays in cache.
        start, stop = np.searchsorted(self.keys, [wanted.min(), wanted.max() + 1])
        if start == stop:
            return np.zeros(wanted.shape, np.float32)
        keys = self.keys[start:stop]
        found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        return np.where(keys[found] == wanted, self.values[start:stop][found], 0)
