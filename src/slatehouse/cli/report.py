"""`slatehouse report`."""

from pathlib import Path
from typing import Annotated

import typer

from slatehouse.cli.options import HERE, ProjectFolder
from slatehouse.cli.output import plain
from slatehouse.errors import UserError


def report(
    release: Annotated[
        str | None, typer.Option(metavar="ID", help="The release. Default: the newest evaluated.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Default: reports/<release>.html in the project."),
    ] = None,
    folder: ProjectFolder = HERE,
) -> None:
    """Write one self-contained HTML page about a release, and print its path."""
    from slatehouse.project import Project

    project = Project.load(folder)
    if output is not None and output.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"--output must end in .html, which {output} does not.")

    from slatehouse.pipelines.launch import announce_report
    from slatehouse.report.page import choose_release, write_report

    record = choose_release(project.lake, release)
    path = write_report(project, record, output)
    announce_report(project, record.release_id, path)
    print(plain(path))
