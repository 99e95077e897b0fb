"""Features of a user and an item together, from one snapshot."""

from collections.abc import Callable

import numpy as np
from numba import njit

from slatehouse.arrays import Floats, Ints, unit_rows
from slatehouse.models import profiles
from slatehouse.models.co_engagement import co_engagement_scores
from slatehouse.models.prefetch import prefetch
from slatehouse.models.rates import log_lift
from slatehouse.models.snapshot import Snapshot
from slatehouse.models.sparse import PairValues, pair_keys

BLOCK_USERS = 1024


class Pairs:
    """Pairs drawn from a block of users. `pairs[name]` computes a feature once."""

    def __init__(
        self, snapshot: Snapshot, users: Ints, items: Ints, days: Floats | float | None = None
    ) -> None:
        """`days` is when each item is shown; by default, while the snapshot's lists are served."""
        self.snapshot = snapshot
        self.users, self.items = users.astype(np.int32), items.astype(np.int32)
        self.block, rows = np.unique(self.users, return_inverse=True)
        self.rows = rows.astype(np.int32)
        shown = snapshot.serving_day if days is None else days
        self.age_days = np.maximum(shown - snapshot.born_days[self.items], 0)
        self._values: dict[str, Floats] = {}

    def __getitem__(self, name: str) -> Floats:
        if name not in self._values:
            if name in _FEATURES:
                self._values |= _FEATURES[name](self)
            elif name in self.snapshot.item_features:
                self._values[name] = self.snapshot.item_features[name][self.items]
            elif name in self.snapshot.own_features:
                self._values[name] = self.snapshot.own_features[name].at(self.users, self.items)
            else:
                self._values[name] = self.snapshot.user_features[name][self.users]
        return self._values[name]

    def history(self) -> Ints:
        limit = self.snapshot.settings.profiles.history_items
        return self.snapshot.engagements.newest(self.block, limit)

    def products(self, user_vectors: Floats, item_vectors: Floats) -> Floats:
        """`user_vectors` has a row for each user of the block."""
        return self.matches(user_vectors[:, None], item_vectors)[0]

    def matches(self, user_vectors: Floats, item_vectors: Floats) -> tuple[Floats, Floats]:
        """With several vectors a user: the best product, and a soft count of the close ones."""
        is_used = user_vectors.any(axis=2)
        counts = (is_used * np.arange(1, is_used.shape[1] + 1, dtype=np.int32)).max(
            axis=1, initial=1
        )
        vectors = np.ascontiguousarray(user_vectors)
        result: tuple[Floats, Floats] = _matches(
            vectors, counts, self.rows, item_vectors, self.items
        )
        return result


_Compute = Callable[[Pairs], dict[str, Floats]]
_FEATURES: dict[str, _Compute] = {}


def feature_names(snapshot: Snapshot) -> list[str]:
    return [*_FEATURES, *snapshot.item_features, *snapshot.user_features, *snapshot.own_features]


def _provides(*names: str) -> Callable[[Callable[[Pairs], tuple[Floats, ...]]], None]:
    def register(compute: Callable[[Pairs], tuple[Floats, ...]]) -> None:
        for name in names:
            _FEATURES[name] = lambda pairs: dict(zip(names, compute(pairs), strict=True))

    return register


@_provides("als_score", "als_cosine")
def _als(pairs: Pairs) -> tuple[Floats, ...]:
    als, lengths = pairs.snapshot.als, pairs.snapshot.als_lengths
    along_user = pairs.products(unit_rows(als.users[pairs.block]), pairs.snapshot.als_items)
    # Relative to the longest vector, since the scale of factors changes from fit to fit.
    return along_user / max(lengths.max(), 1e-9), along_user / (lengths[pairs.items] + 1e-9)


@_provides("taste_match")
def _taste(pairs: Pairs) -> tuple[Floats, ...]:
    taste = pairs.snapshot.taste
    return (pairs.products(taste.users[pairs.block], taste.items),)


