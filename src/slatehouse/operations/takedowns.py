"""Keeps what is served in step with the catalogue, whatever becomes of the night."""

import logging
from contextlib import suppress

from slatehouse.errors import SlatehouseError
from slatehouse.ingest.run import IngestSummary, finish_ingest, ingest
from slatehouse.lake.tables.inputs import ITEMS
from slatehouse.operations.retention import expire_logs
from slatehouse.project import Project
from slatehouse.serving.exports import Exports

log = logging.getLogger(__name__)


def take_in(project: Project) -> IngestSummary:
    """Ingest. Logs that cannot be read do not keep a takedown in the catalogue waiting."""
    expire_logs(project)
    try:
        return ingest(project)
    except (SlatehouseError, OSError):
        if project.lake.live_file.exists():
            # If the catalogue is itself at fault, the error on its way says so.
            with suppress(SlatehouseError, OSError):
                finish_ingest(project, reading=[ITEMS.name])
        raise


def apply_takedowns(project: Project) -> None:
    """An export that cannot be reached does not stop the run, whose last step tries it again."""
    try:
        Exports(project).update()
    except SlatehouseError as error:
        log.warning("%s", error)
