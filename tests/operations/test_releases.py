"""Rollback, retention and which nights are due, on releases written by hand."""

import os
from datetime import date, timedelta

import polars as pl
import pytest

from slatehouse.cli.export import export
from slatehouse.cli.rollback import rollback
from slatehouse.cli.status import status
from slatehouse.errors import UserError
from slatehouse.lake.release import Release
from slatehouse.lake.tables.inputs import IMPRESSIONS
from slatehouse.night import Night
from slatehouse.operations.due import missed_days, ready_days
from slatehouse.operations.retention import retire_releases
from tests.lakes import at, shown, write_lake
from tests.releases import lists_of, project_in, publish
from tests.servers import live_slots

LISTS = {"u": ["a", "b"], None: ["a", "b"]}
INPUTS = 'impressions.path = "log.csv"\nitems.path = "items.csv"\n'


def test_rollback_honours_a_new_block_moves_exports_and_holds(tmp_path, capsys):
    project = project_in(tmp_path, INPUTS)
    (tmp_path / "log.csv").write_text("user_id,item_id,shown_at\nu,a,not a time\n")
    (tmp_path / "items.csv").write_text("item_id,blocked\na,true\nb,false\n")
    lake, good = project.lake, publish(project, 1, LISTS)
    bad = publish(project, 2, {"u": ["c"], None: ["c"]})
    export(["parquet"], folder=tmp_path)

    rollback(folder=tmp_path)
    assert lists_of(live_slots(lake)) == {"u": ["b"], None: ["b"]}
    exported = pl.read_parquet(tmp_path / "exports" / "recommendations.parquet")
    assert exported.select("release_id", "item_id").rows() == [(good, "b")] * 2
    assert len(lake.open(["rejected_rows"]).select("from rejected_rows")) == 1
    assert not Night(project, Release.of(lake, *lake.records(bad)), "again").publish()
    assert lake.live_release_id() == good
    status(folder=tmp_path)
    printed = capsys.readouterr().out
    for words in (f"{bad}: rolled back", "3 slots, taken", f"parquet in exports: {good}\n"):
        assert words in printed

    with pytest.raises(UserError, match="No release before"):
        rollback(folder=tmp_path)
    with pytest.raises(UserError, match="not a retained release"):
        rollback("../*", folder=tmp_path)
    rollback(bad, folder=tmp_path)
    assert lake.live_record().release_id == bad and not lake.live_record().is_rolled_back


def test_a_night_replaces_a_later_refresh_of_older_models(tmp_path):
    project = project_in(tmp_path)
    publish(project, 2.1, LISTS, refreshing=publish(project, 1, LISTS))
    (night,) = project.lake.records(publish(project, 2, LISTS, goes_live=False))
    assert Night(project, Release.of(project.lake, night), "test").publish()


def test_retention_spares_what_is_served_and_keeps_old_metrics(tmp_path):
    project = project_in(tmp_path, "retention.releases = 2")
    lake = write_lake(tmp_path, impressions=[shown("u", "a", 0)])
    exported = publish(project, 1, LISTS)
    export(["csv"], folder=tmp_path)
    old, refreshed = publish(project, 2, LISTS, goes_live=False), publish(project, 3, LISTS)
    live, stale, *recent = (
        publish(project, 3 + n / 8, LISTS, refreshing=refreshed, goes_live=n == 1)
        for n in range(1, 6)
    )
    newest = [publish(project, day, LISTS, goes_live=False) for day in (6, 7)]

    assert retire_releases(project) == [old, stale]
    lake.clear_unpublished()
    kept, database = {exported, refreshed, live, *recent, *newest}, lake.open()
    assert set(database.select("from recommendations")["release_id"]) == kept
    assert {folder.name for folder in lake.root.glob("_models/*")} == kept
    assert set(database.select("from filter_counts")["release_id"]) == kept | {old}
    assert set(database.select("from releases")["release_id"]) == kept | {old}
    assert len(database.select("from impressions")) == 1

    publish(project, 8, LISTS)
    assert retire_releases(project) == [refreshed, live, *recent, newest[0]]


def test_missed_nights_are_those_since_the_last_release_that_no_run_tried(tmp_path):
    project = project_in(tmp_path)
    assert missed_days(project, date(2024, 3, 5)) == []
    publish(project, 1, LISTS)
    Release(project.lake, "blocked", at(72), None, False).record("blocked", "thin")
    assert missed_days(project, date(2024, 3, 5)) == [date(2024, 3, 2), date(2024, 3, 4)]
    assert missed_days(project, date(2024, 3, 20)) == [date(2024, 3, n) for n in (17, 18, 19)]


def test_a_day_is_ready_once_it_has_ended_and_its_marker_is_there(tmp_path):
    project = project_in(tmp_path, 'schedule.ready_file = "logs/{day}/_SUCCESS"')
    assert ready_days(project, at(50)) == {}
    for day in ("01", "02", "03"):
        (tmp_path / f"logs/2024-03-{day}").mkdir(parents=True)
        (tmp_path / f"logs/2024-03-{day}/_SUCCESS").touch()
    assert list(ready_days(project, at(50))) == [date(2024, 3, 1), date(2024, 3, 2)]
    publish(project, 1, LISTS)
    assert list(ready_days(project, at(50))) == [date(2024, 3, 2)]


def test_a_blocked_night_is_ready_again_only_when_its_logs_change(tmp_path):
    project = project_in(tmp_path)
    lake = write_lake(tmp_path, impressions=[shown("u", "a", 1), shown("u", "a", 25)])
    Release(lake, "blocked", at(24), None, False).record("blocked", "thin")
    later = (lake.records()[0].recorded_at + timedelta(seconds=1)).timestamp()
    for day, expected in ((2, []), (1, [date(2024, 3, 1)])):
        os.utime(lake.day_file(IMPRESSIONS, date(2024, 3, day)), (later, later))
        assert list(ready_days(project, at(26))) == expected
