"""Takes every place where a person may be in turn."""

from collections.abc import Sequence
from dataclasses import dataclass

from slatehouse.errors import SlatehouseError
from slatehouse.operations.forgetting import history, records, rows, vectors
from slatehouse.operations.forgetting.mentions import pattern_of
from slatehouse.project import Project
from slatehouse.serving.exports import Exports


@dataclass(frozen=True)
class Erasure:
    ingested_rows: int
    built_rows: int
    releases: int
    exports: int


def forget(project: Project, user_ids: Sequence[str]) -> Erasure:
    lake, mention = project.lake, pattern_of(user_ids)
    with lake.writing():
        ingested_rows = rows.erase_inputs(project, user_ids)
        built_rows = rows.erase_built_tables(lake, user_ids)
        releases = vectors.erase_vectors(lake, user_ids)
        records.erase_gate_samples(lake, mention)
        records.erase_report_samples(project.root)
        history.erase_events(project.dagster_home, mention)
        try:
            exports = Exports(project).update()
        except SlatehouseError as error:
            raise SlatehouseError(
                f"{error}\nThey are gone from the lake, but not from that export. "
                "Run this again once it can be reached."
            ) from None
    return Erasure(ingested_rows, built_rows, releases, len(exports))
