"""Retries, notices and triggers, through Dagster but with no model fitted."""

import errno
import json
import os
import re
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import dagster as dg
import pytest

from slatehouse.errors import GateError, PassingError, UserError
from slatehouse.operations.faults import may_pass
from slatehouse.operations.refresh import Refresh
from slatehouse.pipelines.build import build_definitions
from slatehouse.pipelines.launch import Launcher
from slatehouse.serving import exports
from tests.releases import lists_of, project_in, publish
from tests.servers import live_slots

SETTINGS = """
impressions.path = "log.csv"
items.path = "items.csv"
export.to = ["redis"]
schedule = { retries = 1, retry_seconds = 0 }
"""
LISTS = {"u": ["a", "b"], None: ["b"]}
LOG = "user_id,item_id,shown_at\nu,a,2024-03-01\n"


@pytest.fixture
def instance():
    with dg.DagsterInstance.ephemeral() as instance:
        yield instance


@pytest.fixture
def project(tmp_path):
    (tmp_path / "log.csv").write_text(LOG)
    (tmp_path / "items.csv").write_text("item_id,blocked\na,true\nb,false\n")
    project = project_in(tmp_path, SETTINGS)
    publish(project, 1, LISTS)
    return project


@pytest.fixture
def notices(monkeypatch):
    received = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        monkeypatch.setenv("SLATEHOUSE_WEBHOOK_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield received
        server.shutdown()


def retries(instance):
    run_id = instance.get_runs(limit=1)[0].run_id
    return len(instance.all_logs(run_id, dg.DagsterEventType.STEP_UP_FOR_RETRY))


def test_a_passing_fault_is_retried_and_reported_only_if_it_lasts(
    project, instance, notices, monkeypatch
):
    # The ingest step tries first, and only warns. Then the export step has two tries.
    outcomes = iter([False, False, False, False, False, True])

    def write_to_server(*_):
        if not next(outcomes):
            raise PassingError("No answer.")

    monkeypatch.setattr(exports, "write_to_server", write_to_server)
    with pytest.raises(PassingError):
        Launcher(project, [], instance).takedowns()
    assert [notice["failure"]["steps"] for notice in notices] == [["exports"]]
    Launcher(project, [], instance).takedowns()
    assert (retries(instance), len(notices)) == (1, 1)


def test_bad_logs_are_not_retried_or_quoted_and_hold_up_no_takedown(project, instance, notices):
    (project.root / "log.csv").write_text(f"{LOG}somebody,a,never\n")
    with pytest.raises(UserError, match="somebody"):
        Launcher(project, ["export.to=[]"], instance).takedowns()
    assert lists_of(live_slots(project.lake)) == {"u": ["b"], None: ["b"]}
    assert retries(instance) == 0
    assert "takedowns run failed at ingest" in notices[0]["text"]
    assert "somebody" not in json.dumps(notices)

    (failure,) = instance.all_logs(instance.get_runs()[0].run_id, dg.DagsterEventType.RUN_FAILURE)
    context = dg.build_run_status_sensor_context(
        "failure_notice", failure.dagster_event, instance, instance.get_runs()[0]
    )
    build_definitions(project).resolve_sensor_def("failure_notice")(context.for_run_failure())
    assert notices[1] == notices[0]


def test_a_refresh_is_exported_in_the_same_run(project, instance, monkeypatch):
    def run(refresh, stages):
        return bool(publish(project, 1.5, LISTS, refreshing=refresh.release.parent_id))

    monkeypatch.setattr(Refresh, "run", run)
    Launcher(project, ['export.to=["csv"]'], instance).refresh()
    (held,) = exports.Exports(project).held.values()
    assert project.lake.records(held.release_id)[0].is_refresh


def test_only_faults_of_the_surroundings_may_pass():
    def raised_from(cause, error):
        error.__context__ = cause
        return error

    stale, full = (OSError(code, os.strerror(code)) for code in (errno.ESTALE, errno.ENOSPC))
    assert may_pass(stale) and may_pass(raised_from(ConnectionResetError(), RuntimeError()))
    lasting = [full, ValueError(), raised_from(stale, GateError()), raised_from(stale, UserError())]
    assert not any(map(may_pass, lasting))


def test_the_schedule_catches_up_and_the_sensor_waits_for_its_file(tmp_path):
    instance = dg.DagsterInstance.local_temp(str(tmp_path))
    now = datetime.now(UTC)
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    days = [str((midnight - timedelta(days=back)).date()) for back in (2, 1)]
    publish(project_in(tmp_path), -2, LISTS, start=midnight)

    def requested(settings, name):
        repository = build_definitions(project_in(tmp_path, settings)).get_repository_def()
        known = {"instance": instance, "repository_def": repository}
        if repository.has_schedule_def(name):
            context = dg.build_schedule_context(scheduled_execution_time=now, **known)
            tick = repository.get_schedule_def(name).evaluate_tick(context)
        else:
            tick = repository.get_sensor_def(name).evaluate_tick(dg.build_sensor_context(**known))
        return [request.partition_key for request in tick.run_requests]

    assert requested("", "every_night") == days
    assert requested('schedule.refresh_cron = "0 * * * *"', "hourly_refresh") == [None]
    waiting = 'schedule.ready_file = "{day}.done"'
    assert requested(waiting, "logs_are_complete") == []
    (tmp_path / f"{days[0]}.done").touch()
    assert requested(waiting, "logs_are_complete") == days[:1]


def test_the_manuals_example_joins_a_teams_own_deployment(project, instance, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "operations.md").read_text()
    (example,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    exec(example.replace('"/srv/shop"', repr(str(project.root))), names := {})
    definitions = names["defs"]
    dg.Definitions.validate_loadable(definitions)

    graph = definitions.resolve_asset_graph()
    live = dg.AssetKey(["slatehouse", "live_recommendations"])
    assert {
        dg.AssetKey("users"),
        dg.AssetKey(["slatehouse", "users"]),
    } <= graph.get_all_asset_keys()
    assert live in graph.get(dg.AssetKey("newsletter")).parent_keys
    assert graph.get(live).freshness_policy

    def steps(of):
        graph = of.resolve_job_def("nightly").graph.dependency_structure
        return {
            step.name: {
                output.node_name for output in graph.all_upstream_outputs_from_node(step.name)
            }
            for step in of.resolve_job_def("nightly").nodes
        }

    # Every gate still stands between the same two steps.
    assert steps(definitions) == steps(build_definitions(project))
    config = {"project_dir": str(project.root), "overrides": ["export.to=[]"]}
    result = definitions.resolve_job_def("takedowns").execute_in_process(
        {"resources": {"slatehouse": {"config": config}}}, instance
    )
    assert {e.asset_key.path[0] for e in result.get_asset_materialization_events()} == {
        "slatehouse"
    }
    assert lists_of(live_slots(project.lake))["u"] == ["b"]
