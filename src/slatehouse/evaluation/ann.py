"""What each search effort costs in time, and buys in index recall and in accuracy."""

import time
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from slatehouse.arrays import Floats
from slatehouse.config.models import Index
from slatehouse.evaluation.accuracy import Answers
from slatehouse.evaluation.metrics import Measure
from slatehouse.evaluation.protocol import Protocol
from slatehouse.evaluation.scorecard import Scorecard
from slatehouse.models.index import RECALL_DEPTH, RECALL_QUERIES, build_index, measure_recall


def knee(efforts: Floats, gains: Floats) -> int:
    """The point furthest above the straight line from a rising curve's first point to its last."""
    return int(np.argmax(gains - np.interp(efforts, efforts[[0, -1]], gains[[0, -1]])))


def search_efforts(card: Scorecard, catalogue: Protocol) -> pl.DataFrame | None:
    """The rows of `eval_ann`. None if no evaluated user has an ALS vector."""
    build, k, seed = card.build, card.config.primary_k, card.build.settings.seed
    all_users = catalogue.units["user_index"].to_numpy()
    with_vector = np.flatnonzero(build.als.users[all_users].any(axis=1))
    units = np.sort(np.random.default_rng(seed).permutation(with_vector)[:RECALL_QUERIES])
    if len(units) == 0:
        return None
    users, vectors = all_users[units], build.als_items
    queries = build.als.users[users]
    answers = Answers(catalogue.judged.filter(pl.col("unit_index").is_in(units.tolist())))

    index_of = partial(build_index, vectors, build.eligibility.items, queries, len(queries))
    inverted = index_of(Index(kind="ivf", probes=1), seed)
    efforts = []
    if inverted.lists:
        efforts = [2**power for power in range((inverted.lists - 1).bit_length())]
        efforts.append(inverted.lists)
    rows = []
    for probes in [*efforts, None]:
        index = replace(inverted, probes=probes) if probes else index_of(Index(kind="exact"), seed)
        recall = measure_recall(index, vectors, queries)
        started = time.perf_counter()
        found = index.search(queries, max(RECALL_DEPTH, 2 * k))
        seconds = (time.perf_counter() - started) * 1000 / len(queries)
        is_kept = build.eligibility.allows(users[:, None], found)
        slots = {
            "unit_index": np.repeat(units, is_kept.sum(axis=1)),
            "rank": is_kept.cumsum(axis=1)[is_kept],
            "item_code": found[is_kept],
        }
        ndcg = answers.accuracy(card.database, pl.DataFrame(slots), [k])[Measure("ndcg", k)]
        rows.append(
            {
                "search": "ivf" if probes else "exact",
                "probes": probes,
                "recall": recall,
                "ndcg": ndcg[: len(units)].mean(),
                "seconds": seconds,
            }
        )
    recalls = np.array([row["recall"] for row in rows[:-1]])
    knee_row = knee(np.array(efforts), recalls) if efforts else 0
    return pl.DataFrame(rows).with_columns(
        is_knee=pl.int_range(pl.len()) == knee_row, k=k, n=len(units)
    )
