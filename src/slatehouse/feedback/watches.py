"""What each monitor is called, which way is bad, and what to do when it moves."""

from dataclasses import dataclass

import numpy as np

from slatehouse.arrays import Floats

UP, DOWN = 1, -1
_NARROWING = (
    "Fewer items get the slots. Check for a shrunken catalogue, a new filter or a change of "
    "ranker, and consider more exploration or diversity."
)
_AGEING = (
    "Check that new items still reach the catalogue and the lists, and consider more weight on "
    "freshness."
)
_CLICKS = "Check that clicks are still logged."


@dataclass(frozen=True)
class Watch:
    title: str
    advice: str
    bad_ways: tuple[int, ...]
    tolerance: float
    """The least change worth an alert, as a multiple of `alerts.min_change`."""
    offset: float
    """Added before taking logs, so that changes much smaller than this count for little."""
    is_rate: bool = False
    """A share of rows, so at least as noisy as coin flips."""
    is_bounded_above: bool = False
    """It crowds towards 1, so what matters is the distance left."""

    def scaled(self, values: Floats) -> Floats:
        """On this scale, equal steps matter equally."""
        sign, distances = (-1, 1 - values) if self.is_bounded_above else (1, values)
        levels: Floats = sign * np.log(distances + self.offset)
        return levels

    def unscaled(self, level: float) -> float:
        if self.is_bounded_above:
            return float(1 + self.offset - np.exp(-level))
        return float(np.exp(level) - self.offset)


WATCHES = {
    "coverage": Watch("Coverage", _NARROWING, (DOWN,), 1, 1e-9),
    "gini": Watch("Gini", _NARROWING, (UP,), 1, 1e-9, is_bounded_above=True),
    "top_1pct_share": Watch("Share of the top 1% of items", _NARROWING, (UP,), 2.5, 1e-9, True),
    "median_age_days": Watch("Median age in days", _AGEING, (UP,), 2, 0.05),
    "p90_age_days": Watch("90th-percentile age in days", _AGEING, (UP,), 2, 0.05),
    "new_item_share": Watch("Share of new items", _AGEING, (DOWN,), 3, 0.01, True),
    "category_drift": Watch(
        "Category drift",
        "The mix of categories has shifted. Check the catalogue's categories and any promotion.",
        (UP,),
        5,
        0.05,
    ),
    "item_overlap": Watch(
        "Items shared with the day before",
        "A rise can mean stale models, and a fall a change of catalogue or ranker. Check both.",
        (UP, DOWN),
        5,
        0.05,
        is_bounded_above=True,
    ),
    "list_overlap": Watch(
        "Lists shared with the night before",
        "A rise can mean that new logs are not arriving, and a fall that settings or models "
        "changed. Check `releases`.",
        (UP, DOWN),
        5,
        0.05,
        is_bounded_above=True,
    ),
    "fill_rate": Watch(
        "Fill rate", "Lists are short. Check `short_lists` and the filters.", (DOWN,), 0.5, 1e-9
    ),
    "exploration_share": Watch(
        "Exploration share",
        "Check `exploration.share`, and that `is_random` is logged.",
        (UP, DOWN),
        4,
        0.002,
        True,
    ),
    "click_rate_random": Watch(
        "Click rate on random traffic",
        f"{_CLICKS} No ranker shapes this traffic, so look at the catalogue and the audience.",
        (DOWN,),
        2,
        1e-4,
        True,
    ),
    "click_rate_other": Watch(
        "Click rate on other traffic",
        f"{_CLICKS} If the rate on random traffic has held, the lists have got worse.",
        (DOWN,),
        2,
        1e-4,
        True,
    ),
    "length_popularity": Watch(
        "Correlation of vector length with popularity",
        "Retrieval leans more on popularity. Consider `als.length_power`.",
        (UP,),
        5,
        0.1,
        is_bounded_above=True,
    ),
}
