"""The time of every other feature, on a small project and a large one."""

import json
import shutil
import socket
import subprocess
import sys
import time
from datetime import timedelta
from urllib.request import Request, urlopen

import duckdb
import numpy as np
import polars as pl

from benchmarks.speed.files import Files
from benchmarks.speed.processes import new_project, slatehouse, timed
from benchmarks.speed.scale import base_files, night
from slatehouse.lake.release import Release
from slatehouse.models.features import Pairs
from slatehouse.project import Project
from slatehouse.recommend.build import Build
from slatehouse.recommend.candidates import find_candidates, propose
from slatehouse.recommend.lists import blocks_of
from slatehouse.recommend.scorers import score
from slatehouse.recommend.selection import select

INGEST = (
    "from pathlib import Path; from slatehouse.ingest.run import ingest; "
    "from slatehouse.project import Project; ingest(Project.load(Path()))"
)
LAUNCH = """mutation($day: String!) { launchRun(executionParams: {
  selector: { repositoryLocationName: "slatehouse.definitions", repositoryName: "__repository__",
              jobName: "nightly" },
  executionMetadata: { tags: [{ key: "dagster/partition", value: $day }] } }) { __typename } }"""
LAST_RUN = "{ runsOrError(limit: 1) { ... on Runs { results { status } } } }"


def formats(files, folder):
    """Ingest alone, of the first three days."""
    days = [str(path) for path in sorted((files.folder / "logs").iterdir())[:3]]
    for suffix in ("parquet", "csv", "csv.gz", "tsv", "jsonl"):
        project = folder / suffix
        project.mkdir(parents=True)
        (project / "slatehouse.toml").write_text(f'impressions.path = "log.{suffix}"')
        duckdb.execute(f"copy (from read_parquet($1)) to '{project}/log.{suffix}'", [days])
        yield f"ingest 3 days, {suffix}", timed([sys.executable, "-c", INGEST], project).seconds


def commands(files, project):
    cutoff, lake = files.cutoff().isoformat(), project / "data_lake"
    live = shutil.copy(lake / "live_recommendations.parquet", project / "lists.parquet")
    pool = next((lake / "ranker_pool").rglob("*.parquet"))
    pl.read_parquet(live).select("user_id", "item_id", position="rank").write_parquet(
        project / "policy.parquet"
    )
    outcomes = np.random.default_rng(0).poisson(2, files.users)
    variants = np.resize(["control", "new"], files.users)
    pl.DataFrame({"variant": variants, "clicks": outcomes}).write_csv(project / "units.csv")
    earlier = (files.cutoff() - timedelta(days=1)).isoformat()
    later = (files.cutoff() + timedelta(hours=1)).isoformat()
    for name, arguments in {
        "--help": "",
        "sql": ["select count(*) from live_recommendations"],
        "run, nothing new": ["--as-of", cutoff],
        "status": "",
        "explain": ["u000042"],
        "report": "",
        "export": ["parquet", "csv"],
        "audit": [pool, "--as-of", cutoff],
        "evaluate, with intervals": [live, "--as-of", cutoff, "--name", "copy"],
        "estimate": ["policy.parquet", "--as-of", cutoff, "--name", "copy"],
        "experiment analyse": ["--file", "units.csv", "--metric", "clicks"],
        "refresh": ["--as-of", later],
        "sweep, 2 settings at 2 cutoffs": [
            *("--grid", "selection.diversity=0.05,0.3", "--as-of", earlier, "--as-of", cutoff)
        ],
    }.items():
        yield name, slatehouse(project, *name.partition(",")[0].split(), *arguments).seconds


def components(project):
    """For one block of users, once what they need is in memory."""
    lake = Project.load(project).lake
    build = Build.of(Release.of(lake, lake.published()[0]))
    users = blocks_of(build.active_users)[0]
    found = find_candidates(build, users)
    scores = score(build, Pairs(build, found.users, found.items))
    steps = {
        f"source {name}": lambda name=name, count=count: propose(build, name, users, count)
        for name, count in build.source_counts.items()
    }
    steps["ranker"] = lambda: score(build, Pairs(build, found.users, found.items))
    steps["MMR"] = lambda: select(build, found, scores)
    for name, step in steps.items():
        step()
        started = time.perf_counter()
        step()
        yield f"{name}, 1,024 users", time.perf_counter() - started


def night_from_the_ui(files, project):
    """From the request that the UI's button sends until the run has succeeded."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]

    def ask(query, **variables):
        body = json.dumps({"query": query, "variables": variables}).encode()
        headers = {"Content-Type": "application/json"}
        with urlopen(Request(f"http://127.0.0.1:{port}/graphql", body, headers)) as reply:
            return json.dumps(json.load(reply))

    files.deliver(project, "logs", None)
    command = [sys.executable, "-m", "slatehouse", "ui", "--port", str(port)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=project, **quiet) as server:
        try:
            while server.poll() is None:
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.5)
            started = time.perf_counter()
            reply = ask(LAUNCH, day=files.cutoff().date().isoformat())
            assert "LaunchRunSuccess" in reply, reply
            while "SUCCESS" not in (reply := ask(LAST_RUN)):
                assert "FAILURE" not in reply
                time.sleep(1)
            yield "following night, from the UI", time.perf_counter() - started
        finally:
            server.terminate()


def feature_rows(root, folder):
    """The large project is that of the scale trial `base`, if it has been run."""
    columns, small = [], Files(root, users=2000, items=1500, impressions=200_000)
    for name, files in (("small", small), ("base", base_files(root))):
        project, scratch = folder / "features" / name, folder / "features" / "formats"
        for used in (project, scratch):
            shutil.rmtree(used, ignore_errors=True)
        if not (folder / name).exists():
            night(files, folder / name)
        shutil.copytree(folder / name, project, symlinks=True)
        new_project(project, "logs", 'schedule.cron = "0 3 29 2 *"')
        columns.append({})
        for measure in (
            formats(files, scratch),
            components(project),
            commands(files, project),
            night_from_the_ui(files, project),
        ):
            for feature, seconds in measure:
                print(name, feature, f"{seconds:.3f}", sep=" | ", flush=True)
                columns[-1][feature] = seconds
    return [[name, *(f"{column[name]:.3g}" for column in columns)] for name in columns[0]]
