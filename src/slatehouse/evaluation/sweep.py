"""Scores configurations at rolling cutoffs, in memory. No release is read or changed."""

import hashlib
import json
import logging
import shutil
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

import polars as pl

from slatehouse.config.loading import with_overrides
from slatehouse.errors import UserError
from slatehouse.evaluation.baselines import MAIN, baseline_builds
from slatehouse.evaluation.grids import Overrides
from slatehouse.evaluation.metrics import primary_measure
from slatehouse.evaluation.period import Period, horizon_after
from slatehouse.evaluation.scorecard import Results, Scorecard
from slatehouse.lake.release import known_for_release
from slatehouse.lake.store import Lake
from slatehouse.lake.table import Table
from slatehouse.lake.tables.evaluation import SWEEP_COMPARISONS, SWEEP_METRICS, SWEEPS
from slatehouse.recommend.build import Build

log = logging.getLogger(__name__)


def run_sweep(
    lake: Lake, name: str, configs: Mapping[str, Overrides], cutoffs: Sequence[datetime]
) -> str:
    """Choose a winner on all cutoffs but the last, and confirm it there. Returns the sweep's id."""
    *choosing, confirming = cutoffs = sorted(set(cutoffs))
    if not choosing:
        raise UserError("A sweep needs two different cutoffs: one to choose on, one to confirm on.")
    config, database = lake.settings.evaluation, lake.connect()
    plan = {
        "name": name,
        "primary_protocol": config.primary_protocol,
        "primary_metric": config.primary_metric,
        "primary_k": primary_measure(config).k,
        "configs": json.dumps(configs),
        "settings": lake.settings.model_dump_json(),
    }
    sweep_id = hashlib.sha256(f"{plan} {cutoffs}".encode()).hexdigest()[:10]
    record = pl.DataFrame([plan | {"started_at": datetime.now(UTC)}])
    folders = {
        table: lake.folder(table) / f"sweep={sweep_id}"
        for table in (SWEEPS, SWEEP_METRICS, SWEEP_COMPARISONS)
    }

    def write(table: Table, rows: pl.DataFrame, part: int = 0, **constants: object) -> None:
        path = folders[table] / f"part-{part}.parquet"
        database.write(table, rows, path, {"sweep_id": sweep_id, **constants})

    for folder in folders.values():
        shutil.rmtree(folder, ignore_errors=True)
    write(SWEEPS, record)
    chosen_on = []
    for number, cutoff in enumerate(cutoffs):
        log.info("Cutoff %d of %d: %s", number + 1, len(cutoffs), cutoff.isoformat())
        # A period stops at the next cutoff, so no row both chooses and confirms.
        end = min([horizon_after(lake, cutoff), *cutoffs[number + 1 :]])
        main = Build(known_for_release(lake, cutoff), lake.settings)
        results = score_configs(main, configs, Period(lake, cutoff, end))
        role = "confirm" if cutoff == confirming else "choose"
        write(SWEEP_METRICS, results.metrics, number, cutoff=cutoff, role=role)
        write(SWEEP_COMPARISONS, results.comparisons, number, cutoff=cutoff, role=role)
        if role == "choose":
            chosen_on.append(results.metrics.filter("is_primary", segment="all"))

    scores = pl.concat(chosen_on)
    winner = max(configs, key=lambda name: scores.filter(config=name)["value"].sum())
    confirmed = results.comparisons.filter(
        "is_primary", segment="all", config=winner, baseline=MAIN
    )
    write(SWEEPS, record, winner=winner, verdict=confirmed["verdict"].item())
    return sweep_id


def score_configs(
    main: Build, configs: Mapping[str, Overrides], period: Period, against: Sequence[str] = ()
) -> Results:
    """Each configuration, compared with `main`, the baselines and those named in `against`."""
    settings, card = main.settings, Scorecard(main, period)
    if (protocol := settings.evaluation.primary_protocol) not in card.protocols:
        raise UserError(
            f"The logs from {period.cutoff.isoformat()} to {period.end.isoformat()} hold nothing "
            f"to score under the {protocol} protocol. Choose cutoffs with --as-of, or change "
            "evaluation.primary_protocol."
        )
    card.add_build(MAIN, main)
    for name, baseline in baseline_builds(main):
        card.add_build(name, baseline)
    build = main
    for name, overrides in configs.items():
        log.info("  %r", name)
        changed = with_overrides(settings, overrides)
        build = build.with_settings(changed)
        # The one before may have replaced a part that this one shares with main.
        build.values |= main.with_settings(changed).values
        card.add_build(name, build)

    references = dict.fromkeys([MAIN, *settings.evaluation.baselines, *against])
    results = card.results([(a, b) for a in (MAIN, *configs) for b in references if a != b])
    assert results is not None
    return results
