"""What a refresh costs and gains on a simulated news site: `python -m benchmarks.refresh`.

Logs arrive as they would in life, and every step is the command line with default settings. Lists
are scored on true preferences half an hour after each refresh, the mean age of hourly ones.
"""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import polars as pl

from benchmarks.sites import NEWS
from slatehouse.cli.output import print_table
from slatehouse.simulation.site import Site
from slatehouse.simulation.traffic import logged_day, write_project
from slatehouse.simulation.truth import share_of_ideal

MEAN_AGE = timedelta(minutes=30)


def cpu_seconds(folder, *arguments):
    def spent():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    command = [sys.executable, "-m", "slatehouse", *arguments]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return spent() - before


def live_lists(folder):
    return pl.read_parquet(folder / "data_lake" / "live_recommendations.parquet")


def measure(site, folder, hours):
    last_day = site.spec.days - 1
    midnight = site.spec.start + timedelta(days=last_day)
    write_project(site, folder, days=last_day - 1)
    cpu_seconds(folder, "run", "--as-of", (midnight - timedelta(days=1)).isoformat())
    logged_day(site, last_day - 1).write_parquet(folder / "logs" / "yesterday.parquet")
    night_seconds, night = cpu_seconds(folder, "run"), live_lists(folder)

    today, delivered_until = logged_day(site, last_day), midnight
    for hour in hours:
        now = midnight + timedelta(hours=hour)
        new = today.filter(pl.col("shown_at").is_between(delivered_until, now, "left"))
        new.write_parquet(folder / "logs" / f"hour-{hour}.parquet")
        delivered_until = now
        refitted = shutil.copytree(folder, folder.with_name(f"refitted-{hour}"))
        cpu_seconds(refitted, "run", "--as-of", now.isoformat())
        seconds = cpu_seconds(folder, "refresh", "--as-of", now.isoformat())

        logs = pl.read_parquet(folder / "logs")
        seen = logs.filter("clicked").select("user_id", "item_id").unique()
        qualities = (
            share_of_ideal(site, lists.join(night, "user_id", "semi"), seen, now + MEAN_AGE)
            for lists in (night, live_lists(folder), live_lists(refitted))
        )
        yield [
            hour,
            *(f"{quality:.3f}" for quality in qualities),
            f"{seconds:.1f}",
            f"{night_seconds:.1f}",
            f"{seconds / night_seconds:.0%}",
        ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=10_000)
    parser.add_argument("--hours", type=int, nargs="+", default=[8, 20])
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    site = Site(replace(NEWS, users=arguments.users, seed=arguments.seed))
    with tempfile.TemporaryDirectory() as folder:
        rows = list(measure(site, Path(folder) / "project", sorted(arguments.hours)))
    qualities = ["night's lists", "refreshed", "refitted"]
    print_table(["hour", *qualities, "refresh CPU s", "night CPU s", "share"], rows)


if __name__ == "__main__":
    main()
