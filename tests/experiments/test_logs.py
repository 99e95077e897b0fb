"""The analysis of registered experiments, on logs whose answers are known."""

from datetime import date

import numpy as np
import polars as pl
import pytest

from slatehouse.config.experiments import Metric
from slatehouse.config.loading import with_overrides
from slatehouse.errors import UserError
from slatehouse.experiments.assignment import assign
from slatehouse.experiments.measuring import Meter
from slatehouse.experiments.nightly import analyse_experiment, update_experiments
from slatehouse.experiments.planning import forecast
from slatehouse.experiments.store import saved_analyses
from slatehouse.lake.cutoff import Known
from slatehouse.lake.store import Lake
from slatehouse.lake.tables.inputs import IMPRESSIONS
from tests.lakes import START, at, event, shown, write_lake

PLAN = {"start": date(2024, 3, 3), "horizon_days": 4, "min_effect": 0.01, "variants": {"new": {}}}
USERS = 600


def test_metrics_by_hand(tmp_path):
    impressions = [
        shown("a", "i", 1, clicked=1),  # Before the start.
        shown("a", "j", 1),
        shown("a", "i", 25, clicked=25),  # Before the first exposure.
        shown("a", "i", 30, clicked=30),
        shown("a", "j", 30, clicked=30),
        shown("a", "k", 30),
        shown("a", "i", 54, clicked=54),  # A day after it, to the second.
        shown("a", "j", 71, clicked=72),  # Clicked at the cutoff.
        shown("b", "i", 60),
        shown("c", "i", 31, clicked=31),  # Shares b's unit.
        shown("unexposed", "i", 40, clicked=40),
    ]
    orders = [
        event("a", "i", h) | {"event_type": "order", "value": v} for h, v in ((31, 5), (60, 7))
    ]
    lake = write_lake(tmp_path, impressions=impressions, events=orders)
    meter = Meter(Known(lake, at(72)), at(24), before_days=1)
    firsts = [at(30), at(60), at(31)]
    meter.enrol(pl.DataFrame({"user_id": list("abc"), "unit": list("xyy"), "first_at": firsts}))

    def sums(observed):
        return list(zip(observed.totals, observed.counts, strict=True))

    def measured(**metric):
        return sums(meter.measure(Metric(**metric))[0])

    assert measured() == [(3, 5), (1, 2)]
    assert measured(per="slate") == [(3, 3), (1, 2)]
    assert measured(per="user") == [(3, 1), (1, 2)]
    assert measured(per="user", cap=1) == [(1, 1), (1, 2)]
    assert measured(window_days=1) == [(2, 3), (1, 2)]
    assert measured(event_type="order", per="slate") == [(2, 3), (0, 2)]
    assert measured(event_type="order", column="value", per="event") == [(12, 2), (0, 0)]
    whole, first_day, later = meter.measure(Metric(per="user"), [(1, 1), (2, 3)])
    assert sums(whole.before) == [(1, 1), (0, 2)]
    assert (sums(first_day), sums(later)) == ([(2, 1), (1, 2)], [(1, 1), (0, 1)])
    with pytest.raises(UserError, match="No event has the type o'rder"):
        measured(event_type="o'rder")


def logs(lift, days=6, arms=None):
    """Two days before and some after the start. Each user has a habit and 20 slots a day."""
    random = np.random.default_rng(0)
    day, user, slot = (grid.ravel() for grid in np.indices((days, USERS, 20)))
    is_new = (np.arange(USERS) % 2 == 1 if arms is None else arms)[user]
    chance = random.uniform(0.1, 0.5, USERS)[user] + lift(day, user, slot) * is_new * (day >= 2)
    rows = pl.DataFrame({"day": day, "user": user, "slot": slot, "is_new": is_new})
    return rows.with_columns(
        user_id=pl.format("u{}", "user"),
        item_id=pl.format("i{}", "slot"),
        slate_id=pl.format("{}-{}", "day", "user"),
        shown_at=pl.lit(START) + pl.duration(days="day", hours=1),
        clicked=random.random(len(day)) < chance,
        dismissed=False,
        experiment=pl.when(pl.col("day") >= 2).then(pl.lit("it")),
        variant=pl.when("is_new").then(pl.lit("new")).otherwise(pl.lit("control")),
    ).with_columns(clicked_at=pl.when("clicked").then("shown_at"))


def lake_with(folder, rows, users=(), **edits):
    return write_lake(folder, {"experiments.it": PLAN | edits}, rows, users=users)


def edited(lake, **edits):
    return Lake(lake.root, with_overrides(lake.settings, {"experiments.it": PLAN | edits}))


def said(analysis, subject):
    return " ".join(note["message"] for note in analysis.notes if note["subject"] == subject)


def test_a_steady_lift_is_found_in_its_segment_with_no_novelty(tmp_path):
    users = [{"user_id": f"u{n}", "region": "north" if n < 300 else "south"} for n in range(USERS)]
    rows = logs(lambda day, user, slot: 0.1 * (user < 300))
    lake = lake_with(tmp_path, rows, users, segments=["region"])
    found = analyse_experiment(lake, "it")
    (row,) = found.results
    assert row["ci_low"] < 0.05 < row["ci_high"]
    assert (row["decision"], row["is_sequential"]) == ("ship", False)
    assert row["variance_cut"] > 0.5
    assert dict(found.lines(row))["Segment"].startswith("region=north moved most")
    assert said(found, "novelty") == ""
    saved = saved_analyses(lake)["it"]
    assert list(saved.lines(saved.results[0])) == list(found.lines(row))


