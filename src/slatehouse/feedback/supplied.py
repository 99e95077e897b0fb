"""Off-policy estimates for a policy that is handed over as a table."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from slatehouse.errors import UserError
from slatehouse.evaluation.outside_names import outside_file
from slatehouse.feedback.off_policy import Estimator
from slatehouse.feedback.position_bias import measure_position_bias
from slatehouse.ingest.loose import select_from
from slatehouse.lake.cutoff import Known
from slatehouse.lake.database import Database
from slatehouse.lake.store import Lake
from slatehouse.lake.table import ITEM_ID, Column
from slatehouse.lake.tables.feedback import OPE_ESTIMATES

_COLUMNS = (
    ITEM_ID,
    Column("user_id", "varchar", "The user; null for anyone who has no rows."),
    Column("position", "integer", "1 is first."),
    Column("rank", "integer", "Another name for `position`."),
    Column("probability", "double", "Chance of this item at this position; 1 by default."),
)


def estimate_policy(
    lake: Lake, files: Sequence[Path], name: str, start: datetime | None, end: datetime | None
) -> pl.DataFrame:
    """Write the estimates under `name`, replacing any earlier ones that have the same start."""
    known = Known(lake, end or datetime.now(UTC))
    start = start or known.first_at
    path = outside_file(lake, OPE_ESTIMATES, start, name)
    policy = _read_policy(known.database, files)
    logs = known.database.frame("feedback/logged_slots", cutoff=start, max_rows=None)
    if logs.is_empty():
        raise UserError(
            f"The logs hold no impressions from {start.isoformat()} to {known.cutoff.isoformat()}."
        )
    bias = measure_position_bias(known, known.days_back(lake.settings.training.window_days))
    estimator = Estimator(logs.with_columns(appeal=1.0), bias, lake.settings)
    rows = estimator.estimates(policy.with_columns(appeal=1.0)).with_columns(config=pl.lit(name))
    known.database.write(OPE_ESTIMATES, rows, path, {"release_id": None, "cutoff": start})
    return rows


def _read_policy(database: Database, files: Sequence[Path]) -> pl.DataFrame:
    with TemporaryDirectory() as scratch:
        offered = select_from(database, files, _COLUMNS, Path(scratch))
        database.connection.execute(f"create view offered as {offered}")
        total, unplaced, improper, has_probabilities, overfull = database.row(
            "feedback/policy_faults"
        )
        if not total:
            raise UserError("The policy has no rows.")
        if unplaced:
            raise UserError(
                f"{unplaced:,} of {total:,} rows lack an item_id, or a position (or rank) that is "
                "a whole number from 1."
            )
        if improper and has_probabilities:
            raise UserError(f"{improper:,} of {total:,} rows lack a probability from 0 to 1.")
        if overfull:
            raise UserError(
                f"The probabilities add up to more than 1 for {overfull:,} positions. A row with "
                "no probability counts as 1."
            )
        return database.frame("feedback/offered_policy")
