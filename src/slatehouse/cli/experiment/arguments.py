"""Arguments that the experiment commands share."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from slatehouse.errors import UserError

if TYPE_CHECKING:
    from slatehouse.project import Project

ExperimentName = Annotated[
    str | None, typer.Argument(metavar="[NAME]", help="An experiment. Default: all of them.")
]

_EXAMPLE = """\
[experiments.more_varied]
start = {day}
horizon_days = 14
min_effect = "2%"
variants.varied = {{ selection.diversity = 0.3 }}"""


def chosen_names(project: "Project", name: str | None) -> list[str]:
    names = list(project.settings.experiments)
    if not names:
        tomorrow = datetime.now(project.settings.zone).date() + timedelta(days=1)
        example = _EXAMPLE.format(day=tomorrow)
        raise UserError(f"slatehouse.toml has no experiment. Add one such as:\n\n{example}")
    if name is not None and name not in names:
        raise UserError(f"There is no experiment {name}. The project has {', '.join(names)}.")
    return [name] if name else names


def size_option(option: str, text: str) -> float | str:
    from slatehouse.config.experiments import parse_size

    try:
        return parse_size(text)
    except ValueError as error:
        raise UserError(f"{option}: {error}.") from None
