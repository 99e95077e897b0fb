"""Inner-product search over item vectors with FAISS, exact unless an index saves work."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import faiss
import numpy as np
from faiss.contrib.ivf_tools import add_preassigned

from slatehouse.arrays import Floats, Ints, unit_rows
from slatehouse.config.models import Index

RECALL_QUERIES = 500
RECALL_DEPTH = 100
# Below this many query-item products, exact search ends before an index could be trained.
MAX_EXACT_PRODUCTS = 500_000_000
# Scanning a list costs about four times as much for each item as one dense product does.
MAX_PROBED_SHARE = 0.2
POINTS_PER_LIST = 40
REACH_FACTOR = 4
ALIKE_LENGTH = 0.7
QUERIES_AT_ONCE = 65_536


@dataclass(frozen=True)
class Neighbours:
    items: Ints
    """A row for each item, nearest first, padded with -1."""


@dataclass(frozen=True)
class VectorIndex:
    item_indices: Ints
    """The id map: the item at each place in the index."""
    serialized: Ints
    probes: int = 0
    """Lists searched; 0 for exact search."""
    lists: int = 0
    recall: float = 1.0
    """Share of exact search's results that it found for a sample of real queries."""

    @cached_property
    def _index(self) -> Any:
        return faiss.deserialize_index(self.serialized)

    def search(self, queries: Floats, depth: int) -> Ints:
        """A row of items for each query, best first, padded with -1. Zero queries find nothing."""
        depth = min(depth, len(self.item_indices))
        found = np.full((len(queries), depth), -1, np.int32)
        is_asked = queries.any(axis=1)
        if depth and is_asked.any():
            if self.probes:
                parameters = faiss.SearchParametersIVF(nprobe=self.probes)
                _, places = self._index.search(queries[is_asked], depth, params=parameters)
            else:
                places, _ = self.search_longest_first(queries[is_asked], depth)
            found[is_asked] = np.where(places < 0, -1, self.item_indices[places])
        return found

    def search_many(self, queries: Floats, depth: int) -> Ints:
        """As `search`. Queries that share a list go together, so that it stays in cache."""
        order = np.arange(len(queries))
        if self.probes:
            order = np.argsort(self._index.quantizer.assign(queries, 1).ravel(), kind="stable")
        found = np.empty((len(queries), min(depth, len(self.item_indices))), np.int32)
        for rows in np.array_split(order, 1 + len(order) // QUERIES_AT_ONCE):
            found[rows] = self.search(queries[rows], depth)
        return found

    def search_longest_first(self, queries: Floats, depth: int) -> tuple[Ints, int]:
        """Exact search, and the products it took. The places hold the longest vectors first.

        No product exceeds that of the two lengths, so a query stops once shorter vectors cannot
        enter its results.
        """
        vectors, lengths = self._with_lengths
        places, query_lengths = np.empty((len(queries), depth), np.int64), _lengths(queries)
        pending, reach, products = np.arange(len(queries)), depth, 0
        while len(pending):
            # A round that hardly lowers the bound would be wasted.
            alike = np.count_nonzero(lengths >= ALIKE_LENGTH * lengths[reach - 1])
            reach = min(max(REACH_FACTOR * reach, int(alike)), len(vectors))
            scores, places[pending] = faiss.knn(
                queries[pending], vectors[:reach], depth, faiss.METRIC_INNER_PRODUCT
            )
            products += len(pending) * reach
            if reach == len(vectors):
                break
            pending = pending[scores[:, -1] < query_lengths[pending] * lengths[reach]]
        return places, products

    @cached_property
    def _with_lengths(self) -> tuple[Floats, Floats]:
        vectors = self.stored_vectors()
        return vectors, _lengths(vectors)

    def stored_vectors(self) -> Floats:
        """What the index holds at each place."""
        stored: Floats = self._index.reconstruct_n(0, self._index.ntotal)
        return stored


def build_index(
    vectors: Floats, item_indices: Ints, queries: Floats, query_count: int, config: Index, seed: int
) -> VectorIndex:
    """Index the items at `item_indices`. `queries` is a sample of the `query_count` to come."""
    item_indices = item_indices[vectors[item_indices].any(axis=1)]
    item_indices = item_indices[np.argsort(-_lengths(vectors[item_indices]), kind="stable")]
    flat = faiss.IndexFlatIP(vectors.shape[1])
    flat.add(vectors[item_indices])
    exact = VectorIndex(item_indices, faiss.serialize_index(flat))
    queries = queries[queries.any(axis=1)][:RECALL_QUERIES]
    lists = min(int(2 * np.sqrt(len(item_indices))), len(item_indices) // POINTS_PER_LIST)
    if len(queries) == 0 or len(item_indices) == 0 or not np.isfinite(vectors).all():
        return exact
    depth = min(RECALL_DEPTH, len(item_indices))
    scanned = exact.search_longest_first(queries, depth)[1] / len(queries)
    is_small = scanned * query_count < MAX_EXACT_PRODUCTS
    most_probes = MAX_PROBED_SHARE * lists * scanned / len(item_indices)
    if (
        config.kind == "exact"
        or lists < 2
        or (config.kind == "auto" and (is_small or most_probes < 1))
    ):
        return replace(exact, recall=measure_recall(exact, vectors, queries))

    inverted = VectorIndex(
        item_indices, _inverted_lists(vectors[item_indices], queries, lists, seed)
    )
    for probes in [min(config.probes, lists)] if config.probes else probe_steps(lists):
        if config.kind == "auto" and not config.probes and probes > most_probes:
            return replace(exact, recall=measure_recall(exact, vectors, queries))
        inverted = replace(inverted, probes=probes, lists=lists)
        inverted = replace(inverted, recall=measure_recall(inverted, vectors, queries))
        if inverted.recall >= config.recall_floor:
            break
    return inverted


def _lengths(vectors: Floats) -> Floats:
    lengths: Floats = np.linalg.norm(vectors, axis=1)
    return lengths


def probe_steps(lists: int) -> Iterator[int]:
    probes = 1
    while probes < lists:
        yield probes
        probes += max(1, probes // 2)
    yield lists


def measure_recall(index: VectorIndex, vectors: Floats, queries: Floats) -> float:
    """Against brute force. An item that ties with the last true neighbour counts as found."""
    found = index.search(queries, RECALL_DEPTH)
    if found.size == 0:
        return 1.0
    best, _ = faiss.knn(
        queries, vectors[index.item_indices], found.shape[1], faiss.METRIC_INNER_PRODUCT
    )
    scores = np.einsum("qd,qkd->qk", queries, vectors[found])
    rounding = 1e-5 * np.linalg.norm(queries, axis=1) * np.linalg.norm(vectors, axis=1).max()
    return float(((scores >= (best[:, -1] - rounding)[:, None]) & (found >= 0)).mean())


def _inverted_lists(vectors: Floats, queries: Floats, lists: int, seed: int) -> Ints:
    """Cells of items that real queries score alike, each found by its mean vector."""
    _, strengths, axes = np.linalg.svd(unit_rows(queries), full_matrices=False)
    as_scored = vectors @ axes.T * strengths
    # An extra coordinate gives all items one length, which turns the largest inner product into
    # the nearest neighbour that k-means understands.
    squared = (as_scored**2).sum(axis=1, keepdims=True)
    extended = np.hstack([as_scored, np.sqrt(squared.max() - squared)])
    clusters = faiss.Kmeans(
        extended.shape[1],
        lists,
        niter=8,
        seed=seed,
        min_points_per_centroid=1,
        max_points_per_centroid=2 * POINTS_PER_LIST,
    )
    clusters.train(extended)
    cells = clusters.assign(extended)[1]

    sums = np.zeros((lists, vectors.shape[1]), np.float32)
    np.add.at(sums, cells, vectors)
    quantizer = faiss.IndexFlatIP(vectors.shape[1])
    quantizer.add(sums / np.bincount(cells, minlength=lists).clip(1)[:, None])
    index = faiss.IndexIVFFlat(quantizer, vectors.shape[1], lists, faiss.METRIC_INNER_PRODUCT)
    add_preassigned(index, vectors, cells)
    serialized: Ints = faiss.serialize_index(index)
    return serialized
