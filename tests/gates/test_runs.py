"""Whole runs of the command line: blocked, killed, out of disk, at once and repeated."""

import queue
import random
import subprocess
import sys
import time
import uuid
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import dagster as dg
import duckdb
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from slatehouse.errors import GateError
from slatehouse.lake.table import Scope
from slatehouse.lake.tables import TABLES
from slatehouse.models import training
from slatehouse.pipelines.home import dagster_home
from slatehouse.pipelines.launch import Launcher
from slatehouse.project import Project
from tests.gates import support
from tests.gates.processes import Command
from tests.gates.support import CUTOFF, IS_THOROUGH, copy_project

DATA_TABLES = [name for name, table in TABLES.items() if table.scope is not Scope.JOURNAL]


def run(folder, **options):
    return Command("run", "--as-of", CUTOFF.isoformat(), "--project", folder, **options)


def live_bytes(folder):
    return (folder / "data_lake" / "live_recommendations.parquet").read_bytes()


def tables_of(folder):
    database = Project.load(folder).lake.open()
    names = (*DATA_TABLES, "live_recommendations")
    measured = "columns(lambda name: name != 'seconds')"
    return {name: database.select(f"select {measured} from {name} order by all") for name in names}


def assert_same(tables, others):
    for name, rows in tables.items():
        assert_frame_equal(rows, others[name], rel_tol=1e-6, abs_tol=1e-9)


@pytest.fixture(scope="module")
def yesterday(tmp_path_factory):
    """A project with last night's release live, and new logs waiting to be ingested."""
    tables, cutoff = support.site_tables(), CUTOFF - timedelta(days=1)
    old = tables | {"impressions": tables["impressions"].filter(pl.col("shown_at") < cutoff)}
    folder = support.write_project(tmp_path_factory.mktemp("yesterday"), old)
    night = support.materialise(support.night_of(folder, "ranker.min_slates=9999", cutoff=cutoff))
    assert support.failures(night) == {}
    assert night.publish()
    tables["impressions"].write_parquet(folder / "impressions.parquet")
    return folder


@dataclass
class Undisturbed:
    folder: Path
    tables: dict
    seconds: float


@pytest.fixture(scope="module")
def undisturbed(yesterday, tmp_path_factory):
    folder = copy_project(yesterday, tmp_path_factory.mktemp("undisturbed"))
    command, started = run(folder), time.monotonic()
    assert command.wait() == 0, command.printed
    return Undisturbed(folder, tables_of(folder), time.monotonic() - started)


def assert_live_is_whole(folder, yesterday, undisturbed):
    """It is the old release or the new one, and that release's tables are all in view."""
    lake = Project.load(folder).lake
    database = lake.open(["live_recommendations", "recommendations"])
    live = database.select("from live_recommendations order by all")
    if live_bytes(folder) != live_bytes(yesterday):
        assert_frame_equal(live, undisturbed.tables["live_recommendations"])
    query = "from recommendations where release_id = $live order by all"
    assert_frame_equal(live, database.select(query, live=lake.live_release_id()))


def assert_recovers(folder, undisturbed):
    command = run(folder)
    assert command.wait() == 0, command.printed
    assert_same(tables_of(folder), undisturbed.tables)


