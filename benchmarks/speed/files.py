"""The generated files that both sides of a race start from."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property, partial
from multiprocessing import get_context
from pathlib import Path

import polars as pl

from slatehouse.simulation.site import Site, SiteSpec
from slatehouse.simulation.traffic import logged_day

# The days after the last cutoff: one to evaluate the first night on, one for the following night.
LATER_DAYS = 2


@dataclass(frozen=True)
class Files:
    """`logs/` has impressions in slates of 10, about a fifth clicked, and `clicks/` the clicks."""

    root: Path
    users: int = 200_000
    items: int = 50_000
    impressions: int = 25_000_000
    days: int = 30
    first_day: int = 0
    """Earlier days are not delivered."""

    @property
    def folder(self):
        return self.root / f"{self.users}-{self.items}-{self.impressions}-{self.days}"

    @cached_property
    def site(self):
        days = self.days + LATER_DAYS
        spec = SiteSpec(
            users=self.users,
            items=self.items,
            days=days,
            topics=40,
            slates_per_user=self.impressions / 10 / self.users * days / self.days,
            base_log_odds=-2.1,
            seed=7,
        )
        return Site(spec)

    def cutoff(self, night=0):
        return self.site.spec.start + timedelta(days=self.days + night)

    def written(self):
        catalogue = self.folder / "items.parquet"
        if not catalogue.exists():
            for log in ("logs", "clicks"):
                (self.folder / log).mkdir(parents=True, exist_ok=True)
            with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
                list(pool.map(partial(_write_day, self), range(self.days + LATER_DAYS)))
            self.site.catalogue().write_parquet(catalogue)
        return self

    def deliver(self, project, log, days):
        """Link the catalogue and a log's first days into a project."""
        (project / log).mkdir(parents=True, exist_ok=True)
        logged = sorted((self.folder / log).iterdir())[self.first_day : days]
        for path in [*logged, self.folder / "items.parquet"]:
            link = project / path.relative_to(self.folder)
            if not link.exists():
                link.symlink_to(path)


def _write_day(files, day):
    rows, name = logged_day(files.site, day), f"day-{day:03d}.parquet"
    rows.write_parquet(files.folder / "logs" / name)
    clicks = rows.filter("clicked").select("user_id", "item_id", event_at=pl.col("shown_at"))
    clicks.write_parquet(files.folder / "clicks" / name)
