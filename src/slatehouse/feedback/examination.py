"""Fits how often each position is looked at, relative to the first.

`cells` have `group_index`, `position`, `shown` and `clicks`. Each fit is made on all of them, then
again without each group in turn, and the spread of those fits gives its interval.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.special import stdtrit

from slatehouse.arrays import Floats, Ints
from slatehouse.evaluation.intervals import TAIL

GROUPS = 32
MAX_EM_STEPS = 200
EM_TOLERANCE = 1e-4
# Row 0 keeps every group, and each later row leaves one out.
_KEPT = np.vstack([np.ones(GROUPS), 1 - np.eye(GROUPS)])


@dataclass(frozen=True)
class Curve:
    positions: Ints
    fits: Floats
    """A row for each row of `_KEPT`, and a column for each position."""

    def over(self, other: "Curve") -> "Curve":
        shared, ours, theirs = np.intersect1d(self.positions, other.positions, return_indices=True)
        return Curve(shared, self.fits[:, ours] / other.fits[:, theirs])

    def rows(self, name: str, prefix: str = "") -> pl.DataFrame:
        """With the jackknife's 95% interval, taken on the log scale."""
        spread = np.log(self.fits[1:]).std(axis=0) * np.sqrt(GROUPS - 1)
        factor, value = np.exp(stdtrit(GROUPS - 1, 1 - TAIL) * spread), self.fits[0]
        return pl.DataFrame(
            {
                "position": self.positions.astype(np.int32),
                name: value,
                f"{prefix}ci_low": value / factor,
                f"{prefix}ci_high": value * factor,
            }
        )


def compare_within_strata(cells: pl.DataFrame) -> Curve | None:
    """Compares positions only within a `stratum`, as Mantel and Haenszel compare treatments.

    The curve has the positions that clicks link to the first. None if there are none.
    """
    if cells.is_empty():
        return None
    shown, clicks, groups = _matrices(cells, "stratum")
    shares = csr_array(shown / shown.sum(axis=1)[:, None])
    # wins[g, j, k] is clicks at j, weighted by how often the same strata were at k.
    wins = np.array(
        [(clicks[groups == g].T @ shares[groups == g]).toarray() for g in range(GROUPS)]
    )
    # A link needs two groups, so that it survives leaving one out.
    _, components = connected_components((wins > 0).sum(axis=0) >= 2, connection="strong")
    linked = np.flatnonzero(components == components[0])
    if len(linked) < 2:
        return None
    kept = np.tensordot(_KEPT, wins[:, linked][:, :, linked], 1)
    # On average wins[j, k] * curve[k] = wins[k, j] * curve[j]. Summed over k, that is linear.
    balance = kept - kept.sum(axis=1)[:, :, None] * np.eye(len(linked))
    rest = np.linalg.solve(balance[:, 1:, 1:], -balance[:, 1:, :1])[:, :, 0]
    return Curve(linked + 1, np.pad(rest, ((0, 0), (1, 0)), constant_values=1))


def fit_with_relevance(cells: pl.DataFrame, start: Curve) -> Curve:
    """EM for clicks = examination x relevance, with each `item_key`'s relevance a gamma draw."""
    shown, clicks, groups = _matrices(cells, "item_key")
    shown, clicks = (counts[:, start.positions - 1] for counts in (shown, clicks))
    item_clicks, kept = clicks.sum(axis=1)[:, None], _KEPT.T[groups]
    position_clicks = clicks.T @ kept
    rates = start.fits.T * item_clicks.sum() / (shown @ start.fits[0]).sum()
    # The variance of relevance, from how much more items' clicks vary than chance allows.
    expected = shown @ rates[:, :1]
    variance = max(((item_clicks - expected) ** 2 - item_clicks).sum() / (expected**2).sum(), 0.01)
    for _ in range(MAX_EM_STEPS):
        relevance = (1 + variance * item_clicks) / (1 + variance * (shown @ rates))
        before, rates = rates, position_clicks / (shown.T @ (kept * relevance))
        # Keeping the mean relevance at 1 saves many steps that would only rescale the curve.
        rates *= (kept * relevance).sum(axis=0) / kept.sum(axis=0)
        if np.abs(np.log(rates / before)).max() < EM_TOLERANCE:
            break
    return Curve(start.positions, (rates / rates[0]).T)


def _matrices(cells: pl.DataFrame, key: str) -> tuple[csr_array, csr_array, Ints]:
    """Impressions and clicks by `key` and position, and each row's group."""
    _, firsts, rows = np.unique(cells[key].to_numpy(), return_index=True, return_inverse=True)
    places = (rows, cells["position"].to_numpy() - 1)
    shown, clicks = (
        csr_array((cells[name].cast(pl.Float64).to_numpy(), places)) for name in ("shown", "clicks")
    )
    return shown, clicks, cells["group_index"].to_numpy()[firsts]
