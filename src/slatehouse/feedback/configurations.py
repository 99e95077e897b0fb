"""Off-policy estimates for a release's own configurations."""

import numpy as np
import polars as pl
from scipy.special import expit

from slatehouse.arrays import Floats
from slatehouse.config.loading import with_overrides
from slatehouse.evaluation.baselines import NO_EXPLORATION
from slatehouse.evaluation.period import Period
from slatehouse.feedback.off_policy import Estimator
from slatehouse.models.features import Pairs
from slatehouse.recommend.build import Build
from slatehouse.recommend.lists import fallback_list, recommend
from slatehouse.recommend.scorers import indices_of


class Estimates:
    """Collects the rows of `ope_estimates` for one period. `build` is the release's own."""

    def __init__(self, build: Build, period: Period) -> None:
        self._build, self._rows = build, list[pl.DataFrame]()
        logs = period.database.frame(
            "feedback/logged_slots",
            cutoff=period.cutoff,
            max_rows=build.settings.evaluation.off_policy.max_impressions,
        )
        self._has_logs = not logs.is_empty()
        logs = logs.drop_nulls("position")
        self._has_positions = not logs.is_empty()
        visitors = build.audience.filter("is_active").join(logs, on="user_id", how="semi")
        self._users = visitors["user_index"].sort().to_numpy()
        self._estimator = Estimator(
            logs.with_columns(appeal=self._appeal(logs)), build.position_bias, build.settings
        )

    def add(self, config: str, build: Build) -> None:
        if self._has_logs:
            policy = self._policy(build) if self._has_positions else pl.DataFrame()
            self._rows.append(self._estimator.estimates(policy).with_columns(config=pl.lit(config)))

    @property
    def rows(self) -> pl.DataFrame | None:
        return pl.concat(self._rows) if self._rows else None

    def _policy(self, build: Build) -> pl.DataFrame:
        """The lists before exploration.

        The published ones will not do. If they made the logs, their random slots would match every
        time, each with the huge weight of a rare draw.
        """
        build = build.with_settings(with_overrides(build.settings, NO_EXPLORATION))
        lists = [fallback_list(build)]
        if len(self._users):
            lists.append(recommend(build, self._users))
        rows = pl.concat(lists)
        return rows.select(
            "item_id", owner="user_id", position="rank", probability=1.0, appeal=self._appeal(rows)
        )

    def _appeal(self, rows: pl.DataFrame) -> Floats:
        """The shown-cell model's chance of a click, before position."""
        build, taste = self._build, self._build.taste
        if rows.is_empty():
            return np.zeros(0)
        users, items = indices_of(build, rows)
        pairs = Pairs(build, users, items)
        log_odds = pairs["taste_match"] + pairs["item_age_effect"] + taste.item_bias[items]
        chances: Floats = expit(log_odds + taste.user_bias[users] + taste.intercept)
        return chances.astype(np.float64)
