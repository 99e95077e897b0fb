from datetime import UTC, datetime

import polars as pl
import pytest

from slatehouse.errors import UserError
from tests.ingest.support import SHOWN

TEN = datetime(2024, 3, 14, 10, tzinfo=UTC)


def test_every_spelling_of_a_time_gives_the_same_instant(folder):
    folder.settings["timezone"] = "Europe/Paris"
    spellings = [
        *("2024-03-14T10:00:00Z", "2024-03-14 05:00:00 EST", "2024-03-14 11:00"),
        *("2024-03-14T15:30:00 +0530", "14/03/2024 11:00", "14.03.2024 11:00:00"),
        *("14 Mar 2024 11:00 AM", "20240314110000", "1710410400", "1710410400000"),
        *("1710410400000000", "1710410400000000000"),
    ]
    folder.write("impressions/a.csv", SHOWN, *(f"u,{n},{t},0" for n, t in enumerate(spellings)))
    folder.ingest()
    assert folder.values("impressions", "shown_at") == [TEN] * len(spellings)


def test_day_and_month_are_not_guessed(folder):
    folder.write("impressions/a.csv", SHOWN, "u,a,01/02/2024 10:00,1")
    with pytest.raises(UserError, match=r"impressions\.day_first"):
        folder.ingest()
    folder.settings["impressions.day_first"] = True
    folder.ingest()
    assert folder.values("impressions", "month(shown_at)") == [2]


def test_a_spreadsheet_export_reads_like_a_clean_file(folder):
    folder.write(
        "impressions/a.CSV",
        *("\ufeffMarch report;;\r", "", "User ID;itemId;Shown At;Clicked;Position;Propensity\r"),
        *("u; 007;1710410400;Yes;0;0,5", ";;;;;", "  ", "u;7;1710410400;no;1.0;1.5"),
    )
    folder.ingest()
    assert folder.rows("impressions", "item_id, clicked, position, propensity") == [
        ("007", True, 1, 0.5),
        ("7", False, 2, 1.5),
    ]


def test_formats_agree_and_later_columns_are_kept(folder):
    big = 2**63 + 1
    folder.write("impressions/a.jsonl.gz", f'{{"user_id":1,"item_id":{big},"shown_at":1710410400}}')
    row = {"user_id": [1.0], "item_id": [str(big)], "shown_at": [TEN]}
    pl.DataFrame(row).write_parquet(folder.root / "impressions/b.parquet")
    assert folder.ingest().duplicates_dropped == 1
    folder.write("impressions/c.csv", "user_id,item_id,shown_at,price,zip", "2,a,1710510400,3,01")
    folder.ingest()
    assert folder.rows("impressions", "user_id, item_id, price, zip") == [
        ("1", str(big), None, None),
        ("2", "a", 3, "01"),
    ]


def test_too_many_unusable_rows_stop_every_run_and_harm_nothing(folder):
    folder.write("impressions/a.csv", SHOWN, "u,a,1710410400,1")
    folder.ingest()
    folder.write("impressions/b.csv", SHOWN, "u,b,1710410400,1", "u,c,45365.5,1", "u,d", "u,,1e9,0")
    for _ in range(2):
        with pytest.raises(UserError, match="3 of 4 new rows"):
            folder.ingest()
    assert folder.values("impressions", "item_id") == ["a"]
    assert folder.values("rejected_rows", "reason[:9]") == ["item_id i", "shown_at ", "the line "]
    folder.settings["ingest.max_rejected_share"] = 0.8
    assert folder.ingest().rows_rejected == 3
    folder.write("impressions/b.csv", SHOWN, "u,b,1710410400,1")
    folder.ingest()
    assert folder.rows("rejected_rows") == []


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"ingest.max_slate_size": 1}, "2 impressions for user 'u' at one instant"),
        ({"ingest.max_span_days": 1}, "from 2024-03-14 .* to 2024-03-25"),
        ({"impressions.columns.position": "rnak"}, "no file has that column"),
        ({"impressions.columns.usr_id": "x"}, "Did you mean user_id"),
        ({"events.path": "nowhere"}, "matches no"),
    ],
)
def test_refusals_name_their_cause(folder, setting, message):
    folder.write(
        "impressions/a.csv", SHOWN, "u,a,1710410400,1", "u,b,1710410400,0", "u,a,1711410400,1"
    )
    folder.settings |= setting
    with pytest.raises(UserError, match=message):
        folder.ingest()


def test_half_written_files_wait(folder):
    whole = folder.write("impressions/a.csv.gz", SHOWN, "u,a,1710410400,1").read_bytes()
    (folder.root / "impressions/b.csv.gz").write_bytes(whole[:-9])
    (folder.root / "impressions/c.parquet").write_bytes(b"PAR1 and no footer")
    (folder.root / "impressions/d.csv").write_text(f"{SHOWN}\nu,b,17104")
    assert folder.ingest().files_waiting == 3
    folder.write("impressions/d.csv", SHOWN, "u,b,1710410400,1")
    summary = folder.ingest()
    assert (summary.files_waiting, summary.rows["impressions"]) == (2, 2)
