"""Turns the monitors' moves into the table `alerts`."""

import json
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

import polars as pl

from slatehouse.config.feedback import Alerts
from slatehouse.days import day_of
from slatehouse.feedback.monitors import RECOMMENDED, SHOWN
from slatehouse.feedback.watches import WATCHES
from slatehouse.lake.files import replacing
from slatehouse.lake.store import Lake
from slatehouse.lake.tables.evaluation import MONITORS
from slatehouse.lake.tables.feedback import ALERTS

# An alert is recent, so is announced, while the monitors have gone no further than this past it.
RECENT = timedelta(days=7)
_STREAMS = {SHOWN: "what was shown", RECOMMENDED: "our lists"}
_SCHEMA = {
    "day": pl.Date,
    **dict.fromkeys(("stream", "metric", "kind", "message"), pl.String),
    **dict.fromkeys(("value", "expected"), pl.Float64),
}


def update_alerts(lake: Lake) -> None:
    """Judge again from the first day whose monitors changed, or every day if the settings did."""
    path, config = lake.folder(ALERTS) / "part-0.parquet", lake.settings.alerts
    marker, settings = path.with_name("judged.json"), (config.min_change, config.muted)
    state = {
        f"{file.parent.name.removeprefix('day=')} {file.stem} {file.stat().st_mtime_ns} {settings}"
        for file in lake.files(MONITORS)
    }
    if not (changed := state ^ set(json.loads(marker.read_bytes()) if marker.exists() else [])):
        return
    since = date.fromisoformat(min(changed).partition(" ")[0])
    database = lake.open([MONITORS.name, ALERTS.name])
    rows = [
        database.select("from alerts where day < $since and metric != 'collapse'", since=since),
        find_alerts(database.select("from monitors"), config, since),
        pl.DataFrame(list(_accepted_collapses(lake)), _SCHEMA),
    ]
    database.write(ALERTS, pl.concat(rows, how="diagonal").sort(ALERTS.key), path)
    with replacing(marker) as scratch:
        scratch.write_text(json.dumps(sorted(state)))


def find_alerts(monitors: pl.DataFrame, config: Alerts, since: date = date.min) -> pl.DataFrame:
    from slatehouse.feedback.drift import find_moves

    found = []
    for (stream, metric), rows in monitors.sort("day").group_by("stream", "metric"):
        if metric in config.muted:
            continue
        watch = WATCHES[metric]
        for move in find_moves(rows, watch, config.min_change, since):
            way = "rose" if move.value > move.expected else "fell"
            when = "on" if move.kind == "break" else "in the days to"
            value, expected = (round(number, 6) + 0 for number in (move.value, move.expected))
            message = (
                f"{watch.title} in {_STREAMS[stream]} {way} to {value:.3g} {when} {move.day}, "
                f"where {expected:.3g} was expected. {watch.advice}"
            )
            found.append(vars(move) | {"stream": stream, "metric": metric, "message": message})
    return pl.DataFrame(found, _SCHEMA).sort(ALERTS.key)


def recent_alerts(lake: Lake) -> pl.DataFrame:
    if not (measured := lake.day_files(MONITORS)):
        return pl.DataFrame(schema=_SCHEMA)
    return lake.open([ALERTS.name]).select(
        "from alerts where day > $since order by all", since=max(measured) - RECENT
    )


def _accepted_collapses(lake: Lake) -> Iterator[dict[str, Any]]:
    reasons = {
        day_of(record.cutoff, lake.settings.zone): (record.release_id, reason)
        for record in lake.published()
        if (reason := json.loads(record.settings)["alerts"]["accept_collapse"])
    }
    for day, (release_id, reason) in reasons.items():
        yield {
            "day": day,
            "stream": RECOMMENDED,
            "metric": "collapse",
            "kind": "accepted_collapse",
            "message": f"Release {release_id} was published with the collapse gate overridden. "
            f"The reason given: {reason}",
        }
