"""Ingest. It has no partitions, so that a year of logs is one pass."""

from collections.abc import Iterator

import dagster as dg

from slatehouse.assets.context import Slatehouse
from slatehouse.assets.declare import ROW_COUNT, table_metadata
from slatehouse.lake.tables.inputs import EVENTS, IMPRESSIONS, ITEMS, USERS

INPUT_TABLES = (IMPRESSIONS, EVENTS, ITEMS, USERS)


@dg.multi_asset(
    specs=[
        dg.AssetSpec(
            table.name,
            description=table.meaning,
            group_name="inputs",
            metadata=table_metadata(table),
        )
        for table in INPUT_TABLES
    ]
)
def ingest(slatehouse: Slatehouse) -> Iterator[dg.MaterializeResult[None]]:
    from slatehouse.ingest.run import ingest as ingest_files

    summary = ingest_files(slatehouse.project)
    for table in INPUT_TABLES:
        rows = summary.rows.get(table.name, 0)
        yield dg.MaterializeResult(asset_key=table.name, metadata={ROW_COUNT: rows})
