"""Scorers give every pair a score, and drop nothing."""

import numpy as np
import polars as pl

from slatehouse.arrays import Floats, Ints
from slatehouse.models.features import Pairs
from slatehouse.models.training import rows_by_block
from slatehouse.recommend.build import Build
from slatehouse.recommend.lottery import Purpose, draw


def score(build: Build, pairs: Pairs, surfaces: pl.Series | None = None) -> Floats:
    scores = np.zeros(len(pairs.items))
    if len(scores) == 0:
        return scores
    for term in weighted_terms(build, pairs).values():
        scores += term
    return scores + build.ranker.score(pairs, surfaces) if build.uses_ranker else scores


def weighted_terms(build: Build, pairs: Pairs) -> dict[str, Floats]:
    """The weighted scorer's terms, scaled down to the blend where the ranker leads."""
    config = build.settings.scoring
    share = config.retrieval_blend if build.uses_ranker else 1
    return {
        name: share * weight * _term(build, pairs, name)
        for name, weight in config.weights.model_dump().items()
        if share * weight
    }


def _term(build: Build, pairs: Pairs, name: str) -> Floats:
    match name:
        case "als":
            return pairs["als_score"]
        case "content":
            return pairs[f"content_{build.settings.profiles.kind}"]
        case "co_engagement":
            return pairs["co_engagement"]
        case "freshness":
            return np.exp(-pairs.age_days / build.settings.scoring.freshness_tau_days)
        case "random":
            return draw(build.lottery_keys[pairs.users], Purpose.SCORE, pairs.items)
    return build.item_terms[name][pairs.items]


def indices_of(build: Build, rows: pl.DataFrame) -> tuple[Ints, Ints]:
    """Those of `user_id` and `item_id`. An unknown id gets the last, which stands for any."""
    users, items = (
        rows[f"{kind}_id"]
        .replace_strict(ids[f"{kind}_id"], ids[f"{kind}_index"], default=len(ids) - 1)
        .to_numpy()
        for kind, ids in (("user", build.audience), ("item", build.catalogue))
    )
    return users, items


def score_impressions(build: Build, impressions: pl.DataFrame) -> Floats:
    """Score rows with `user_id`, `item_id` and `surface`, whether or not their ids are known."""
    users, items = indices_of(build, impressions)
    scores = np.empty(len(impressions))
    for rows in rows_by_block(users):
        pairs = Pairs(build, users[rows], items[rows])
        scores[rows] = score(build, pairs, impressions["surface"].gather(rows))
    return scores
