from slatehouse.lake.cutoff import Known
from tests.lakes import at, event, shown, write_lake


def rows(known, query):
    return known.database.execute(query).fetchall()


def test_rows_and_reactions_at_or_after_the_cutoff_are_unknown(tmp_path):
    impressions = [
        shown("u", "in time", 1, clicked=1.1),
        shown("u", "late click", 9.9, clicked=10),
        shown("u", "late dismissal", 9.9, dismissed=30),
        shown("u", "on the cutoff", 10, clicked=10),
    ]
    events = [event("u", "before", 9), event("u", "on the cutoff", 10)]
    known = Known(write_lake(tmp_path, impressions=impressions, events=events), at(10))
    assert rows(known, "select item_id, clicked, dismissed from impressions order by 1") == [
        ("in time", True, False),
        ("late click", False, False),
        ("late dismissal", False, False),
    ]
    assert rows(known, "select item_id from reactions order by 1") == [("before",), ("in time",)]


def test_an_item_is_known_in_its_newest_earlier_version_once_published(tmp_path):
    items = [
        {"item_id": "a", "title": "first", "known_from": None},
        {"item_id": "a", "title": "second", "known_from": at(5)},
        {"item_id": "a", "title": "third", "known_from": at(10)},
        {"item_id": "b", "title": "embargoed", "published_at": at(10)},
    ]
    lake = write_lake(tmp_path, items=items)
    assert rows(Known(lake, at(5)), "select title from items") == [("first",)]
    assert rows(Known(lake, at(10)), "select title from items") == [("second",)]
    assert len(rows(Known(lake, at(11)), "select title from items")) == 2


def test_the_wait_for_a_click_is_shorter_on_a_brief_log(tmp_path):
    lake = write_lake(tmp_path, impressions=[shown("u", "a", 0)])
    assert Known(lake, at(24)).settled_before == at(23.5)
    assert Known(lake, at(1)).settled_before == at(0.9)
