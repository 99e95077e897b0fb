from itertools import count
from pathlib import Path

import pytest

from tests.ingest.support import SHOWN, Folder

A, B, C, D = (f"u,{item},2024-03-0{day} 23:00,0" for day, item in enumerate("abcd", start=1))


def test_renamed_and_gzipped_files_change_nothing(folder):
    path = folder.write("impressions/log.csv", SHOWN, A)
    folder.ingest()
    path.unlink()
    folder.write("impressions/log.csv.1.gz", SHOWN, A)
    summary = folder.ingest()
    assert (summary.files_read, summary.days_rewritten, summary.rows["impressions"]) == (0, 0, 1)


@pytest.mark.parametrize(
    ("name", "before", "after", "expected"),
    [
        pytest.param("log.csv", [A], [B], "ab", id="next day"),
        pytest.param("log.csv", [A, B], [A, B, C], "abc", id="appended"),
        pytest.param("log.csv", [A, B, C], [B, C, D], "abcd", id="sliding window"),
        pytest.param("log.csv", [A, B, C], [A[:-1] + "1", B], "ab", id="corrected"),
        pytest.param("log.csv", [A, B], ["u,x,2024-03-02 22:00,0", C, D], "abcdx", id="late row"),
        pytest.param("log.csv", [A], [], "a", id="emptied"),
        pytest.param("2024-03-01.csv", [B], [A], "a", id="dated name"),
    ],
)
def test_a_rewritten_file(folder, name, before, after, expected):
    for rows in (before, after):
        folder.write(f"impressions/{name}", SHOWN, *rows)
        folder.ingest()
    assert "".join(folder.values("impressions", "item_id")) == expected


def test_new_settings_apply_to_files_that_are_gone(folder):
    path = folder.write("impressions/a.csv", "uid,item_id,shown_at,tap", "u,a,2024-03-01 23:00Z,1")
    folder.settings["impressions.columns.user_id"] = "uid"
    folder.ingest()
    path.unlink()
    folder.settings |= {"timezone": "Asia/Tokyo", "impressions.columns.clicked": "tap"}
    folder.ingest()
    assert [day.name for day in (folder.root / "data_lake/impressions").iterdir()] == [
        "day=2024-03-02"
    ]
    assert folder.rows("impressions", "user_id, clicked") == [("u", True)]


def test_a_failure_at_any_write_is_made_good(tmp_path, monkeypatch):
    def prepare(name):
        folder = Folder(tmp_path / name)
        for rows, title in (([A, B], "old"), ([A[:-1] + "1"], "new")):
            folder.write("impressions/a.csv", SHOWN, *rows)
            folder.write("items/a.csv", "item_id,title", f"a,{title}")
            if title == "old":
                folder.ingest()
        return folder

    def tables(folder):
        folder.ingest()
        return folder.rows("impressions"), folder.rows("items")

    expected, rename = tables(prepare("undisturbed")), Path.replace
    for failing in count():
        folder, writes = prepare(str(failing)), count()

        def replace(path, target, writes=writes, failing=failing):
            is_seen = "_ingest" not in target.parts or target.name == "ledger.json"
            if is_seen and next(writes) == failing:
                raise OSError("No space left on device")
            return rename(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", replace)
            try:
                folder.ingest()
                break
            except OSError:
                pass
        assert tables(folder) == expected
    assert failing == 4
