"""`slatehouse forget`."""

from typing import Annotated

import typer

from slatehouse.cli.options import HERE, ProjectFolder
from slatehouse.errors import UserError


def forget(
    users: Annotated[list[str], typer.Argument(metavar="USER...", help="Users' ids, exactly.")],
    folder: ProjectFolder = HERE,
) -> None:
    """Delete these users from the lake, models, exports, reports and run history, for good.

    They stay out when files that hold them are read again. Your input files are not changed.
    """
    from slatehouse.project import Project

    project = Project.load(folder)
    if not all(user.strip() and user.encode(errors="ignore").decode() == user for user in users):
        raise UserError("A user's id is UTF-8 text that is not blank.")

    from slatehouse.operations.forgetting.run import forget as erase

    erased = erase(project, users)
    print(
        f"Rows deleted: {erased.ingested_rows:,} ingested and {erased.built_rows:,} of releases. "
        f"Models cleared: {erased.releases:,}. Exports rewritten: {erased.exports:,}."
    )
    if not erased.ingested_rows and not erased.built_rows:
        print("The lake held no such user. Ids match exactly: 007 is not 7.")
    print("Their rows will be dropped from any file read later. Your input files are not changed.")
