"""A month of a small site, with the schedule and the sensor deciding what runs."""

from datetime import date, timedelta

import dagster as dg
import polars as pl
import pytest

from slatehouse.cli.forget import forget
from slatehouse.cli.rollback import rollback
from slatehouse.days import end_of
from slatehouse.errors import GateError
from slatehouse.operations.due import ready_days
from slatehouse.pipelines.build import build_definitions
from slatehouse.pipelines.launch import launcher_for
from slatehouse.simulation.site import Site, SiteSpec
from slatehouse.simulation.traffic import logged_day
from tests.gates.support import IS_THOROUGH
from tests.operations.search import files_holding
from tests.releases import project_in
from tests.servers import live_slots

SPEC = SiteSpec(users=60, items=150, days=33, topics=4, slates_per_user=80, slate_size=5)
SETTINGS = """
impressions.path = "logs"
items.path = "items.parquet"
als = { factors = 8, regularization = 5, confidence = 5 }
content.dimensions = 8
ranker = { trees = 5, min_slates = 20 }
lists = { size = 5, similar_items = 3 }
evaluation.baselines = ["popularity"]
export.to = ["postgres", "redis", "csv"]
retention.releases = 5
"""
FIRST, LATE, MISSED, BLOCKED, REFRESHED, ROLLED_BACK, FORGOTTEN = 3, 9, (12, 13), 17, 19, 21, 25
PERSON = "u000007"


class Month:
    """Stands in for the daemon, on the site's clock. `whole` has every state that was live."""

    def __init__(self, folder, launcher):
        self.folder, self.launcher, self.project = folder, launcher, launcher.project
        self.site, self.whole, self.blocked = Site(SPEC), set(), []
        self.site.catalogue().write_parquet(folder / "items.parquet")
        (folder / "logs").mkdir()

    def deliver(self, day, rows, suffix=""):
        name = (SPEC.start + timedelta(days=day)).date()
        rows.write_parquet(self.folder / "logs" / f"{name}{suffix}.parquet")

    def do(self, action, *arguments, **options):
        try:
            action(*arguments, **options)
        except GateError as error:
            self.blocked.append(str(error))
        self.whole.add(live := live_slots(self.project.lake))
        return live

    def night(self, day):
        self.do(self.launcher.night, end_of(day, self.project.settings.zone))

    def tick(self, now):
        repository = build_definitions(self.project).get_repository_def()
        context = dg.build_schedule_context(scheduled_execution_time=now, repository_def=repository)
        for request in (
            repository.get_schedule_def("every_night").evaluate_tick(context).run_requests
        ):
            self.night(date.fromisoformat(request.partition_key))

    def hour(self, now):
        self.do(self.launcher.takedowns)
        for day in ready_days(self.project, now):
            self.night(day)

    def live_day(self):
        return (self.project.lake.live_record().cutoff - SPEC.start).days - 1


@pytest.mark.skipif(not IS_THOROUGH, reason="set SLATEHOUSE_THOROUGH=1")
def test_a_month_runs_unattended_and_clients_never_see_a_partial_release(tmp_path, servers):
    with launcher_for(project_in(tmp_path, SETTINGS)) as launcher:
        month, lake = Month(tmp_path, launcher), launcher.project.lake
        for day in range(FIRST + 1):
            month.deliver(day, logged_day(month.site, day))
        month.tick(SPEC.start + timedelta(days=FIRST + 1, hours=3))
        with servers.polled(pause_seconds=0.05) as seen:
            for day in range(FIRST + 1, SPEC.days):
                live_through(month, day)
                assert servers.postgres_slots() == servers.redis_slots() == live_slots(lake)

    for states in seen.values():
        assert set(states) <= month.whole and len(states) >= 30
    assert len(month.blocked) == 2
    assert "days_are_whole" in month.blocked[0] and "propensities" in month.blocked[1]
    nights = [record for record in lake.records() if not record.is_refresh and record.has_passed]
    assert len(nights) == 30 and len(lake.published()) == 5
    evaluated = lake.open(["eval_metrics"]).select("select distinct cutoff from eval_metrics")
    assert len(evaluated) == 29
    assert files_holding(tmp_path, PERSON, but=["logs"]) == []


def live_through(month, day):
    rows, folder = logged_day(month.site, day), month.folder
    now = SPEC.start + timedelta(days=day + 1, hours=3)
    is_late = (pl.col("slate_id").rle_id() % 5 > 0) & (day == LATE)
    month.deliver(day, rows.filter(~is_late))
    if day in MISSED:
        return
    if day == BLOCKED:
        month.deliver(day, rows.with_columns(propensity=0.0))
    month.tick(now)
    assert month.live_day() == day - (day in (LATE, BLOCKED))

    if day == LATE:
        month.hour(now)
        month.deliver(day, rows.filter(is_late), "-rest")
    elif day == BLOCKED:
        (item,) = (
            i for _, user, rank, i in live_slots(month.project.lake) if not user and rank == 1
        )
        catalogue = month.site.catalogue().with_columns(blocked=pl.col("item_id") == item)
        catalogue.write_parquet(folder / "items.parquet")
        month.hour(now)
        assert item not in {slot[3] for slot in live_slots(month.project.lake)}
        month.deliver(day, rows)
    if day in (LATE, BLOCKED):
        assert month.live_day() == day - 1
        month.hour(now)
        assert month.live_day() == day
    elif day == REFRESHED:
        month.do(month.launcher.refresh, now)
        assert month.project.lake.live_record().is_refresh
    elif day == ROLLED_BACK:
        month.do(rollback, folder=folder)
        month.hour(now)
        assert month.live_day() == day - 1
    elif day == FORGOTTEN:
        assert PERSON in {slot[1] for slot in live_slots(month.project.lake)}
        assert PERSON not in {slot[1] for slot in month.do(forget, [PERSON], folder)}
