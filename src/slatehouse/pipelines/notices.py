"""Tells the webhook of a failed run. Errors may quote users' rows, so only steps are named."""

import logging
import os

import dagster as dg

from slatehouse.feedback.webhook import URL_VARIABLE, post
from slatehouse.project import Project

log = logging.getLogger(__name__)


def notify_failure(project: Project, instance: dg.DagsterInstance, run: dg.DagsterRun) -> None:
    if not (url := os.environ.get(URL_VARIABLE)):
        return
    failures = instance.all_logs(run.run_id, dg.DagsterEventType.STEP_FAILURE)
    steps = [event.step_key for event in failures if event.step_key]
    day, live_id = run.tags.get("dagster/partition"), project.lake.live_release_id()
    text = (
        f"slatehouse, {project.root.name}: the {run.job_name} run{f' for {day}' if day else ''} "
        f"failed{' at ' * bool(steps)}{', '.join(steps)}. Live: {live_id or 'nothing yet'}. "
        "See `slatehouse status`."
    )
    failure = {"job": run.job_name, "day": day, "steps": steps, "run_id": run.run_id}
    if problem := post(url, text, failure=failure):
        log.warning("The notice of this failure was not sent to %s: %s.", URL_VARIABLE, problem)
