"""`slatehouse experiment plan`."""

import math
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from slatehouse.cli.experiment.arguments import ExperimentName, chosen_names, size_option
from slatehouse.cli.options import HERE, ProjectFolder
from slatehouse.cli.output import plain, print_table
from slatehouse.errors import UserError

if TYPE_CHECKING:
    from slatehouse.config.experiments import Experiment
    from slatehouse.project import Project

DEFAULT_ALPHA = 0.05


def plan(
    name: ExperimentName = None,
    baseline: Annotated[
        float | None,
        typer.Option(metavar="RATE", help="Control's rate. Default: from the project's logs."),
    ] = None,
    effect: Annotated[
        str | None,
        typer.Option(metavar="LIFT", help="The lift to detect: absolute, or relative as in 2%."),
    ] = None,
    alpha: Annotated[
        float | None, typer.Option(help="Two-sided. Default: the experiment's, or 0.05.")
    ] = None,
    power: Annotated[float, typer.Option(help="The chance of detecting the lift.")] = 0.8,
    deviation: Annotated[
        float | None, typer.Option(help="With --baseline, for a mean: its standard deviation.")
    ] = None,
    variants: Annotated[
        int | None, typer.Option(min=1, help="With --baseline: arms besides control. Default: 1.")
    ] = None,
    daily_units: Annotated[
        int | None, typer.Option(min=1, help="With --baseline: new units a day, to give days.")
    ] = None,
    folder: ProjectFolder = HERE,
) -> None:
    """Units and days needed, from given rates or from the project's own traffic."""
    if not (0.5 <= power < 1 and (alpha is None or 1e-6 <= alpha < 0.5)):
        raise UserError("--power must be from 0.5 to below 1, and --alpha between 0 and 0.5.")
    if baseline is None:
        if (deviation, variants, daily_units) != (None, None, None):
            raise UserError("--deviation, --variants and --daily-units go with --baseline.")
        _plan_from_logs(folder, name, effect, alpha, power)
        return
    if effect is None or name is not None:
        raise UserError("--baseline goes with --effect, and without an experiment's name.")
    alpha, arms = alpha or DEFAULT_ALPHA, 1 + (variants or 1)
    lift = _lift(effect, baseline)

    from slatehouse.experiments.sizes import units_for_mean, units_for_rate

    if deviation is None:
        units = units_for_rate(baseline, lift, alpha / (arms - 1), power)
    elif 0 < deviation < math.inf:
        units = units_for_mean(deviation, lift, alpha / (arms - 1), power)
    else:
        raise UserError("--deviation must be above 0.")
    print(f"{units:,} units in each arm, {arms * units:,} in all.")
    change = f"{baseline:g} to {baseline + lift:g}"
    print(f"That detects a change from {change} with power {power:g} at two-sided alpha {alpha:g}.")
    if daily_units:
        print(
            f"At {daily_units:,} new units a day: {_days(math.ceil(arms * units / daily_units))}."
        )


def _lift(effect: str, baseline: float) -> float:
    from slatehouse.config.experiments import absolute

    lift = absolute(size_option("--effect", effect.lstrip("+-")), baseline)
    return -lift if effect.startswith("-") else lift


def _plan_from_logs(
    folder: Path, name: str | None, effect: str | None, alpha: float | None, power: float
) -> None:
    from slatehouse.config.experiments import Experiment
    from slatehouse.config.loading import SETTINGS_FILE
    from slatehouse.ingest.run import ingest
    from slatehouse.project import Project

    if not (folder / SETTINGS_FILE).exists():
        raise UserError("Outside a project, give rates, as in --baseline 0.10 --effect 0.01.")
    project = Project.load(folder)
    if effect and name is None and not project.settings.experiments:
        draft = Experiment(
            start=date(2000, 1, 1), horizon_days=14, min_effect=0, variants={"b": {}}
        )
        plans = {"A new experiment": draft}
    else:
        plans = {n: project.settings.experiments[n] for n in chosen_names(project, name)}
    given = {"min_effect": effect and size_option("--effect", effect), "alpha": alpha}
    changes = {key: value for key, value in given.items() if value is not None}
    with project.lake.writing():
        ingest(project)
    for title, experiment in plans.items():
        _print_forecast(project, title, experiment.model_copy(update=changes), power)


def _print_forecast(project: "Project", name: str, experiment: "Experiment", power: float) -> None:
    from slatehouse.experiments.planning import forecast
    from slatehouse.experiments.readout import figure

    if experiment.design == "interleaving":
        _print_preferences_needed(name, experiment, power)
        return
    found = forecast(project.lake, name, experiment, power)
    goal = f"a lift of {found.lift:.1%} in {experiment.metric.label}"
    print(plain(f"{name}: {goal}, with power {power:g} at two-sided alpha {experiment.alpha:g}."))
    print_table(
        ["last days", "baseline", "deviation", "units in the smallest arm", "units needed"],
        (
            (one.days, figure(one.baseline), figure(one.deviation), f"{one.units:,}", f"{needed:,}")
            for one, needed in zip(found.rehearsals, found.needed, strict=True)
        ),
    )
    if found.days:
        print(f"It needs {_days(found.days)}. Whole weeks keep weekdays from tilting the result.\n")
    elif found.projected_days:
        days = _days(found.projected_days)
        print(f"It needs about {days}, if new units keep arriving and the variance holds.\n")
    else:
        print("No new units are arriving, so this traffic may never detect so small a lift.\n")


def _print_preferences_needed(name: str, experiment: "Experiment", power: float) -> None:
    from slatehouse.config.experiments import absolute
    from slatehouse.experiments.sizes import units_for_mean

    lead = absolute(experiment.min_effect, 0.5)
    units = units_for_mean(0.5, lead, experiment.alpha, power, ratio=0)
    print(
        f"{name}: {units:,} units with a preference, to tell a share of {0.5 + lead:g} from 0.5.\n"
    )


def _days(count: int) -> str:
    return f"{count:,} day{'s' * (count != 1)}"
