"""Which items each user may be recommended. It binds every source, fallback and lottery."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from slatehouse.arrays import Bools, Ints
from slatehouse.models.plugins import Answer
from slatehouse.models.records import day_number
from slatehouse.models.snapshot import Snapshot
from slatehouse.models.sparse import PairValues, pair_keys

# A pair counts under the first that it fails. Code 0 means that it passes all.
FILTERS = (
    "",
    "not_in_catalogue",
    "blocked",
    "expired",
    "item_age",
    "region",
    "min_age",
    "seen",
    "dismissed",
    "fatigue",
    "own",
)
_CODES = {name: code for code, name in enumerate(FILTERS)}


@dataclass(frozen=True)
class Eligibility:
    """Users and items fall into a few classes by region and age, and the rules are by class."""

    user_classes: Ints
    item_classes: Ints
    class_failures: Ints
    own_failures: PairValues
    """From each user's history, for pairs that the classes allow."""
    items: Ints
    """Those that pass the filters that are the same for everyone."""
    counts: Ints
    """Eligible items for each user."""
    removed: dict[str, int]
    """Pairs of an active user and an item, by filter."""

    def failures(self, users: Ints, items: Ints) -> Ints:
        """The index in `FILTERS` of the first filter that each pair fails. -1 is no item."""
        by_class = self.class_failures[self.user_classes[users], self.item_classes[items]]
        failures: Ints = by_class + self.own_failures.of(users, np.maximum(items, 0)).astype(
            np.int8
        )
        return failures

    def allows(self, users: Ints, items: Ints) -> Bools:
        allowed: Bools = self.failures(users, items) == 0
        return allowed


def find_eligibility(snapshot: Snapshot) -> Eligibility:
    config = snapshot.settings.filters
    oldest_day = day_number(snapshot.known.cutoff) - (config.max_item_age_days or np.inf)
    answers = [snapshot.ask(name, "item_id") for name in snapshot.settings.plugins.filters]
    is_ruled_out = np.zeros(len(snapshot.catalogue), np.bool_)
    for answer in answers:
        if answer.users is None:
            is_ruled_out[answer.items] = True
    items = snapshot.catalogue.select(
        failure=pl.when(~pl.col("is_listed"))
        .then(_CODES["not_in_catalogue"])
        .when("blocked")
        .then(_CODES["blocked"])
        .when("is_expired")
        .then(_CODES["expired"])
        .when(pl.col("born_day") < oldest_day)
        .then(_CODES["item_age"])
        .when(pl.Series(is_ruled_out))
        .then(_CODES["own"])
        .otherwise(0),
        regions="regions",
        min_age=pl.col("min_age").fill_null(0),
    )
    # Where a user's region or age is unknown, restricted items are withheld.
    thresholds = np.unique(items["min_age"].to_numpy().clip(0))
    ages = snapshot.audience["age"].fill_null(0).to_numpy().clip(0)
    users = snapshot.audience.select(
        region=pl.when(pl.col("region").is_in(items["regions"].explode().unique().implode())).then(
            "region"
        ),
        age=thresholds[np.searchsorted(thresholds, ages, side="right") - 1],
    )
    user_kinds, user_classes = _classes(users)
    item_kinds, item_classes = _classes(items)
    class_failures = (
        user_kinds.join(item_kinds, how="cross", maintain_order="left_right")
        .select(
            pl.when(pl.col("failure") > 0)
            .then("failure")
            .when(
                (pl.col("regions").list.len() > 0)
                & ~pl.col("regions").list.contains(pl.col("region")).fill_null(False)
            )
            .then(_CODES["region"])
            .when(pl.col("age") < pl.col("min_age"))
            .then(_CODES["min_age"])
            .otherwise(0)
        )
        .to_numpy()
        .astype(np.int8)
        .reshape(len(user_kinds), len(item_kinds))
    )

    excluded = _excluded_pairs(snapshot, answers)
    own_users, own_items = excluded["user_index"].to_numpy(), excluded["item_index"].to_numpy()
    own_codes = excluded["filter_name"].cast(pl.Enum(FILTERS)).to_physical().to_numpy()
    is_first = class_failures[user_classes[own_users], item_classes[own_items]] == 0
    own_users, own_items, own_codes = own_users[is_first], own_items[is_first], own_codes[is_first]

    is_active = snapshot.audience["is_active"].to_numpy()
    item_counts = np.bincount(item_classes[:-1], minlength=len(item_kinds))
    class_pairs = np.outer(np.bincount(user_classes, is_active), item_counts)
    removed = np.bincount(class_failures.ravel(), class_pairs.ravel(), len(FILTERS))
    removed += np.bincount(own_codes, is_active[own_users], len(FILTERS))
    allowed_counts = ((class_failures == 0) @ item_counts)[user_classes]
    return Eligibility(
        user_classes,
        item_classes,
        class_failures,
        own_failures=PairValues(pair_keys(own_users, own_items), own_codes.astype(np.float32)),
        items=np.flatnonzero(items["failure"].to_numpy() == 0).astype(np.int32),
        counts=allowed_counts - np.bincount(own_users, minlength=len(users)),
        removed={name: int(count) for name, count in zip(FILTERS, removed, strict=True) if name},
    )


def _excluded_pairs(snapshot: Snapshot, answers: list[Answer]) -> pl.DataFrame:
    """By each user's history and by the team's own filters, sorted by user and item."""
    config = snapshot.settings.filters
    excluded = snapshot.query("lists/exclusions", since=snapshot.since, **config.model_dump())
    own = [
        pl.DataFrame({"user_index": answer.users, "item_index": answer.items, "filter_name": "own"})
        for answer in answers
        if answer.users is not None
    ]
    pair = ["user_index", "item_index"]
    return pl.concat([excluded, *own]).unique(pair, keep="first").sort(pair) if own else excluded


def _classes(rows: pl.DataFrame) -> tuple[pl.DataFrame, Ints]:
    """The distinct rows, and which of them each row is."""
    kinds = rows.unique(maintain_order=True)
    numbered = rows.join(
        kinds.with_row_index(), on=rows.columns, how="left", nulls_equal=True, maintain_order="left"
    )
    return kinds, numbered["index"].cast(pl.Int32).to_numpy()
