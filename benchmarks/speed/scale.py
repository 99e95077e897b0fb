"""How the default job's time and memory grow."""

import shutil
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl

from benchmarks.speed.files import Files
from benchmarks.speed.processes import new_project, profile, slatehouse


def base_files(root):
    return Files(root, users=100_000, impressions=10_000_000)


def night(files, project, settings="", night=0):
    new_project(project, "logs", settings)
    files.written().deliver(project, "logs", files.days + night + 1)
    cost = slatehouse(project, "run", "--as-of", files.cutoff(night).isoformat())
    return cost, profile(project, cost.seconds)


def base(root, folder):
    yield "100,000 users, 10 million impressions", *night(base_files(root), folder / "base")


def large(root, folder):
    files = Files(root, users=1_000_000, impressions=100_000_000)
    yield "1 million users, 100 million impressions", *night(files, folder / "large")


def memory(root, folder):
    yield (
        "base, memory_gb = 2",
        *night(base_files(root), folder / "memory", "compute.memory_gb = 2"),
    )


def catalogue(root, folder):
    files = Files(root, users=20_000, items=1_000_000, impressions=2_000_000)
    yield "1 million items, 20,000 users", *night(files, folder / "catalogue")


def history(root, folder):
    """The same site both times. The short lake starts later."""
    files = Files(root, users=20_000, items=10_000, impressions=10_000_000, days=300).written()
    settings = "training = { window_days = 30, dormant_days = 30 }\n"
    for days in (30, 300):
        project, kept = folder / f"history-{days}", replace(files, first_day=files.days - days)
        night(kept, project, settings)
        yield f"following night, {days} days in the lake", *night(kept, project, settings, night=1)


def skew(root, folder):
    """The base logs, where one item takes the last slot of every slate, and with a bot."""
    files, project = base_files(root).written(), folder / "skew"
    (project / "logs").mkdir(parents=True)
    random, bot_rows = np.random.default_rng(0), 1_000_000 // files.days
    for day, path in enumerate(sorted((files.folder / "logs").iterdir())[: files.days + 1]):
        start = files.site.spec.start + timedelta(days=day)
        number = pl.int_range(pl.len())
        bot = pl.DataFrame(files.site.item_ids.gather(random.integers(files.items, size=bot_rows)))
        bot = bot.with_columns(
            slate_id=pl.format(f"bot{day}-{{}}", number // 10),
            user_id=pl.lit("bot"),
            shown_at=start + pl.duration(seconds=number // 10 * 25),
            position=number % 10 + 1,
            clicked=True,
        )
        is_last = pl.col("position") == 10
        item = pl.when(is_last).then(pl.lit("everywhere")).otherwise("item_id")
        rows = pl.concat([pl.read_parquet(path), bot], how="diagonal_relaxed")
        rows.with_columns(item_id=item).write_parquet(project / "logs" / path.name)
    yield "base, a bot with a million clicks, an item in every slate", *night(files, project)


TRIALS = {trial.__name__: trial for trial in (base, large, memory, catalogue, history, skew)}


def scale_rows(root, folder, names):
    for name in names:
        for earlier in folder.glob(f"{name}*"):
            shutil.rmtree(earlier)
        for trial, cost, stages in TRIALS[name](root, folder):
            print(trial, cost, stages, sep=" | ", flush=True)
            yield [trial, str(cost)]
