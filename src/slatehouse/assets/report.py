"""The HTML report. It is outside the nightly job, which has no need to draw charts."""

from pathlib import Path

import dagster as dg
from pydantic import Field

from slatehouse.assets.context import Slatehouse


class ReportConfig(dg.Config):
    release_id: str | None = Field(default=None, description="Unset: the newest evaluated.")


def report_metadata(release_id: str, path: Path) -> dict[str, dg.MetadataValue[str] | str]:
    return {
        "release_id": release_id,
        "report": dg.MetadataValue.url(path.as_uri()),
        "path": dg.MetadataValue.path(path),
    }


@dg.asset(group_name="evaluation", deps=["eval_metrics", "monitors"])
def report(config: ReportConfig, slatehouse: Slatehouse) -> dg.MaterializeResult[None]:
    """One self-contained HTML page about a release."""
    from slatehouse.report.page import choose_release, write_report

    record = choose_release(slatehouse.project.lake, config.release_id)
    path = write_report(slatehouse.project, record)
    return dg.MaterializeResult(metadata=report_metadata(record.release_id, path))
