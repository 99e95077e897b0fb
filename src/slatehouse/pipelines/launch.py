"""Runs the UI's jobs in this process, in the project's Dagster instance."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import dagster as dg

from slatehouse.assets.report import report, report_metadata
from slatehouse.days import day_of
from slatehouse.pipelines.build import build_definitions
from slatehouse.pipelines.home import dagster_home
from slatehouse.pipelines.jobs import INGEST_JOB, NIGHTLY_JOB, REFRESH_JOB, TAKEDOWNS_JOB
from slatehouse.pipelines.notices import notify_failure
from slatehouse.pipelines.sweep import SWEEP_JOB, score_grid
from slatehouse.project import Project


@dataclass(frozen=True)
class Launcher:
    project: Project
    overrides: Sequence[str]
    instance: dg.DagsterInstance

    def ingest(self) -> None:
        self._execute(INGEST_JOB, None)

    def night(self, cutoff: datetime, may_go_live: bool = True) -> None:
        day = day_of(cutoff, self.project.settings.zone).isoformat()
        self._execute(NIGHTLY_JOB, day, as_of=cutoff.isoformat(), may_go_live=may_go_live)

    def takedowns(self) -> None:
        self._execute(TAKEDOWNS_JOB, None)

    def refresh(self, cutoff: datetime | None = None) -> None:
        self._execute(REFRESH_JOB, None, as_of=cutoff and cutoff.isoformat())

    def sweep(self, **config: Any) -> None:
        """Takes the fields of `SweepConfig`."""
        self._execute(SWEEP_JOB, None, ops={score_grid.name: {"config": config}})

    def _execute(
        self, job_name: str, day: str | None, ops: dict[str, Any] | None = None, **config: Any
    ) -> None:
        job = build_definitions(self.project, includes_today=True).resolve_job_def(job_name)
        config |= {"project_dir": str(self.project.root), "overrides": list(self.overrides)}
        run_config = {
            "ops": ops or {},
            "resources": {"slatehouse": {"config": config}},
            "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
        }
        run_id = str(uuid.uuid4())
        try:
            job.execute_in_process(run_config, self.instance, partition_key=day, run_id=run_id)
        except Exception:
            # The daemon's sensor does not see runs of the command line.
            is_serving = job_name != SWEEP_JOB and config.get("may_go_live", True)
            if is_serving and (run := self.instance.get_run_by_id(run_id)):
                notify_failure(self.project, self.instance, run)
            raise


@contextmanager
def launcher_for(project: Project, overrides: Sequence[str] = ()) -> Iterator[Launcher]:
    home = str(dagster_home(project))
    with project.lake.writing(), dg.DagsterInstance.from_config(home) as instance:
        yield Launcher(project, overrides, instance)


def announce_report(project: Project, release_id: str, path: Path) -> None:
    """Link a page from the UI. It needs no run, so it does not wait for the lake's lock."""
    with dg.DagsterInstance.from_config(str(dagster_home(project))) as instance:
        event = dg.AssetMaterialization(report.key, metadata=report_metadata(release_id, path))
        instance.report_runless_asset_event(event)
