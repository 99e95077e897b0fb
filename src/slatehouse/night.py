"""One run's work on one release: starting it, timing its stages and publishing it."""

import logging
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
from slatehouse.expectations.suites import suites_for
from slatehouse.lake.release import Release
from slatehouse.lake.table import Table
from slatehouse.lake.tables import release as release_tables
from slatehouse.lake.tables.journal import CHECK_RESULTS, STAGE_TIMINGS
from slatehouse.project import Project
from slatehouse.serving.edition import Edition
from slatehouse.serving.live import going_live

if TYPE_CHECKING:
    from slatehouse.recommend.build import Build

STAGED_TABLES = [table for table in vars(release_tables).values() if isinstance(table, Table)]

log = logging.getLogger(__name__)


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

    @property
    def tables(self) -> list[Table]:
        """Those that it publishes."""
        return STAGED_TABLES

    @property
    def suites(self) -> tuple[Suite, ...]:
        """Those that it must pass."""
        return suites_for(self.project.settings)

    def start_afresh(self) -> None:
        lake, release_id = self.project.lake, self.release.release_id
        lake.clear_unpublished(also=None if self.release.is_published else release_id)
        shutil.rmtree(lake.folder(CHECK_RESULTS, release_id), ignore_errors=True)

    def publish(self) -> bool:
        """Make the release visible, and live unless a later one is. Returns whether it is live."""
        lake, release = self.project.lake, self.release
        if release.is_published:
            (record,) = lake.records(release.release_id)
            if record.is_rolled_back:
                log.warning("%s was rolled back, so it does not go live.", release.release_id)
                return False
            note, is_shown = record.note, release.is_refresh or record in lake.published()
        else:
            results.verify_passed(release, self.suites)
            self._verify_whole()
            note, is_shown = self._describe(), False
            self._move_into_lake()
            # What the gates counted is as large as the clicks, and no later stage needs it.
            vars(self).pop("_evidence", None)

        goes_live = self.may_go_live and self._succeeds_live()
        edition = Edition(lake, release.release_id, release.cutoff) if goes_live else None
        with going_live(edition) if edition else nullcontext():
            if not is_shown:
                release.record("published", note)
        return lake.live_release_id() == release.release_id

    def _succeeds_live(self) -> bool:
        """A night also replaces a refresh from after its cutoff, if that has older models."""
        lake, release_id = self.project.lake, self.release.release_id
        if lake.live_release_id() is None:
            return True
        live = lake.live_record()
        # Ids begin with their cutoff, so they sort by it.
        is_newest = live.night_id.partition("-")[0] <= release_id
        return is_newest and release_id not in (live.release_id, live.night_id)

    def _verify_whole(self) -> None:
        from slatehouse.recommend.shards import shards_of

        sharded = (release_tables.CANDIDATES, release_tables.RECOMMENDATIONS)
        for table in self.tables:
            present = {path.stem for path in self.release.files(table)}
            if not present or (table in sharded and present != set(shards_of(self.build))):
                raise SlatehouseError(
                    f"Nothing was published: {table.name} is missing or incomplete. "
                    "Run the whole nightly job."
                )

    def _move_into_lake(self) -> None:
        for table in self.tables:
            target = self.project.lake.folder(table, self.release.release_id)
            target.parent.mkdir(exist_ok=True)
            self.release.folder(table).rename(target)
        shutil.rmtree(self.release.staging)
        # As large as the pool, and needed only by the ranker and its gates.
        shutil.rmtree(self.release.models / "ranker_features", ignore_errors=True)

    def _describe(self) -> str:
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
