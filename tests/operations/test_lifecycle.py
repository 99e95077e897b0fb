"""Refreshing and forgetting, on a project with real models."""

import shutil
from datetime import timedelta

import dagster as dg
import numpy as np
import polars as pl
import pytest

from slatehouse.assets.operations import REFRESH_STAGES
from slatehouse.cli.export import export
from slatehouse.cli.forget import forget
from slatehouse.errors import GateError, UserError
from slatehouse.ingest.run import ingest
from slatehouse.lake.release import Release
from slatehouse.models import snapshot
from slatehouse.operations.refresh import Refresh
from slatehouse.operations.status import status_of
from slatehouse.pipelines.launch import launcher_for
from slatehouse.project import Project
from slatehouse.recommend import shards
from slatehouse.recommend.build import Build
from slatehouse.recommend.explain import Explanation
from slatehouse.report.page import write_report
from tests.gates import support
from tests.gates.support import CUTOFF, MINUTE
from tests.operations.search import files_holding
from tests.releases import lists_of
from tests.servers import live_slots

# Longer than the twelve bytes that Arrow keeps inline.
PERSON = "ada.lovelace@example.com"
INPUTS = ("impressions.parquet", "users.parquet", "events.csv")


def edit(path, change):
    change(pl.read_parquet(path)).write_parquet(path)


def add(path, rows):
    edit(path, lambda old: pl.concat([old, pl.DataFrame(rows)], how="diagonal_relaxed"))


def test_a_refresh_takes_in_items_clicks_and_blocks_and_fits_nothing(folder, monkeypatch):
    project = Project.load(folder)
    night, before = project.lake.live_record(), lists_of(live_slots(project.lake))
    blocked, clicked = before[None][0], next(i for i in before["u000001"] if i != before[None][0])
    twin = pl.read_parquet(folder / "items.parquet").filter(item_id="i000007")
    news = twin.with_columns(
        item_id=pl.lit("news"), title=pl.lit("x"), published_at=CUTOFF + MINUTE
    )
    add(folder / "items.parquet", news)
    edit(
        folder / "items.parquet",
        lambda items: items.with_columns(blocked=pl.col("item_id") == blocked),
    )
    clicks = [("u000001", clicked), *((f"new{n}", "news") for n in range(30))]
    shown = {"shown_at": CUTOFF + 2 * MINUTE, "clicked": True, "position": 1}
    rows = [{"user_id": user, "item_id": item, **shown} for user, item in clicks]
    add(folder / "impressions.parquet", rows)
    ingest(project)
    for module, name in ((snapshot, "fit_als"), (snapshot, "fit_taste")):
        monkeypatch.delattr(module, name)

    refresh = Refresh.of(project, "test", CUTOFF + 60 * MINUTE)
    assert refresh.run(REFRESH_STAGES)
    after, live = lists_of(live_slots(project.lake)), project.lake.live_record()
    assert (live.is_refresh, live.parent_id) == (True, night.release_id)
    assert {len(items) for items in after.values()} == {5} and "new0" in after
    assert not any(blocked in items for items in after.values())
    assert clicked not in after["u000001"]
    assert "news" in after[None]

    build, old = refresh.build, Build.of(Release.of(project.lake, night))
    assert np.array_equal(build.ranker.trees, old.ranker.trees)
    likeness = (
        build.content.vectors @ build.content.vectors[build.catalogue["item_id"].index_of("news")]
    )
    assert likeness[build.catalogue["item_id"].index_of("i000007")] > 0.8
    saved = Release.of(project.lake, live)
    assert len(Explanation(saved, Build.of(saved), "new0").listed()) == 5

    # It is no night: the same night does not displace it, and the next does not start from it.
    assert project.lake.published() == [night]
    assert not support.night_of(folder).publish()
    assert Release.at(project.lake, CUTOFF + timedelta(days=1)).parent_id == night.release_id
    with pytest.raises(UserError, match="after the live release"):
        Refresh.of(project, "test", CUTOFF + MINUTE)


