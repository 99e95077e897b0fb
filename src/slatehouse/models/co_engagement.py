"""Items that the same people engage with."""

import numpy as np
from scipy.sparse import csr_matrix

from slatehouse.arrays import Ints
from slatehouse.models.history import Engagements

NEIGHBOURS = 50
# Pairs grow with the square of a history, so only its newest part counts.
MAX_ITEMS_PER_USER = 200
# Added to each item's count, so that two rare items with one user in common are not twins.
SHRINKAGE_USERS = 5


def item_neighbours(engaged: Engagements) -> csr_matrix:
    """Shrunk cosines from each item to its nearest others."""
    from implicit.nearest_neighbours import all_pairs_knn

    from_end = engaged.starts[engaged.users + 1] - np.arange(len(engaged.users))
    matrix = engaged.matrix(from_end <= MAX_ITEMS_PER_USER).astype(np.float64)
    matrix.data = (matrix.getnnz(axis=0)[matrix.indices] + SHRINKAGE_USERS) ** -0.5
    found = all_pairs_knn(matrix, NEIGHBOURS + 1, show_progress=False)
    is_other = (found.row != found.col) & (found.data > 0)
    cells = (found.data[is_other], (found.row[is_other], found.col[is_other]))
    return csr_matrix(cells, shape=(engaged.item_count,) * 2, dtype=np.float32)


def co_engagement_scores(history: Ints, neighbours: csr_matrix) -> csr_matrix:
    """A row for each history: its items' neighbours, summed and scaled for its length."""
    rows, columns = np.nonzero(history >= 0)
    scale = np.bincount(rows)[rows].astype(np.float32) ** -0.5
    shape = (len(history), neighbours.shape[0])
    scores = csr_matrix((scale, (rows, history[rows, columns])), shape=shape) @ neighbours
    scores.sort_indices()
    return scores
