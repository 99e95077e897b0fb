"""`slatehouse sweep`."""

from typing import TYPE_CHECKING, Annotated

import typer

from slatehouse.cli.options import HERE, Overrides, ProjectFolder
from slatehouse.cli.output import plain, print_table

if TYPE_CHECKING:
    from slatehouse.lake.store import Lake


def sweep(
    study: Annotated[
        str | None,
        typer.Argument(
            metavar="[STUDY]", help="profiles, freshness, diversity, ann or popularity."
        ),
    ] = None,
    grid: Annotated[
        list[str] | None,
        typer.Option(metavar="SECTION.KEY=A,B,C", help="A setting to vary. Repeatable."),
    ] = None,
    as_of: Annotated[
        list[str] | None,
        typer.Option(metavar="TIME", help="A cutoff. Give two or more. Default: the newest."),
    ] = None,
    name: Annotated[str | None, typer.Option(help="Its name in the table `sweeps`.")] = None,
    overrides: Overrides = None,
    folder: ProjectFolder = HERE,
) -> None:
    """Score a grid of settings at rolling cutoffs, and confirm the winner on a later one."""
    from slatehouse.evaluation.grids import choose_grid
    from slatehouse.pipelines.launch import launcher_for
    from slatehouse.project import Project

    project = Project.load(folder, overrides or [])
    # A mistake in the grid is reported before the logs are read.
    choose_grid(project.settings, study, grid or []).configs(project.settings)
    with launcher_for(project, overrides or []) as launcher:
        launcher.ingest()
        launcher.sweep(study=study, grid=grid or [], as_of=as_of or [], name=name)
        _print_newest(project.lake)


def _print_newest(lake: "Lake") -> None:
    from slatehouse.evaluation import summary

    database, k = lake.open(["sweep_summary"]), lake.settings.evaluation.primary_k
    sweep_id, winner = database.select(
        "select sweep_id, winner from sweeps order by started_at desc limit 1"
    ).row(0)
    rows = database.select(
        "from sweep_summary where sweep_id = $id order by choose_value desc, config", id=sweep_id
    )
    against_main = database.select(
        "from sweep_comparisons where sweep_id = $id and role = 'confirm' and baseline = 'main'",
        id=sweep_id,
    )
    confirmed = against_main.filter("is_primary", segment="all", config=winner).row(0, named=True)
    print(f"Sweep {sweep_id}, by {summary.measure_of(confirmed)}.\n")
    figures = ["choose_value", "confirm_value", "coverage", "diversity"]
    print_table(
        ["config", "choose", "confirm", f"coverage@{k}", f"diversity@{k}", "against main"],
        (
            (config, *(None if v is None else summary.number(v) for v in values), verdict)
            for config, *values, verdict in rows.select("config", *figures, "verdict").iter_rows()
        ),
    )
    print(
        f"\nWinner: {plain(winner)}. Against main on the later cutoff "
        f"{confirmed['cutoff'].isoformat()}: {confirmed['verdict']}, "
        f"{summary.difference_of(confirmed)}."
    )
    for sentence in summary.flag_sentences(against_main):
        print(f"Flag: {plain(sentence)}")
