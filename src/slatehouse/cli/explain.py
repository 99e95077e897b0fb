"""`slatehouse explain`."""

from typing import Annotated

import typer

from slatehouse.cli.options import HERE, ProjectFolder
from slatehouse.cli.output import plain, print_table

TITLE_CHARACTERS = 32


def explain(
    user: Annotated[str, typer.Argument(metavar="USER", help="A user's id.")],
    items: Annotated[
        list[str] | None,
        typer.Option("--item", metavar="ITEM", help="Say why this item is absent. Repeatable."),
    ] = None,
    folder: ProjectFolder = HERE,
) -> None:
    """Show where each item of a user's live list came from, and what lifted its score."""
    from slatehouse.project import Project

    lake = Project.load(folder).lake
    record = lake.live_record()

    import polars as pl

    from slatehouse.evaluation.releases import as_built
    from slatehouse.recommend.build import Build
    from slatehouse.recommend.explain import Explanation

    release = as_built(lake, record)
    explanation = Explanation(release, Build.of(release), user)
    print(f"Release {record.release_id}. {record.note}")
    if not explanation.has_own_list:
        print(f"{plain(user)} is unknown or dormant, and so is served the fallback list.")
    if (arm := explanation.arm).experiment:
        print(f"In the experiment {arm.experiment}, as {arm.variant}.")
        if len(arm.teams) > 1:
            print("Two teams took turns to pick, and the reasons below are control's.")
    for item in items or []:
        print(plain(item), explanation.absence(item))
    if not items:
        rows = explanation.listed().with_columns(
            pl.col("title").str.head(TITLE_CHARACTERS), pl.col("score").round(2)
        )
        print_table(rows.columns, rows.iter_rows())
