"""The schedules and sensors that start runs, and the one that reports their failure."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

import dagster as dg

from slatehouse.assets.operations import PROJECT_TAG
from slatehouse.pipelines.jobs import NIGHTLY_JOB, REFRESH_JOB, TAKEDOWNS_JOB
from slatehouse.pipelines.notices import notify_failure
from slatehouse.project import Project

SENSOR_SECONDS = 60
_UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "STARTING", "STARTED")]
# A run that was killed with its machine stays started for ever, and must not hold up the next.
_LONGEST_RUN = timedelta(hours=12)


def schedules(project: Project, jobs: Mapping[str, Any]) -> list[dg.ScheduleDefinition]:
    config = project.settings.schedule

    def timing(job_name: str, cron: str) -> dict[str, Any]:
        return {
            "job": jobs[job_name],
            "cron_schedule": cron,
            "execution_timezone": project.settings.timezone,
            "default_status": dg.DefaultScheduleStatus.RUNNING,
        }

    @dg.schedule(
        description="Builds the day just ended, after any nights that were missed.",
        **timing(NIGHTLY_JOB, config.cron),
    )
    def every_night(context: dg.ScheduleEvaluationContext) -> Iterator[dg.RunRequest]:
        from slatehouse.operations.due import missed_days

        last_day = context.scheduled_execution_time.date() - timedelta(days=1)
        for day in map(str, [*missed_days(project, last_day), last_day]):
            yield dg.RunRequest(run_key=day, partition_key=day)

    def between_nights(name: str, job_name: str, cron: str) -> dg.ScheduleDefinition:
        def is_wanted(context: dg.ScheduleEvaluationContext) -> bool:
            lake = project.lake
            has_work = lake.live_file.exists() if job_name == REFRESH_JOB else bool(lake.records())
            return has_work and not _is_under_way(project, context.instance, job_name)

        return dg.ScheduleDefinition(
            name,
            description=jobs[job_name].description,
            should_execute=is_wanted,
            **timing(job_name, cron),
        )

    made = [between_nights("hourly_takedowns", TAKEDOWNS_JOB, config.takedown_cron)]
    if config.refresh_cron:
        made.append(between_nights("hourly_refresh", REFRESH_JOB, config.refresh_cron))
    return made if config.ready_file else [every_night, *made]


def sensors(project: Project, jobs: Mapping[str, Any]) -> list[dg.SensorDefinition]:
    @dg.sensor(
        job=jobs[NIGHTLY_JOB],
        description="Builds a night once its schedule.ready_file or its late logs have come.",
        minimum_interval_seconds=SENSOR_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def logs_are_complete(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        from slatehouse.operations.due import ready_days

        if _is_under_way(project, context.instance, NIGHTLY_JOB):
            return dg.SensorResult(skip_reason="A night is being built.")
        if not (days := ready_days(project, datetime.now(UTC))):
            return dg.SensorResult(skip_reason="No unbuilt day has become complete.")
        return dg.SensorResult(
            [dg.RunRequest(run_key=key, partition_key=str(day)) for day, key in days.items()]
        )

    @dg.run_failure_sensor(
        monitored_jobs=list(jobs.values()),
        minimum_interval_seconds=SENSOR_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def failure_notice(context: dg.RunFailureSensorContext) -> None:
        """Posts to SLATEHOUSE_WEBHOOK_URL when a run of the daemon or the UI fails."""
        notify_failure(project, context.instance, context.dagster_run)

    return [logs_are_complete, failure_notice]


def _is_under_way(project: Project, instance: dg.DagsterInstance, job_name: str) -> bool:
    runs = dg.RunsFilter(
        job_name=job_name,
        statuses=_UNFINISHED,
        tags={PROJECT_TAG: str(project.root)},
        created_after=datetime.now(UTC) - _LONGEST_RUN,
    )
    return instance.get_runs_count(runs) > 0
