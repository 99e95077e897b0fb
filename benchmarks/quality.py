"""Our lists against RecTools' on true preferences: `make benchmark-quality`.

We run the command line with default settings. RecTools gets a grid of settings for each model and
keeps whichever is truly best, which no real team could know.
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import polars as pl

from benchmarks.sites import SITES
from slatehouse.cli.output import print_table
from slatehouse.simulation.traffic import write_project
from slatehouse.simulation.truth import popular_lists, share_of_ideal

PEER_SCRIPT = Path(__file__).parent / "peer" / "quality.py"
PEER_MODELS = ["popular", "als", "ease", "two_stage"]


def peer_lists(peer_python, folder, users, clicks):
    inputs = [folder / "clicks.parquet", folder / "items.parquet", folder / "users.parquet"]
    clicks.write_parquet(inputs[0])
    users.to_frame().write_parquet(inputs[2])
    subprocess.run([peer_python, PEER_SCRIPT, *inputs, folder / "peer.parquet"], check=True)
    return pl.read_parquet(folder / "peer.parquet")


def race(site, folder, peer_python):
    write_project(site, folder)
    cutoff = site.spec.start + timedelta(days=site.spec.days)
    command = ["run", "--project", folder, "--as-of", cutoff.isoformat()]
    subprocess.run([sys.executable, "-m", "slatehouse", *command], check=True, capture_output=True)
    logs = pl.read_parquet(folder / "logs")
    users = logs["user_id"].unique().sort()
    clicks = logs.filter("clicked").select("user_id", "item_id", "shown_at")
    seen = clicks.select("user_id", "item_id").unique()

    def quality(lists):
        return share_of_ideal(site, lists, seen, cutoff)

    peer = peer_lists(peer_python, folder, users, clicks)
    peer_best = [
        max(map(quality, peer.filter(model=model).partition_by("settings")))
        for model in PEER_MODELS
    ]
    ours = quality(pl.read_parquet(folder / "data_lake" / "live_recommendations.parquet"))
    closed = (ours - max(peer_best)) / (1 - max(peer_best))
    figures = [quality(popular_lists(users, seen)), *peer_best, ours]
    return [f"{len(clicks) / len(users):.1f}", *(f"{x:.3f}" for x in figures), f"{closed:.0%}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--peer-python", required=True, help="Python of an environment with RecTools"
    )
    parser.add_argument("--seed", type=int, default=1, help="Defaults were chosen on seed 0")
    arguments = parser.parse_args()
    rows = []
    for name, (kind, spec) in SITES.items():
        with tempfile.TemporaryDirectory() as folder:
            site = kind(replace(spec, seed=arguments.seed))
            rows.append([name, *race(site, Path(folder), arguments.peer_python)])
            print(*rows[-1], file=sys.stderr)
    print_table(
        ["site", "clicks/user", "popularity", *PEER_MODELS, "slatehouse", "gap closed"], rows
    )


if __name__ == "__main__":
    main()
