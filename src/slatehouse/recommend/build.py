"""A snapshot with all that lists need: filters, indexes and the ranker."""

from collections.abc import Callable

import numpy as np
import polars as pl

from slatehouse.arrays import Floats, Ints
from slatehouse.config.settings import Settings
from slatehouse.lake.release import Release, policy_of
from slatehouse.models import training
from slatehouse.models.attributes import percentiles
from slatehouse.models.index import RECALL_QUERIES, Neighbours, VectorIndex, build_index
from slatehouse.models.parts import part
from slatehouse.models.plugins import Proposals
from slatehouse.models.ranker import RankerModel, fit_ranker
from slatehouse.models.snapshot import TASTE_SETTINGS, Snapshot
from slatehouse.recommend.duplicates import COMPARED_NEIGHBOURS, duplicate_groups
from slatehouse.recommend.filters import Eligibility, find_eligibility

_DUPLICATE_SETTINGS = ("selection.collapse_duplicates", "selection.duplicate_similarity")
_NEIGHBOUR_SETTINGS = ("content", "filters", "index", "lists.similar_items")
_RANKER_SETTINGS = ("als", "content", "profiles", "ranker")


class Build(Snapshot):
    @classmethod
    def of(cls, release: Release) -> "Build":
        """The release's build. Parts that it saved are loaded, and the others made on demand."""
        return cls(release.known, release.lake.settings, release.models, release.parent_models)

    def under(self, settings: Settings) -> "Build":
        """As `with_settings`, but what was fitted under these settings before is kept too."""
        if (policy := policy_of(settings)) == policy_of(self.settings):
            return self
        with self.lock:
            fresh = self.with_settings(settings)
            kept = self._by_policy.setdefault(policy, fresh)
            kept.values.update(fresh.values)
            return kept

    @part()
    def _by_policy(self) -> dict[str, "Build"]:
        return {}

    @part()
    def active_users(self) -> Ints:
        return np.flatnonzero(self.audience["is_active"].to_numpy()).astype(np.int32)

    @part()
    def lottery_keys(self) -> Ints:
        return self.audience["lottery_key"].to_numpy()

    @part("filters")
    def eligibility(self) -> Eligibility:
        return find_eligibility(self)

    @part(*TASTE_SETTINGS)
    def taste_vectors(self) -> Floats:
        """Against `taste_queries`, the product is the model's log-odds less a user's constant."""
        appeal = self.taste.item_bias + self.taste.effect_of_age(self.serving_day - self.born_days)
        return np.column_stack([self.taste.items, appeal]).astype(np.float32)

    def taste_queries(self, users: Ints) -> Floats:
        return np.pad(self.taste.users[users], ((0, 0), (0, 1)), constant_values=1)

    @property
    def source_counts(self) -> dict[str, int]:
        """The sources in use, and how many candidates each proposes for a user."""
        counts: dict[str, int] = self.settings.sources.model_dump()
        counts["own"] *= bool(self.settings.plugins.sources)
        return {name: count for name, count in counts.items() if count}

    @part()
    def own_proposals(self) -> list[Proposals]:
        return [Proposals.of(self.ask(name, "item_id")) for name in self.settings.plugins.sources]

    @property
    def index_names(self) -> list[str]:
        """The index parts that these settings use."""
        optional = [
            name for name in ("als", "bpr", "taste") if getattr(self.settings.sources, name)
        ]
        return [f"{name}_index" for name in ("content", *optional)]

    @part("als", "filters", "index")
    def als_index(self) -> VectorIndex:
        return self._index(self.als_items, lambda users: self.als.users[users])

    @part("bpr", "filters", "index")
    def bpr_index(self) -> VectorIndex:
        return self._index(self.bpr.items, lambda users: self.bpr.users[users])

    @part("content", "filters", "index")
    def content_index(self) -> VectorIndex:
        return self._index(self.content.vectors, lambda users: self.mean_profiles[users])

    @part(*TASTE_SETTINGS, "filters", "index")
    def taste_index(self) -> VectorIndex:
        return self._index(self.taste_vectors, self.taste_queries)

    def _index(self, vectors: Floats, queries_of: Callable[[Ints], Floats]) -> VectorIndex:
        users, seed = self.active_users, self.settings.seed
        sample = np.random.default_rng(seed).permutation(users)[: 10 * RECALL_QUERIES]
        return build_index(
            vectors,
            self.eligibility.items,
            queries_of(sample),
            len(users),
            self.settings.index,
            seed,
        )

    @part(*_NEIGHBOUR_SETTINGS)
    def content_neighbours(self) -> Neighbours:
        """One search of the whole catalogue serves both near-duplicates and similar items."""
        # Twice as many as are listed, since some are filtered out.
        depth = max(COMPARED_NEIGHBOURS, 2 * self.settings.lists.similar_items + 1)
        is_listed = self.catalogue["is_listed"].to_numpy()[:, None]
        return Neighbours(self.content_index.search_many(self.content.vectors * is_listed, depth))

    @part(*_NEIGHBOUR_SETTINGS, *_DUPLICATE_SETTINGS)
    def duplicate_groups(self) -> Ints:
        config = self.settings.selection
        if not config.collapse_duplicates:
            return np.arange(len(self.catalogue), dtype=np.int32)
        texts = self.query("lists/item_names")["name"]
        items = self.eligibility.items
        neighbours = self.content_neighbours.items[items]
        return duplicate_groups(self.content, items, neighbours, texts, config.duplicate_similarity)

    @part(*TASTE_SETTINGS, "filters")
    def item_orders(self) -> dict[str, Ints]:
        """Eligible items, best first, for the sources that are the same for everyone."""
        items, rates = self.eligibility.items, self.item_rates
        newness = self.born_days[items]

        def by(values: Floats) -> Ints:
            return items[np.lexsort((-newness, -values[items]))]

        popular = by(rates.engaged_users)
        # Taking categories in turn lets a refill get round a category cap.
        turns = pl.DataFrame({"category": self.categories[popular]}).select(
            pl.int_range(pl.len()).over("category")
        )
        trend = rates.recent_lift if len(self.exposures.items) else rates.recent_engagements
        return {
            "recent": by(self.born_days),
            "trending": by(trend),
            "popular": popular,
            "refill": popular[np.argsort(turns.to_series().to_numpy(), kind="stable")],
        }

    @part("ranker")
    def ranker_pool(self) -> pl.DataFrame:
        return training.ranker_pool(self)

    @part(*_RANKER_SETTINGS)
    def ranker_features(self) -> pl.DataFrame:
        return training.ranker_features(self, self.ranker_pool)

    @part(*_RANKER_SETTINGS)
    def ranker(self) -> RankerModel:
        rows, config = self.ranker_features, self.settings.ranker
        if config.position_correction == "weights" and len(rows):
            # On the label, because a row's weight would also raise it as a rival to the others.
            weights = self.position_bias.click_weights(
                rows["shown:surface"], rows["position"], config.max_click_weight
            )
            rows = rows.with_columns(label=rows["label"] * weights)
        return fit_ranker(rows, config, self.settings.seed)

    @property
    def uses_ranker(self) -> bool:
        return self.settings.scoring.scorer == "ranker" and self.ranker.is_trained

    @part(*TASTE_SETTINGS)
    def item_terms(self) -> dict[str, Floats]:
        """The weighted scorer's terms that depend on the item alone."""
        rates = self.item_rates

        def log_share(counts: Floats) -> Floats:
            share: Floats = np.log1p(counts) / np.log1p(max(counts.max(), 1e-9))
            return share

        return {
            "quality": percentiles(self.item_features["item:quality"]),
            "click_rate": np.tanh(rates.recent_lift),
            "popularity": log_share(rates.engaged_users),
            "momentum": log_share(rates.recent_engagements),
            "recency": percentiles(self.born_days),
        }
