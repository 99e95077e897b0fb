"""Scores configurations on one period, under every protocol that its logs allow."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from slatehouse.arrays import Floats
from slatehouse.errors import SlatehouseError
from slatehouse.evaluation import segments
from slatehouse.evaluation.accuracy import Answers
from slatehouse.evaluation.comparisons import MEASURE_KEY, compare, is_primary_measure
from slatehouse.evaluation.concentration import concentration
from slatehouse.evaluation.intervals import Resampler
from slatehouse.evaluation.metrics import CONCENTRATION
from slatehouse.evaluation.period import Period
from slatehouse.evaluation.protocol import Pair, Protocol
from slatehouse.evaluation.traits import Traits
from slatehouse.recommend.build import Build
from slatehouse.recommend.lists import fallback_list, recommend
from slatehouse.recommend.scorers import score_impressions


@dataclass(frozen=True)
class Results:
    metrics: pl.DataFrame
    comparisons: pl.DataFrame


class Scorecard:
    """`build` says what the cutoff knew: who is known, what is eligible and what is popular."""

    def __init__(self, build: Build, period: Period) -> None:
        if build.known.cutoff > period.cutoff:
            raise SlatehouseError(
                f"Models that know the logs before {build.known.cutoff} cannot be evaluated on "
                f"logs from {period.cutoff}."
            )
        self.build, self.period, self.config = build, period, build.settings.evaluation
        self.database = database = period.database
        self._unknown_code = len(build.catalogue) - 1
        engaged_users = np.bincount(build.engagements.items, minlength=len(build.catalogue))
        self._traits = Traits(build, engaged_users)
        known_items = build.catalogue.select(
            "item_id",
            "item_index",
            is_eligible=np.isin(np.arange(len(build.catalogue)), build.eligibility.items),
            engaged_users=engaged_users,
        )
        database.register("known_items", known_items)
        database.register("later_impressions", period.impressions)
        database.create_table("evaluation/first_engagements", cutoff=period.cutoff)
        database.create_table("evaluation/coded_items", unknown_code=self._unknown_code)

        visitors = segments.describe_visitors(period, build.known, self.config.user_columns)
        judged = {
            "catalogue": database.frame("evaluation/relevant_items"),
            "slate": database.frame("evaluation/slate_items", only_random=False),
            "random": database.frame("evaluation/slate_items", only_random=True),
        }
        self.protocols = {
            name: self._protocol(name, rows, visitors) for name, rows in judged.items() if len(rows)
        }
        self._uncounted_users = self._surplus_idle_users()
        database.register("uncounted_users", self._uncounted_users)

    def add_build(self, config: str, build: Build) -> Floats:
        """Score a configuration under every protocol. Returns its score of each impression."""
        self.add_lists_of(config, build)
        return self.add_scorer(config, build)

    def add_lists_of(self, config: str, build: Build) -> None:
        if "catalogue" in self.protocols:
            active = build.audience.filter("is_active")
            counted = active.join(self._uncounted_users, on="user_id", how="anti")["user_index"]
            lists = [fallback_list(build)]
            if len(counted):
                lists.append(recommend(build, counted.sort().to_numpy()))
            self.database.register("made", pl.concat(lists).select("user_id", "rank", "item_id"))
            self.add_lists(config, "made", active["user_id"])

    def add_lists(self, config: str, view: str, known_users: pl.Series | None = None) -> None:
        """Score a table or view with `user_id`, `rank` and `item_id`.

        Its rows with no user are the fallback list, for all but `known_users`. By default those
        are the active users of the scorecard's own build.
        """
        if protocol := self.protocols.get("catalogue"):
            database, units = self.database, protocol.units
            if known_users is not None:
                units = units.with_columns(is_active=pl.col("user_id").is_in(known_users.implode()))
            database.execute(f"create or replace view lists as from {view}")
            database.register("units", units)
            ranked = database.frame(
                "evaluation/ranked_lists",
                depth=max(self.config.depths),
                unknown_code=self._unknown_code,
            )
            self._enter(protocol, config, ranked)

    def add_scorer(self, config: str, build: Build) -> Floats:
        """Score the period's impressions, and judge the order that this gives each slate."""
        impressions = self.period.impressions
        scores = score_impressions(build, impressions) if len(impressions) else np.zeros(0)
        for protocol in self.protocols.values():
            if protocol.name != "catalogue":
                items = protocol.judged.select("unit_index", "item_code", "is_relevant", "tie_key")
                scored = items.with_columns(score=scores[protocol.judged["row_index"].to_numpy()])
                self.database.register("scored_items", scored)
                self._enter(protocol, config, self.database.frame("evaluation/ranked_slates"))
        return scores

    def results(self, pairs: Sequence[Pair]) -> Results | None:
        """With each (configuration, baseline) compared. None if the period holds no choice."""
        # The products are small, so further threads only wait for each other.
        with threadpool_limits(1, "blas"):
            parts = [p.results(pairs) for p in self.protocols.values() if p.has_entries]
        if not parts:
            return None
        metrics, intervals = (pl.concat(frames) for frames in zip(*parts, strict=True))
        is_primary_protocol = pl.col("protocol") == self.config.primary_protocol
        metrics = metrics.with_columns(
            is_primary=is_primary_protocol & is_primary_measure(self.config)
        ).sort("config", *MEASURE_KEY)
        return Results(metrics, compare(metrics, intervals, pairs, self.config))

    def _protocol(self, name: str, judged: pl.DataFrame, visitors: pl.DataFrame) -> Protocol:
        units = (
            judged.unique("unit_index", keep="first", maintain_order=True)
            .select("unit_index", "user_id", "surface")
            .join(
                self.build.audience.select("user_id", "user_index", "is_active"),
                on="user_id",
                how="left",
                maintain_order="left",
            )
            .with_columns(
                pl.col("user_index").fill_null(self.build.anonymous),
                pl.col("is_active").fill_null(False),
            )
        )
        answers = Answers(judged.filter("is_relevant"))
        resampler = Resampler(
            segments.members(units, answers.queries, visitors),
            len(answers.queries),
            self.config.resamples,
            self.build.settings.seed,
        )
        return Protocol(name, judged, units, answers, resampler)

    def _surplus_idle_users(self) -> pl.DataFrame:
        """Coverage grows with the number of lists, so every configuration counts the same users."""
        build, catalogue = self.build, self.protocols.get("catalogue")
        evaluated = catalogue.units["user_index"].to_numpy() if catalogue else np.zeros(0, np.int32)
        idle = np.setdiff1d(build.active_users, evaluated)
        uncounted = idle[np.argsort(build.lottery_keys[idle])[self.config.max_idle_users :]]
        return build.audience.select("user_id")[uncounted]

    def _enter(self, protocol: Protocol, config: str, ranked: pl.DataFrame) -> None:
        database, ks = self.database, self.config.depths
        values = protocol.answers.accuracy(database, ranked, ks)
        if protocol.name != "catalogue":
            values |= protocol.answers.auc(database, ranked)
        values |= self._traits.of(protocol.units["user_index"].to_numpy(), ranked, ks)
        database.register("ranked", ranked)
        spread = (
            concentration(database, database.frame("evaluation/listed_counts", ks=ks))
            .rename({"sample": "k"})
            .unpivot(CONCENTRATION, index="k", variable_name="metric")
            .with_columns(n=(ranked["rank"] == 1).sum())
        )
        protocol.enter(config, values, spread)
