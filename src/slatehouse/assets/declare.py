"""What every nightly asset has in common."""

import inspect
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import dagster as dg

from slatehouse.assets.context import Slatehouse
from slatehouse.assets.previews import ROW_COUNT as ROW_COUNT
from slatehouse.assets.previews import preview
from slatehouse.days import day_of
from slatehouse.lake.store import LIVE_TABLES
from slatehouse.lake.table import Scope, Table
from slatehouse.lake.tables import TABLES
from slatehouse.night import Night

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
    goes_last: bool

    def definition(self, partitions: dg.DailyPartitionsDefinition) -> dg.AssetsDefinition:
        name = self.work.__name__
        table = (TABLES | LIVE_TABLES).get(name)

        @dg.asset(
            name=name,
            group_name=self.group,
            deps=self.deps,
            description=inspect.getdoc(self.work),
            partitions_def=partitions,
            op_tags={"dagster/priority": -int(self.goes_last)},
            metadata=table_metadata(table) if table else None,
        )
        def materialise(
            context: dg.AssetExecutionContext, slatehouse: Slatehouse
        ) -> dg.MaterializeResult[None]:
            with slatehouse.attempt(context):
                return dg.MaterializeResult(metadata=self._run(slatehouse.night(context)))

        return materialise

    def _run(self, night: Night) -> dict[str, Any]:
        name, release = self.work.__name__, night.release
        metadata: dict[str, Any] = {"release_id": release.release_id}
        if release.is_published and not self.follows_publishing:
            return metadata | {"unchanged": True}
        log.info("%s %s", day_of(release.cutoff, night.project.settings.zone), name)
        with night.stage(name):
            metadata |= self.work(night)
        lake = release.lake
        if name in LIVE_TABLES and lake.live_files[name].exists():
            metadata |= preview(lake, LIVE_TABLES[name], [lake.live_files[name]])
        elif table := TABLES.get(name):
            paths = lake.files(table) if table.scope is Scope.LAKE else release.files(table)
            metadata |= preview(lake, table, paths)
        return metadata


def nightly_asset(
    group: str, deps: Sequence[str], follows_publishing: bool = False, goes_last: bool = False
) -> Callable[[Callable[[Night], Metadata]], NightlyAsset]:
    """Assets before publishing are skipped for a release that is already published.

    One that `goes_last` waits until no other step can run.
    """
    return lambda work: NightlyAsset(work, group, deps, follows_publishing, goes_last)
