"""What every nightly asset has in common."""

import inspect
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import dagster as dg

from slatehouse.assets.context import Slatehouse
from slatehouse.lake.table import Table
from slatehouse.lake.tables import TABLES
from slatehouse.night import Night

ROW_COUNT = "dagster/row_count"
Metadata = Mapping[str, Any]

log = logging.getLogger(__name__)


def table_metadata(table: Table) -> dict[str, Any]:
    columns = [dg.TableColumn(column.name, column.type, column.meaning) for column in table.columns]
    return {"dagster/column_schema": dg.TableSchema(columns), "one_row_is": table.meaning}


@dataclass(frozen=True)
class NightlyAsset:
    """An asset that awaits its partitions, which depend on the project's time zone."""

    work: Callable[[Night], Metadata]
    group: str
    deps: Sequence[str]
    follows_publishing: bool

    def definition(self, partitions: dg.DailyPartitionsDefinition) -> dg.AssetsDefinition:
        name = self.work.__name__

        @dg.asset(
            name=name,
            group_name=self.group,
            deps=self.deps,
            description=inspect.getdoc(self.work),
            partitions_def=partitions,
            metadata=table_metadata(TABLES[name]) if name in TABLES else None,
        )
        def materialise(
            context: dg.AssetExecutionContext, slatehouse: Slatehouse
        ) -> dg.MaterializeResult[None]:
            night = slatehouse.night(context)
            metadata: dict[str, Any] = {"release_id": night.release.release_id}
            if night.release.is_published and not self.follows_publishing:
                return dg.MaterializeResult(metadata=metadata | {"unchanged": True})
            log.info("%s %s", context.partition_key, name)
            with night.stage(name):
                return dg.MaterializeResult(metadata={**metadata, **self.work(night)})

        return materialise


def nightly_asset(
    group: str, deps: Sequence[str], follows_publishing: bool = False
) -> Callable[[Callable[[Night], Metadata]], NightlyAsset]:
    """Assets before publishing are skipped for a release that is already published."""
    return lambda work: NightlyAsset(work, group, deps, follows_publishing)
