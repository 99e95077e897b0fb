"""`slatehouse export`."""

from pathlib import Path
from typing import Annotated

import typer

from slatehouse.cli.options import HERE, Overrides, ProjectFolder
from slatehouse.cli.output import plain
from slatehouse.errors import UserError

TARGETS = "parquet, jsonl, csv, postgres or redis"


def export(
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="TARGET...", help=f"Each of {TARGETS}. Default: export.to."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For files. Default: export.folder.")
    ] = None,
    untrack: Annotated[
        bool,
        typer.Option("--untrack", help="Write nothing, and stop sending takedowns to this export."),
    ] = False,
    overrides: Overrides = None,
    folder: ProjectFolder = HERE,
) -> None:
    """Hand the live lists to files, PostgreSQL or Redis.

    Servers are found by SLATEHOUSE_POSTGRES_URL and SLATEHOUSE_REDIS_URL in the environment.
    """
    from typing import cast, get_args

    from slatehouse.config.operations import Target
    from slatehouse.project import Project
    from slatehouse.serving.exports import Destination, Exports

    project = Project.load(folder, overrides or [])
    if unknown := [target for target in targets or [] if target not in get_args(Target)]:
        raise UserError(f"{unknown[0]!r} is not one of {TARGETS}.")
    if not (chosen := cast(list[Target], targets) or project.settings.export.to):
        raise UserError(f"Name {TARGETS}, or set export.to in slatehouse.toml.")
    destinations = [Destination.of(project, target, output) for target in chosen]
    with project.lake.writing():
        exports = Exports(project)
        if untrack:
            for destination in destinations:
                exports.untrack(destination)
                print(f"No longer tracked: {plain(destination)}.")
        else:
            edition = exports.send(destinations)
            print(f"Exported {edition.release_id}: {plain(', '.join(map(str, destinations)))}.")