@_provides("content_mean")
def _mean(pairs: Pairs) -> tuple[Floats, ...]:
    snapshot = pairs.snapshot
    return (pairs.products(snapshot.mean_profiles[pairs.block], snapshot.content.vectors),)


@_provides("content_moving_average")
def _moving_average(pairs: Pairs) -> tuple[Floats, ...]:
    content, config = pairs.snapshot.content.vectors, pairs.snapshot.settings.profiles
    profile = profiles.moving_average(pairs.history(), content, config.newest_weight)
    return (pairs.products(profile, content),)


@_provides("content_multi_interest")
def _interests(pairs: Pairs) -> tuple[Floats, ...]:
    content, config = pairs.snapshot.content.vectors, pairs.snapshot.settings.profiles
    return pairs.matches(profiles.interests(pairs.history(), content, config.interests), content)[
        :1
    ]


@_provides("content_nearest", "content_alike_count", "content_alike_share")
def _nearest(pairs: Pairs) -> tuple[Floats, ...]:
    content, history = pairs.snapshot.content.vectors, pairs.history()
    nearest, alike = pairs.matches(content[history], content)
    return nearest, np.log1p(alike), alike / (2 + (history >= 0).sum(axis=1))[pairs.rows]


@_provides("passed_over_likeness", "times_passed_over")
def _passed_over(pairs: Pairs) -> tuple[Floats, ...]:
    shown, content = pairs.snapshot.user_exposures, pairs.snapshot.content.vectors
    return (
        pairs.products(shown.passed_over_profile[pairs.block], content),
        np.log1p(shown.passed_over.of(pairs.users, pairs.items)),
    )


@_provides("topic_click_lift", "topic_exposure_lift")
def _topics(pairs: Pairs) -> tuple[Floats, ...]:
    counts = pairs.snapshot.topic_counts
    membership = counts.topics.membership
    return tuple(np.log(pairs.products(lift, membership)) for lift in counts.lifts(pairs.block))


@_provides("co_engagement")
def _co_engagement(pairs: Pairs) -> tuple[Floats, ...]:
    cells = co_engagement_scores(pairs.history(), pairs.snapshot.neighbours).tocoo()
    scores = PairValues(pair_keys(cells.row, cells.col), cells.data)
    return (np.sqrt(scores.of(pairs.rows, pairs.items)),)


@_provides("has_engaged")
def _has_engaged(pairs: Pairs) -> tuple[Floats, ...]:
    return (pairs.snapshot.engaged_pairs.of(pairs.users, pairs.items),)


@_provides("category_share", "category_affinity")
def _category(pairs: Pairs) -> tuple[Floats, ...]:
    snapshot, shown = pairs.snapshot, pairs.snapshot.user_exposures
    cell = (pairs.users, snapshot.categories[pairs.items])
    return (
        snapshot.category_engagements.of(*cell) / (2 + snapshot.engagements.counts(pairs.users)),
        log_lift(shown.category_clicks.of(*cell), shown.category_expected.of(*cell)),
    )


@_provides("item_age", "item_age_effect")
def _age(pairs: Pairs) -> tuple[Floats, ...]:
    return np.log1p(24 * pairs.age_days), pairs.snapshot.taste.effect_of_age(pairs.age_days)


@njit(cache=True, nogil=True, fastmath=True)
def _matches(
    user_vectors: Floats, counts: Ints, rows: Ints, item_vectors: Floats, items: Ints
) -> tuple[Floats, Floats]:
    best, alike = np.empty(len(rows), np.float32), np.zeros(len(rows), np.float32)
    for pair in range(len(rows)):
        prefetch(item_vectors, items, pair)
        row, item = np.uint32(rows[pair]), np.uint32(items[pair])
        for number in range(counts[row]):
            product = np.float32(0)
            for d in range(item_vectors.shape[1]):
                product += user_vectors[row, number, d] * item_vectors[item, d]
            if number == 0 or product > best[pair]:
                best[pair] = product
            alike[pair] += max(product, np.float32(0)) ** 2
    return best, alike
