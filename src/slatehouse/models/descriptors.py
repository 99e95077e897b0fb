"""Features of an item alone, and of a user alone. Unknown values are NaN."""

import numpy as np
import polars as pl

from slatehouse.arrays import Floats, Ints
from slatehouse.models.attributes import as_codes, as_numbers
from slatehouse.models.history import Engagements
from slatehouse.models.rates import ItemRates, UserExposures, log_lift
from slatehouse.models.taste import Taste


def item_features(
    rates: ItemRates, taste: Taste, categories: Ints, attributes: pl.DataFrame
) -> dict[str, Floats]:
    def group_lift(groups: Ints) -> Floats:
        # Without the item's own clicks, which other features already carry.
        clicks, expected = (
            np.bincount(groups, values)[groups] - values
            for values in (rates.clicks, rates.expected_clicks)
        )
        return log_lift(np.maximum(clicks, 0) / 5, np.maximum(expected, 0) / 5)

    features = {
        "item_appeal": taste.item_bias,
        "item_content_appeal": taste.content_appeal,
        "item_click_lift": log_lift(rates.clicks, rates.expected_clicks),
        "item_recent_lift": rates.recent_lift,
        "item_engaged_users": np.log1p(rates.engaged_users),
        "item_recent_engagements": np.log1p(rates.recent_engagements),
        "item_exposures": np.log1p(rates.exposures),
        "item_dismissal_rate": rates.dismissals / (rates.exposures + 50),
        "category_click_lift": group_lift(categories),
    }
    for column in attributes:
        numbers = as_numbers(column)
        features[f"item:{column.name}"] = (
            group_lift(as_codes(column)) if numbers is None else numbers
        )
    return {name: values.astype(np.float32) for name, values in features.items()}


def user_features(
    engaged: Engagements, shown: UserExposures, taste: Taste, attributes: pl.DataFrame
) -> dict[str, Floats]:
    features = {
        "user_engagements": np.log1p(np.diff(engaged.starts)),
        "user_exposures": np.log1p(shown.counts),
        "user_eagerness": taste.user_bias,
    }
    for column in attributes.drop("user_id"):
        numbers = as_numbers(column)
        features[f"user:{column.name}"] = as_codes(column) if numbers is None else numbers
    return {name: values.astype(np.float32) for name, values in features.items()}
