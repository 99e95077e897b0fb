"""The asset jobs. Each runs in one process, since a new one would import the libraries anew."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import dagster as dg

from slatehouse.assets.operations import HOURLY_TAG, PROJECT_TAG
from slatehouse.project import Project

NIGHTLY_JOB = "nightly"
INGEST_JOB = "ingest_only"
TAKEDOWNS_JOB = "takedowns"
REFRESH_JOB = "refresh"


@dataclass(frozen=True)
class Steps:
    ingest: dg.AssetsDefinition
    night: Sequence[dg.AssetsDefinition]
    refresh: dg.AssetsDefinition
    exports: dg.AssetsDefinition
    retention: dg.AssetsDefinition


def asset_jobs(project: Project, steps: Steps) -> dict[str, Any]:
    """By name. Dagster does not export their type."""

    def job(name: str, description: str, *assets: dg.AssetsDefinition) -> Any:
        is_hourly = name in (TAKEDOWNS_JOB, REFRESH_JOB)
        return dg.define_asset_job(
            name,
            dg.AssetSelection.assets(steps.ingest, *assets),
            description=description,
            executor_def=dg.in_process_executor,
            run_tags={PROJECT_TAG: str(project.root)} | ({HOURLY_TAG: "true"} if is_hourly else {}),
        )

    jobs = (
        job(
            NIGHTLY_JOB,
            "Ingest, build a release, pass it through the gates, publish, export and evaluate.",
            *(*steps.night, steps.exports, steps.retention),
        ),
        job(INGEST_JOB, "Read new and changed input files into the lake."),
        job(
            TAKEDOWNS_JOB,
            "Ingest, and take blocked and expired items out of the live lists and the exports.",
            steps.exports,
        ),
        job(
            REFRESH_JOB,
            "Ingest, and make the lists again with the live night's models.",
            *(steps.refresh, steps.exports, steps.retention),
        ),
    )
    return {job.name: job for job in jobs}
