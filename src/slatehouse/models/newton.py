"""One step of penalised logistic regression for many small problems at once.

Exposure r adds own[owners[r]] . other[others[r]] to its log-odds. A step moves each row of `own`
along its scaled gradient to the minimum, updates the log-odds, and returns the diagonal of the
data's Fisher information.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numba import njit

from slatehouse.arrays import Floats, Ints
from slatehouse.models.prefetch import prefetch
from slatehouse.threads import on_every_core

# Where clicks are rare the quadratic model overshoots, so no step moves any log-odds further.
MAX_STEP_LOG_ODDS = 1.5
# So many rows, with their intermediate values, stay in a core's cache.
CACHED_ROWS = 65_536
MAX_PARTIAL_SUMS = 8


@dataclass(frozen=True)
class Outcomes:
    """A value for each exposure. The last two are the derivatives of the loss at `log_odds`."""

    labels: Floats
    weights: Floats
    log_odds: Floats
    errors: Floats
    curvatures: Floats

    @classmethod
    def of(cls, labels: Floats, weights: Floats, log_odds: float) -> "Outcomes":
        arrays = (np.full(len(labels), log_odds, np.float32) for _ in range(3))
        outcomes = cls(labels, weights, *arrays)
        outcomes.shift(np.zeros(1, np.float32), np.zeros(len(labels), np.int32))
        return outcomes

    def __getitem__(self, rows: slice) -> "Outcomes":
        return Outcomes(*(values[rows] for values in vars(self).values()))

    def shift(self, amounts: Floats, owners: Ints, scales: Floats | None = None) -> None:
        """Add to each exposure's log-odds its owner's amount, times its own scale."""

        def shift_cached(rows: slice) -> None:
            part, moves = self[rows], amounts.take(owners[rows])
            part.log_odds[:] += moves if scales is None else moves * scales[rows]
            # NumPy's exp is vectorised, and Numba's is not.
            odds = np.exp(part.log_odds)
            _derivatives(odds, part.labels, part.weights, part.errors, part.curvatures)

        size = 4 * CACHED_ROWS
        on_every_core(shift_cached, [slice(s, s + size) for s in range(0, len(owners), size)])


def weighted_sums(
    count: int, owners: Ints, other: Floats, others: Ints, weights: Floats, square_weights: Floats
) -> Floats:
    """For each owner, weighted sums of its exposures' rows of `other`, and of their squares."""

    def sums_of(rows: slice) -> Floats:
        return _sums(count, owners[rows], other, others[rows], weights[rows], square_weights[rows])

    total, *rest = on_every_core(sums_of, _pieces(len(owners), count * other.shape[1]))
    for more in rest:
        total += more
    return total


def _pieces(row_count: int, cell_count: int) -> list[slice]:
    """Each piece has sums of its own, so many cells allow few pieces."""
    count = np.clip(row_count // max(cell_count, 4 * CACHED_ROWS), 1, MAX_PARTIAL_SUMS)
    return [slice(*ends) for ends in pairwise(np.linspace(0, row_count, count + 1).astype(int))]


def newton_step(
    own: Floats, owners: Ints, other: Floats, others: Ints, precision: Floats, outcomes: Outcomes
) -> Floats:
    pieces = _pieces(len(owners), own.size)
    gradient, information = weighted_sums(
        len(own), owners, other, others, outcomes.errors, outcomes.curvatures
    )
    gradient = gradient - precision * own
    direction = gradient / (information + precision)

    def moves_of(rows: slice) -> tuple[Floats, Floats]:
        # The errors are spent, so their place holds the moves.
        part = outcomes[rows]
        return _moves(direction, owners[rows], other, others[rows], part.curvatures, part.errors)

    bends, longest = zip(*on_every_core(moves_of, pieces), strict=True)
    bend = np.sum(bends, axis=0) + np.einsum("od,od,od->o", precision, direction, direction)
    lengths = np.minimum(
        np.einsum("od,od->o", gradient, direction) / (bend + 1e-12),
        MAX_STEP_LOG_ODDS / (np.max(longest, axis=0) + 1e-12),
    ).astype(np.float32)
    own += lengths[:, None] * direction
    outcomes.shift(lengths, owners, scales=outcomes.errors)
    return np.asarray(information)


def sorted_newton_step(
    own: Floats, owners: Ints, other: Floats, others: Ints, precision: Floats, outcomes: Outcomes
) -> Floats:
    """With `owners` in order, a few at a time are a problem of their own that fits in cache."""
    firsts = np.unique([0, *owners[::CACHED_ROWS], len(own)]).astype(owners.dtype)
    information = np.empty_like(own)

    def solve(ends: tuple[int, int]) -> None:
        these, rows = slice(*ends), slice(*np.searchsorted(owners, np.array(ends, owners.dtype)))
        information[these] = newton_step(
            own[these],
            owners[rows] - ends[0],
            other,
            others[rows],
            precision[these],
            outcomes[rows],
        )

    on_every_core(solve, list(pairwise(firsts)))
    return information


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _derivatives(
    odds: Floats, labels: Floats, weights: Floats, errors: Floats, curvatures: Floats
) -> None:
    for r in range(len(odds)):
        miss = np.float32(1) / (np.float32(1) + odds[r])
        errors[r] = weights[r] * (labels[r] - odds[r] * miss)
        curvatures[r] = weights[r] * odds[r] * miss * miss


@njit(cache=True, nogil=True, fastmath=True)
def _sums(
    count: int, owners: Ints, other: Floats, others: Ints, errors: Floats, curvatures: Floats
) -> Floats:
    # An owner's two sums lie together, so that one prefetch covers both.
    width = other.shape[1]
    sums = np.zeros((count, 2, width), np.float32)
    for r in range(len(owners)):
        if width > 1:
            prefetch(other, others, r)
            if owners[r] != owners[r - 1]:
                prefetch(sums, owners, r)
        o, t, error, curvature = (
            np.uint32(owners[r]),
            np.uint32(others[r]),
            errors[r],
            curvatures[r],
        )
        for d in range(other.shape[1]):
            value = other[t, d]
            sums[o, 0, d] += error * value
            sums[o, 1, d] += curvature * value * value
    return sums.transpose(1, 0, 2)


@njit(cache=True, nogil=True, fastmath=True)
def _moves(
    direction: Floats, owners: Ints, other: Floats, others: Ints, curvatures: Floats, moves: Floats
) -> tuple[Floats, Floats]:
    bend, longest = np.zeros(len(direction)), np.zeros(len(direction), np.float32)
    for r in range(len(owners)):
        if other.shape[1] > 1:
            prefetch(other, others, r)
            if owners[r] != owners[r - 1]:
                prefetch(direction, owners, r)
        o, t, move = np.uint32(owners[r]), np.uint32(others[r]), np.float32(0)
        for d in range(other.shape[1]):
            move += direction[o, d] * other[t, d]
        moves[r] = move
        bend[o] += curvatures[r] * move * move
        longest[o] = max(longest[o], abs(move))
    return bend, longest
