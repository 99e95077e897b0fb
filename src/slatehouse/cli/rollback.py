"""`slatehouse rollback`."""

import logging
from typing import Annotated

import typer

from slatehouse.cli.options import HERE, ProjectFolder
from slatehouse.cli.output import plain
from slatehouse.errors import SlatehouseError

log = logging.getLogger(__name__)


def rollback(
    release: Annotated[
        str | None,
        typer.Option("--to", metavar="ID", help="A retained release. Default: the night before."),
    ] = None,
    folder: ProjectFolder = HERE,
) -> None:
    """Make an earlier release live, less what is blocked or expired today, and update exports."""
    from slatehouse.operations.rollback import choose_target, roll_back
    from slatehouse.operations.takedowns import take_in
    from slatehouse.project import Project
    from slatehouse.serving.exports import Exports

    project = Project.load(folder)
    with project.lake.writing():
        target = choose_target(project.lake, release)
        try:
            take_in(project)
        except (SlatehouseError, OSError) as error:
            log.warning("Rolling back, although new files cannot be ingested: %s", plain(error))
        edition = roll_back(project.lake, target)
        print(f"{target.release_id} is live, with {edition.withheld_slots:,} slots withheld.")
        Exports(project).update()
