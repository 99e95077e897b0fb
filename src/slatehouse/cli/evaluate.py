"""`slatehouse evaluate`."""

from typing import Annotated

import typer

from slatehouse.cli.options import HERE, Overrides, ProjectFolder


def evaluate(
    lists: Annotated[
        str,
        typer.Argument(metavar="LISTS", help="A file, folder or glob with user_id, item_id, rank."),
    ],
    as_of: Annotated[
        str, typer.Option(metavar="TIME", help="The lists knew only what came before this instant.")
    ],
    name: Annotated[str, typer.Option(help="Their `config` in eval_metrics.")],
    overrides: Overrides = None,
    folder: ProjectFolder = HERE,
) -> None:
    """Score another system's lists on the logs that follow an instant."""
    from slatehouse.days import parse_instant
    from slatehouse.ingest.loose import named_files
    from slatehouse.project import Project

    project = Project.load(folder, overrides or [])
    cutoff, files = parse_instant(as_of, project.settings.zone), named_files(lists)

    from slatehouse.cli.verdict import print_comparison, print_scores
    from slatehouse.evaluation.outside import evaluate_lists
    from slatehouse.ingest.run import ingest

    with project.lake.writing():
        ingest(project)
        results = evaluate_lists(project.lake, files, cutoff, name)
    k = project.settings.evaluation.primary_k
    print_scores(results.metrics, k)
    for baseline in ("main", "popularity"):
        if len(rows := results.comparisons.filter(baseline=baseline)):
            print()
            print_comparison(rows, k)
