"""The ground truth: who likes what, and when."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
from scipy.special import expit

from slatehouse.arrays import Floats, Ints, unit_rows
from slatehouse.simulation.words import describe_items

MAX_INTERESTS = 4
STYLE_DIMENSIONS = 8


@dataclass(frozen=True)
class SiteSpec:
    """Effects are in log-odds of a click on an item that the user looked at."""

    users: int = 2000
    items: int = 1500
    days: int = 14
    topics: int = 20
    slates_per_user: float = 12
    slate_size: int = 10
    base_log_odds: float = -3.8
    interest_effect: float = 2.6
    """Of a user's strongest topic. Topics show in the text."""
    style_effect: float = 0.6
    """Spread of a taste that text does not show, so that only other users reveal it."""
    appeal_effect: float = 0.7
    """Spread of what everyone agrees on."""
    freshness_effect: float = 0.8
    freshness_tau_days: float = 7
    arriving_share: float = 0.4
    """Of items, published while the log runs."""
    drifting_share: float = 0.3
    """Of interests, which give way to another while the log runs."""
    topic_word_share: float = 0.5
    examination_decay: float = 0.85
    personalisation: float = 0.5
    """How closely the old system's order follows users' interests."""
    placement_effect: float = 0
    """Spread of a fixed bonus by which it orders each slate, blind to appeal, as paid slots are."""
    random_share: float = 0.05
    start: datetime = datetime(2024, 3, 1, tzinfo=UTC)
    seed: int = 0


class Site:
    """Users and items go by index, and time by days since the start."""

    def __init__(self, spec: SiteSpec) -> None:
        self.spec = spec
        random = np.random.default_rng([spec.seed, 0])
        self.user_ids = pl.Series("user_id", [f"u{index:06d}" for index in range(spec.users)])
        self.item_ids = pl.Series("item_id", [f"i{index:06d}" for index in range(spec.items)])

        topic_shares = random.dirichlet(np.full(spec.topics, 4.0))
        self.topics = random.choice(spec.topics, (spec.items, 2), p=topic_shares)
        self.main_topic_share = random.uniform(0.65, 1, spec.items)
        self.appeal = random.normal(size=spec.items)
        self.item_style = unit_rows(random.normal(size=(spec.items, STYLE_DIMENSIONS)))
        self.published_day = np.where(
            random.random(spec.items) < spec.arriving_share,
            random.uniform(0, spec.days, spec.items),
            -random.uniform(0, 4 * spec.freshness_tau_days, spec.items),
        )
        # The old system pushes items by a Zipf law that is only loosely tied to their appeal.
        push_rank = np.argsort(np.argsort(-(self.appeal + 2 * random.normal(size=spec.items))))
        self.prominence = 1 / (push_rank + 5.0)

        shape = (spec.users, MAX_INTERESTS)
        self.interest_before = random.choice(spec.topics, shape, p=topic_shares)
        self.interest_after = random.choice(spec.topics, shape, p=topic_shares)
        self.drift_day = np.where(
            random.random(shape) < spec.drifting_share, random.uniform(0, spec.days, shape), np.inf
        )
        is_held = np.arange(MAX_INTERESTS) < random.integers(2, MAX_INTERESTS + 1, (spec.users, 1))
        self.interest_strength = random.uniform(0.5, 1, shape) * is_held
        self.interest_strength[:, 0] = 1
        self.user_style = random.normal(size=(spec.users, STYLE_DIMENSIONS)).astype(np.float32)
        self.eagerness = random.normal(0, 0.3, spec.users)
        self.activity = random.lognormal(0, 0.8, spec.users)
        self.placement = random.normal(0, spec.placement_effect, spec.items)

    def interest(self, users: Ints, items: Ints, day: float) -> Floats:
        """From 0 to 1. `items` has a row for each of `users`."""
        held = np.where(
            day < self.drift_day[users], self.interest_before[users], self.interest_after[users]
        )
        by_topic = np.zeros((len(users), self.spec.topics))
        rows = np.arange(len(users))[:, None]
        np.maximum.at(by_topic, (rows, held), self.interest_strength[users])
        share = self.main_topic_share[items]
        interest: Floats = share * by_topic[rows, self.topics[items, 0]]
        interest += (1 - share) * by_topic[rows, self.topics[items, 1]]
        return interest

    def freshness(self, day: float) -> Floats:
        return np.exp(-np.maximum(day - self.published_day, 0) / self.spec.freshness_tau_days)

    def click_chance(self, users: Ints, items: Ints, day: float) -> Floats:
        """The chance of a click if the user looks. `items` has a row for each of `users`."""
        spec = self.spec
        style = np.einsum("ud,uid->ui", self.user_style[users], self.item_style[items])
        chance: Floats = expit(
            spec.base_log_odds
            + self.eagerness[users, None]
            + spec.interest_effect * self.interest(users, items, day)
            + spec.style_effect * style
            + spec.appeal_effect * self.appeal[items]
            + spec.freshness_effect * self.freshness(day)[items]
        )
        return chance

    def examination(self, slots: int) -> Floats:
        """The chance that each position is looked at."""
        return self.spec.examination_decay ** np.arange(slots, dtype=np.float64)

    def published_by(self, day: float) -> Ints:
        return np.flatnonzero(self.published_day < day)

    def day_of(self, instant: datetime) -> float:
        return (instant - self.spec.start) / timedelta(days=1)

    def instants(self, days: Floats) -> pl.Series:
        seconds = np.floor(self.spec.start.timestamp() + days * 86400).astype(np.int64)
        return pl.Series(seconds * 1_000_000).cast(pl.Datetime("us", "UTC"))

    def catalogue(self) -> pl.DataFrame:
        random = np.random.default_rng([self.spec.seed, 1])
        described = describe_items(
            self.topics, self.main_topic_share, self.spec.topic_word_share, random
        )
        return described.with_columns(
            self.item_ids, published_at=self.instants(self.published_day)
        ).select("item_id", "title", "text", "category", "published_at")
