"""What Dagster loads: the project named by `SLATEHOUSE_PROJECT`, or the one in this folder."""

import os
from pathlib import Path

import dagster as dg

from slatehouse.pipelines.build import definitions_for

defs = dg.Definitions.merge(
    definitions_for(Path(os.environ.get("SLATEHOUSE_PROJECT", "."))),
    # For assets materialised outside a job. A team's own deployment keeps its own default.
    dg.Definitions(executor=dg.in_process_executor),
)
