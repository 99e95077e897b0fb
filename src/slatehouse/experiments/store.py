"""Keeps each experiment's latest analysis in the lake, as one file in each of three tables."""

from datetime import datetime
from pathlib import Path

import polars as pl

from slatehouse.experiments.readout import Analysis
from slatehouse.lake.store import Lake
from slatehouse.lake.table import Table
from slatehouse.lake.tables.experiments import (
    EXPERIMENT_BREAKDOWNS,
    EXPERIMENT_NOTES,
    EXPERIMENT_RESULTS,
)

_TABLES = (EXPERIMENT_RESULTS, EXPERIMENT_BREAKDOWNS, EXPERIMENT_NOTES)


def file_of(lake: Lake, table: Table, name: str) -> Path:
    """`name` has passed `check_name`, so it is safe in a path."""
    return lake.folder(table) / f"experiment={name}" / "part-0.parquet"


def save(lake: Lake, name: str, cutoff: datetime, analysis: Analysis) -> None:
    database = lake.connect()
    contents = (analysis.results, analysis.breakdowns, analysis.notes)
    for table, rows in zip(_TABLES, contents, strict=True):
        frame = pl.DataFrame(
            {c.name: [row.get(c.name) for row in rows] for c in table.columns}, strict=False
        )
        path = file_of(lake, table, name)
        database.write(table, frame, path, {"experiment": name, "cutoff": cutoff})


def saved_analyses(lake: Lake) -> dict[str, Analysis]:
    """The most recent first."""
    database = lake.open([table.name for table in _TABLES])
    results, breakdowns, notes = (database.select(f"from {table.name}") for table in _TABLES)
    names = results.sort("cutoff", "experiment", descending=[True, False])["experiment"]
    return {
        name: Analysis(
            *(rows.filter(experiment=name).to_dicts() for rows in (results, breakdowns, notes))
        )
        for name in names.unique(maintain_order=True)
    }
