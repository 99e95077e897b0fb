"""Brings the analyses of a project's experiments up to date with its logs."""

import json
import logging
from datetime import UTC, datetime, timedelta

from slatehouse.days import day_of, end_of
from slatehouse.errors import UserError
from slatehouse.experiments.analysis import analyse
from slatehouse.experiments.from_logs import logged_trial
from slatehouse.experiments.readout import Analysis
from slatehouse.experiments.registry import register
from slatehouse.experiments.store import file_of, save
from slatehouse.lake.files import replacing
from slatehouse.lake.store import Lake
from slatehouse.lake.tables.experiments import EXPERIMENT_RESULTS
from slatehouse.lake.tables.inputs import EVENTS, IMPRESSIONS, USERS

log = logging.getLogger(__name__)


def logs_end(lake: Lake) -> datetime | None:
    """The end of the last day with impressions, or the last midnight if that day is not over.

    Only whole days are read, so the same logs always give the same result.
    """
    zone = lake.settings.zone
    yesterday = datetime.now(UTC).astimezone(zone).date() - timedelta(days=1)
    days = lake.day_files(IMPRESSIONS)
    return end_of(min(max(days), yesterday), zone) if days else None


def analyse_experiment(lake: Lake, name: str) -> Analysis | None:
    """Register, analyse and save. None until the logs hold a whole day of the experiment."""
    history = register(lake, name)
    if (cutoff := _cutoff_of(lake, name)) is None:
        return None
    try:
        analysis = analyse(logged_trial(lake, name, history, cutoff))
    except UserError as error:
        raise UserError(f"Cannot analyse {name}. {error}") from None
    save(lake, name, cutoff, analysis)
    return analysis


def update_experiments(lake: Lake) -> list[str]:
    """Analyse those whose plan or logs have changed, and return their names."""
    analysed = []
    for name, plan in lake.settings.experiments.items():
        marker = file_of(lake, EXPERIMENT_RESULTS, name).with_name(".analysed.json")
        state = _state_of(lake, name)
        if marker.exists() and marker.read_text() == state:
            continue
        try:
            analysis = analyse_experiment(lake, name)
        except UserError as error:
            # The lists are already live, and a misnamed metric is no reason to fail the night.
            log.warning("  %s", repr(str(error))[1:-1])
            continue
        if analysis is None:
            log.info("  %s is registered. Its first day is %s.", name, plan.start)
            continue
        for row in analysis.primaries:
            log.info("  %s/%s: %s. %s", name, row["variant"], row["decision"], row["reason"])
        with replacing(marker) as scratch:
            scratch.write_text(state)
        analysed.append(name)
    return analysed


def _cutoff_of(lake: Lake, name: str) -> datetime | None:
    start, end = lake.settings.experiments[name].period(lake.settings.zone)
    newest = logs_end(lake)
    return min(newest, end) if newest and newest > start else None


def _state_of(lake: Lake, name: str) -> str:
    """Changes with anything that the analysis reads, so that an ended experiment costs nothing."""
    plan, cutoff = lake.settings.experiments[name], _cutoff_of(lake, name)
    first_day = plan.start - timedelta(days=plan.before_days)
    paths = [
        path
        for table in (IMPRESSIONS, EVENTS)
        for day, path in lake.day_files(table).items()
        if cutoff and first_day <= day <= day_of(cutoff, lake.settings.zone)
    ]
    if plan.segments or plan.unit == "cluster":
        paths += lake.files(USERS)
    files = [(path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
    return json.dumps([plan.model_dump_json(), str(cutoff), files])
