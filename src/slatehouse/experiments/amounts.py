"""Reads a column of the user's as the amounts that a metric adds up."""

from slatehouse.errors import UserError
from slatehouse.ingest.parquet import column_types
from slatehouse.ingest.values import read_column
from slatehouse.lake.database import Database, quote_name
from slatehouse.lake.table import Column

# Amounts are summed as decimals, which are exact in any order, and must fit them.
LARGEST_AMOUNT = 1e18


def require_column(database: Database, view: str, column: str) -> str:
    """The column's type."""
    types = column_types(database, f"from {view}")
    if column not in types:
        rows = view.replace("_", " ")
        raise UserError(f"The {rows} have no column {column}. They have {', '.join(types)}.")
    return types[column]


def amount_of(database: Database, view: str, column: str) -> str:
    """An expression over `view`: the number, 1 for true, 0 for false, or null for a blank."""
    source, kind = quote_name(column), require_column(database, view, column)
    number = read_column(Column(column, "double", ""), source, kind, None)
    flag = read_column(Column(column, "boolean", ""), source, kind, None)
    amount = f"coalesce({number.value}, ({flag.value})::double)"
    ((count, example),) = database.connection.execute(
        f"select count(*), min({source}::varchar) from {view} "
        f"where {number.is_given} and (abs({amount}) < {LARGEST_AMOUNT}) is not true"
    ).fetchall()
    if count:
        raise UserError(
            f"{column} must hold numbers or true and false, but {count:,} rows hold "
            f"something else, such as {example[:60]!r}."
        )
    return amount
