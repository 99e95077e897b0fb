"""Evaluates published releases, again whenever the logs that follow them change."""

import json
import logging

from slatehouse.config.settings import RELEASE_SETTINGS, Settings
from slatehouse.days import day_of
from slatehouse.evaluation.period import Period, horizon_after
from slatehouse.lake.files import replacing
from slatehouse.lake.records import ReleaseRecord
from slatehouse.lake.release import Release
from slatehouse.lake.store import Lake
from slatehouse.lake.tables.inputs import EVENTS, IMPRESSIONS
from slatehouse.night import Night

log = logging.getLogger(__name__)


def as_built(lake: Lake, record: ReleaseRecord) -> Release:
    """The release under the settings that shaped it, and today's for everything else."""
    recorded = Settings.model_validate_json(record.settings)
    shaping = {name: getattr(recorded, name) for name in (*RELEASE_SETTINGS, "experiments")}
    return Release.of(Lake(lake.root, lake.settings.model_copy(update=shaping)), record)


def evaluate_releases(night: Night) -> list[str]:
    """Bring the night's release and earlier ones up to date. Returns those that were scored."""
    lake, evaluated = night.project.lake, []
    log_files = [lake.day_files(table) for table in (IMPRESSIONS, EVENTS)]
    for record in lake.published():
        if record.cutoff > night.release.cutoff:
            break
        first_day, last_day = (
            day_of(instant, lake.settings.zone)
            for instant in (record.cutoff, horizon_after(lake, record.cutoff))
        )
        state = {
            "settings": lake.settings.evaluation.model_dump_json(),
            "files": [
                f"{day} {path.stat().st_size} {path.stat().st_mtime_ns}"
                for files in log_files
                for day, path in files.items()
                if first_day <= day <= last_day
            ],
        }
        # The files' times spare reading most periods, and the digest spares scoring the rest.
        marker = Release.of(lake, record).models / "evaluated.json"
        before = json.loads(marker.read_bytes()) if marker.exists() else {}
        if state.items() <= before.items():
            continue
        period = Period(lake, record.cutoff)
        is_same = (before.get("settings"), before.get("rows")) == (state["settings"], period.digest)
        if not is_same and (period.digest or before.get("rows")):
            marker.unlink(missing_ok=True)
            _evaluate(night, record, period)
            evaluated.append(record.release_id)
        with replacing(marker) as scratch:
            scratch.write_text(json.dumps(state | {"rows": period.digest}))
    return evaluated


def _evaluate(night: Night, record: ReleaseRecord, period: Period) -> None:
    # Imported here, so that a night with nothing to score does not load the models' libraries.
    from slatehouse.evaluation.nightly import write_evaluation
    from slatehouse.recommend.build import Build

    log.info("  evaluating %s", record.release_id)
    release = as_built(night.project.lake, record)
    is_own = record.release_id == night.release.release_id
    if not is_own:
        # Or two nights' models would be in memory at once. What is needed again is loaded again.
        night.build.values.clear()
    write_evaluation(release, night.build if is_own else Build.of(release), period)
