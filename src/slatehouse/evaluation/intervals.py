"""Means by segment, with intervals from resampling users.

Each draw gives every user an exponential weight (Rubin's Bayesian bootstrap), which follows the
skew of rare hits better than drawing with replacement. All configurations get the same draws.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.special import ndtr, stdtrit

from slatehouse.arrays import Bools, Floats

TAIL = 0.025
MIN_USERS = 10
# More users than this are dealt into this many groups, and the groups are resampled. Groups are
# as independent as users are, and the cost no longer grows with the log.
MAX_GROUPS = 256
# Differences smaller than this many decimal places are rounding.
DIGITS = 12


@dataclass(frozen=True)
class Means:
    """One segment's mean of each column, in the logs and in every draw. NaN where it has none."""

    values: Floats
    counts: Floats
    groups: Floats
    """Users, or groups of them, with a value."""
    draws: Floats
    """A row for each column."""

    def interval(self, is_share: Bools) -> tuple[Floats, Floats]:
        # Further into the tails with few users, as Student's t is (Hesterberg's expansion).
        last = self.draws.shape[1] - 1
        place = np.floor(ndtr(-_half_width(self.groups)) * last).astype(int)
        ordered, columns = np.sort(self.draws, axis=1), np.arange(len(place))
        low, high = ordered[columns, place], ordered[columns, last - place]
        # Resampling cannot vary a share that is 0 for everyone, or 1, so it gets the exact bound.
        unseen = 1 - TAIL ** (1 / np.maximum(self.groups, 1))
        low = np.where(is_share & (self.values == 1), 1 - unseen, low.round(DIGITS))
        high = np.where(is_share & (self.values == 0), unseen, high.round(DIGITS))
        return _if_enough(np.minimum(low, self.values), np.maximum(high, self.values), self.groups)

    def difference_interval(self, other: "Means") -> tuple[Floats, Floats]:
        """Symmetric, because percentiles would call a gain for a single user certain."""
        groups = np.minimum(self.groups, other.groups)
        margin = _half_width(groups) * (self.draws - other.draws).std(axis=1)
        difference = self.values - other.values
        # Adding 0 turns -0.0 into 0.0.
        low, high = (np.round(difference + side, DIGITS) + 0 for side in (-margin, margin))
        return _if_enough(low, high, groups)


@dataclass(frozen=True)
class Totals:
    """Sums and counts of each column for each group of users. Their size is bounded."""

    sums: Floats
    counts: Floats


class Resampler:
    def __init__(self, members: pl.DataFrame, row_count: int, resamples: int, seed: int) -> None:
        """`members` says which rows (`query_index`) are in each `segment`, and whose they are
        (`cluster`).
        """
        grouped = members.with_columns(
            group=(pl.col("cluster").rank("dense").over("segment") - 1) % MAX_GROUPS
        ).sort("segment", "group", "query_index")
        sizes = grouped.group_by("segment", maintain_order=True).agg(pl.col("group").n_unique())
        ends = np.cumsum(sizes["group"].to_numpy(), dtype=np.int64)
        self.segments = {
            segment: slice(end - size, end)
            for (segment, size), end in zip(sizes.iter_rows(), ends, strict=True)
        }
        groups = grouped.select(pl.struct("segment", "group").rle_id()).to_series().to_numpy()
        self._membership = csr_array(
            (np.ones(len(groups)), (groups, grouped["query_index"].to_numpy())),
            shape=(ends[-1], row_count),
        )
        self._weights = np.random.default_rng(seed).standard_exponential((MAX_GROUPS, resamples))

    def totals(self, columns: list[Floats]) -> Totals:
        """Each column has a value for each row, NaN where it is not defined."""
        return Totals(
            np.array([self._membership @ np.nan_to_num(column) for column in columns]),
            np.array([self._membership @ ~np.isnan(column) for column in columns]),
        )

    def means(self, totals: Totals, segment: str) -> Means:
        sums, counts = (part[:, self.segments[segment]] for part in (totals.sums, totals.counts))
        weights = self._weights[: sums.shape[1]]
        with np.errstate(invalid="ignore"):
            return Means(
                values=sums.sum(axis=1) / counts.sum(axis=1),
                counts=counts.sum(axis=1),
                groups=(counts > 0).sum(axis=1),
                draws=(sums @ weights) / (counts @ weights),
            )


def _half_width(groups: Floats) -> Floats:
    """Half a 95% interval, in standard deviations of the draws, which run small by this ratio."""
    groups = np.maximum(groups, MIN_USERS)
    width: Floats = stdtrit(groups - 1, 1 - TAIL) * np.sqrt((groups + 1) / (groups - 1))
    return width


def _if_enough(low: Floats, high: Floats, groups: Floats) -> tuple[Floats, Floats]:
    return np.where(groups < MIN_USERS, np.nan, low), np.where(groups < MIN_USERS, np.nan, high)
