"""Ingest. It has no partitions, so that a year of logs is one pass."""

from collections.abc import Iterator

import dagster as dg

from slatehouse.assets.context import Slatehouse
from slatehouse.assets.declare import ROW_COUNT, table_metadata
from slatehouse.assets.previews import preview
from slatehouse.lake.tables.inputs import INPUTS, ITEMS


@dg.multi_asset(
    specs=[
        dg.AssetSpec(
            table.name,
            description=table.meaning,
            group_name="inputs",
            metadata=table_metadata(table),
        )
        for table in INPUTS
    ]
)
def ingest(
    context: dg.AssetExecutionContext, slatehouse: Slatehouse
) -> Iterator[dg.MaterializeResult[None]]:
    """Reads new files, and takes what is now blocked or expired out of the live lists."""
    from slatehouse.operations.takedowns import apply_takedowns, take_in

    lake = slatehouse.project.lake
    with slatehouse.attempt(context):
        try:
            summary = take_in(slatehouse.project)
        finally:
            apply_takedowns(slatehouse.project)
    keys = {key.path[-1]: key for key in context.selected_asset_keys}
    for table in INPUTS:
        metadata = {ROW_COUNT: summary.rows.get(table.name, 0)}
        shown = preview(lake, table, lake.files(table)) if table is ITEMS else {}
        yield dg.MaterializeResult(asset_key=keys[table.name], metadata=metadata | shown)
