"""Everything fitted to, or counted from, the logs before one cutoff."""

import operator
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from slatehouse.arrays import Floats, unit_rows
from slatehouse.config.settings import Settings
from slatehouse.feedback.position_bias import PositionBias, measure_position_bias
from slatehouse.lake.cutoff import Known
from slatehouse.models.als import AlsModel, Factors, choose_als_settings, fit_als, fit_bpr
from slatehouse.models.attributes import as_design
from slatehouse.models.co_engagement import item_neighbours
from slatehouse.models.content import ContentVectors, embed_items
from slatehouse.models.corrections import discounted_for_exposure, shortened
from slatehouse.models.descriptors import item_features, user_features
from slatehouse.models.history import Engagements
from slatehouse.models.parts import load, part
from slatehouse.models.rates import ItemRates, UserExposures
from slatehouse.models.recall import recalled
from slatehouse.models.records import Records, day_number
from slatehouse.models.sparse import PairValues
from slatehouse.models.taste import Taste, fit_taste
from slatehouse.models.topics import TopicCounts, Topics, find_topics

TASTE_SETTINGS = ("content", "ranker.item_columns", "ranker.position_correction")


class Snapshot(Records):
    """`folder` holds this cutoff's saved parts, and `parent_folder` those of the parent release."""

    def __init__(
        self,
        known: Known,
        settings: Settings,
        folder: Path | None = None,
        parent_folder: Path | None = None,
    ) -> None:
        super().__init__(known, settings, folder)
        self.parent_folder = parent_folder
        self._fitted: Callable[..., Any] = operator.call

    def earlier(self, known: Known, start: AlsModel | None = None) -> "Snapshot":
        """The snapshot of an earlier cutoff, on this one's id maps, content and ALS settings."""
        other = Snapshot(known, self.settings)
        other.project_folder = self.project_folder
        if start is None:
            # A gate makes the first such snapshot again, from logs that end at its cutoff.
            other._fitted = recalled
            start = self._parent_als(known.cutoff) if self.als.started_from else None
        other.values = {name: getattr(self, name) for name in ("catalogue", "audience", "content")}
        other.values["item_attributes"] = self._item_attributes(known.cutoff)
        other.values["als"] = other._fit_als(self.als.chosen, start)
        return other

    @part("content")
    def content(self) -> ContentVectors:
        texts, lake_root = self.query("models/item_texts"), self.known.lake_root
        cache_folder = lake_root / "_encoded"
        return embed_items(
            texts, self.settings.content, self.settings.seed, lake_root.parent, cache_folder
        )

    @part()
    def position_bias(self) -> PositionBias:
        return measure_position_bias(self.known, self.since)

    @part("als.exposure_power")
    def als_engagements(self) -> Engagements:
        if power := self.settings.als.exposure_power:
            return discounted_for_exposure(self.engagements, self.exposures, power)
        return self.engagements

    @part("als")
    def als(self) -> AlsModel:
        config = self.settings.als
        if parent := self._parent_als(self.known.cutoff):
            agrees = all(getattr(config, name) in (None, v) for name, v in parent.chosen.items())
            # Settings chosen on a much smaller log no longer fit this one.
            is_comparable = 2 * parent.engagement_count > len(self.engagements.users)
            if agrees and is_comparable and parent.warm_fits + 1 < config.cold_every:
                assert self.parent_folder
                model = self._fit_als(parent.chosen, parent)
                return replace(model, started_from=self.parent_folder.name)
        chosen = choose_als_settings(self.als_engagements, config, self.settings.seed)
        return self._fit_als(chosen.model_dump(), None)

    def _parent_als(self, until: datetime) -> AlsModel | None:
        """The parent's model on this snapshot's id maps, if it knows nothing from `until` on."""
        folder = self.parent_folder
        if folder is None or not (folder / "als").exists():
            return None
        parent = load(AlsModel, folder / "als")
        old_ids = (
            load(pl.DataFrame, folder / "audience")["user_id"],
            load(pl.DataFrame, folder / "catalogue")["item_id"],
        )
        ids = (self.audience["user_id"], self.catalogue["item_id"])
        return parent.realigned(old_ids, ids) if parent.precedes(until) else None

    def _fit_als(self, chosen: dict[str, Any], start: AlsModel | None) -> AlsModel:
        config = self.settings.als.model_copy(update=chosen)
        matrix, seed = self.als_engagements.matrix(), self.settings.seed
        factors = self._fitted(fit_als, matrix, config, seed, start)
        return AlsModel(
            factors.users,
            factors.items,
            confidence=chosen["confidence"],
            regularization=chosen["regularization"],
            fitted_before=self.known.cutoff.isoformat(),
            engagement_count=len(self.engagements.users),
            warm_fits=start.warm_fits + 1 if start else 0,
        )

    @part("als")
    def als_items(self) -> Floats:
        """The item vectors that are searched and scored. Warm starts use them as fitted."""
        return shortened(self.als.items, self.settings.als.length_power)

    @part("als")
    def als_lengths(self) -> Floats:
        lengths: Floats = np.linalg.norm(self.als_items, axis=1)
        return lengths

    @part("bpr")
    def bpr(self) -> Factors:
        return fit_bpr(self.engagements.matrix(), self.settings.bpr, self.settings.seed)

    @part()
    def neighbours(self) -> csr_matrix:
        return item_neighbours(self.engagements)

    @part("content")
    def mean_profiles(self) -> Floats:
        return unit_rows(self.engagements.matrix().sign() @ self.content.vectors)

    @part()
    def engaged_pairs(self) -> PairValues:
        engaged = self.engagements
        return PairValues.summed(engaged.users, engaged.items, np.ones(len(engaged.users)))

    @part()
    def category_engagements(self) -> PairValues:
        engaged = self.engagements
        ones = np.ones(len(engaged.users))
        return PairValues.summed(engaged.users, self.categories[engaged.items], ones)

    @part(*TASTE_SETTINGS)
    def taste(self) -> Taste:
        shown = self.exposures
        if self.settings.ranker.position_correction == "none":
            shown = replace(shown, positions=np.zeros_like(shown.positions))
        taste: Taste = self._fitted(
            fit_taste,
            shown,
            self.content.vectors,
            as_design(self.item_attributes),
            self.born_days,
            len(self.audience),
            self.settings.seed,
        )
        return taste

    @part(*TASTE_SETTINGS)
    def expected_clicks(self) -> Floats:
        return self.taste.expected_clicks(self.exposures)

    @part(*TASTE_SETTINGS)
    def item_rates(self) -> ItemRates:
        return ItemRates.of(
            self.engagements,
            self.exposures,
            self.expected_clicks,
            newest_day=day_number(self.known.newest_at),
            half_life_days=min(self.span_days / 8, 7),
        )

    @part("content")
    def topics(self) -> Topics:
        return find_topics(self.content.vectors, self.settings.seed)

    @part(*TASTE_SETTINGS)
    def topic_counts(self) -> TopicCounts:
        return TopicCounts.of(self.topics, self.exposures, self.taste, self.born_days)

    @part(*TASTE_SETTINGS, "ranker.dismissal_weight")
    def user_exposures(self) -> UserExposures:
        return UserExposures.of(
            self.exposures,
            self.expected_clicks,
            self.categories,
            self.content.vectors,
            len(self.audience),
            self.settings.ranker.dismissal_weight,
        )

    @part(*TASTE_SETTINGS)
    def item_features(self) -> dict[str, Floats]:
        return item_features(self.item_rates, self.taste, self.categories, self.item_attributes)

    @part(*TASTE_SETTINGS, "ranker.user_columns")
    def user_features(self) -> dict[str, Floats]:
        return user_features(
            self.engagements, self.user_exposures, self.taste, self.user_attributes
        )
