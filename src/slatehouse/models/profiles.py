"""A user's history as directions in content space.

`history` has a row of items for each user, newest first, padded with -1. The last content vector
belongs to the unknown item and is zero, so padding adds nothing.
"""

import numpy as np

from slatehouse.arrays import Floats, Ints, unit_rows

CLUSTERING_ROUNDS = 2


def moving_average(history: Ints, content: Floats, alpha: float) -> Floats:
    """Starts at the oldest item, and moves a share `alpha` of the way to each later one."""
    is_held = history >= 0
    is_oldest = np.arange(history.shape[1]) == is_held.sum(axis=1, keepdims=True) - 1
    weights = np.where(is_oldest, 1, alpha) * (1 - alpha) ** np.arange(history.shape[1])
    return unit_rows(((weights * is_held).astype(np.float32)[:, None] @ content[history])[:, 0])


def interests(history: Ints, content: Floats, limit: int) -> Floats:
    """Up to `limit` cluster centres for each user, densest first. Unused ones are zero."""
    vectors = content[history]
    users = np.arange(len(history))
    likeness = np.maximum(vectors @ vectors.mT, 0) ** 2
    uncovered: Floats = np.asarray(vectors.any(axis=2), np.float32)
    centres = np.zeros((len(history), limit, content.shape[1]), np.float32)
    # Seeding at the densest uncovered item, not the farthest, keeps stray clicks from becoming
    # interests.
    for number in range(limit):
        density = uncovered * (likeness @ uncovered[:, :, None])[:, :, 0]
        seeds = density.argmax(axis=1)
        centres[:, number] = vectors[users, seeds] * (density[users, seeds, None] > 0.1)
        uncovered *= (1 - np.minimum(likeness[users, seeds], 1)) ** 2
    for _ in range(CLUSTERING_ROUNDS):
        cosines = centres @ vectors.mT
        is_nearest = np.arange(limit)[:, None] == cosines.argmax(axis=1)[:, None, :]
        centres = unit_rows((is_nearest * np.maximum(cosines, 0)) @ vectors)
    return centres
