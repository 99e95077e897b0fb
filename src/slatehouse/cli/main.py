"""Assembles the commands, and turns errors into messages and exit statuses."""

import logging
import sys

import typer

from slatehouse.cli.audit import audit
from slatehouse.cli.demo import demo
from slatehouse.cli.estimate import estimate
from slatehouse.cli.evaluate import evaluate
from slatehouse.cli.experiment import experiment
from slatehouse.cli.explain import explain
from slatehouse.cli.export import export
from slatehouse.cli.forget import forget
from slatehouse.cli.init import init
from slatehouse.cli.output import plain
from slatehouse.cli.refresh import refresh
from slatehouse.cli.report import report
from slatehouse.cli.rollback import rollback
from slatehouse.cli.run import run
from slatehouse.cli.simulate import simulate
from slatehouse.cli.sql import sql
from slatehouse.cli.status import status
from slatehouse.cli.sweep import sweep
from slatehouse.cli.ui import ui
from slatehouse.errors import SlatehouseError, causes_of

app = typer.Typer(
    help="Nightly recommendations from impression logs, with gates and an honest evaluation.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(demo)
app.command()(init)
app.command()(run)
app.command()(refresh)
app.command()(status)
app.command()(export)
app.command()(rollback)
app.command()(forget)
app.command()(sql)
app.command()(ui)
app.command()(explain)
app.command()(audit)
app.command()(evaluate)
app.command()(estimate)
app.command()(sweep)
app.command()(report)
app.command()(simulate)
app.add_typer(experiment, name="experiment")


def main() -> None:
    progress = logging.getLogger("slatehouse")
    progress.addHandler(logging.StreamHandler(sys.stderr))
    progress.setLevel(logging.INFO)
    progress.propagate = False
    try:
        app()
    except SlatehouseError as error:
        print(*map(plain, str(error).split("\n")), sep="\n", file=sys.stderr)
        sys.exit(error.exit_status)
    except Exception as error:
        if not (cause := _machine_failure(error)):
            raise
        print(cause, file=sys.stderr)
        sys.exit(1)


def _machine_failure(error: BaseException) -> str | None:
    """What the machine failed to do behind an error, such as write to a full disk."""
    import sqlite3

    import duckdb

    kinds = (OSError, duckdb.IOException, sqlite3.OperationalError)
    for cause in causes_of(error):
        if isinstance(cause, duckdb.OutOfMemoryException):
            return "A query ran out of memory or of disk to spill to. Raise compute.memory_gb."
        if isinstance(cause, kinds):
            return plain(cause)
    return None
