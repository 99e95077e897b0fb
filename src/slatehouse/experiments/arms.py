"""Splits a release's users among the arms of the experiments running at its cutoff."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from slatehouse.arrays import Ints
from slatehouse.config.experiments import INTERLEAVED, REST, Experiment
from slatehouse.config.settings import Settings
from slatehouse.config.variants import arm_settings
from slatehouse.experiments.assignment import assign
from slatehouse.experiments.interleaving import interleaved_lists
from slatehouse.lake.release import policy_of
from slatehouse.recommend.build import Build
from slatehouse.recommend.candidates import Candidates, find_candidates
from slatehouse.recommend.lists import make_lists, short_lists


@dataclass(frozen=True)
class Arm:
    """`teams` has the settings behind its lists: one entry, or two when it interleaves."""

    experiment: str | None
    variant: str | None
    teams: Mapping[str, Settings]

    @property
    def policy(self) -> str:
        return "+".join(map(policy_of, self.teams.values()))


class Lineup:
    """Makes candidates and lists for a block of users, each under their own arm's settings."""

    def __init__(self, build: Build) -> None:
        self._build = build
        self.arms = [Arm(None, None, {"main": build.settings})]
        self._arm_numbers = np.zeros(len(build.audience), np.int32)
        running = build.settings.running_at(build.known.cutoff)
        # The holdout comes last, and takes its users from whichever experiment had them.
        for name, plan in sorted(running.items(), key=lambda pair: pair[1].design == "holdout"):
            self._enrol(name, plan)

    def _enrol(self, name: str, plan: Experiment) -> None:
        build, users = self._build, self._build.active_users
        start, _ = plan.period(build.settings.zone)
        user_ids = build.audience["user_id"].gather(users)
        variants = assign(build.known, name, plan, start, user_ids)["variant"]
        teams = {arm: arm_settings(build.settings, plan, arm) for arm in plan.shares}
        if plan.design == "interleaving":
            groups = [(Arm(name, INTERLEAVED, teams), variants.is_not_null())]
        else:
            groups = [
                (Arm(name, arm, {arm: settings}), variants.eq_missing(arm))
                for arm, settings in teams.items()
                if (plan.design, arm) != ("holdout", REST)
            ]
        for arm, is_member in groups:
            self._arm_numbers[users[is_member.to_numpy()]] = len(self.arms)
            self.arms.append(arm)

    def arm_of(self, user: int) -> Arm:
        return self.arms[int(self._arm_numbers[user])]

    def user_counts(self) -> dict[str, int]:
        """Of each arm of an experiment."""
        counts = np.bincount(self._arm_numbers, minlength=len(self.arms))
        return {
            f"{arm.experiment}/{arm.variant}": int(count)
            for arm, count in zip(self.arms, counts, strict=True)
            if arm.experiment
        }

    def candidates(self, block: Ints) -> Candidates:
        first, *rest = (
            find_candidates(team, block[self._arm_numbers[block] == number])
            for number, teams in self._arms_among(block)
            for team in teams.values()
        )
        return replace(first.merged(*rest), block=block) if rest else first

    def lists(self, candidates: Candidates) -> pl.DataFrame:
        made = []
        for number, teams in self._arms_among(candidates.block):
            arm, own = self.arms[number], candidates.among(self._arm_numbers == number)
            if len(teams) > 1:
                lists = interleaved_lists(self._build, teams, own.block)
            else:
                (team,) = teams.values()
                lists = make_lists(team, own)
            stamps = {"policy": arm.policy, "experiment": arm.experiment, "variant": arm.variant}
            made.append(lists.with_columns(**{k: pl.lit(v, pl.String) for k, v in stamps.items()}))
        return pl.concat(made, how="diagonal").sort("user_id", "rank") if made[1:] else made[0]

    def short_lists(self, users: Ints, lists: pl.DataFrame) -> pl.DataFrame:
        return pl.concat(
            short_lists(
                self._build if len(teams) > 1 else next(iter(teams.values())),
                users[self._arm_numbers[users] == number],
                lists,
            )
            for number, teams in self._arms_among(users)
        )

    def _arms_among(self, users: Ints) -> Iterator[tuple[int, dict[str, Build]]]:
        """Each arm's builds are made only at its turn, so they reuse what the earlier fitted."""
        for number in np.unique(self._arm_numbers[users]).tolist() or [0]:
            teams = self.arms[number].teams
            yield number, {name: self._build.under(settings) for name, settings in teams.items()}
