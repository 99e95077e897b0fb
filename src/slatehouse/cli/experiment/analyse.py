"""`slatehouse experiment analyse`."""

import math
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from slatehouse.cli.experiment.arguments import ExperimentName, chosen_names, size_option
from slatehouse.cli.options import HERE, ProjectFolder
from slatehouse.cli.output import plain, print_json, print_table
from slatehouse.errors import UserError

if TYPE_CHECKING:
    from slatehouse.experiments.readout import Analysis

_PROJECT_OPTIONS = {"name", "file", "as_json", "folder"}
_MARKS = {"ok": "", "warning": "Warning: ", "failed": "FAILED: "}


def _for_file(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=f"With --file: {text}")


def analyse(
    context: typer.Context,
    name: ExperimentName = None,
    file: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="Analyse a file of one row a unit. Needs no project."),
    ] = None,
    metric: Annotated[str | None, _for_file("COLUMN", "the primary metric.")] = None,
    variant: Annotated[str, _for_file("COLUMN", "each unit's arm.")] = "variant",
    control: Annotated[str | None, _for_file("ARM", "the control, if not plain by name.")] = None,
    unit: Annotated[str | None, _for_file("COLUMN", "ids, to find units in both arms.")] = None,
    denominator: Annotated[str | None, _for_file("COLUMN", "makes the metric a ratio.")] = None,
    before: Annotated[str | None, _for_file("COLUMN", "a value from before, for CUPED.")] = None,
    segment: Annotated[list[str] | None, _for_file("COLUMN", "segments. Repeatable.")] = None,
    guardrail: Annotated[
        list[str] | None,
        _for_file("COLUMN=MARGIN", "the most it may rise, or if negative, fall. Repeatable."),
    ] = None,
    exclude: Annotated[
        list[str] | None, _for_file("COLUMN=VALUE", "leave these rows out. Repeatable.")
    ] = None,
    weight: Annotated[
        list[str] | None, _for_file("ARM=WEIGHT", "an arm's planned size, if not 1. Repeatable.")
    ] = None,
    min_effect: Annotated[str, _for_file("LIFT", "the smallest effect worth shipping.")] = "0",
    lower_is_better: Annotated[
        bool, typer.Option("--lower-is-better", help="With --file: of the primary metric.")
    ] = False,
    alpha: Annotated[float, _for_file("CHANCE", "of a false positive.")] = 0.05,
    progress: Annotated[float, _for_file("SHARE", "how much of the horizon has passed.")] = 1,
    save_as: Annotated[str | None, _for_file("NAME", "keep it in the project's tables.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the results as JSON.")] = False,
    folder: ProjectFolder = HERE,
) -> None:
    """Read experiments from the project's logs into experiment_results, or one from a file."""
    if file is None:
        for option in context.command.params:
            if option.name not in _PROJECT_OPTIONS and context.params[option.name or ""] not in (
                option.default,
                (),
                None,
            ):
                raise UserError(f"{option.opts[0]} goes with --file. A plan is in slatehouse.toml.")
        _print(_analyse_project(folder, name), as_json)
        return
    if metric is None or name is not None:
        raise UserError("--file goes with --metric COLUMN, and without an experiment's name.")
    if not (0 < progress <= 1 and 1e-6 <= alpha < 0.5):
        raise UserError("--progress must be above 0 and at most 1, and --alpha between 0 and 0.5.")

    from slatehouse.experiments import analysis
    from slatehouse.experiments.from_file import FileLayout, file_trial
    from slatehouse.experiments.looks import Look
    from slatehouse.ingest.loose import named_files

    layout = FileLayout(
        variant,
        metric,
        unit,
        denominator,
        before,
        segments=segment or [],
        guardrails={
            column: (
                "higher" if margin.startswith("-") else "lower",
                size_option("--guardrail", margin.lstrip("+-")),
            )
            for column, margin in _pairs("--guardrail", guardrail)
        },
        excluded=_pairs("--exclude", exclude),
        control=control,
        weights={arm: _weight(text) for arm, text in _pairs("--weight", weight)},
        better="lower" if lower_is_better else "higher",
        min_effect=size_option("--min-effect", min_effect),
    )
    look = Look(alpha, progress, is_sequential=progress < 1)
    found = analysis.analyse(file_trial(named_files(file), layout, look))
    if save_as is not None:
        _save(folder, save_as, found)
    _print({save_as or file: found}, as_json)


def _analyse_project(folder: Path, name: str | None) -> "dict[str, Analysis]":
    from slatehouse.project import Project

    if name is not None and Path(name).is_file():
        raise UserError(f"To analyse a file: --file {name} --variant COLUMN --metric COLUMN.")
    project = Project.load(folder)
    names = chosen_names(project, name)

    from slatehouse.experiments.nightly import analyse_experiment
    from slatehouse.ingest.run import ingest

    with project.lake.writing():
        ingest(project)
        analyses = {chosen: analyse_experiment(project.lake, chosen) for chosen in names}
    for chosen in (chosen for chosen, found in analyses.items() if found is None):
        start = project.settings.experiments[chosen].start
        typer.echo(f"{chosen} starts on {start}, and no whole day of it is logged yet.", err=True)
    return {chosen: found for chosen, found in analyses.items() if found}


def _save(folder: Path, name: str, found: "Analysis") -> None:
    from slatehouse.config.experiments import check_name
    from slatehouse.experiments.store import save
    from slatehouse.lake.tables.experiments import EXPERIMENT_PLANS
    from slatehouse.project import Project

    try:
        check_name(name)
    except ValueError as error:
        raise UserError(f"--save-as: {error}.") from None
    lake = Project.load(folder).lake
    registered = lake.open([EXPERIMENT_PLANS.name]).select("from experiment_plans")["experiment"]
    if name in (*lake.settings.experiments, *registered):
        raise UserError(f"{name} is one of the project's own experiments. Choose another name.")
    with lake.writing():
        save(lake, name, datetime.now(UTC), found)


def _print(analyses: "dict[str, Analysis]", as_json: bool) -> None:
    from slatehouse.experiments.readout import effect_of, interval_of
    from slatehouse.lake.tables.experiments import EXPERIMENT_RESULTS

    if as_json:
        columns = [column.name for column in EXPERIMENT_RESULTS.columns if column.name != "cutoff"]
        rows = (row | {"experiment": name} for name, one in analyses.items() for row in one.results)
        print_json(columns, (list(map(row.get, columns)) for row in rows))
        return
    for name, found in analyses.items():
        print(plain(name))
        for note in found.notes:
            print(plain(f"  {_MARKS[note['level']]}{note['message']}"))
        for primary in found.primaries:
            print(f"\n{plain(primary['variant'])} against control")
            for heading, text in found.lines(primary):
                print(f"  {heading:<12}{plain(text)}")
            if len(days := found.parts(primary["variant"], "days")) > 1:
                print()
                print_table(
                    ["since first exposure", "effect", "interval"],
                    ((row["part"], effect_of(row), interval_of(row)) for row in days),
                )
        print()


def _pairs(option: str, texts: list[str] | None) -> list[tuple[str, str]]:
    pairs = [text.partition("=") for text in texts or []]
    if not all(name and equals for name, equals, _ in pairs):
        raise UserError(f"{option} takes a name and a value joined by =.")
    return [(name.strip(), value.strip()) for name, _, value in pairs]


def _weight(text: str) -> float:
    weight = size_option("--weight", text.removesuffix("%"))
    if not (isinstance(weight, float) and 0 < weight < math.inf):
        raise UserError("--weight must be above 0.")
    return weight
