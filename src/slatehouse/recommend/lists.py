"""From candidates to finished lists, a block of users at a time."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import faiss
import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from slatehouse.arrays import Floats, Ints
from slatehouse.config.lists import MAX_CANDIDATES
from slatehouse.models.features import BLOCK_USERS, Pairs
from slatehouse.models.sparse import PairValues, pair_keys
from slatehouse.recommend.build import Build
from slatehouse.recommend.candidates import Candidates, find_candidates, propose
from slatehouse.recommend.exploration import Slots, explore_by_thompson, explore_uniformly
from slatehouse.recommend.scorers import score
from slatehouse.recommend.selection import select
from slatehouse.recommend.sources import SOURCES

T = TypeVar("T")
R = TypeVar("R")


def blocks_of(users: Ints) -> list[Ints]:
    """Fixed blocks, because FAISS's rounding depends on how many queries it takes at once."""
    return np.split(users, range(BLOCK_USERS, len(users), BLOCK_USERS))


def in_parallel(work: Callable[[T], R], blocks: Iterable[T]) -> list[R]:
    """One thread a core, each on its own block, and the libraries on one thread each."""
    first, *rest = blocks
    # Alone, so that what it fits on demand is fitted once, and with every core.
    results = [work(first)]
    if not rest:
        return results
    pool = ThreadPoolExecutor(os.cpu_count(), initializer=faiss.omp_set_num_threads, initargs=(1,))
    with threadpool_limits(1, "blas"), pool:
        return results + list(pool.map(work, rest))


def recommend(build: Build, users: Ints) -> pl.DataFrame:
    """The whole path for these users, in ascending order, with nothing written."""
    return pl.concat(
        in_parallel(
            lambda block: make_lists(build, find_candidates(build, block)), blocks_of(users)
        )
    )


def fallback_list(build: Build) -> pl.DataFrame:
    """The list for unknown users. It is one list for all, so it does not explore."""
    nobody = np.array([build.anonymous], np.int32)
    return make_lists(build, find_candidates(build, nobody), explores=False)


def make_lists(build: Build, candidates: Candidates, explores: bool = True) -> pl.DataFrame:
    """A row for each slot, with the columns of `recommendations` that differ from row to row."""
    block, config = candidates.block, build.settings.exploration
    candidates, scores, chosen = _choose(build, candidates)
    if explores and config.method == "thompson":
        slots = explore_by_thompson(build, candidates, scores)
    elif explores and (config.share or config.shuffled_share):
        slots = explore_uniformly(build, block, chosen)
    else:
        slots = Slots.fixed(chosen)

    rows, ranks = np.nonzero(slots.items >= 0)
    users, items, is_random = block[rows], slots.items[rows, ranks], slots.is_random[rows, ranks]
    keys = pair_keys(candidates.users, candidates.items)
    slot_scores = PairValues(keys, scores).of(users, items)
    slot_scores[is_random] = score(build, Pairs(build, users[is_random], items[is_random]))
    bits = candidates.source_bits
    first_sources = PairValues(keys, np.log2(bits & -bits)).of(users, items).astype(np.int32)
    source_names = pl.Series([*SOURCES, "exploration"])
    return pl.DataFrame(
        {
            "user_id": build.audience["user_id"].gather(users),
            "rank": (ranks + 1).astype(np.int32),
            "item_id": build.catalogue["item_id"].gather(items),
            "score": slot_scores.astype(np.float64),
            "source": source_names.gather(np.where(is_random, len(SOURCES), first_sources)),
            "is_random": is_random,
            "is_shuffled": slots.is_shuffled[rows, ranks],
            "propensity": slots.propensities[rows, ranks],
        }
    ).with_columns(is_propensity_estimated=explores and config.method == "thompson")


def _choose(build: Build, candidates: Candidates) -> tuple[Candidates, Floats, Ints]:
    """Score and select. Where caps or duplicates leave a list short, try more candidates once."""

    def chosen_from(these: Candidates) -> tuple[Candidates, Floats, Ints]:
        scores = score(build, Pairs(build, these.users, these.items))
        return these, scores, np.append(these.items, -1)[select(build, these, scores)]

    result = chosen_from(candidates)
    has_more = np.diff(candidates.starts) < build.eligibility.counts[candidates.block]
    short = candidates.block[(result[2][:, -1] < 0) & has_more]
    if len(short) == 0:
        return result
    return chosen_from(candidates.merged(propose(build, "refill", short, 2 * MAX_CANDIDATES)))


def short_lists(build: Build, users: Ints, lists: pl.DataFrame) -> pl.DataFrame:
    """Those of `users` whose list is not full, and why."""
    eligible = pl.col("eligible")
    return (
        pl.DataFrame(
            {
                "user_id": build.audience["user_id"].gather(users),
                "eligible": build.eligibility.counts[users],
            }
        )
        .join(
            lists.group_by("user_id").len("length"),
            on="user_id",
            how="left",
            nulls_equal=True,
            maintain_order="left",
        )
        .with_columns(pl.col("length").fill_null(0))
        .filter(pl.col("length") < build.settings.lists.size)
        .select(
            "user_id",
            "length",
            reason=pl.when(eligible == pl.col("length"))
            .then(pl.format("only {} items pass the filters", eligible))
            .otherwise(pl.lit("the category cap or duplicate collapse rules out the rest")),
        )
    )