@pytest.mark.parametrize(
    ("first", "later", "word"), [(0.15, 0, "novelty"), (-0.08, 0.05, "primacy")]
)
def test_an_effect_that_changes_with_exposure_is_named(tmp_path, first, later, word):
    rows = logs(lambda day, user, slot: np.where(day == 2, first, later))
    found = analyse_experiment(lake_with(tmp_path, rows), "it")
    days = {row["part"]: row["effect"] for row in found.parts("new", "days")}
    assert days == pytest.approx({"day 1": first, "days 2-3": later, "day 4": later}, abs=0.04)
    assert word in said(found, "novelty")


def test_an_edit_is_shown_and_a_shortened_horizon_stays_sequential(tmp_path):
    lake = lake_with(tmp_path, logs(lambda *_: 0.02, days=4))
    (early,) = analyse_experiment(lake, "it").results
    assert early["is_sequential"]
    found = analyse_experiment(edited(lake, horizon_days=2, min_effect=0), "it")
    assert "horizon_days from 4 to 2; min_effect from 0.01 to 0.0" in said(found, "plan")
    assert found.results[0]["is_sequential"]


def test_an_ended_experiment_is_not_read_again_until_something_changes(tmp_path):
    lake = lake_with(tmp_path, logs(lambda *_: 0.05))
    assert update_experiments(lake) == ["it"]
    before = saved_analyses(lake)["it"].results
    write_lake(tmp_path, impressions=[shown("u1", "i", 24 * 6, clicked=24 * 6)])
    assert update_experiments(lake) == []
    assert analyse_experiment(lake, "it") and saved_analyses(lake)["it"].results == before
    lake.day_file(IMPRESSIONS, date(2024, 3, 4)).unlink()
    assert update_experiments(lake) == ["it"]


def test_a_server_that_logs_no_stamp_is_told_so(tmp_path):
    found = analyse_experiment(lake_with(tmp_path, logs(lambda *_: 0, 3).drop("experiment")), "it")
    assert "The server must log" in said(found, "logging")
    assert found.results[0]["decision"] == "invalid"


def test_a_misnamed_metric_stops_the_command_but_not_the_night(tmp_path):
    lake = lake_with(tmp_path, logs(lambda *_: 0, 3), metric={"column": 'late"ncy'})
    with pytest.raises(UserError, match='no column late"ncy'):
        analyse_experiment(lake, "it")
    assert update_experiments(lake) == []


def test_interleaving_is_read_by_team(tmp_path):
    is_variants = (pl.col("slot") + pl.col("user")) % 2 == 1
    rows = logs(lambda day, user, slot: 0.05 * ((slot + user) % 2), arms=np.ones(USERS, bool))
    rows = rows.with_columns(
        variant=pl.lit("interleaved"),
        team=pl.when(is_variants).then(pl.lit("new")).otherwise(pl.lit("control")),
    )
    lead = (pl.col("clicked") * (2 * is_variants - 1)).sum()
    leads = rows.filter(pl.col("day") >= 2).group_by("user").agg(lead=lead)["lead"]
    (row,) = analyse_experiment(lake_with(tmp_path, rows, design="interleaving"), "it").results
    assert (row["variant_units"], row["control_units"]) == ((leads > 0).sum(), (leads < 0).sum())
    assert row["decision"] == "ship"

    cut_short = rows.filter(is_variants | (pl.col("slot") > 1))
    found = analyse_experiment(lake_with(tmp_path, cut_short, design="interleaving"), "it")
    assert "mismatch" in said(found, "sample_ratio")


def test_the_holdout_is_compared_with_everyone_else(tmp_path):
    holdout = {"design": "holdout", "holdout_share": 0.2, "variants": {}}
    lake, ids = lake_with(tmp_path, [], **holdout), pl.Series([f"u{n}" for n in range(USERS)])
    arms = assign(Known(lake, at(48)), "it", lake.settings.experiments["it"], at(48), ids)
    rows = logs(lambda *_: 0.05, arms=(arms["variant"] == "rest").to_numpy())
    rows = rows.with_columns(experiment=pl.when(~pl.col("is_new")).then("experiment"))
    (row,) = analyse_experiment(lake_with(tmp_path, rows, **holdout), "it").results
    assert row["variant"] == "rest"
    assert row["ci_low"] < 0.05 < row["ci_high"]
    assert row["control_units"] + row["variant_units"] == USERS


def test_the_plan_from_traffic_uses_the_variance_between_users(tmp_path):
    lake = lake_with(tmp_path, logs(lambda *_: 0), before_days=0, min_effect=0.03)
    found = forecast(lake, "it", lake.settings.experiments["it"], power=0.8)
    # Habits are uniform on 0.1 to 0.5, and each day adds 20 coin tosses.
    habits = 0.4**2 / 12
    for rehearsal, needed in zip(found.rehearsals, found.needed, strict=True):
        variance = habits + (0.3 * 0.7 - habits) / (20 * rehearsal.days)
        assert needed == pytest.approx(2 * 2.8016**2 * variance / 0.03**2, rel=0.15)
        assert rehearsal.units == USERS / 2
    assert found.days in (2, 3, 4)
