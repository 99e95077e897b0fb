import numpy as np
import pytest

from slatehouse.config.models import Index
from slatehouse.models.index import build_index

RANDOM = np.random.default_rng(0)
CENTRES = RANDOM.normal(size=(30, 16))


def clustered(count):
    """Lengths vary widely, as those of ALS vectors do."""
    points = CENTRES[RANDOM.integers(30, size=count)] + 0.4 * RANDOM.normal(size=(count, 16))
    return (points * RANDOM.lognormal(0, 0.6, (count, 1))).astype(np.float32)


VECTORS, QUERIES, NEW_QUERIES = clustered(8000), clustered(300), clustered(300)
EVEN_ITEMS = np.arange(0, 8000, 2, dtype=np.int32)


def true_recall(index):
    best = EVEN_ITEMS[np.argsort(-NEW_QUERIES @ VECTORS[EVEN_ITEMS].T)[:, :100]]
    found = index.search(NEW_QUERIES, 100)
    return np.mean([np.isin(wanted, got).mean() for wanted, got in zip(best, found, strict=True)])


def test_a_small_job_is_searched_exactly():
    index = build_index(VECTORS, EVEN_ITEMS, QUERIES, 300, Index(), 0)
    assert (index.probes, index.recall) == (0, 1)
    assert true_recall(index) > 0.999


@pytest.mark.parametrize("floor", [0.7, 0.95])
def test_an_inverted_index_searches_just_enough_lists_for_the_floor(floor):
    index = build_index(VECTORS, EVEN_ITEMS, QUERIES, 300, Index(kind="ivf", recall_floor=floor), 0)
    assert 0 < index.probes < index.lists
    assert index.recall >= floor
    assert true_recall(index) == pytest.approx(index.recall, abs=0.03)


@pytest.mark.parametrize("kind", ["exact", "ivf"])
def test_regrouping_queries_changes_no_result(kind, monkeypatch):
    monkeypatch.setattr("slatehouse.models.index.QUERIES_AT_ONCE", 70)
    index = build_index(VECTORS, EVEN_ITEMS, QUERIES, 300, Index(kind=kind), 0)
    assert (index.search_many(NEW_QUERIES, 5) == index.search(NEW_QUERIES, 5)).all()


def test_padding_is_never_read_as_an_item():
    index = build_index(VECTORS, EVEN_ITEMS, QUERIES, 300, Index(kind="ivf", probes=1), 0)
    found = index.search(np.vstack([QUERIES[:1], np.zeros((1, 16), np.float32)]), 2000)
    real = found[0][found[0] >= 0]
    assert 0 < len(real) == len(set(real)) < 2000
    assert (found[1] == -1).all()
