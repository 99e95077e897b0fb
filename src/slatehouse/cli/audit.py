"""`slatehouse audit`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from slatehouse.cli.options import HERE, ProjectFolder
from slatehouse.cli.output import print_table
from slatehouse.errors import GateError, UserError


def audit(
    pool: Annotated[
        str,
        typer.Argument(
            metavar="POOL", help="A file, folder or glob with slate_id, user_id, item_id, label."
        ),
    ],
    as_of: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="The table's cutoff, as an ISO instant. Default: now."),
    ] = None,
    folder: ProjectFolder = HERE,
) -> None:
    """Run the pool gates on a training table of your own, against this project's logs."""
    from slatehouse.days import parse_instant
    from slatehouse.ingest.run import ingest
    from slatehouse.ingest.sources import find_files
    from slatehouse.project import Project

    project = Project.load(folder)
    cutoff = datetime.now(UTC) if as_of is None else parse_instant(as_of, project.settings.zone)
    # A file named outright may be in the lake, which searches leave out.
    files = [Path(pool)] if Path(pool).is_file() else find_files(Path.cwd(), pool)
    if not files:
        raise UserError(f"No file matches {pool}.")

    from slatehouse.expectations.outside import audit_pool
    from slatehouse.expectations.results import describe_failures

    with project.lake.writing():
        ingest(project)
        outcomes = audit_pool(project.lake, files, cutoff)
    print_table(
        ("rule", "result", "offending rows"),
        [(o.rule, "passed" if o.passed else "FAILED", o.offending_count) for o in outcomes],
    )
    if failures := describe_failures(outcomes):
        raise GateError(f"\n{failures}")
