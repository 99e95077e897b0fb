"""Settings for the path from profile to final list."""

import math
from typing import Literal, Self

from pydantic import Field, model_validator

from slatehouse.config.section import Section

MAX_CANDIDATES = 500


class Lists(Section):
    size: int = Field(default=20, ge=1, le=MAX_CANDIDATES)
    """Items in each list."""
    similar_items: int = Field(default=10, ge=0, le=100)
    """Neighbours of each item in `similar_items`."""


class Profiles(Section):
    kind: Literal["mean", "moving_average", "multi_interest"] = "mean"
    """The profile behind the `content` source and the weighted scorer. The ranker sees all."""
    alpha: float | None = Field(default=None, gt=0, lt=1)
    """The moving average's weight on the newest item. Set this or `half_life_items`."""
    half_life_items: float | None = Field(default=None, gt=0)
    """Engagements after which an item's weight has halved. With neither set: 3."""
    interests: int = Field(default=3, ge=1, le=16)
    """The most clusters that a history is split into."""
    history_items: int = Field(default=50, ge=1)
    """Profiles are made from this many of a user's newest engagements."""

    @model_validator(mode="after")
    def _has_one_rate(self) -> Self:
        if self.alpha is not None and self.half_life_items is not None:
            raise ValueError("set alpha or half_life_items, not both")
        return self

    @property
    def newest_weight(self) -> float:
        return self.alpha or 1 - math.pow(0.5, 1 / (self.half_life_items or 3))


class Sources(Section):
    """Candidates that each source proposes for a user. 0 turns a source off."""

    als: int = Field(default=60, ge=0)
    """Nearest the user's ALS vector."""
    bpr: int = Field(default=0, ge=0)
    """Nearest the user's BPR vector."""
    content: int = Field(default=40, ge=0)
    """Nearest the user's content profile."""
    interests: int = Field(default=45, ge=0)
    """Nearest each of the user's interests, shared among them."""
    taste: int = Field(default=100, ge=0)
    """Best by the factorisation of shown cells."""
    co_engagement: int = Field(default=30, ge=0)
    """Engaged with by the people who engaged with the user's items."""
    recent: int = Field(default=30, ge=0)
    """Newest."""
    trending: int = Field(default=30, ge=0)
    """Highest recent click rate, given exposure."""
    popular: int = Field(default=20, ge=0)
    """Most engaged with."""
    own: int = Field(default=30, ge=0, le=MAX_CANDIDATES)
    """From the functions in `plugins.sources`, if there are any. Outside the limit on the sum."""
    random: int = Field(default=0, ge=0)
    """Drawn by lottery, for the random baseline."""

    @model_validator(mode="after")
    def _fits_limit(self) -> Self:
        total = sum(self.model_dump(exclude={"own"}).values())
        if total > MAX_CANDIDATES:
            raise ValueError(f"they add up to {total} candidates; the limit is {MAX_CANDIDATES}")
        return self


class Filters(Section):
    """Blocked, expired, region and minimum-age filters follow the catalogue and are always on."""

    allow_repeats: bool = False
    """Recommend items that the user has engaged with before, as for repeat purchases."""
    allow_dismissed: bool = False
    """Recommend items that the user has dismissed."""
    max_item_age_days: float | None = Field(default=None, gt=0)
    """Leave out older items."""
    fatigue_impressions: int = Field(default=10, ge=0)
    """Leave out an item that the user was shown this often and never chose. 0 turns this off."""


class Weights(Section):
    """The weighted scorer's terms. Each lies roughly between 0 and 1 before its weight."""

    als: float = 1.0
    """ALS score, relative to the user's best."""
    content: float = 1.0
    """Cosine with the content profile."""
    co_engagement: float = 0.3
    """Co-engagement with the user's history."""
    freshness: float = 0.3
    """exp(-age / tau)."""
    quality: float = 0.2
    """Percentile of the catalogue's `quality`."""
    click_rate: float = 0.5
    """Recent click rate given exposure."""
    popularity: float = 0.0
    """Number of users who engaged, on a log scale."""
    momentum: float = 0.5
    """Recent engagements, on a log scale."""
    recency: float = 0.0
    """Percentile of publication time."""
    random: float = 0.0
    """A lottery draw."""


class Scoring(Section):
    scorer: Literal["ranker", "weighted"] = "ranker"
    """`ranker` gives way to `weighted` when slates are too few."""
    weights: Weights = Weights()
    freshness_tau_days: float = Field(default=7, gt=0)
    """Tau of the freshness term."""
    retrieval_blend: float = Field(default=0.1, ge=0)
    """Share of the weighted score added to the ranker's, which knows only what was shown."""


class Selection(Section):
    diversity: float = Field(default=0.05, ge=0, le=1)
    """MMR's weight on redundancy (1 - lambda). 0 orders by score alone."""
    cold_diversity: float = Field(default=0.2, ge=0, le=1)
    """The least `diversity` for users with no engagement, and for the fallback list."""
    calibration: float = Field(default=0, ge=0, le=1)
    """Weight on matching the category mix of the user's history."""
    category_cap: int | None = Field(default=None, ge=1)
    """The most items chosen from one category."""
    collapse_duplicates: bool = True
    """Choose one item from each group of near-duplicates."""
    duplicate_similarity: float = Field(default=0.95, gt=0, le=1)
    """Near-duplicates have at least this content cosine, and nearly the same title."""


class Exploration(Section):
    share: float = Field(default=0.05, ge=0, le=1)
    """Chance that a slot is given to a random eligible item."""
    shuffle_share: float | None = Field(default=None, ge=0, le=1)
    """Share of lists put in random order, to measure position bias. Unset: a fifth of `share`."""
    method: Literal["uniform", "thompson"] = "uniform"
    """`thompson` orders candidates by sampled scores instead, and estimates propensities."""
    thompson_draws: int = Field(default=200, ge=10)
    """Lists sampled for each user to estimate Thompson propensities."""

    @property
    def shuffled_share(self) -> float:
        return self.share / 5 if self.shuffle_share is None else self.shuffle_share
