"""Assembles the commands, and turns errors into messages and exit statuses."""

import logging
import sys

import typer

from slatehouse.cli.sql import sql
from slatehouse.errors import SlatehouseError

app = typer.Typer(
    help="Nightly recommendations from impression logs, with gates and an honest evaluation.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.callback()(lambda: None)
app.command()(sql)


def main() -> None:
    progress = logging.getLogger("slatehouse")
    progress.addHandler(logging.StreamHandler(sys.stderr))
    progress.setLevel(logging.INFO)
    progress.propagate = False
    try:
        app()
    except SlatehouseError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:
        print(error, file=sys.stderr)
        sys.exit(1)