def test_a_fault_is_named_in_the_error_and_in_dagster_and_nothing_is_published(
    yesterday, tmp_path, monkeypatch
):
    folder, honest = copy_project(yesterday, tmp_path), training.ranker_pool

    def with_unshown_negative(snapshot):
        pool = honest(snapshot)
        return pl.concat([pool, pool.filter(label=0).head(1).with_columns(item_id=pl.lit("adult"))])

    monkeypatch.setattr(training, "ranker_pool", with_unshown_negative)
    with dg.DagsterInstance.ephemeral() as instance:
        with pytest.raises(GateError, match=r"(?s)items_were_shown: 1 offending row.*adult"):
            Launcher(Project.load(folder), [], instance).night(CUTOFF)
        (record,) = instance.get_runs()
        events = instance.all_logs(record.run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    checks = [event.dagster_event.event_specific_data for event in events]
    (failed,) = (check for check in checks if not check.passed)
    assert (failed.check_name, failed.metadata["offending_count"].value) == ("items_were_shown", 1)
    assert "adult" in str(failed.metadata["failures"].value)
    assert record.is_failure
    assert live_bytes(folder) == live_bytes(yesterday)
    assert len(Project.load(folder).lake.published()) == 1


def test_a_blocked_run_exits_with_1_and_no_traceback(tmp_path):
    (tmp_path / "log.csv").write_text("user_id,item_id,shown_at,propensity\nu,i,2024-03-04,0\n")
    (tmp_path / "slatehouse.toml").write_text('impressions.path = "log.csv"')
    command = run(tmp_path)
    assert command.wait() == 1
    assert "logged_propensities_are_chances: 1 offending row" in command.printed
    assert "Traceback" not in command.printed


def test_kills_and_a_failed_write_leave_the_live_release_whole(yesterday, undisturbed, tmp_path):
    folder = copy_project(yesterday, tmp_path)
    assert run(folder).wait(0.1 * undisturbed.seconds) == -9
    assert_live_is_whole(folder, yesterday, undisturbed)
    # No file may outgrow the limit, so a write fails part-way, as it would on a full disk.
    limited = run(folder, max_file_bytes=200_000)
    assert limited.wait() == 1
    assert "Traceback" not in limited.printed
    assert live_bytes(folder) == live_bytes(yesterday)
    for share in (0.35, 0.7):
        run(folder).wait(share * undisturbed.seconds)
        assert_live_is_whole(folder, yesterday, undisturbed)
    assert_recovers(folder, undisturbed)


@pytest.mark.skipif(not IS_THOROUGH, reason="set SLATEHOUSE_THOROUGH=1")
@pytest.mark.parametrize("moment", range(30))
def test_a_kill_at_a_random_moment(yesterday, undisturbed, tmp_path, moment):
    """One moment in each thirtieth of a run, and an earlier one if this run proves faster."""
    seconds = undisturbed.seconds * (moment + random.Random(moment).random()) / 30
    while run(folder := copy_project(yesterday, tmp_path / f"{seconds}")).wait(seconds) != -9:
        seconds *= 0.9
    assert_live_is_whole(folder, yesterday, undisturbed)
    assert_recovers(folder, undisturbed)


@pytest.mark.skipif(not IS_THOROUGH, reason="set SLATEHOUSE_THOROUGH=1")
@pytest.mark.parametrize("share", [0.02, 0.2, 0.4, 0.6, 0.8, 0.95])
def test_a_full_disk(yesterday, undisturbed, tmp_path, share):
    """The disk has room for this share of what the run adds."""
    if subprocess.run(["mount", "-t", "tmpfs", "tmpfs", tmp_path], check=False).returncode:
        pytest.skip("mounting a small disk needs root")
    try:
        folder = copy_project(yesterday, tmp_path)
        before, after = (
            sum(path.stat().st_blocks * 512 for path in project.rglob("*") if path.is_file())
            for project in (folder, undisturbed.folder)
        )
        size = int(before + share * (after - before))
        subprocess.run(["mount", "-o", f"remount,size={size}", tmp_path], check=True)
        command = run(folder)
        assert command.wait() == 1
        assert "Traceback" not in command.printed
        subprocess.run(["mount", "-o", "remount,size=200m", tmp_path], check=True)
        assert_live_is_whole(folder, yesterday, undisturbed)
        assert_recovers(folder, undisturbed)
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_two_runs_and_an_open_sql_client_do_not_disturb_each_other(
    yesterday, undisturbed, tmp_path
):
    folder = copy_project(yesterday, tmp_path)
    live = Project.load(folder).lake.live_file
    with duckdb.connect() as client, live.open("rb") as being_read:
        client.read_parquet(str(live)).create_view("live")
        cursor = client.execute("select distinct release_id from live")
        commands = [run(folder), run(folder)]
        assert [command.wait() for command in commands] == [0, 0]
        assert being_read.read() == live_bytes(yesterday)
        assert cursor.fetchall() == [(Project.load(yesterday).lake.live_release_id(),)]
        after = client.execute("select distinct release_id from live").fetchall()
    assert after == [(Project.load(undisturbed.folder).lake.live_release_id(),)]
    assert any("Another run is writing" in command.printed for command in commands)
    assert_same(tables_of(folder), undisturbed.tables)


def test_running_again_changes_nothing(undisturbed):
    def stamps():
        paths = (undisturbed.folder / "data_lake").rglob("*.parquet")
        return {p: p.stat().st_mtime_ns for p in paths if "stage_timings" not in p.parts}

    before = stamps()
    assert run(undisturbed.folder).wait() == 0
    assert stamps() == before


def test_the_ui_can_follow_a_run_that_keeps_its_event_log_open(project_folder):
    home, heard = str(dagster_home(Project.load(project_folder))), queue.Queue()
    with dg.DagsterInstance.from_config(home) as writer, dg.DagsterInstance.from_config(home) as ui:
        run_id = str(uuid.uuid4())
        ui.watch_event_logs(run_id, None, lambda event, _: heard.put(event))
        for message in ("first", "second", "third"):
            writer.report_engine_event(message, job_name="nightly", run_id=run_id)
            assert message in heard.get(timeout=10).dagster_event.message


def test_loading_the_definitions_imports_no_heavy_library(tmp_path):
    script = "import sys, slatehouse.definitions; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert not {"great_expectations", "numba", "faiss"} & set(loaded.split())
