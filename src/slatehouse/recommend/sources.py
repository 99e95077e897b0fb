"""Sources propose items. Each takes users and a depth, and gives a row of items for each user,
best first, padded with -1. Filters are applied by the caller.
"""

from collections.abc import Callable

import numpy as np

from slatehouse.arrays import Floats, Ints
from slatehouse.models import profiles
from slatehouse.models.co_engagement import co_engagement_scores
from slatehouse.recommend.build import Build
from slatehouse.recommend.lottery import Purpose, draw

Source = Callable[[Build, Ints, int], Ints]


def _history(build: Build, users: Ints) -> Ints:
    return build.engagements.newest(users, build.settings.profiles.history_items)


def _als(build: Build, users: Ints, depth: int) -> Ints:
    return build.als_index.search(build.als.users[users], depth)


def _bpr(build: Build, users: Ints, depth: int) -> Ints:
    return build.bpr_index.search(build.bpr.users[users], depth)


def _taste(build: Build, users: Ints, depth: int) -> Ints:
    return build.taste_index.search(build.taste_queries(users), depth)


def _content(build: Build, users: Ints, depth: int) -> Ints:
    config = build.settings.profiles
    if config.kind == "multi_interest":
        return _interests(build, users, depth)
    profile: Floats = (
        build.mean_profiles[users]
        if config.kind == "mean"
        else profiles.moving_average(
            _history(build, users), build.content.vectors, config.newest_weight
        )
    )
    return build.content_index.search(profile, depth)


def _interests(build: Build, users: Ints, depth: int) -> Ints:
    count = build.settings.profiles.interests
    centres = profiles.interests(_history(build, users), build.content.vectors, count)
    found = build.content_index.search(centres.reshape(-1, centres.shape[2]), -(-depth // count))
    # Each interest's best, then each one's second best, and so on.
    return found.reshape(len(users), count, -1).transpose(0, 2, 1).reshape(len(users), -1)


def _co_engagement(build: Build, users: Ints, depth: int) -> Ints:
    scores = co_engagement_scores(_history(build, users), build.neighbours)
    lengths = np.diff(scores.indptr)
    is_held = np.arange(lengths.max(initial=0)) < lengths[:, None]
    # The bits of positive floats sort as they do, so one integer sort orders by score, then item.
    keys = np.full(is_held.shape, -1, np.int64)
    keys[is_held] = scores.data.view(np.int32).astype(np.int64) << 32 | scores.indices
    return np.sort(keys, axis=1)[:, ::-1][:, :depth].astype(np.int32)


def _in_order(name: str) -> Source:
    return lambda build, users, depth: np.tile(build.item_orders[name][:depth], (len(users), 1))


def _own(build: Build, users: Ints, depth: int) -> Ints:
    # Each function's best, then each one's second best, and so on.
    tops = [proposals.top(users, depth) for proposals in build.own_proposals]
    return np.stack(tops, axis=2).reshape(len(users), -1)


def _random(build: Build, users: Ints, depth: int) -> Ints:
    items = build.eligibility.items
    keys = build.lottery_keys[users, None]
    if len(items) <= 20 * depth:
        return items[np.argsort(draw(keys, Purpose.SOURCE, items), axis=1)[:, :depth]]
    return items[(draw(keys, Purpose.SOURCE, np.arange(depth)) * len(items)).astype(np.int64)]


# An item that several propose is credited to the first. `refill` tops up what is too short.
SOURCES: dict[str, Source] = {
    "own": _own,
    "als": _als,
    "bpr": _bpr,
    "content": _content,
    "interests": _interests,
    "co_engagement": _co_engagement,
    "trending": _in_order("trending"),
    "recent": _in_order("recent"),
    "popular": _in_order("popular"),
    "taste": _taste,
    "random": _random,
    "refill": _in_order("refill"),
}
