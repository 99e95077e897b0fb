"""Makes a sample's features again in a lake that physically ends before its slates."""

from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from slatehouse.days import day_of
from slatehouse.expectations.evidence import ReleaseEvidence
from slatehouse.expectations.rule import SAMPLE_ROWS, Offenders
from slatehouse.lake.cutoff import Known
from slatehouse.lake.database import quote_text, read_sql
from slatehouse.lake.store import Lake
from slatehouse.lake.table import Table
from slatehouse.lake.tables.inputs import EVENTS, IMPRESSIONS, ITEMS, USERS

RECOMPUTED_ROWS = 2000
TOLERANCE = 1e-3


def changed_features(evidence: ReleaseEvidence) -> Offenders:
    """Samples the first period, whose models follow from no other period's."""
    from slatehouse.models.recall import forget_fits
    from slatehouse.models.training import with_features
    from slatehouse.recommend.build import Build

    rows = evidence.part("ranker_features", pl.DataFrame)
    if rows.is_empty():
        return Offenders.of([])
    rows = rows.filter(pl.col("features_as_of") == pl.col("features_as_of").min())
    until = min(rows[name].sort()[0].astimezone(UTC) for name in ("features_as_of", "shown_at"))
    sample = rows.gather_every(1 + len(rows) // RECOMPUTED_ROWS)
    with TemporaryDirectory(dir=evidence.release.staging) as folder:
        truncated = _truncated_lake(evidence, until, Path(folder))
        earlier = Build.of(evidence.release).earlier(Known(truncated, until))
        again = with_features(earlier, sample.drop(pl.selectors.starts_with("feature:")))
    forget_fits()

    names = sample.select(pl.selectors.starts_with("feature:")).columns
    used, honest = sample.select(names).to_numpy(), again.select(names).to_numpy()
    differs = ~np.isclose(used, honest, rtol=TOLERANCE, atol=TOLERANCE, equal_nan=True)
    changed = np.flatnonzero(differs.any(axis=1)).tolist()
    return Offenders(
        len(changed),
        [
            sample.select("slate_id", "user_id", "item_id").row(row, named=True)
            | {
                "feature": names[column].removeprefix("feature:"),
                "used": f"{used[row, column]:.6g}",
                "from_truncated_logs": f"{honest[row, column]:.6g}",
            }
            for row in changed[:SAMPLE_ROWS]
            for column in np.flatnonzero(differs[row])[:1]
        ],
    )


def _truncated_lake(evidence: ReleaseEvidence, until: datetime, root: Path) -> Lake:
    lake, database = evidence.lake, evidence.database
    last_day = day_of(until, lake.settings.zone)

    def copy(table: Table, path: Path, select: str | None) -> None:
        target = root / path.relative_to(lake.root)
        target.parent.mkdir(parents=True, exist_ok=True)
        if select is None:
            target.symlink_to(path)
            return
        database.mount(table, [path], "whole")
        destination = f"{quote_text(str(target))} (format parquet)"
        database.execute(f"copy ({select}) to {destination}", until=until)

    # Earlier days need rewriting only where a late click reaches past the instant.
    reached = database.execute(read_sql("audits/features/days_with_late_reactions"), until=until)
    rewritten = {last_day, *(day for (day,) in reached.fetchall())}
    selects = {
        IMPRESSIONS: read_sql("audits/features/truncated_impressions"),
        EVENTS: "from whole where event_at < $until",
    }
    for table, select in selects.items():
        for day, path in lake.day_files(table).items():
            if day <= last_day:
                copy(table, path, select if day in rewritten else None)
    for table in (ITEMS, USERS):
        for path in lake.files(table):
            copy(table, path, "from whole where coalesce(known_from < $until, true)")
    return Lake(root, lake.settings)
