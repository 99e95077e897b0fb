"""Everything fitted to, or counted from, the logs before one cutoff."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from slatehouse.arrays import Floats, Ints, unit_rows
from slatehouse.config.settings import Settings
from slatehouse.errors import UserError
from slatehouse.feedback.position_bias import PositionBias, measure_position_bias
from slatehouse.lake.cutoff import Known
from slatehouse.models.als import AlsModel, Factors, choose_als_settings, fit_als, fit_bpr
from slatehouse.models.attributes import as_design
from slatehouse.models.co_engagement import item_neighbours
from slatehouse.models.content import ContentVectors, embed_items
from slatehouse.models.corrections import discounted_for_exposure, shortened
from slatehouse.models.descriptors import item_features, user_features
from slatehouse.models.history import MAX_POSITION, SURFACE_BUCKETS, Engagements, Exposures
from slatehouse.models.parts import Parts, load, part
from slatehouse.models.rates import ItemRates, UserExposures
from slatehouse.models.sparse import PairValues
from slatehouse.models.taste import Taste, fit_taste
from slatehouse.models.topics import TopicCounts, Topics, find_topics

TASTE_SETTINGS = ("content", "ranker.item_columns", "ranker.position_correction")


def day_number(instant: datetime) -> float:
    return instant.timestamp() / 86400


class Snapshot(Parts):
    """`folder` holds this cutoff's saved parts, and `parent_folder` those of the parent release."""

    def __init__(
        self,
        known: Known,
        settings: Settings,
        folder: Path | None = None,
        parent_folder: Path | None = None,
    ) -> None:
        super().__init__(settings, folder)
        self.known = known
        self.parent_folder = parent_folder

    def earlier(self, known: Known, start: AlsModel | None = None) -> "Snapshot":
        """The snapshot of an earlier cutoff, on this one's id maps, content and ALS settings."""
        other = Snapshot(known, self.settings)
        other.values = {name: getattr(self, name) for name in ("catalogue", "audience", "content")}
        other.values["item_attributes"] = self._item_attributes(known.cutoff)
        other.values["als"] = other._fit_als(self.als.chosen, start)
        return other

    def query(self, name: str, **parameters: Any) -> pl.DataFrame:
        """Run a query that may also use the id maps `catalogue` and `audience`."""
        with self.lock:
            self.known.database.register(
                "catalogue", self.catalogue.select("item_id", "item_index")
            )
            self.known.database.register("audience", self.audience.select("user_id", "user_index"))
            return self.known.database.frame(name, **parameters)

    def require_columns(self, view: str, setting: str, wanted: tuple[str, ...]) -> None:
        present = self.known.database.connection.table(view).columns
        if missing := [name for name in wanted if name not in present]:
            raise UserError(
                f"ranker.{setting} lists {missing}, but the {view} have only {present}."
            )

    @property
    def since(self) -> datetime:
        return self.known.days_back(self.settings.training.window_days)

    @property
    def span_days(self) -> float:
        return max(day_number(self.known.newest_at) - day_number(self.since), 1e-6)

    @property
    def serving_day(self) -> float:
        """Lists are scored for the middle of the time that they will be served."""
        return day_number(self.known.cutoff) + min(0.5, self.span_days / 20)

    @property
    def anonymous(self) -> int:
        """The index of the user who stands for every unknown visitor."""
        return len(self.audience) - 1

    @part()
    def catalogue(self) -> pl.DataFrame:
        known = self.known
        return known.database.frame(
            "models/catalogue", cutoff=known.cutoff, has_catalogue=known.has_catalogue
        )

    @part()
    def audience(self) -> pl.DataFrame:
        active_since = self.known.days_back(self.settings.training.dormant_days)
        return self.known.database.frame(
            "models/audience",
            since=min(self.since, active_since),
            active_since=active_since,
            lottery_salt=f"{self.settings.seed} {self.known.cutoff.timestamp()} ",
        )

    @part()
    def categories(self) -> Ints:
        """Each item's category, by index; 0 for none."""
        return self.catalogue["category_index"].to_numpy(writable=True)

    @part()
    def born_days(self) -> Floats:
        return self.catalogue["born_day"].to_numpy()

    @part("ranker.item_columns")
    def item_attributes(self) -> pl.DataFrame:
        return self._item_attributes(self.known.cutoff)

    def _item_attributes(self, as_of: datetime) -> pl.DataFrame:
        listed = self.settings.ranker.item_columns
        self.require_columns("items", "item_columns", listed)
        return self.query("models/item_attributes", as_of=as_of, wanted=["quality", *listed])

    @part("ranker.user_columns")
    def user_attributes(self) -> pl.DataFrame:
        listed = self.settings.ranker.user_columns
        self.require_columns("users", "user_columns", listed)
        return self.query("models/user_attributes", wanted=["user_id", *listed])

    @part("content")
    def content(self) -> ContentVectors:
        texts, lake_root = self.query("models/item_texts"), self.known.lake_root
        cache_folder = lake_root / "_encoded"
        return embed_items(
            texts, self.settings.content, self.settings.seed, lake_root.parent, cache_folder
        )

    @part()
    def retrieval_pool(self) -> pl.DataFrame:
        training = self.settings.training
        return self.known.database.frame(
            "pools/retrieval_pool",
            since=self.since,
            newest_at=self.known.newest_at,
            half_life_days=training.half_life_days or self.span_days / 2,
            heavy_user_factor=training.heavy_user_factor,
        )

    @part()
    def engagements(self) -> Engagements:
        self.known.database.register("retrieval_pool", self.retrieval_pool)
        return Engagements.of(
            self.query("models/engagements"), len(self.audience), len(self.catalogue)
        )

    @part()
    def exposures(self) -> Exposures:
        training = self.settings.training
        rows = self.query(
            "models/exposures",
            since=self.since,
            settled_before=self.known.settled_before,
            max_rows=training.max_impressions,
            anonymous_index=self.anonymous,
            max_position=MAX_POSITION,
            surface_buckets=SURFACE_BUCKETS,
        )
        return Exposures.of(rows, self.anonymous, training.heavy_user_factor)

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
        if self.parent_folder and (self.parent_folder / "als").exists():
            parent = load(AlsModel, self.parent_folder / "als")
            agrees = all(getattr(config, name) in (None, v) for name, v in parent.chosen.items())
            # Settings chosen on a much smaller log no longer fit this one.
            is_comparable = 2 * parent.engagement_count > len(self.engagements.users)
            if agrees and is_comparable and parent.warm_fits + 1 < config.cold_every:
                old_ids = (
                    load(pl.DataFrame, self.parent_folder / "audience")["user_id"],
                    load(pl.DataFrame, self.parent_folder / "catalogue")["item_id"],
                )
                ids = (self.audience["user_id"], self.catalogue["item_id"])
                model = self._fit_als(parent.chosen, parent.realigned(old_ids, ids))
                return replace(model, started_from=self.parent_folder.name)
        chosen = choose_als_settings(self.als_engagements, config, self.settings.seed)
        return self._fit_als(chosen.model_dump(), None)

    def _fit_als(self, chosen: dict[str, Any], start: AlsModel | None) -> AlsModel:
        config = self.settings.als.model_copy(update=chosen)
        factors = fit_als(self.als_engagements.matrix(), config, self.settings.seed, start)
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
        return fit_taste(
            shown,
            self.content.vectors,
            as_design(self.item_attributes),
            self.born_days,
            len(self.audience),
            self.settings.seed,
        )

    @part(*TASTE_SETTINGS)
    def item_rates(self) -> ItemRates:
        return ItemRates.of(
            self.engagements,
            self.exposures,
            self.taste.expected_clicks(self.exposures),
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
            self.taste.expected_clicks(self.exposures),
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
