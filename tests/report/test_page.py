"""The report in a real browser, with hostile text in every place that a user's text can reach."""

import shutil

import dagster as dg
import polars as pl
import pytest

from slatehouse.cli.evaluate import evaluate
from slatehouse.cli.report import report
from slatehouse.cli.run import run_project
from slatehouse.errors import UserError
from slatehouse.evaluation.sweep import run_sweep
from slatehouse.pipelines.build import build_definitions
from slatehouse.pipelines.home import dagster_home
from slatehouse.project import Project
from slatehouse.report.page import choose_release, write_report
from tests.evaluation.support import CUTOFF, SPEC, value, write_small_project

HOSTILE = "</text><script>alert(1)</script><b id=planted>{{7*7}}"
OVERRIDES = ["scoring.scorer=weighted", "evaluation.baselines=['popularity']"]
# The weighted scorer needs no ranker, so none is fitted.
OVERRIDES += ["ranker.min_slates=1000000"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    write_small_project(folder)
    items = pl.read_parquet(folder / "items.parquet")
    items = items.with_columns(title=HOSTILE + items["title"], category=HOSTILE + items["category"])
    items.write_parquet(folder / "items.parquet")
    users = pl.read_parquet(folder / "logs").select("user_id").unique()
    users.with_columns(plan=pl.lit(HOSTILE)).write_parquet(folder / "users.parquet")
    with (folder / "slatehouse.toml").open("a") as settings:
        settings.write('[users]\npath = "users.parquet"\n[evaluation]\nuser_columns = ["plan"]\n')
    project, _ = run_project(folder, OVERRIDES, CUTOFF.isoformat())
    evaluate(str(project.lake.live_file), CUTOFF.isoformat(), HOSTILE, OVERRIDES, folder)
    configs = {f"selection.diversity={n}": {"selection.diversity": n} for n in (0, 0.5)}
    run_sweep(project.lake, HOSTILE, configs, [SPEC.start + (CUTOFF - SPEC.start) / 2, CUTOFF])
    return project


@pytest.fixture(scope="module")
def page_file(project):
    report(folder=project.root)
    (path,) = (project.root / "reports").iterdir()
    return path


def test_the_page_opens_offline_with_no_error_and_keeps_text_as_text(
    project, page_file, browser_page
):
    page, problems, requests = browser_page, [], []
    page.context.set_offline(True)
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda problem: problems.append(problem))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(page_file.as_uri())
    assert (problems, requests) == ([], [page_file.as_uri()])
    assert page.locator("script, #planted").count() == 0
    assert page.locator("h2").evaluate_all("headings => headings.map(h => h.id)") == [
        *("verdict", "matrix", "segments", "funnel", "frontiers"),
        *("feedback", "monitors", "samples", "time", "limits"),
    ]
    assert page.locator(".sample li").first.inner_text().startswith(HOSTILE)
    assert page.locator("svg text", has_text="</text><script>").count() >= 2
    assert page.locator("th", has_text=HOSTILE).count() >= 2
    metrics = project.lake.open(["eval_metrics"]).select("from eval_metrics")
    auc = value(metrics, "auc", protocol="slate", config="main")
    assert f"{auc:.3f}" in page.locator("tr", has_text="AUC within slates").inner_text()


def test_the_dagster_ui_links_the_page_and_can_make_it(project, page_file):
    def linked(instance):
        event = instance.get_latest_materialization_event(dg.AssetKey("report"))
        return event.asset_materialization.metadata["report"].value

    with dg.DagsterInstance.from_config(str(dagster_home(project))) as instance:
        assert linked(instance) == page_file.as_uri()
    page_file.unlink()
    definitions = build_definitions(project)
    with dg.DagsterInstance.ephemeral() as instance:
        job = definitions.resolve_implicit_global_asset_job_def()
        job.execute_in_process(instance=instance, asset_selection=[dg.AssetKey("report")])
        assert linked(instance) == page_file.as_uri()
    assert page_file.exists()


def test_a_release_that_is_not_evaluated_says_so(project, tmp_path):
    ignored = shutil.ignore_patterns("eval_*", "sweep*", "monitors")
    bare = Project.load(shutil.copytree(project.root, tmp_path / "copy", ignore=ignored))
    page = write_report(bare, choose_release(bare.lake)).read_text()
    assert "Not evaluated yet" in page
    assert "Sample lists" in page


def test_bad_requests_are_refused(project):
    with pytest.raises(UserError, match="not a published release"):
        report(release="../x", folder=project.root)
    with pytest.raises(UserError, match=r"must end in \.html"):
        report(output=project.root / "slatehouse.toml", folder=project.root)
