"""What Dagster loads: the project named by `SLATEHOUSE_PROJECT`, or the one in this folder."""

import os
from pathlib import Path

from slatehouse.pipelines.build import definitions_for

defs = definitions_for(Path(os.environ.get("SLATEHOUSE_PROJECT", ".")))
