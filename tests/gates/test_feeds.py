"""The feed gates on ingested logs."""

import json
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from slatehouse.errors import UserError
from slatehouse.project import Project
from tests.gates import support
from tests.gates.support import assert_blocks, failures, materialise, night_of

START = datetime(2024, 3, 4, tzinfo=UTC)
SETTINGS = 'impressions.path = "impressions.parquet"\n'
DAY = (pl.col("shown_at") - START).dt.total_days()
MORNING = pl.col("shown_at").dt.hour() < 12
ODD = pl.int_range(pl.len()) % 2 == 1
LOGS = pl.DataFrame(
    {
        "shown_at": pl.datetime_range(
            START, START + timedelta(days=12), "2m", closed="left", eager=True
        )
    }
).with_columns(user_id=pl.int_range(pl.len()) % 500, item_id=pl.int_range(pl.len()) % 7)


def judged(folder, rows, days, *overrides):
    """The night that ends so many days after the start, once these rows are delivered."""
    support.write_project(folder, {"impressions": rows}, SETTINGS)
    night = night_of(folder, *overrides, cutoff=START + timedelta(days=days))
    return materialise(night, "id_maps")


def pass_and_publish(night):
    assert failures(night, "id_maps") == {}
    night.release.record("published", None)


@pytest.mark.parametrize(
    ("lost", "day", "verdict"),
    [
        (DAY == 8, "2024-03-12", "missing"),
        ((DAY == 8) & ~MORNING, "2024-03-12", "thin"),
        (DAY == 10, "2024-03-14", "missing"),
        ((DAY == 10) & ODD, "2024-03-14", "thin"),
    ],
    ids=["a hole", "an afternoon", "the last day", "half of the last day's rows"],
)
def test_a_missing_or_half_delivered_day_blocks(tmp_path, lost, day, verdict):
    night = judged(tmp_path, LOGS.filter(DAY < 11, ~lost), 11)
    (row,) = json.loads(assert_blocks(night, "id_maps", "days_are_whole").offending_rows)
    assert (row["day"], row["verdict"], row["expected_rows"]) == (day, verdict, 720)


def test_exports_may_begin_and_end_part_way_through_a_day(tmp_path):
    for last in (9, 10):
        rows = LOGS.filter((DAY > 0) | ~MORNING, (last > DAY) | ((last == DAY) & MORNING))
        pass_and_publish(judged(tmp_path, rows, last + 1))


def test_a_feed_of_whole_days_that_stops_at_noon_blocks(tmp_path):
    pass_and_publish(judged(tmp_path, LOGS.filter(DAY < 10), 10))
    night = judged(tmp_path, LOGS.filter((DAY < 10) | ((DAY == 10) & MORNING)), 11)
    assert_blocks(night, "id_maps", "days_are_whole", count=1)


def test_a_missing_day_of_events_blocks_though_impressions_came(tmp_path):
    events = LOGS.filter(DAY < 10).rename({"shown_at": "event_at"})
    tables = {"impressions": LOGS.filter(DAY < 11), "events": events}
    support.write_project(tmp_path, tables, SETTINGS + 'events.path = "events.parquet"')
    night = materialise(night_of(tmp_path, cutoff=START + timedelta(days=11)), "id_maps")
    assert '"events"' in assert_blocks(night, "id_maps", "days_are_whole", count=1).offending_rows


def test_an_acknowledged_outage_is_on_the_record_and_spares_later_nights(tmp_path):
    rows = LOGS.filter(DAY != 8)
    pass_and_publish(judged(tmp_path, rows, 10, "gates.outages.2024-03-12=logger was down"))
    later = judged(tmp_path, rows, 12)
    assert failures(later, "id_maps") == {}
    record = later.project.lake.open(["feed_days"]).select(
        "select day::varchar, reason from feed_days where verdict = 'acknowledged'"
    )
    assert record.rows() == [("2024-03-12", "logger was down")] * 2
    with pytest.raises(UserError, match="outages"):
        Project.load(tmp_path, ["gates.outages.2024-03-12= "])


def test_logged_propensities_outside_the_unit_interval_block(tmp_path):
    rows = LOGS.head(6).with_columns(propensity=pl.Series([0, 1, 0.5, None, 1.5, -1], strict=False))
    assert_blocks(judged(tmp_path, rows, 1), "id_maps", "logged_propensities_are_chances", count=3)
