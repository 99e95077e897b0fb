"""Renders a release's page."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from slatehouse.errors import UserError
from slatehouse.evaluation import summary
from slatehouse.lake.files import replacing
from slatehouse.lake.records import ReleaseRecord
from slatehouse.lake.store import Lake
from slatehouse.project import Project
from slatehouse.report.charts import svg
from slatehouse.report.experiments import experiment_sections
from slatehouse.report.feedback import feedback_section
from slatehouse.report.sections import Sections


def choose_release(lake: Lake, release_id: str | None = None) -> ReleaseRecord:
    """By default the newest that has been evaluated, or with none, the newest."""
    published = {record.release_id: record for record in lake.published()}
    if not published:
        raise UserError("No release is published yet. Build one with `slatehouse run`.")
    if release_id is None:
        evaluated = lake.open(["eval_periods"]).select("from eval_periods")["release_id"]
        release_id = max(evaluated, default=max(published))
    if release_id not in published:
        raise UserError(f"{release_id} is not a published release. The newest is {max(published)}.")
    return published[release_id]


def write_report(project: Project, record: ReleaseRecord, path: Path | None = None) -> Path:
    path = path or project.root / "reports" / f"{record.release_id}.html"
    templates = Environment(
        loader=PackageLoader("slatehouse.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # Vega escapes the text that it draws.
    templates.filters["svg"] = lambda chart: Markup(svg(chart))
    page = templates.get_template("page.html").render(
        report=Sections(project.lake, record),
        experiments=experiment_sections(project.lake),
        feedback=feedback_section(project.lake, record),
        record=record,
        is_live=project.lake.live_release_id() == record.release_id,
        zone=project.settings.zone,
        words=summary,
    )
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8")
    return path.resolve()
