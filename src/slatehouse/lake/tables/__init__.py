"""Every table of the lake, by name."""

from slatehouse.lake.table import Table
from slatehouse.lake.tables import evaluation, experiments, feedback, inputs, journal, release

TABLES: dict[str, Table] = {
    table.name: table
    for module in (inputs, release, evaluation, experiments, feedback, journal)
    for table in vars(module).values()
    if isinstance(table, Table)
}
