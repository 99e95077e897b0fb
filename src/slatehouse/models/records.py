"""The id maps at one cutoff, and the logs before it by index. Nothing here is fitted."""

from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl

from slatehouse.arrays import Floats, Ints
from slatehouse.config.settings import Settings
from slatehouse.errors import UserError
from slatehouse.lake.cutoff import Known
from slatehouse.models.history import MAX_POSITION, SURFACE_BUCKETS, Engagements, Exposures
from slatehouse.models.parts import Parts, part
from slatehouse.models.plugins import Answer, Feature, ask


def day_number(instant: datetime) -> float:
    return instant.timestamp() / 86400


class Records(Parts):
    def __init__(self, known: Known, settings: Settings, folder: Path | None) -> None:
        super().__init__(settings, folder)
        self.known = known
        self.project_folder = known.lake_root.parent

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
        rows = self.query("models/engagements")
        # Its ids, as text, take three times the memory of what is kept.
        self.known.database.connection.unregister("retrieval_pool")
        del self.values["retrieval_pool"]
        return Engagements.of(rows, len(self.audience), len(self.catalogue))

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

    def ask(self, function: str, required: str) -> Answer:
        """Call one of the team's plug-ins."""
        with self.lock:
            id_maps = (self.audience, self.catalogue)
            return ask(function, self.known, id_maps, required, self.project_folder)

    @part()
    def own_features(self) -> dict[str, Feature]:
        return {
            f"own:{name}": Feature.of(self.ask(function, "value"))
            for name, function in self.settings.plugins.features.items()
        }
