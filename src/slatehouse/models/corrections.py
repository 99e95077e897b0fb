"""Keeps retrieval from mistaking exposure for appeal."""

from dataclasses import replace

import numpy as np

from slatehouse.arrays import Floats
from slatehouse.models.history import Engagements, Exposures

MAX_EXPOSURE_FACTOR = 5.0


def discounted_for_exposure(engaged: Engagements, shown: Exposures, power: float) -> Engagements:
    """Engagements with much-shown items count for less. The total weight stays as it was."""
    counts = np.bincount(shown.items, shown.weights, engaged.item_count)[engaged.items]
    if not counts.any():
        return engaged
    usual = np.median(counts[counts > 0])
    # An item that was never logged as shown was found some other way, how easily we do not know.
    factors = (usual / np.where(counts > 0, counts, usual)) ** power
    weights = engaged.weights * factors.clip(1 / MAX_EXPOSURE_FACTOR, MAX_EXPOSURE_FACTOR)
    weights *= engaged.weights.sum() / weights.sum()
    return replace(engaged, weights=weights.astype(np.float32))


def shortened(vectors: Floats, power: float) -> Floats:
    """Divide each row by a power of its length: 0 changes nothing, and 1 gives cosines."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    scaled: Floats = vectors / np.maximum(lengths, 1e-12) ** power
    return scaled
