"""The nightly evaluation, sweeps and outside lists on a small simulated project."""

import hashlib
import re
import shutil
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from slatehouse.cli.evaluate import evaluate
from slatehouse.cli.run import run_project
from slatehouse.cli.sweep import sweep
from slatehouse.cli.verdict import print_evaluation
from slatehouse.evaluation.metrics import METRICS
from slatehouse.evaluation.releases import evaluate_releases
from slatehouse.ingest.run import ingest
from slatehouse.lake.release import Release
from slatehouse.night import Night
from slatehouse.project import Project
from slatehouse.recommend import build as build_module
from tests.evaluation.support import CUTOFF, trec_eval, value, write_small_project

CONFIGS = {"main", "random", "popularity", "recency", "content", "als"}
AS_OF = CUTOFF.isoformat()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    write_small_project(folder)
    return run_project(folder, as_of=AS_OF)[0]


@pytest.fixture
def copy(project, tmp_path):
    return shutil.copytree(project.root, tmp_path / "copy")


def table(project, name):
    return project.lake.open([name]).select(f"from {name} order by all")


def files_of(folder):
    paths = (folder / "data_lake").rglob("*.parquet")
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in paths}


def evaluate_again(folder, overrides=()):
    project = Project.load(folder, overrides)
    ingest(project)
    release = Release.at(project.lake, CUTOFF + timedelta(days=1))
    return evaluate_releases(Night(project, release, "run"))


def lists_by_user(rows):
    return dict(rows.group_by("user_id").agg("item_id").iter_rows())


def test_every_configuration_gets_the_whole_suite(project):
    suites = table(project, "eval_metrics").group_by("config", "protocol").agg("metric")
    assert {(config, protocol): set(names) for config, protocol, names in suites.iter_rows()} == {
        (config, protocol): set(METRICS) - ({"auc"} if protocol == "catalogue" else set())
        for config in CONFIGS
        for protocol in ("catalogue", "slate", "random")
    }


def test_catalogue_scores_match_trec_eval_on_the_raw_logs(project):
    clicks = pl.read_parquet(project.root / "logs").filter("clicked")
    firsts = clicks.group_by("user_id", "item_id").agg(pl.min("shown_at"))
    relevant = lists_by_user(firsts.filter(pl.col("shown_at") >= CUTOFF))
    lists = lists_by_user(table(project, "recommendations").sort("rank"))
    fallback = table(project, "fallback_recommendations")["item_id"].to_list()
    assert relevant.keys() - lists.keys()
    scores = {
        user: {item: -float(rank) for rank, item in enumerate(lists.get(user, fallback))}
        for user in relevant
    }
    metrics = table(project, "eval_metrics")
    for metric, theirs in trec_eval(relevant, scores, 10).items():
        assert value(metrics, metric, 10, config="main") == pytest.approx(np.mean(theirs), abs=1e-9)


def test_slate_scores_hold_every_later_impression_and_give_the_auc(project):
    later = pl.read_parquet(project.root / "logs").filter(pl.col("shown_at") >= CUTOFF)
    scores = table(project, "slate_scores")
    assert dict(scores.group_by("config").len().iter_rows()) == dict.fromkeys(CONFIGS, len(later))
    aucs = [
        roc_auc_score(slate["clicked"], slate["score"])
        for slate in scores.filter(config="popularity").partition_by("slate_id")
        if slate["clicked"].n_unique() == 2
    ]
    ours = value(table(project, "eval_metrics"), "auc", protocol="slate", config="popularity")
    assert ours == pytest.approx(np.mean(aucs), abs=1e-9)


def test_the_funnel_narrows_to_the_published_recall(project):
    rows = table(project, "eval_funnel")
    stages, sources = rows.drop_nulls("step"), rows.drop_nulls("source")
    assert stages["recall"].is_sorted(descending=True)
    assert stages["recall"][0] == pytest.approx(1)
    recall = value(table(project, "eval_metrics"), "recall", 20, config="main")
    assert stages["recall"][-1] == pytest.approx(recall)
    assert stages.filter(stage="published")["lost"].item() > 0
    retrieved = stages.filter(stage="retrieved")["recall"].item()
    assert sources["added"].sum() < retrieved < sources["recall"].sum()


