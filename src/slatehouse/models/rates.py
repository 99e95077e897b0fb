"""Counts and click rates given exposure, for items and for a user's categories."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from slatehouse.arrays import Floats, Ints, unit_rows
from slatehouse.models.history import Engagements, Exposures
from slatehouse.models.sparse import PairValues

# Rates start from this many clicks at the expected rate.
PRIOR_CLICKS = 2.0


def log_lift(clicks: Floats, expected: Floats) -> Floats:
    """Log of clicks over the clicks that position and user alone predict, shrunk towards 0."""
    lift: Floats = np.log((clicks + PRIOR_CLICKS) / (expected + PRIOR_CLICKS))
    return lift


@dataclass(frozen=True)
class ItemRates:
    engaged_users: Floats
    recent_engagements: Floats
    exposures: Floats
    clicks: Floats
    expected_clicks: Floats
    recent_lift: Floats
    dismissals: Floats

    @classmethod
    def of(
        cls,
        engaged: Engagements,
        shown: Exposures,
        expected: Floats,
        newest_day: float,
        half_life_days: float,
    ) -> "ItemRates":
        def total(items: Ints, values: Floats | None) -> Floats:
            return np.bincount(items, values, engaged.item_count).astype(np.float32)

        def recency(days: Floats) -> Floats:
            return np.asarray(np.exp2((days - newest_day) / half_life_days), np.float32)

        clicks, recent = shown.weights * shown.is_chosen, recency(shown.days)
        return cls(
            engaged_users=total(engaged.items, None),
            recent_engagements=total(engaged.items, engaged.weights * recency(engaged.days)),
            exposures=total(shown.items, shown.weights),
            clicks=total(shown.items, clicks),
            expected_clicks=total(shown.items, expected),
            recent_lift=log_lift(
                total(shown.items, clicks * recent), total(shown.items, expected * recent)
            ),
            dismissals=total(shown.items, shown.weights * shown.is_dismissed),
        )


@dataclass(frozen=True)
class UserExposures:
    """What each known user was shown, and passed over."""

    counts: Floats
    passed_over: PairValues
    """Times each item was shown and not chosen."""
    passed_over_profile: Floats
    category_clicks: PairValues
    category_expected: PairValues

    @classmethod
    def of(
        cls,
        shown: Exposures,
        expected: Floats,
        categories: Ints,
        content: Floats,
        user_count: int,
        dismissal_weight: float,
    ) -> "UserExposures":
        is_known = shown.users < user_count - 1
        is_passed = is_known & ~shown.is_chosen
        users, items = shown.users[is_passed], shown.items[is_passed]
        weights = np.where(shown.is_dismissed[is_passed], dismissal_weight, 1).astype(np.float32)
        passed = csr_matrix((weights, (users, items)), shape=(user_count, len(content)))
        cells = passed.tocoo()
        category = categories[shown.items]
        return cls(
            counts=np.bincount(shown.users, is_known, user_count).astype(np.float32),
            passed_over=PairValues.summed(cells.row, cells.col, cells.data),
            passed_over_profile=unit_rows(passed @ content),
            category_clicks=PairValues.summed(
                shown.users, category, shown.weights * (is_known & shown.is_chosen)
            ),
            category_expected=PairValues.summed(shown.users, category, expected * is_known),
        )
