"""`slatehouse sql`."""

import re
import sys
from itertools import chain, islice
from typing import Annotated

import typer

from slatehouse.cli.options import HERE, ProjectFolder
from slatehouse.cli.output import print_csv, print_json, print_table
from slatehouse.errors import UserError

MAX_TABLE_ROWS = 1000


def sql(
    query: Annotated[str, typer.Argument(help="DuckDB SQL. Try: show tables")],
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON array.")] = False,
    folder: ProjectFolder = HERE,
) -> None:
    """Query the lake's tables by their bare names."""
    import duckdb

    from slatehouse.lake.store import LIVE_TABLES
    from slatehouse.lake.tables import TABLES
    from slatehouse.lake.views import VIEWS
    from slatehouse.project import Project

    if as_csv and as_json:
        raise UserError("Choose --csv or --json, not both.")
    # Opening a table reads all its files' footers, so a query that names some opens only those.
    words = set(re.findall(r"\w+", query.lower()))
    every_table = [*TABLES, *LIVE_TABLES, *VIEWS]
    named = [name for name in every_table if name in words]
    database = Project.load(folder).lake.open(named or every_table)
    try:
        result = database.connection.execute(query)
        if result is None or not result.description:
            raise UserError("The query is empty.")
        columns = [column[0] for column in result.description]
        rows = chain.from_iterable(iter(lambda: result.fetchmany(10_000), []))
        if as_csv:
            print_csv(columns, rows)
        elif as_json:
            print_json(columns, rows)
        else:
            print_table(columns, islice(rows, MAX_TABLE_ROWS))
            if next(rows, None) is not None:
                print(f"First {MAX_TABLE_ROWS} rows; --csv or --json gives all.", file=sys.stderr)
    except duckdb.Error as error:
        raise UserError(str(error)) from None
