"""Where a release loses the items that its users went on to choose."""

import numpy as np
import polars as pl

from slatehouse.arrays import Bools, Floats, Ints
from slatehouse.evaluation.baselines import MAIN
from slatehouse.evaluation.protocol import Protocol
from slatehouse.evaluation.scorecard import Scorecard
from slatehouse.models.features import Pairs
from slatehouse.models.sparse import pair_keys
from slatehouse.models.training import rows_by_block
from slatehouse.recommend.build import Build
from slatehouse.recommend.candidates import SOURCE_NAMES, find_candidates
from slatehouse.recommend.scorers import score
from slatehouse.recommend.selection import best_first

# Sources search among the items that pass the filters, so filtering comes before retrieval.
STAGES = ("relevant", "published", "filtered", "retrieved", "ranked", "diversified")


def funnel(card: Scorecard, catalogue: Protocol) -> pl.DataFrame:
    """The rows of `eval_funnel`. The database shows `candidates` and `published_lists`."""
    fates = _fates(card, catalogue)
    user_count = len(catalogue.units)

    def recall(is_kept: pl.Expr) -> float:
        return float(fates.filter(is_kept)["share"].to_numpy().sum()) / user_count

    stages = pl.DataFrame(
        {"step": step, "stage": stage, "recall": recall(pl.col("last_step") >= step)}
        for step, stage in enumerate(STAGES)
    ).with_columns(lost=(pl.col("recall").shift() - pl.col("recall")).fill_null(0))
    proposers = pl.col("sources").str.split(",")
    used = set(card.build.source_counts)
    used |= {
        name for joined in fates["sources"].drop_nulls().unique() for name in joined.split(",")
    }
    sources = pl.DataFrame(
        {
            "stage": "source",
            "source": name,
            "recall": recall(proposers.list.contains(name)),
            "added": recall(pl.col("sources") == name),
        }
        for name in sorted(used)
    )
    return pl.concat([stages, sources], how="diagonal").with_columns(
        config=pl.lit(MAIN), n=user_count
    )


def _fates(card: Scorecard, catalogue: Protocol) -> pl.DataFrame:
    """Each relevant item, with the last step of `STAGES` that it came through."""
    build, database = card.build, card.database
    fallback = find_candidates(build, np.array([build.anonymous], np.int32))
    proposed = {
        "item_id": build.catalogue["item_id"].gather(fallback.items),
        "sources": SOURCE_NAMES.categories.gather(fallback.source_bits),
    }
    database.register("fallback_candidates", pl.DataFrame(proposed))
    database.register("relevant", catalogue.judged)
    database.register("units", catalogue.units)
    fates = database.frame("evaluation/relevant_fates", anonymous_index=build.anonymous)

    unknown_code = len(build.catalogue) - 1
    users, codes = fates["user_index"].to_numpy(), fates["item_code"].to_numpy()
    is_allowed = build.eligibility.allows(users, np.minimum(codes, unknown_code))
    is_retrieved = fates["sources"].is_not_null().to_numpy()
    is_listed = fates["is_listed"].to_numpy()
    # Only an item that outscores one in the list can have been in the top, which spares scoring
    # most users' candidates again.
    is_ranked = is_retrieved & ~is_listed
    weakest_scores = fates["weakest_score"].fill_null(-np.inf).to_numpy()[is_ranked]
    is_ranked[is_ranked] = _scores(build, users[is_ranked], codes[is_ranked]) > weakest_scores
    is_ranked[is_ranked] = _is_in_top(build, users[is_ranked], codes[is_ranked])
    reached = [is_listed, is_ranked, is_retrieved, is_allowed, codes < unknown_code]
    last_step = np.select(reached, [5, 4, 3, 2, 1], default=0)
    return fates.select("sources", share="recall_share", last_step=last_step)


def _scores(build: Build, users: Ints, items: Ints) -> Floats:
    scores = np.empty(len(users))
    for rows in rows_by_block(users):
        scores[rows] = score(build, Pairs(build, users[rows], items[rows]))
    return scores


def _is_in_top(build: Build, users: Ints, items: Ints) -> Bools:
    """Whether each item would be in its user's list if the scores alone chose it."""
    is_in_top = np.zeros(len(users), np.bool_)
    for rows in rows_by_block(users):
        found = find_candidates(build, np.unique(users[rows]))
        order = best_first(found.starts, _scores(build, found.users, found.items))
        places = np.arange(len(order)) - np.repeat(found.starts[:-1], np.diff(found.starts))
        top = pair_keys(found.users, found.items)[order[places < build.settings.lists.size]]
        is_in_top[rows] = np.isin(pair_keys(users[rows], items[rows]), top)
    return is_in_top
