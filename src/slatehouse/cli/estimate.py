"""`slatehouse estimate`."""

from typing import Annotated

import typer

from slatehouse.cli.options import HERE, Overrides, ProjectFolder


def estimate(
    policy: Annotated[
        str,
        typer.Argument(
            metavar="POLICY",
            help="A file, folder or glob with item_id, position, and optionally probability and "
            "user_id.",
        ),
    ],
    name: Annotated[str, typer.Option(help="Its `config` in ope_estimates.")],
    as_of: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Use the logs from this instant on. By default, all."),
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="Use the logs before this instant.")
    ] = None,
    overrides: Overrides = None,
    folder: ProjectFolder = HERE,
) -> None:
    """Estimate from the logs the click rate that another policy would have had."""
    from slatehouse.days import parse_instant
    from slatehouse.ingest.loose import named_files
    from slatehouse.project import Project

    project = Project.load(folder, overrides or [])
    start, end = (parse_instant(t, project.settings.zone) if t else None for t in (as_of, until))
    files = named_files(policy)

    from slatehouse.cli.output import print_table
    from slatehouse.feedback.summary import ESTIMATE_HEADINGS, estimate_cells
    from slatehouse.feedback.supplied import estimate_policy
    from slatehouse.ingest.run import ingest

    with project.lake.writing():
        ingest(project)
        rows = estimate_policy(project.lake, files, name, start, end)
    print_table(ESTIMATE_HEADINGS, map(estimate_cells, rows.iter_rows(named=True)))
