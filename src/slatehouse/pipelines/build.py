"""Assembles the Dagster definitions of a project."""

from datetime import date, timedelta
from pathlib import Path

import dagster as dg

from slatehouse.assets import (
    evaluation,
    experiments,
    feedback,
    inputs,
    lists,
    models,
    operations,
    pools,
)
from slatehouse.assets.context import Slatehouse
from slatehouse.assets.declare import NightlyAsset
from slatehouse.assets.gates import gate_checks
from slatehouse.assets.report import report
from slatehouse.config.loading import SETTINGS_FILE
from slatehouse.config.settings import Settings
from slatehouse.lake.store import LIVE_TABLE
from slatehouse.lake.tables.inputs import EVENTS, IMPRESSIONS
from slatehouse.pipelines.jobs import asset_jobs
from slatehouse.pipelines.sweep import sweep_job
from slatehouse.pipelines.triggers import schedules, sensors
from slatehouse.project import Project

# Until something is ingested, any day since this one may turn out to have logs.
EARLIEST_UNINGESTED_DAY = date(2000, 1, 1)


def definitions_for(folder: Path, key_prefix: str | None = None) -> dg.Definitions:
    """`key_prefix` keeps assets such as `users` apart from a deployment's own.

    In a folder that is not a project yet the graph still loads, and a run says what to do.
    """
    is_project = (folder / SETTINGS_FILE).exists()
    project = Project.load(folder) if is_project else Project(folder.resolve(), Settings())
    return build_definitions(project, key_prefix=key_prefix)


def build_definitions(
    project: Project, includes_today: bool = False, key_prefix: str | None = None
) -> dg.Definitions:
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
    assets = [
        inputs.ingest,
        *(_with_freshness(asset, settings) for asset in nightly_assets),
        operations.refreshed_recommendations,
        operations.exports,
        operations.retained_releases,
        report,
        *gate_checks([key_prefix] if key_prefix else []),
        feedback.monitors_are_steady,
    ]
    if key_prefix:
        keys = {key: key.with_prefix(key_prefix) for asset in assets for key in asset.keys}
        assets = [asset.with_attributes(asset_key_replacements=keys) for asset in assets]
    jobs = asset_jobs(project, assets)
    return dg.Definitions(
        assets=assets,
        jobs=[*jobs.values(), sweep_job],
        schedules=schedules(project, jobs),
        sensors=sensors(project, jobs),
        resources={"slatehouse": Slatehouse(project_dir=str(project.root))},
    )


def _with_freshness(asset: dg.AssetsDefinition, settings: Settings) -> dg.AssetsDefinition:
    if LIVE_TABLE not in (key.path[-1] for key in asset.keys):
        return asset
    policy = dg.FreshnessPolicy.time_window(timedelta(hours=settings.schedule.stale_hours))
    return asset.map_asset_specs(lambda spec: spec.replace_attributes(freshness_policy=policy))
