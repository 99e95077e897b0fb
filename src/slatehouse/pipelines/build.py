"""Assembles the Dagster definitions of a project."""

from datetime import date, timedelta
from pathlib import Path

import dagster as dg

from slatehouse.assets import evaluation, experiments, feedback, inputs, lists, models, pools
from slatehouse.assets.context import Slatehouse
from slatehouse.assets.declare import NightlyAsset
from slatehouse.assets.gates import gate_checks
from slatehouse.assets.report import report
from slatehouse.config.loading import SETTINGS_FILE
from slatehouse.config.settings import Settings
from slatehouse.lake.tables.inputs import EVENTS, IMPRESSIONS
from slatehouse.pipelines.sweep import sweep_job
from slatehouse.project import Project

NIGHTLY_JOB = "nightly"
INGEST_JOB = "ingest_only"
# Until something is ingested, any day since this one may turn out to have logs.
EARLIEST_UNINGESTED_DAY = date(2000, 1, 1)


def definitions_for(folder: Path) -> dg.Definitions:
    """In a folder that is not a project yet the graph still loads, and a run says what to do."""
    is_project = (folder / SETTINGS_FILE).exists()
    return build_definitions(
        Project.load(folder) if is_project else Project(folder.resolve(), Settings())
    )


def build_definitions(project: Project, includes_today: bool = False) -> dg.Definitions:
    """`includes_today` adds the unfinished day, for a release at an instant within it."""
    settings = project.settings
    logged_days = [*project.lake.day_files(IMPRESSIONS), *project.lake.day_files(EVENTS)]
    days = dg.DailyPartitionsDefinition(
        start_date=min(logged_days, default=EARLIEST_UNINGESTED_DAY).isoformat(),
        timezone=settings.timezone,
        end_offset=int(includes_today),
    )
    nightly_assets = [
        declared.definition(days)
        for module in (pools, models, lists, evaluation, feedback, experiments)
        for declared in vars(module).values()
        if isinstance(declared, NightlyAsset)
    ]
    assets = [inputs.ingest, *nightly_assets]
    # Starting a process for each step would import the libraries anew each time.
    nightly = dg.define_asset_job(
        NIGHTLY_JOB,
        dg.AssetSelection.assets(*assets),
        description="Ingest, build a release, pass it through the gates, publish and evaluate.",
        executor_def=dg.in_process_executor,
    )
    ingest_only = dg.define_asset_job(
        INGEST_JOB,
        dg.AssetSelection.assets(inputs.ingest).without_checks(),
        description="Read new and changed input files into the lake.",
        executor_def=dg.in_process_executor,
    )

    @dg.schedule(
        job=nightly,
        cron_schedule=settings.schedule.cron,
        execution_timezone=settings.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def every_night(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
        """Builds the day just ended."""
        day = (context.scheduled_execution_time.date() - timedelta(days=1)).isoformat()
        return dg.RunRequest(run_key=day, partition_key=day)

    return dg.Definitions(
        assets=[*assets, report],
        asset_checks=[*gate_checks(), feedback.monitors_are_steady],
        jobs=[nightly, ingest_only, sweep_job],
        schedules=[every_night],
        resources={"slatehouse": Slatehouse(project_dir=str(project.root))},
        executor=dg.in_process_executor,
    )
