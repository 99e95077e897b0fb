"""Where results about another system's lists are kept."""

import hashlib
from datetime import datetime
from pathlib import Path

from slatehouse.errors import UserError
from slatehouse.evaluation.baselines import MAIN, SOURCE_OF
from slatehouse.lake.store import Lake
from slatehouse.lake.table import Table


def outside_file(lake: Lake, table: Table, cutoff: datetime, name: str) -> Path:
    """Refuses a name that one of our own configurations has."""
    if not name.strip() or name in (MAIN, *SOURCE_OF):
        raise UserError(f"--name cannot be blank or one of {', '.join((MAIN, *SOURCE_OF))}.")
    digest = hashlib.sha256(name.encode()).hexdigest()[:16]
    return lake.outside_folder(table) / f"{cutoff:%Y%m%dT%H%M%S%f}-{digest}.parquet"
