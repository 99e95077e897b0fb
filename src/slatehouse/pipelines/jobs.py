"""The asset jobs. Each runs in one process, since a new one would import the libraries anew."""

from collections.abc import Sequence
from typing import Any

import dagster as dg

from slatehouse.assets.operations import HOURLY_TAG, PROJECT_TAG
from slatehouse.project import Project

NIGHTLY_JOB = "nightly"
INGEST_JOB = "ingest_only"
TAKEDOWNS_JOB = "takedowns"
REFRESH_JOB = "refresh"


def asset_jobs(project: Project, assets: Sequence[dg.AssetsDefinition]) -> dict[str, Any]:
    """By name. Dagster does not export their type."""
    by_name = {asset.node_def.name: asset for asset in assets}
    night = [name for name, asset in by_name.items() if asset.keys and asset.partitions_def]

    def job(name: str, description: str, *steps: str) -> Any:
        is_hourly = name in (TAKEDOWNS_JOB, REFRESH_JOB)
        return dg.define_asset_job(
            name,
            dg.AssetSelection.assets(*(by_name[step] for step in ("ingest", *steps))),
            description=description,
            executor_def=dg.in_process_executor,
            run_tags={PROJECT_TAG: str(project.root)} | ({HOURLY_TAG: "true"} if is_hourly else {}),
        )

    jobs = (
        job(
            NIGHTLY_JOB,
            "Ingest, build a release, pass it through the gates, publish, export and evaluate.",
            *(*night, "exports", "retained_releases"),
        ),
        job(INGEST_JOB, "Read new and changed input files into the lake."),
        job(
            TAKEDOWNS_JOB,
            "Ingest, and take blocked and expired items out of the live lists and the exports.",
            "exports",
        ),
        job(
            REFRESH_JOB,
            "Ingest, and make the lists again with the live night's models.",
            *("refreshed_recommendations", "exports", "retained_releases"),
        ),
    )
    return {job.name: job for job in jobs}
