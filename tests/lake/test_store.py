from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest

from slatehouse.days import day_of, end_of
from slatehouse.errors import UserError
from slatehouse.lake.files import replacing
from slatehouse.lake.release import Release
from slatehouse.lake.store import Lake
from tests.lakes import at, shown, write_lake


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    target = tmp_path / "table.parquet"
    target.write_text("old")
    with pytest.raises(OSError), replacing(target) as scratch:
        scratch.write_text("half")
        raise OSError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_lake_in_a_folder_with_glob_and_quote_characters_opens(tmp_path):
    lake = write_lake(tmp_path / "it's [new] * $x", impressions=[shown("u", "a", 0)])
    assert lake.open().select("select item_id from impressions").item() == "a"


def test_a_lake_from_a_later_format_is_refused(tmp_path):
    lake = write_lake(tmp_path)
    with lake.writing():
        (lake.root / "format.json").write_text('{"format_version": 99}')
    with pytest.raises(UserError, match="Upgrade"):
        Lake(lake.root, lake.settings)


def test_a_release_id_follows_earlier_rows_and_settings_but_not_the_future(tmp_path):
    def release_id(name, impressions, settings=None):
        return Release.at(write_lake(tmp_path / name, settings, impressions), at(5)).release_id

    base = release_id("base", [shown("u", "a", 1)])
    assert base == release_id("future", [shown("u", "a", 1, clicked=6), shown("v", "b", 7)])
    assert base == release_id("horizon", [shown("u", "a", 1)], {"evaluation.horizon_days": 3})
    assert base != release_id("past", [shown("u", "a", 1, clicked=2)])
    assert base != release_id("size", [shown("u", "a", 1)], {"lists.size": 3})


def test_a_day_ends_at_local_midnight_across_daylight_saving():
    paris, short_day = ZoneInfo("Europe/Paris"), date(2024, 3, 31)
    assert end_of(short_day, paris) == datetime(2024, 3, 31, 22, tzinfo=UTC)
    assert day_of(end_of(short_day, paris), paris) == short_day
