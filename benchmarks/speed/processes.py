"""Times whole processes, from start to exit."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from statistics import median

import polars as pl


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_gb: float

    @classmethod
    def median_of(cls, costs):
        return cls(median(c.seconds for c in costs), median(c.peak_gb for c in costs))

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.peak_gb:.1f} GB"


# A child's peak memory starts at that of its parent, so a small process stands between.
_WATCHER = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[2:]).returncode
open(sys.argv[1], "w").write(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
sys.exit(status)
"""


def timed(command, folder):
    with tempfile.NamedTemporaryFile("r") as peak:
        watched = [sys.executable, "-S", "-c", _WATCHER, peak.name, *map(os.fspath, command)]
        started = time.perf_counter()
        done = subprocess.run(watched, cwd=folder, capture_output=True, text=True)
        seconds = time.perf_counter() - started
        if done.returncode:
            raise SystemExit(f"{command} failed:\n{done.stderr[-3000:]}")
        return Cost(seconds, int(peak.read()) / 2 ** (30 if sys.platform == "darwin" else 20))


def slatehouse(folder, *arguments):
    return timed([sys.executable, "-m", "slatehouse", *arguments], folder)


def new_project(folder, log, settings=""):
    section = "impressions" if log == "logs" else "events"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "slatehouse.toml").write_text(
        f'{section}.path = "{log}/*.parquet"\nitems.path = "items.parquet"\n{settings}'
    )


def profile(project, total_seconds):
    """The newest night's seconds by stage, with the gates as one and the rest of the process."""
    timings = pl.read_parquet(project / "data_lake" / "stage_timings" / "*" / "*.parquet")
    stage = pl.col("stage")
    stages = (
        timings.filter(pl.col("run_id") == pl.col("run_id").sort_by("started_at").last())
        .group_by(pl.when(stage.str.ends_with("_gates")).then(pl.lit("gates")).otherwise(stage))
        .agg(pl.sum("seconds"))
        .rows()
    )
    stages.append(("start-up, ingest and Dagster", total_seconds - sum(s for _, s in stages)))
    ordered = sorted(stages, key=lambda pair: -pair[1])
    return ", ".join(f"{name} {seconds:.0f}" for name, seconds in ordered if seconds >= 1)
