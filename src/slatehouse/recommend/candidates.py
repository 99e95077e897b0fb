"""The union of what the sources propose for a block of users, after filters."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from slatehouse.arrays import Bools, Ints
from slatehouse.models.sparse import pair_keys
from slatehouse.recommend.build import Build
from slatehouse.recommend.sources import SOURCES

# Sources look this much deeper than asked, so that filters seldom force a second search.
SPARE_DEPTH = 24
DEEPER_FACTOR = 8
MAX_SEARCH_DEPTH = 4096
MAX_CELLS = 4_000_000

SOURCE_BITS = {name: 1 << number for number, name in enumerate(SOURCES)}
# Every combination of sources, at the position given by its bits.
SOURCE_NAMES = pl.Enum(
    ",".join(name for name, bit in SOURCE_BITS.items() if bits & bit)
    for bits in range(1 << len(SOURCES))
)


@dataclass(frozen=True)
class Candidates:
    """Distinct pairs, sorted by user and item. `block` also has the users with none."""

    block: Ints
    users: Ints
    items: Ints
    source_bits: Ints

    @property
    def starts(self) -> Ints:
        """Where each user's pairs begin, and then where the last ones end."""
        return np.append(np.searchsorted(self.users, self.block), len(self.users))

    def among(self, is_wanted: Bools) -> "Candidates":
        """Those of some users. `is_wanted` has a value for every user index."""
        if is_wanted[self.block].all():
            return self
        kept = is_wanted[self.users]
        block = self.block[is_wanted[self.block]]
        return Candidates(block, self.users[kept], self.items[kept], self.source_bits[kept])

    def merged(self, *others: "Candidates") -> "Candidates":
        every = (self, *others)
        keys = np.concatenate([pair_keys(part.users, part.items) for part in every])
        bits = np.concatenate([part.source_bits for part in every])
        order = np.argsort(keys)
        keys = keys[order]
        firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        return Candidates(
            self.block,
            (keys[firsts] >> 32).astype(np.int32),
            keys[firsts].astype(np.int32),
            np.bitwise_or.reduceat(bits[order], firsts),
        )


def find_candidates(build: Build, users: Ints) -> Candidates:
    """`users` are in ascending order."""
    nothing = np.zeros(0, np.int32)
    found = Candidates(users, nothing, nothing, nothing).merged(
        *(propose(build, name, users, count) for name, count in build.source_counts.items())
    )
    size = build.settings.lists.size
    is_short = np.diff(found.starts) < np.minimum(size, build.eligibility.counts[users])
    return (
        found.merged(propose(build, "refill", users[is_short], size)) if is_short.any() else found
    )


def propose(build: Build, name: str, users: Ints, count: int) -> Candidates:
    """Up to `count` items a user that pass the filters. Not yet sorted or distinct."""
    eligibility = build.eligibility
    # A refill must reach every item before a list may be called short.
    deepest = len(eligibility.items) * build.settings.profiles.interests
    deepest = deepest if name == "refill" else min(deepest, MAX_SEARCH_DEPTH)
    kept_users, kept_items = [np.zeros(0, np.int32)], [np.zeros(0, np.int32)]
    pending, depth = users[eligibility.counts[users] > 0], count + SPARE_DEPTH
    while len(pending):
        lacking = []
        for chunk in np.array_split(
            pending, min(len(pending), 1 + len(pending) * depth // MAX_CELLS)
        ):
            proposed = SOURCES[name](build, chunk, depth)
            is_allowed = eligibility.allows(chunk[:, None], proposed)
            allowed = is_allowed.sum(axis=1)
            # Searching again pays only where the filters, not the source, left the user short.
            is_lacking = (
                (allowed < np.minimum(count, eligibility.counts[chunk]))
                & ((proposed >= 0).sum(axis=1) - allowed > SPARE_DEPTH)
                & (depth < deepest)
            )
            is_kept = is_allowed & (is_allowed.cumsum(axis=1) <= count) & ~is_lacking[:, None]
            kept_users.append(np.repeat(chunk, is_kept.sum(axis=1)))
            kept_items.append(proposed[is_kept])
            lacking.append(chunk[is_lacking])
        pending, depth = np.concatenate(lacking), depth * DEEPER_FACTOR
    items = np.concatenate(kept_items)
    bits = np.full(len(items), SOURCE_BITS[name], np.int32)
    return Candidates(users, np.concatenate(kept_users), items, bits)
