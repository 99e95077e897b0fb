"""Gathers a trial from a file with one row for each unit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np
import polars as pl

from slatehouse.arrays import Floats
from slatehouse.errors import UserError
from slatehouse.experiments.amounts import amount_of
from slatehouse.experiments.estimates import Observed
from slatehouse.experiments.looks import Look
from slatehouse.experiments.trial import Note, Outcome, Trial, only
from slatehouse.ingest.loose import select_from
from slatehouse.lake.database import Database, quote_name
from slatehouse.lake.table import Column

MAX_ARMS = 20
_CONTROL_NAMES = ("control", "ctrl", "baseline", "0", "false", "a")

Direction = Literal["higher", "lower"]


@dataclass(frozen=True)
class FileLayout:
    """Which column is which, and the plan to judge them by."""

    variant: str
    metric: str
    unit: str | None = None
    denominator: str | None = None
    before: str | None = None
    segments: Sequence[str] = ()
    guardrails: Mapping[str, tuple[Direction, float | str]] = field(default_factory=dict)
    excluded: Sequence[tuple[str, str]] = ()
    control: str | None = None
    weights: Mapping[str, float] = field(default_factory=dict)
    better: Direction = "higher"
    min_effect: float | str = 0

    @property
    def amounts(self) -> list[str]:
        named = (self.metric, self.denominator, self.before, *self.guardrails)
        return list(dict.fromkeys(filter(None, named)))

    @property
    def labels(self) -> list[str]:
        named = (self.variant, self.unit, *self.segments)
        return list(dict.fromkeys(filter(None, named)))


def file_trial(files: Sequence[Path], layout: FileLayout, look: Look) -> Trial:
    """Rows that share a unit are taken together, so a metric is then a ratio."""
    labels, amounts, notes = _read(files, layout)
    for column in (labels[layout.variant], labels[layout.unit or layout.variant], *amounts):
        if column.null_count() and column.name != layout.before:
            raise UserError(
                f"{column.name} is blank in {column.null_count():,} of {len(column):,} rows. Fill "
                f"them in, or leave them out with --exclude '{column.name}='."
            )
    shares = _shares(labels[layout.variant], layout)
    units = labels[layout.unit] if layout.unit else pl.int_range(len(labels), eager=True)
    unit_index = units.rank("dense").to_numpy() - 1

    def summed(values: pl.Series) -> Floats:
        sums = np.bincount(unit_index, values.cast(pl.Float64).fill_null(0).to_numpy())
        return sums.astype(np.float64)

    def observed(column: str) -> Observed:
        return Observed(summed(amounts[column]), summed(amounts[column].is_not_null()))

    def label_of(column: str) -> pl.Series:
        rows = pl.DataFrame({"unit_index": unit_index, "label": labels[column]})
        return rows.group_by("unit_index").agg(only("label")).sort("unit_index")["label"]

    metric, name = observed(layout.metric), layout.metric
    if layout.denominator:
        if (amounts[layout.denominator] < 0).any():
            raise UserError(f"The denominator {layout.denominator} has negative values.")
        metric = replace(metric, counts=observed(layout.denominator).totals)
        name = f"{name} per {layout.denominator}"
    metric = replace(metric, before=observed(layout.before) if layout.before else None)
    return Trial(
        shares,
        label_of(layout.variant),
        Outcome(name, metric, layout.better, layout.min_effect),
        look,
        guardrails=tuple(
            Outcome(column, observed(column), *rule) for column, rule in layout.guardrails.items()
        ),
        segments={column: label_of(column) for column in layout.segments},
        notes=(_progress(look, len(labels), len(metric.totals)), *notes),
    )


def _read(
    files: Sequence[Path], layout: FileLayout
) -> tuple[pl.DataFrame, pl.DataFrame, list[Note]]:
    """The columns of text, those of numbers, and what was left out."""
    names = dict.fromkeys([*layout.labels, *layout.amounts, *(c for c, _ in layout.excluded)])
    columns = [Column(name, "varchar", "", is_required=True) for name in names]
    with TemporaryDirectory() as scratch:
        database = Database("UTC", Path(scratch) / "spill")
        connection = database.connection
        select = select_from(database, files, columns, Path(scratch))
        connection.execute(f"create table units as {select}")
        notes = []
        for column, value in layout.excluded:
            is_excluded = f"lower(coalesce({quote_name(column)}, '')) = lower(?)"
            ((count,),) = connection.execute(
                f"delete from units where {is_excluded}", [value]
            ).fetchall()
            message = f"Left out {count:,} rows with {column} = {value or 'blank'}."
            notes.append(Note("plan", "ok" if count else "warning", message))
        numbers = [f"{amount_of(database, 'units', c)} as {quote_name(c)}" for c in layout.amounts]
        labels, amounts = (
            pl.DataFrame(connection.sql(f"select {', '.join(listed)} from units").to_arrow_table())
            for listed in (map(quote_name, layout.labels), numbers)
        )
    return labels, amounts, notes


def _shares(variants: pl.Series, layout: FileLayout) -> dict[str, float]:
    arms = variants.unique().sort().to_list()
    listed = ", ".join(arms[:MAX_ARMS]) or "none"
    if not 2 <= len(arms) <= MAX_ARMS:
        raise UserError(f"{layout.variant} must have 2 to {MAX_ARMS} values, and has: {listed}.")
    by_name = {arm.lower(): arm for arm in arms}
    control = layout.control or next((by_name[n] for n in _CONTROL_NAMES if n in by_name), None)
    if control is None or control not in arms:
        raise UserError(f"Say with --control which of these is the control: {listed}.")
    if unknown := layout.weights.keys() - set(arms):
        raise UserError(f"--weight names {min(unknown)}, but the arms are {listed}.")
    weights = {arm: layout.weights.get(arm, 1) for arm in (control, *arms)}
    return {arm: weight / sum(weights.values()) for arm, weight in weights.items()}


def _progress(look: Look, rows: int, units: int) -> Note:
    size = f"{units:,} units" if rows == units else f"{rows:,} rows of {units:,} units"
    if look.is_sequential:
        return Note("progress", "ok", f"{size}, {look.progress:.0%} of the way to the horizon.")
    return Note("progress", "ok", f"{size}, read as final. If it is still running, use --progress.")
