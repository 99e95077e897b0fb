"""The ranker's pool, with features as they stood before each slate.

The pool is cut into periods. Each period's features come from a snapshot fitted on the logs before
it began, just as a night's lists come from the logs before midnight.
"""

import logging
from datetime import UTC, datetime

import numpy as np
import polars as pl

from slatehouse.arrays import Ints
from slatehouse.models.features import BLOCK_USERS, Pairs, feature_names
from slatehouse.models.snapshot import Snapshot

PRESENTATION = ("surface", "media_type", "slot_size")
# The first snapshot needs a history to have features at all.
WARM_UP_SHARE = 0.3
MAX_PERIODS = 6
# Each period refits on the whole log, so larger logs get fewer.
MAX_REFITTED_ROWS = 6_000_000

log = logging.getLogger(__name__)


def ranker_pool(snapshot: Snapshot) -> pl.DataFrame:
    config = snapshot.settings.ranker
    return snapshot.known.database.frame(
        "pools/ranker_pool",
        since=snapshot.since,
        settled_before=snapshot.known.settled_before,
        max_rows=config.pool_rows,
        dismissal_weight=config.dismissal_weight,
        heavy_user_factor=snapshot.settings.training.heavy_user_factor,
    )


def presentation_columns(snapshot: Snapshot) -> list[str]:
    listed = snapshot.settings.ranker.impression_columns
    snapshot.require_columns("impressions", "impression_columns", listed)
    return list(dict.fromkeys((*PRESENTATION, *listed)))


def ranker_features(snapshot: Snapshot, pool: pl.DataFrame) -> pl.DataFrame:
    """Pool rows with their presentation (`shown:*`) and features, in order of time.

    `features_as_of` and `als_fitted_before` say what each row's snapshot knew. With too few slates
    to learn from there are no rows.
    """
    snapshot.known.database.register("ranker_pool", pool)
    rows = snapshot.query(
        "models/training_rows",
        anonymous_index=snapshot.anonymous,
        wanted=presentation_columns(snapshot),
    )
    starts = _period_starts(snapshot, rows)
    rows = (
        rows.filter(pl.col("opened_at").dt.convert_time_zone("UTC") >= starts[0])
        if starts
        else rows.clear()
    )
    if rows["slate_id"].n_unique() < snapshot.settings.ranker.min_slates:
        return rows.clear()

    periods, als = [], None
    for number, (start, end) in enumerate(
        zip(starts, [*starts[1:], snapshot.known.cutoff], strict=True)
    ):
        log.debug("features for period %d of %d", number + 1, len(starts))
        earlier = snapshot.earlier(snapshot.known.earlier(start), als)
        als = earlier.als
        is_within = pl.col("opened_at").dt.convert_time_zone("UTC").is_between(start, end, "left")
        periods.append(with_features(earlier, rows.filter(is_within)))
    return pl.concat(periods)


def with_features(snapshot: Snapshot, rows: pl.DataFrame) -> pl.DataFrame:
    """Add every feature to rows that have `user_index`, `item_index`, `shown_at` and `position`."""
    users, items = rows["user_index"].to_numpy(), rows["item_index"].to_numpy()
    days = rows["shown_at"].dt.epoch("us").to_numpy() / 86400e6
    names = feature_names(snapshot)
    values = np.empty((len(names), len(rows)), np.float32)
    for block in rows_by_block(users):
        pairs = Pairs(snapshot, users[block], items[block], days[block])
        values[:, block] = [pairs[name] for name in names]
    return rows.with_columns(
        *(pl.Series(f"feature:{name}", column) for name, column in zip(names, values, strict=True)),
        features_as_of=pl.lit(snapshot.known.cutoff),
        als_fitted_before=pl.lit(datetime.fromisoformat(snapshot.als.fitted_before)),
    )


def rows_by_block(users: Ints) -> list[Ints]:
    """Row numbers, grouped so that each group has a bounded number of users."""
    order = np.argsort(users, kind="stable")
    firsts = np.flatnonzero(np.diff(users[order], prepend=-1))
    return np.split(order, firsts[BLOCK_USERS::BLOCK_USERS]) if len(order) else []


def _period_starts(snapshot: Snapshot, rows: pl.DataFrame) -> list[datetime]:
    shown_days = snapshot.exposures.days
    if len(shown_days) == 0:
        return []
    warmed_up = float(np.quantile(shown_days, WARM_UP_SHARE)) * 86400e6
    opened = rows.filter(pl.col("opened_at").dt.epoch("us") > warmed_up)["opened_at"]
    count = int(np.clip(MAX_REFITTED_ROWS // len(shown_days), 1, MAX_PERIODS))
    starts = {opened[len(opened) * number // count] for number in range(count) if len(opened)}
    return sorted(start.astimezone(UTC) for start in starts)
