"""Why a user's published list holds what it does, and why it lacks a given item."""

import numpy as np
import polars as pl

from slatehouse.arrays import Ints
from slatehouse.experiments.arms import Lineup
from slatehouse.lake.release import Release
from slatehouse.lake.tables import release as tables
from slatehouse.models.features import Pairs
from slatehouse.recommend.build import Build
from slatehouse.recommend.candidates import find_candidates
from slatehouse.recommend.filters import FILTERS
from slatehouse.recommend.scorers import score, weighted_terms
from slatehouse.recommend.selection import select

MAIN_CONTRIBUTIONS = 3

_FILTER_REASONS = {
    "not_in_catalogue": "it is in the logs but not in the catalogue",
    "blocked": "it is blocked",
    "expired": "it has expired",
    "item_age": "it is older than filters.max_item_age_days",
    "region": "it is limited to regions that do not include the user's",
    "min_age": "it has a minimum age that the user is not known to reach",
    "seen": "the user has already engaged with it",
    "dismissed": "the user dismissed it",
    "fatigue": "the user was shown it many times and never chose it",
    "own": "a function in plugins.filters leaves it out",
}


class Explanation:
    """An unknown or dormant user is served the fallback list, so that is what is explained."""

    def __init__(self, release: Release, build: Build, user_id: str) -> None:
        index = build.audience["user_id"].index_of(user_id)
        self.has_own_list = index is not None and build.audience["is_active"][index]
        self._user = index if index is not None and self.has_own_list else build.anonymous
        self.arm = Lineup(build).arm_of(self._user)
        # An interleaved list is explained as its first team, the control, sees it.
        self._build = build.under(next(iter(self.arm.teams.values())))
        database = release.lake.connect()
        for table in (tables.RECOMMENDATIONS, tables.CANDIDATES, tables.FALLBACK_RECOMMENDATIONS):
            database.mount(table, release.files(table))
        query = "lists/explained_list" if self.has_own_list else "lists/explained_fallback"
        self._list = database.frame(query, user_id=user_id)

    def listed(self) -> pl.DataFrame:
        """The list, with each item's title, sources and largest score contributions."""
        catalogue = self._build.catalogue
        rows = self._list.join(catalogue, on="item_id", maintain_order="left")
        reasons = self._main_contributions(rows["item_index"].to_numpy()) if len(rows) else []
        return rows.select(
            "rank",
            "item_id",
            "title",
            "sources",
            "score",
            because=pl.Series(reasons, dtype=pl.String),
        )

    def absence(self, item_id: str) -> str:
        build = self._build
        if (place := self._list["item_id"].index_of(item_id)) is not None:
            return f"is in the list, at rank {self._list['rank'][place]}."
        item = build.catalogue["item_id"].index_of(item_id)
        if item is None:
            return "is absent: no such item was in the catalogue or the logs before the cutoff."
        user = np.array([self._user], np.int32)
        if failure := FILTERS[build.eligibility.failures(user, np.array([item]))[0]]:
            return f"is absent: {_FILTER_REASONS[failure]} (the {failure} filter)."

        candidates = find_candidates(build, user)
        if item not in candidates.items:
            return "is absent: it passes every filter, but no source proposed it."
        scores = score(build, self._pairs(candidates.items))
        chosen = candidates.items[[p for p in select(build, candidates, scores)[0] if p >= 0]]
        place = 1 + int((scores > scores[candidates.items == item]).sum())
        standing = f"is absent: it scored {place} of {len(scores)} candidates"
        if item in chosen:
            return f"{standing} and was selected, but exploration took its slot."
        if build.duplicate_groups[item] in build.duplicate_groups[chosen]:
            return f"{standing}, but a near-duplicate of it was selected."
        if place <= build.settings.lists.size:
            return f"{standing}, but gave way to diversity, calibration or the category cap."
        return f"{standing}, too low for a list of {build.settings.lists.size}."

    def _pairs(self, items: Ints) -> Pairs:
        return Pairs(self._build, np.full(len(items), self._user), items)

    def _main_contributions(self, items: Ints) -> list[str]:
        """Against the average eligible item, so that what is the same for all drops out."""
        build = self._build
        usual = build.eligibility.items[:: 1 + len(build.eligibility.items) // 200]
        pairs = self._pairs(np.concatenate([items, usual]))
        shares = weighted_terms(build, pairs)
        if build.uses_ranker:
            for name, values in build.ranker.contributions(pairs).items():
                shares[name] = shares.get(name, 0) + values
        gaps = {name: v[: len(items)] - v[len(items) :].mean() for name, v in shares.items()}
        return [
            ", ".join(
                f"{name} {gaps[name][row]:+.2f}"
                for name in sorted(gaps, key=lambda name: -abs(gaps[name][row]))[
                    :MAIN_CONTRIBUTIONS
                ]
            )
            for row in range(len(items))
        ]