def test_a_refresh_must_pass_the_gates(folder, monkeypatch):
    project, honest = Project.load(folder), shards.fallback_list
    before = live_slots(project.lake)
    monkeypatch.setattr(
        shards, "fallback_list", lambda build: honest(build).with_columns(item_id=pl.lit("blocked"))
    )
    with pytest.raises(GateError, match="items_are_allowed"):
        Refresh.of(project, "test").run(REFRESH_STAGES)
    assert live_slots(project.lake) == before
    status = status_of(project)
    assert status["last_night"]["status"] == "published" and status["live"]["is_stale"]
    assert "fallback_recommendations: items_are_allowed" in status["last_refresh"]["gates_failed"]


def test_a_forgotten_user_is_in_no_file_and_stays_out(tmp_path, servers):
    tables, folder = support.site_tables(), tmp_path
    for name in ("impressions", "users"):
        tables[name] = tables[name].with_columns(pl.col("user_id").replace("u000001", PERSON))
    # Slate ids are then made from the user's id.
    tables["impressions"] = tables["impressions"].drop("slate_id")
    events = ["user_id,item_id,event_at", f"{PERSON},i000001,2024-03-04", f"{PERSON},i000001,never"]
    events += [f"{PERSON},too,many,cells", "u000002,i000001,2024-03-04", "u000002,i000001,never"]
    (folder / "events.csv").write_text("\n".join([*events, ""]))
    settings = 'events.path = "events.csv"\ningest.max_rejected_share = 1\nsources.bpr = 5\n'
    support.write_project(folder, tables, support.SETTINGS + settings)
    project, lake = Project.load(folder), Project.load(folder).lake

    # A blocked night, whose gate sample names them, and then one that is published and evaluated.
    with launcher_for(project) as launcher:
        bad = pl.when(pl.col("user_id") == PERSON).then(0.0).otherwise("propensity")
        edit(folder / "impressions.parquet", lambda rows: rows.with_columns(propensity=bad))
        with pytest.raises(GateError, match=PERSON):
            launcher.night(CUTOFF)
        tables["impressions"].write_parquet(folder / "impressions.parquet")
        launcher.night(CUTOFF)
    export(["parquet", "jsonl", "csv", "postgres", "redis"], folder=folder)
    report = write_report(project, lake.live_record())
    places = {name.split("/")[-2] for name in files_holding(folder, PERSON, INPUTS) if "/" in name}
    assert {"audience", "cleaned", "exports", "rejected_rows", "runs", "users"} <= places
    assert any("check_results" in name for name in files_holding(folder, PERSON))
    assert "A user with" in report.read_text()
    release = Release.of(lake, lake.live_record())
    index = Build.of(release).audience["user_id"].index_of(PERSON)
    others = {slot for slot in live_slots(lake) if slot[1] != PERSON}
    kept = tables["impressions"].filter(pl.col("user_id") != PERSON).height

    forget([PERSON], folder)
    assert files_holding(folder, PERSON, INPUTS) == []
    assert servers.postgres_slots() == servers.redis_slots() == live_slots(lake) == others
    assert "A user with" not in report.read_text()
    build = Build.of(release)
    for vectors in (build.als.users, build.bpr.users, build.taste.users, build.taste.user_bias):
        assert not vectors[index].any() and vectors.any()
    assert len(Explanation(release, build, "u000002").listed()) == 5
    assert len(lake.open(["rejected_rows"]).select("from rejected_rows")) == 1
    with dg.DagsterInstance.from_config(str(project.dagster_home)) as instance:
        assert all(instance.all_logs(run.run_id) for run in instance.get_runs())

    # The same rows come again under other settings, and then into a new lake.
    (folder / "events.csv").write_text("\n".join([*events, f"{PERSON},i000002,2024-03-04", ""]))
    counts = {"impressions": kept, "events": 1, "users": 1}
    assert (
        counts.items() <= ingest(Project.load(folder, ["impressions.day_first=true"])).rows.items()
    )
    assert files_holding(folder, PERSON, INPUTS) == []
    later = support.night_of(folder, cutoff=CUTOFF + timedelta(days=1))
    assert later.release.parent_id and later.build.als.started_from is None
    shutil.rmtree(lake.root)
    assert counts.items() <= ingest(Project.load(folder)).rows.items()
    assert files_holding(folder, PERSON, INPUTS) == []
