"""Days until planted narrowing and ageing raise an alert, and false alerts on steady traffic."""

from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from slatehouse.cli.output import print_table
from slatehouse.config.settings import Settings
from slatehouse.feedback.alerts import find_alerts
from slatehouse.feedback.monitors import update_monitors
from slatehouse.simulation.scratch import add_logs, scratch_lake

START = datetime(2024, 1, 1, tzinfo=UTC)
LIFE_DAYS, SLOTS = 60, 10
# New items a day, the spread of how hard items are pushed, and slates on a weekday. Where a few
# hits come and go, the monitors wander by a quarter for weeks on end with nothing wrong.
KINDS = {"even": (100, 0.5, 400), "hit-driven": (25, 1, 400)}
QUIET_DAYS = 35
SEEDS = 5
NARROWING, AGEING = ("coverage", "gini", "top_1pct_share"), ("median_age_days", "p90_age_days")
# Each gives the strength of the fault so many days after it begins.
SUDDEN, GRADUAL = (lambda days: 0.5), (lambda days: 0.03 * (days + 1))
FAULTS = {
    "sudden narrowing": ("narrowing", SUDDEN, NARROWING),
    "gradual narrowing": ("narrowing", GRADUAL, NARROWING),
    "sudden ageing": ("ageing", SUDDEN, AGEING),
    "gradual ageing": ("ageing", GRADUAL, AGEING),
}


def traffic(days, seed, kind="even", fault=None, strength=None):
    """Items come and go. Weekends have half the traffic, older items and other categories.

    Narrowing shuts out that share of items, the least pushed first. Ageing takes that share off
    the pull of freshness.
    """
    random = np.random.default_rng(seed)
    arrivals, spread, slates = KINDS[kind]
    count = (days + LIFE_DAYS) * arrivals
    born, push = random.uniform(-LIFE_DAYS, days, count), random.lognormal(0, spread, count)
    categories = random.integers(8, size=count)
    ids = pl.Series("item_id", np.arange(count)).cast(pl.String)

    def instants(numbers):
        return pl.Series(((START.timestamp() + numbers * 86400) * 1e6).astype(np.int64)).cast(
            pl.Datetime("us", "UTC")
        )

    logs = []
    for day in range(days):
        is_weekend, ages = day % 7 >= 5, day - born
        harm = strength(day - QUIET_DAYS) if fault and day >= QUIET_DAYS else 0
        pull = (0.8 if is_weekend else 1) * (1 - harm * (fault == "ageing")) / 15
        weights = push * np.exp(-pull * ages) * (ages > 0) * (ages < LIFE_DAYS)
        weights *= 1 + is_weekend * (categories == 0)
        weights *= push >= np.quantile(push, harm * (fault == "narrowing"))
        visits = int(slates * (0.5 if is_weekend else 1) * random.lognormal(0, 0.1))
        slate = np.repeat(np.arange(visits), SLOTS)
        rows = {
            "slate_id": (slate + day * 10**7).astype(str),
            "item_id": ids.gather(random.choice(count, len(slate), p=weights / weights.sum())),
            "shown_at": instants(day + random.random(visits)[slate]),
            "clicked": random.random(len(slate)) < 0.05 * random.lognormal(0, 0.05),
            "is_random": (random.random(visits) < 0.05)[slate],
        }
        logs.append(pl.DataFrame(rows))
    catalogue = ids.to_frame().with_columns(
        category=categories.astype(str),
        published_at=instants(born),
        expires_at=instants(born + LIFE_DAYS),
    )
    return catalogue, pl.concat(logs)


def measured_lake(folder, catalogue, logs):
    lake = scratch_lake(folder, Settings(), catalogue)
    add_logs(lake, logs)
    update_monitors(lake)
    return lake


def alerts_of(catalogue, logs):
    with TemporaryDirectory() as folder:
        lake = measured_lake(Path(folder), catalogue, logs)
        return find_alerts(lake.open(["monitors"]).select("from monitors"), lake.settings.alerts)


def days_to_alert(name, seed, kind="even"):
    """1 is the first day of the fault. None if two weeks pass."""
    fault, strength, metrics = FAULTS[name]
    began: date = START.date() + timedelta(days=QUIET_DAYS)
    found = alerts_of(*traffic(QUIET_DAYS + 14, seed, kind, fault, strength))
    first = found.filter(pl.col("metric").is_in(metrics), pl.col("day") >= began)["day"].min()
    return first and (first - began).days + 1


def main():
    lines = []
    for kind in KINDS:
        for name in FAULTS:
            days = [days_to_alert(name, seed, kind) or "missed" for seed in range(SEEDS)]
            lines.append([kind, f"days to alert: {name}", *days])
        false = [len(alerts_of(*traffic(107, seed, kind))) for seed in range(SEEDS)]
        lines.append([kind, "false alerts in 100 days", *false])
    print_table(["traffic", "measure", *(f"seed {n}" for n in range(SEEDS))], lines)
