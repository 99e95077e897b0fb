"""`slatehouse run`."""

from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from slatehouse.cli.options import HERE, Overrides, ProjectFolder
from slatehouse.errors import UserError

if TYPE_CHECKING:
    from slatehouse.project import Project


def run(
    as_of: Annotated[
        str | None,
        typer.Option(
            metavar="TIME", help="Build the release at this ISO instant, and evaluate it."
        ),
    ] = None,
    first: Annotated[
        str | None, typer.Option("--from", metavar="DAY", help="Backfill nights from this day.")
    ] = None,
    last: Annotated[
        str | None, typer.Option("--to", metavar="DAY", help="The last day to backfill.")
    ] = None,
    overrides: Overrides = None,
    folder: ProjectFolder = HERE,
) -> None:
    """Ingest what is new, then build, check, publish and evaluate a release."""
    if (first is None) != (last is None):
        raise UserError("--from and --to go together.")
    if as_of is not None and first is not None:
        raise UserError("Choose --as-of, or --from and --to.")
    days = (_day(first), _day(last)) if first is not None and last is not None else None
    if days and days[0] > days[1]:
        raise UserError(f"--from {first} is after --to {last}.")
    run_project(folder, overrides or [], as_of, days)


def run_project(
    folder: Path,
    overrides: Sequence[str] = (),
    as_of: str | None = None,
    days: tuple[date, date] | None = None,
) -> "tuple[Project, datetime]":
    """Run the job, print the verdict, and return the project and the last cutoff built."""
    from slatehouse.days import parse_instant
    from slatehouse.project import Project

    project = Project.load(folder, overrides)
    instant = None if as_of is None else parse_instant(as_of, project.settings.zone)

    from slatehouse.pipelines import plan
    from slatehouse.pipelines.launch import launcher_for

    with launcher_for(project, overrides) as launcher:
        launcher.ingest()
        if instant:
            cutoff = plan.run_as_of(launcher, instant)
        elif days:
            cutoff = plan.run_days(launcher, *days)
        else:
            cutoff = plan.run_newest(launcher)
        _print_verdict(project, cutoff)
    return project, cutoff


def _print_verdict(project: "Project", cutoff: datetime) -> None:
    from slatehouse.cli.verdict import print_evaluation, print_feedback

    lake = project.lake
    (record,) = (record for record in lake.published() if record.cutoff == cutoff)
    users, rows, short = lake.open(["recommendations", "short_lists"]).row(
        "lake/release_sizes", release_id=record.release_id
    )
    print(f"Published {record.release_id}: {rows:,} recommendations for {users:,} users.")
    if (live := lake.live_record()).release_id == record.release_id:
        print(f"It is live in {lake.live_file}.")
    elif record.is_rolled_back:
        print(f"It was rolled back, so {live.release_id} stays live.")
    else:
        print("A later release stays live.")
    if short:
        print(f"{short:,} lists are short; the table short_lists says why.")
    print(record.note)
    print_evaluation(lake, cutoff)
    print_feedback(lake, record)


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise UserError(f"{text!r} is not a day such as 2024-03-01.") from None
