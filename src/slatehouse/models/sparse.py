"""Values that only some pairs of a user and an item have."""

from dataclasses import dataclass

import numpy as np
from numba import njit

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
        found: Floats = _look_up(self.keys, self.values, wanted.ravel())
        return found.reshape(wanted.shape)


@njit(cache=True, nogil=True)
def _look_up(keys: Ints, values: Floats, wanted: Ints) -> Floats:
    """A user's pairs usually come together, so each is sought among that user's keys alone."""
    found = np.zeros(len(wanted), values.dtype)
    user, start, count = -1, 0, 0
    for number, key in enumerate(wanted):
        if key >> 32 != user:
            user = key >> 32
            start = np.searchsorted(keys, user << 32)
            count = np.searchsorted(keys, (user + 1) << 32) - start
        place, span = start, count
        # Halving with no branch to mispredict.
        while span > 1:
            half = span >> 1
            place += half * (keys[np.uint64(place + half)] <= key)
            span -= half
        if count and keys[place] == key:
            found[number] = values[place]
    return found
