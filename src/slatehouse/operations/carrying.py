"""Carries a night's models over to a later cutoff, which has new users, items and clicks."""

from dataclasses import replace
from typing import TypeVar

import numpy as np
from scipy.special import expit

from slatehouse.arrays import Bools, Floats, Ints, unit_rows
from slatehouse.models.als import Factors
from slatehouse.models.content import ContentVectors
from slatehouse.models.history import Exposures
from slatehouse.models.id_maps import moved, places_in
from slatehouse.models.records import day_number
from slatehouse.models.taste import Taste
from slatehouse.recommend.build import Build

NEWTON_STEPS = 4
ROWS_PER_CHUNK = 200_000

F = TypeVar("F", bound=Factors)


def carry_models(night: Build, later: Build) -> None:
    """Give `later` the night's models under its own id maps, and save them."""
    users = places_in(night.audience["user_id"], later.audience["user_id"])
    items = places_in(night.catalogue["item_id"], later.catalogue["item_id"])
    content = _content(night.content, later.content, items)
    taste = _taste(night.taste, content.vectors, users, items)
    # Impressions whose outcome the night did not know yet.
    is_new = later.exposures.days >= day_number(night.known.settled_before)
    carried = {
        "content": content,
        "als": _factors(night.als, users, items),
        "taste": _with_new_clicks(taste, later.exposures, np.flatnonzero(is_new), later.born_days),
        "ranker": night.ranker,
    }
    if night.settings.sources.bpr:
        carried["bpr"] = _factors(night.bpr, users, items)
    later.values.update(carried)
    for name in ("catalogue", "audience", *carried):
        later.save(name)


def _factors(model: F, users: Ints, items: Ints) -> F:
    return replace(model, users=moved(model.users, users), items=moved(model.items, items))


def _content(old: ContentVectors, fresh: ContentVectors, items: Ints) -> ContentVectors:
    """Embedding again gives other axes, so new items are mapped onto the old ones."""
    vectors = moved(old.vectors, items)
    is_known = np.linalg.norm(vectors, axis=1) > 0
    vectors[~is_known] = unit_rows(_predicted(vectors, fresh.vectors, is_known))
    return replace(old, vectors=vectors)


def _predicted(values: Floats, predictors: Floats, is_known: Bools) -> Floats:
    """The values that are not known, by least squares on those that are."""
    weights, *_ = np.linalg.lstsq(predictors[is_known], values[is_known], rcond=1e-3)
    predicted: Floats = predictors[~is_known] @ weights
    return predicted


def _taste(old: Taste, content: Floats, users: Ints, items: Ints) -> Taste:
    """A new item has the appeal that its content predicts, as uncertain as any never shown."""
    is_known = items >= 0
    appeal, bias = moved(old.content_appeal, items), moved(old.item_bias, items)
    appeal[~is_known] = bias[~is_known] = _predicted(appeal, content, is_known)
    vectors = moved(old.items, items)
    vectors[:, : content.shape[1]] = content
    return replace(
        old,
        users=moved(old.users, users),
        user_bias=moved(old.user_bias, users),
        items=vectors,
        item_bias=bias,
        item_uncertainty=moved(old.item_uncertainty, items, old.item_uncertainty.max()),
        content_appeal=appeal,
    )


def _with_new_clicks(taste: Taste, shown: Exposures, rows: Ints, born_days: Floats) -> Taste:
    """Bayes' update of each item's appeal, with the night's estimate as its prior."""
    users, items, weights = shown.users[rows], shown.items[rows], shown.weights[rows]
    chunks = np.array_split(np.arange(len(rows)), 1 + len(rows) // ROWS_PER_CHUNK)
    matches = [np.einsum("pd,pd->p", taste.users[users[c]], taste.items[items[c]]) for c in chunks]
    log_odds = (
        taste.intercept
        + taste.position_effect[shown.positions[rows]]
        + taste.surface_effect[shown.surfaces[rows]]
        + taste.effect_of_age(shown.days[rows] - born_days[items])
        + taste.user_bias[users]
        + taste.item_bias[items]
        + np.concatenate(matches)
    )
    prior, shift = taste.item_uncertainty**-2, np.zeros(len(born_days))
    for _ in range(NEWTON_STEPS):
        chance = expit(log_odds + shift[items])
        slope = np.bincount(items, weights * (shown.is_chosen[rows] - chance), len(shift))
        precision = prior + np.bincount(items, weights * chance * (1 - chance), len(shift))
        shift += np.clip((slope - prior * shift) / precision, -1, 1)
    return replace(
        taste,
        item_bias=(taste.item_bias + shift).astype(np.float32),
        item_uncertainty=(precision**-0.5).astype(np.float32),
    )
