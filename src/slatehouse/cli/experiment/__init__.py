"""`slatehouse experiment`."""

import typer

from slatehouse.cli.experiment.analyse import analyse
from slatehouse.cli.experiment.plan import plan
from slatehouse.cli.experiment.register import register

experiment = typer.Typer(
    help="Plan, register and analyse online experiments.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
experiment.command()(plan)
experiment.command()(register)
experiment.command()(analyse)
