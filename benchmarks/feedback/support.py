"""What the studies share."""

from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from slatehouse.config.settings import Settings
from slatehouse.lake.cutoff import Known
from slatehouse.simulation.scratch import add_logs, scratch_lake
from slatehouse.simulation.traffic import logged_day


@contextmanager
def known_logs(site):
    """All of a site's logs, in a lake that lasts as long as the block."""
    with TemporaryDirectory() as folder:
        lake = scratch_lake(Path(folder), Settings(), site.catalogue())
        add_logs(lake, pl.concat(logged_day(site, day) for day in range(site.spec.days)))
        yield Known(lake, site.spec.start + timedelta(days=site.spec.days))