def test_more_probes_reach_exact_search(project):
    rows = table(project, "eval_ann")
    inverted, exact = rows.filter(search="ivf"), rows.filter(search="exact")
    assert inverted["recall"].is_sorted()
    assert inverted["recall"][0] < inverted["recall"][-1] == 1
    assert inverted["ndcg"][-1] == pytest.approx(exact["ndcg"].item())
    assert rows["is_knee"].sum() == 1


def test_a_release_is_scored_again_only_when_its_period_changes(project, copy):
    assert evaluate_again(copy) == []
    day = copy / "logs" / "day-004.parquet"
    late = pl.read_parquet(day).head(10).with_columns(slate_id=pl.lit("late"))
    late.write_parquet(day.with_stem("late"))
    assert len(evaluate_again(copy)) == 1
    assert evaluate_again(copy) == []
    before, after = (len(table(p, "slate_scores")) for p in (project, Project.load(copy)))
    assert after == before + 10 * len(CONFIGS)


def test_scores_repeat_exactly_under_the_settings_that_built_the_release(project, copy):
    changed = [
        "lists.size=3",
        "scoring.scorer=weighted",
        "seed=5",
        "evaluation.coverage_margin=0.1",
    ]
    assert len(evaluate_again(copy, changed)) == 1
    for name in ("eval_metrics", "eval_funnel", "slate_scores"):
        assert table(Project.load(copy), name).equals(table(project, name))


def test_the_verdict_compares_the_newest_evaluation_with_popularity(project, capsys):
    print_evaluation(project.lake, CUTOFF - timedelta(days=1))
    assert "Not evaluated yet" in capsys.readouterr().out
    print_evaluation(project.lake, CUTOFF + timedelta(days=1))
    auc = value(table(project, "eval_metrics"), "auc", protocol="slate", config="popularity")
    assert re.search(rf"AUC within slates +0\.\d+ +{auc:.3f} ", capsys.readouterr().out)


def test_our_own_lists_score_the_same_from_outside(project, copy, capsys):
    table(project, "recommendations").write_csv(copy / "lists.csv")
    evaluate(str(copy / "lists.csv"), AS_OF, "it's <ours>", folder=copy)
    rows = table(Project.load(copy), "eval_comparisons").filter(config="it's <ours>")
    assert set(rows["baseline"]) == CONFIGS
    assert (rows.filter(baseline="main", segment="returning_users")["difference"] == 0).all()
    assert "nDCG@10 over the catalogue" in capsys.readouterr().out


def test_a_sweep_confirms_later_reuses_models_and_leaves_releases_alone(copy, capsys, monkeypatch):
    fits, fit_ranker = [], build_module.fit_ranker
    monkeypatch.setattr(build_module, "fit_ranker", lambda *a: fits.append(1) or fit_ranker(*a))
    before = files_of(copy)
    overrides = ["sweep.cutoffs=2", "evaluation.baselines=['popularity']"]
    sweep(grid=["lists.size=1,10"], overrides=overrides, folder=copy)
    assert len(fits) == 2
    after = files_of(copy)
    assert before.items() <= after.items()
    assert all("sweep=" in path.parent.name for path in after.keys() - before.keys())

    project = Project.load(copy)
    (record,) = table(project, "sweeps").to_dicts()
    assert (record["primary_metric"], record["primary_k"]) == ("ndcg", 10)
    assert record["winner"] == "lists.size=10"
    cutoffs = dict(table(project, "sweep_metrics").select("role", "cutoff").unique().iter_rows())
    assert cutoffs == {"choose": CUTOFF - timedelta(days=1), "confirm": CUTOFF}
    summary = table(project, "sweep_summary")
    assert summary.filter(config="lists.size=1")["verdict"].item() == "worse"
    assert "Winner: lists.size=10." in capsys.readouterr().out


def test_the_documented_queries_run(project):
    page = (Path(__file__).parents[2] / "docs" / "queries.md").read_text()
    queries, database = re.findall(r"```sql\n(.*?)```", page, re.S), project.lake.open()
    answered = [len(database.select(query)) > 0 for query in queries]
    # Those on sweeps and on flags may have nothing to show.
    assert sum(answered) >= len(queries) - 3 > 5
