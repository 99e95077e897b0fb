from math import log2

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from slatehouse.evaluation.accuracy import Answers
from slatehouse.evaluation.metrics import Measure
from slatehouse.lake.database import Database
from tests.evaluation.support import trec_eval


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return Database("UTC", tmp_path_factory.mktemp("spill"))


def answers_for(relevant, head=()):
    rows = [
        (unit, item, "head_items" if item in head else "tail_items")
        for unit, items in enumerate(relevant)
        for item in items
    ]
    return Answers(pl.DataFrame(rows, ["unit_index", "item_code", "item_group"], orient="row"))


def ranked_from(lists):
    rows = [(u, rank, item) for u, items in enumerate(lists) for rank, item in enumerate(items, 1)]
    schema = dict.fromkeys(["unit_index", "rank", "item_code"], pl.Int32)
    return pl.DataFrame(rows, schema, orient="row")


def test_a_case_worked_by_hand(database):
    # Four relevant items, with hits at ranks 2 and 3 of the top 3, and one more at rank 5.
    answers = answers_for([[1, 2, 3, 4]], head=[1])
    values = answers.accuracy(database, ranked_from([[9, 1, 2, 8, 3]]), [3])
    assert {measure.metric: column[0] for measure, column in values.items()} == pytest.approx(
        {
            "ndcg": (1 / log2(3) + 1 / 2) / (1 + 1 / log2(3) + 1 / 2),
            "recall": 2 / 4,
            "precision": 2 / 3,
            "map": (1 / 2 + 2 / 3) / 4,
            "mrr": 1 / 2,
            "hit_rate": 1,
            "serendipity": 1 / 3,
        }
    )
    by_scope = dict(zip(answers.queries["scope"], values[Measure("recall", 3)], strict=True))
    assert by_scope == pytest.approx({"all": 2 / 4, "head_items": 1, "tail_items": 1 / 3})


def test_random_lists_match_trec_eval(database):
    random, ks = np.random.default_rng(0), [1, 5, 10, 50]
    relevant = [random.choice(60, random.integers(1, 25), False).tolist() for _ in range(500)]
    lists = [random.choice(60, random.integers(0, 40), False).tolist() for _ in range(500)]
    assert [] in lists
    ours = answers_for(relevant).accuracy(database, ranked_from(lists), ks)
    wanted = {str(unit): list(map(str, items)) for unit, items in enumerate(relevant)}
    scores = {
        str(unit): {str(item): -float(rank) for rank, item in enumerate(items)}
        for unit, items in enumerate(lists)
    }
    for k in ks:
        for metric, theirs in trec_eval(wanted, scores, k).items():
            assert ours[Measure(metric, k)][:500] == pytest.approx(theirs, abs=1e-9), (metric, k)


def test_slates_with_tied_scores_match_trec_eval_and_scikit_learn(database):
    random, count, size = np.random.default_rng(1), 200, 12
    labels = random.random((count, size)) < 0.3
    labels[:, 0], labels[:, 1] = True, False
    scores = random.integers(0, 4, (count, size)).astype(float)
    tie_keys = random.permutation(count * size).reshape(count, size)
    units, items = np.indices((count, size))
    columns = {"unit_index": units, "item_code": items, "is_relevant": labels, "score": scores}
    columns["tie_key"] = tie_keys
    database.register("scored_items", pl.DataFrame({n: c.ravel() for n, c in columns.items()}))
    ranked = database.frame("evaluation/ranked_slates")
    answers = answers_for([np.flatnonzero(row).tolist() for row in labels])

    auc = answers.auc(database, ranked)[Measure("auc", None)][:count]
    assert auc == pytest.approx(list(map(roc_auc_score, labels, scores)), abs=1e-9)
    # trec_eval breaks ties by descending name, so these names give it our order.
    names = np.char.zfill((count * size - tie_keys).astype(str), 6)
    wanted = {str(u): names[u][labels[u]].tolist() for u in range(count)}
    run = {
        str(u): dict(zip(names[u].tolist(), scores[u].tolist(), strict=True)) for u in range(count)
    }
    ours = answers.accuracy(database, ranked, [5])
    for metric, theirs in trec_eval(wanted, run, 5).items():
        assert ours[Measure(metric, 5)][:count] == pytest.approx(theirs, abs=1e-9), metric


@given(
    st.lists(st.integers(0, 15), min_size=1, unique=True), st.lists(st.integers(0, 15), unique=True)
)
def test_no_order_beats_relevant_items_first(database, relevant, listed):
    best_first = sorted(listed, key=lambda item: item not in relevant)
    lists = ranked_from([listed, best_first, relevant])
    values = answers_for([relevant] * 3).accuracy(database, lists, [5])
    for given_order, best_order, ideal in (column[:3] for column in values.values()):
        assert 0 <= given_order <= best_order <= ideal <= 1
    assert values[Measure("ndcg", 5)][2] == 1
