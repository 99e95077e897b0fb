from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from slatehouse.lake.store import Lake
from tests.ingest.support import SHOWN

VERSIONS = "item_id, coalesce(day(known_from), 0), title, is_listed"


@pytest.fixture(autouse=True)
def logs_to_the_fifth(folder):
    folder.write("impressions/a.csv", SHOWN, "u,a,2024-03-05 10:00,1")


def test_edits_are_known_from_the_newest_log_row(folder):
    folder.write("items/a.csv", "item_id,title,published_at", "a,A,", "b,B,", "c,C,")
    folder.ingest()
    folder.write("items/a.csv", "item_id,title,published_at", "a,A,", "b,B2,", "d,D,2024-03-02")
    folder.ingest()
    expected = [
        *(("a", 0, "A", True), ("b", 0, "B", True), ("b", 5, "B2", True)),
        *(("c", 0, "C", True), ("c", 5, "C", False), ("d", 2, "D", True)),
    ]
    assert folder.rows("items", VERSIONS) == expected
    (folder.root / "items/a.csv").unlink()
    folder.settings["timezone"] = "Europe/Paris"
    folder.ingest()
    assert folder.rows("items", VERSIONS) == expected


def test_an_edit_never_predates_a_published_release(folder, monkeypatch):
    history = ["item_id,title,updated_at", "a,A,2024-03-01", "a,A2,2024-03-02"]
    folder.write("items/a.csv", *history)
    folder.ingest()
    release = SimpleNamespace(cutoff=datetime(2024, 3, 6, tzinfo=UTC))
    monkeypatch.setattr(Lake, "published", lambda _: [release])
    folder.write("items/a.csv", *history, "a,A3,2024-03-03")
    folder.ingest()
    assert folder.rows("items", "coalesce(day(known_from), 0), title") == [
        (0, "A"),
        (2, "A2"),
        (6, "A3"),
    ]


def test_deltas_and_users_are_never_unlisted(folder):
    folder.settings["items.deltas"] = True
    for name in "ab":
        folder.write("items/a.csv", "item_id", name)
        folder.write("users/a.csv", "user_id,age,plan", f"{name},30,free")
        folder.ingest()
    assert folder.rows("items", VERSIONS) == [("a", 0, None, True), ("b", 5, None, True)]
    assert folder.rows("users", "user_id, age, plan") == [("a", 30, "free"), ("b", 30, "free")]


def test_a_failed_export_unlists_nothing(folder):
    folder.settings["ingest.max_rejected_share"] = 0.5
    folder.write("items/a.csv", "item_id,title", "a,A\xa0B", "Total,")
    assert folder.ingest().rows_rejected == 1
    folder.write("items/a.csv", "item_id,title")
    assert folder.ingest().files_waiting == 1
    assert folder.rows("items", VERSIONS) == [("a", 0, "A B", True)]
