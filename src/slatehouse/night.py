"""One run's work on one release: starting it, timing its stages and publishing it."""

import resource
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from slatehouse.errors import GateError, SlatehouseError
from slatehouse.expectations import results
from slatehouse.expectations.evidence import ReleaseEvidence
from slatehouse.expectations.rule import Outcome, Suite
from slatehouse.lake.release import Release
from slatehouse.lake.table import Scope, Table
from slatehouse.lake.tables import TABLES
from slatehouse.lake.tables import release as release_tables
from slatehouse.lake.tables.journal import CHECK_RESULTS, RELEASES, STAGE_TIMINGS
from slatehouse.project import Project

if TYPE_CHECKING:
    from slatehouse.recommend.build import Build

STAGED_TABLES = [table for table in vars(release_tables).values() if isinstance(table, Table)]


@dataclass
class Night:
    project: Project
    release: Release
    run_id: str
    may_go_live: bool = True

    @cached_property
    def build(self) -> "Build":
        from slatehouse.recommend.build import Build

        return Build.of(self.release)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Time a stage into `stage_timings`, and record the release as failed if it raises."""
        started_at, started = datetime.now(UTC), time.perf_counter()
        try:
            yield
        except Exception as error:
            if not self.release.is_published:
                is_blocked = isinstance(error, GateError)
                self.release.record("blocked" if is_blocked else "failed", f"{name}: {error}")
            raise
        # macOS counts bytes, and Linux kilobytes.
        unit = 2**20 if sys.platform == "darwin" else 2**10
        self._timings.append(
            {
                "run_id": self.run_id,
                "stage": name,
                "started_at": started_at,
                "seconds": time.perf_counter() - started,
                "peak_memory_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit,
            }
        )
        self.release.journal(STAGE_TIMINGS, pl.DataFrame(self._timings), part=self.run_id)

    @cached_property
    def _timings(self) -> list[dict[str, object]]:
        return []

    def check(self, suite: Suite) -> list[Outcome]:
        """Run a suite, and record the release as blocked if it fails. A published one replays."""
        if self.release.is_published:
            return results.stored_outcomes(suite, self.release)
        with self.stage(f"{suite.stage}_gates"):
            outcomes = results.run_suite(suite, self._evidence)
        if failed := [outcome.rule for outcome in outcomes if not outcome.passed]:
            self.release.record("blocked", f"{suite.stage}: {', '.join(failed)} failed.")
        return outcomes

    @cached_property
    def _evidence(self) -> ReleaseEvidence:
        return ReleaseEvidence(self.release)

    def start_afresh(self) -> None:
        """Remove whatever blocked, failed or killed runs left behind."""
        lake = self.project.lake
        kept = lake.open([RELEASES.name]).select("from releases where status = 'published'")
        folders = [*self.release.models.parent.glob("*")] + [
            folder
            for table in TABLES.values()
            if table.scope is Scope.RELEASE
            for folder in lake.folder(table).glob("release=*")
        ]
        for folder in folders:
            if folder.name.removeprefix("release=") not in kept["release_id"]:
                shutil.rmtree(folder)
        shutil.rmtree(self.release.staging.parent, ignore_errors=True)
        shutil.rmtree(lake.folder(CHECK_RESULTS, self.release.release_id), ignore_errors=True)

    def publish(self) -> bool:
        """Make the release visible, and live unless a later one is. Returns whether it is live."""
        lake, release = self.project.lake, self.release
        if release.is_published:
            note = (
                lake.open([RELEASES.name])
                .select("select note from releases where release_id = $id", id=release.release_id)
                .item()
            )
        else:
            results.verify_passed(release)
            self._verify_whole()
            note = self._describe_scorer()
            self._move_into_lake()

        live_id = lake.live_release_id()
        # Ids begin with their cutoff, so they sort by it.
        is_newest = live_id is None or live_id.partition("-")[0] <= release.release_id
        goes_live = self.may_go_live and is_newest and live_id != release.release_id
        with lake.going_live(release.release_id) if goes_live else nullcontext():
            if release.release_id not in {record.release_id for record in lake.published()}:
                release.record("published", note)
        return goes_live or live_id == release.release_id

    def _verify_whole(self) -> None:
        from slatehouse.recommend.shards import shards_of

        sharded = (release_tables.CANDIDATES, release_tables.RECOMMENDATIONS)
        for table in STAGED_TABLES:
            present = {path.stem for path in self.release.files(table)}
            if not present or (table in sharded and present != set(shards_of(self.build))):
                raise SlatehouseError(
                    f"Nothing was published: {table.name} is missing or incomplete. "
                    "Run the whole nightly job."
                )

    def _move_into_lake(self) -> None:
        for table in STAGED_TABLES:
            target = self.project.lake.folder(table, self.release.release_id)
            target.parent.mkdir(exist_ok=True)
            self.release.folder(table).rename(target)
        shutil.rmtree(self.release.staging)
        # As large as the pool, and needed only by the ranker and its gates.
        shutil.rmtree(self.release.models / "ranker_features", ignore_errors=True)

    def _describe_scorer(self) -> str:
        build = self.build
        if build.uses_ranker:
            return f"Scored by the ranker, trained on {build.ranker.slate_count:,} slates."
        if build.settings.scoring.scorer == "weighted":
            return "Scored by the weighted scorer, as the settings ask."
        if build.ranker_pool.is_empty():
            return "Scored by the weighted scorer: there were no slates to learn from."
        return (
            "Scored by the weighted scorer: there were too few slates with both a chosen and a "
            f"passed-over item (ranker.min_slates is {build.settings.ranker.min_slates})."
        )
