"""`slatehouse refresh`."""

from typing import Annotated

import typer

from slatehouse.cli.options import HERE, ProjectFolder
from slatehouse.errors import UserError


def refresh(
    as_of: Annotated[
        str | None, typer.Option(metavar="TIME", help="Refresh as at this ISO instant, not now.")
    ] = None,
    takedowns_only: Annotated[
        bool,
        typer.Option("--takedowns-only", help="Remove blocked and expired items; rank nothing."),
    ] = False,
    folder: ProjectFolder = HERE,
) -> None:
    """Take in new items, clicks and blocks, and re-rank with last night's models."""
    from slatehouse.days import parse_instant
    from slatehouse.project import Project

    if as_of and takedowns_only:
        raise UserError("Choose --as-of or --takedowns-only.")
    project = Project.load(folder)
    cutoff = parse_instant(as_of, project.settings.zone) if as_of else None
    project.lake.live_record()

    from slatehouse.pipelines.launch import launcher_for

    with launcher_for(project) as launcher:
        launcher.takedowns() if takedowns_only else launcher.refresh(cutoff)
        live, stamp = project.lake.live_record(), project.lake.live_stamp()
    print(f"{live.release_id} is live, with {int(stamp['withheld_slots']):,} slots withheld.")
    print(live.note)
