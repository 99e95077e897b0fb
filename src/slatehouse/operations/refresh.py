"""A release between nights: the live night's models, on what has happened since."""

import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from slatehouse.errors import UserError
from slatehouse.evaluation.releases import as_built
from slatehouse.expectations.results import raise_if_failed
from slatehouse.expectations.rule import Suite
from slatehouse.lake.release import Release, known_for_release
from slatehouse.lake.store import Lake
from slatehouse.lake.table import Table
from slatehouse.lake.tables.release import RANKER_POOL, RETRIEVAL_POOL
from slatehouse.night import Night
from slatehouse.project import Project
from slatehouse.serving.edition import REPLAY_AGE

_POOLS = (RANKER_POOL, RETRIEVAL_POOL)
_SECOND = timedelta(seconds=1)

Stages = Iterable[Callable[[Night], object]]


@dataclass
class Refresh(Night):
    @classmethod
    def of(cls, project: Project, run_id: str, cutoff: datetime | None = None) -> "Refresh":
        """It keeps the settings that shaped the night, which its models were fitted under."""
        live = project.lake.live_record()
        (night,) = project.lake.records(live.night_id)
        cutoff = cutoff or max(_present(project.lake), live.cutoff, night.cutoff + _SECOND)
        if cutoff < live.cutoff or cutoff == night.cutoff:
            raise UserError(f"A refresh must come after the live release, {live.release_id}.")
        lake = as_built(project.lake, night).lake
        release = Release.at(lake, cutoff, refreshing=night.release_id)
        return cls(Project(project.root, lake.settings), release, run_id)

    @property
    def tables(self) -> list[Table]:
        return [table for table in super().tables if table not in _POOLS]

    @property
    def suites(self) -> tuple[Suite, ...]:
        """The gates on lists. Those on pools and models were passed by the night."""
        return tuple(suite for suite in super().suites if {*suite.tables} & {*self.tables})

    def run(self, stages: Stages) -> bool:
        """Take the night's stages from the indexes on, and publish. Returns whether it is live."""
        if not self.release.is_published:
            self._stage(stages)
            for suite in self.suites:
                raise_if_failed(self.check(suite), self.release)
        with self.stage("live_recommendations"):
            return self.publish()

    def _stage(self, stages: Stages) -> None:
        from slatehouse.operations.carrying import carry_models
        from slatehouse.recommend.build import Build

        lake, release = self.project.lake, self.release
        night = Release.of(lake, lake.records(release.parent_id)[0])
        self.start_afresh()
        with self.stage("carried_models"):
            carry_models(Build.of(night), self.build)
        for work in stages:
            with self.stage(work.__name__):
                work(self)
        # A team's own gates may read the pools.
        for table in _POOLS if lake.settings.gates.own else ():
            shutil.copytree(night.folder(table), release.folder(table))

    def _describe(self) -> str:
        return f"Refreshed with the models of {self.release.parent_id}."


def _present(lake: Lake) -> datetime:
    """Now, or when old logs are replayed, just after the newest row or catalogue edit."""
    now = datetime.now(UTC)
    known = known_for_release(lake, now)
    if now - known.newest_at < REPLAY_AGE:
        return now
    ((edited_at,),) = known.database.execute("select max(known_from) from item_versions").fetchall()
    newest = max(known.newest_at, edited_at or known.newest_at)
    return min(newest.astimezone(UTC).replace(microsecond=0) + _SECOND, now)
