"""Groups of items that are the same thing twice."""

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from slatehouse.arrays import Ints
from slatehouse.models.content import ContentVectors

COMPARED_NEIGHBOURS = 8
MIN_SHARED_WORDS = 0.75


def duplicate_groups(
    content: ContentVectors, items: Ints, neighbours: Ints, names: pl.Series, min_cosine: float
) -> Ints:
    """A group number for each item. `neighbours` has a row for each of `items`, nearest first.

    Close vectors are not enough: with little text, a whole category shares one vector. So names
    must nearly agree too, unless there are none and the vectors are the team's own.
    """
    vectors = content.vectors
    if names.count() == 0 and content.method != "supplied":
        return np.arange(len(vectors), dtype=np.int32)
    found = neighbours[:, :COMPARED_NEIGHBOURS]
    first, second = np.repeat(items, found.shape[1]), found.ravel()
    cosines = np.concatenate(
        [np.zeros((0, found.shape[1]))]
        + [
            np.einsum("id,ikd->ik", vectors[items[rows]], vectors[found[rows]])
            for rows in np.array_split(np.arange(len(found)), 1 + len(found) // 50_000)
        ]
    )
    is_close = (cosines.ravel() >= min_cosine - 1e-6) & (first != second)
    first, second = first[is_close], second[is_close]

    words = names.str.to_lowercase().str.extract_all(r"\w+")
    these, those = words.gather(first), words.gather(second)
    shared = these.list.set_intersection(those).list.len() / these.list.set_union(those).list.len()
    are_nameless = these.is_null() & those.is_null() & (content.method == "supplied")
    is_same = ((shared.fill_nan(0) >= MIN_SHARED_WORDS).fill_null(False) | are_nameless).to_numpy()
    links = coo_array(
        (np.ones(is_same.sum()), (first[is_same], second[is_same])), shape=(len(vectors),) * 2
    )
    groups: Ints = connected_components(links, directed=False)[1].astype(np.int32)
    return groups
