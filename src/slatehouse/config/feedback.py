"""Settings for off-policy estimates and alerts."""

from typing import Literal

from pydantic import Field

from slatehouse.config.gates import Words
from slatehouse.config.section import Section

Watched = Literal[
    "coverage",
    "gini",
    "top_1pct_share",
    "median_age_days",
    "p90_age_days",
    "new_item_share",
    "category_drift",
    "item_overlap",
    "list_overlap",
    "fill_rate",
    "exploration_share",
    "click_rate_random",
    "click_rate_other",
    "length_popularity",
]


class OffPolicy(Section):
    max_weight: float = Field(default=100, ge=1)
    """The cap of `capped_ips`."""
    min_effective_sample_size: float = Field(default=100, ge=1)
    """Below this, support is too thin."""
    max_unsupported_share: float = Field(default=0.1, ge=0, lt=1)
    """Support is too thin if the logs could not have shown more than this of the new lists."""
    max_impressions: int = Field(default=250_000, ge=1)
    """A night samples users down to about this many impressions."""


class Alerts(Section):
    min_change: float = Field(default=0.08, gt=0)
    """Smaller relative changes in coverage raise no alert. Other monitors use multiples of it."""
    muted: tuple[Watched, ...] = ()
    """Monitors that raise no alert."""
    collapse_share: float = Field(default=0.25, ge=0, lt=1)
    """Lists collapse when their variety falls below this share of the live lists'. 0: never."""
    accept_collapse: Words | None = None
    """A reason to publish collapsed lists. Pass it with --set, so that it holds for one run."""
