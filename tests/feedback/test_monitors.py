import pytest

from slatehouse.feedback.monitors import update_monitors
from tests.lakes import at, event, shown, write_lake

LOG = [
    *(shown(user, "a", 12) for user in "uvw"),
    shown("u", "b", 12),
    shown("u", "b", 36),
    shown("u", "c", 36),
]


def days_of(lake):
    return lake.open(["monitor_days"]).select("from monitor_days order by day")


def test_a_catalogue_says_what_was_on_offer(tmp_path):
    items = [
        {"item_id": "a", "published_at": at(-36), "expires_at": at(24)},
        {"item_id": "b", "published_at": at(0)},
        {"item_id": "c", "published_at": at(30)},
        {"item_id": "unshown", "published_at": at(0)},
        {"item_id": "banned", "published_at": at(0), "blocked": True},
    ]
    lake = write_lake(tmp_path, impressions=LOG, items=items)
    assert update_monitors(lake) == 2
    days = days_of(lake)
    # The counts are 3, 1, 0 over a, b, unshown; then 1, 1, 0 over b, c, unshown.
    assert days["coverage"].to_list() == pytest.approx([2 / 3, 2 / 3])
    assert days["gini"].to_list() == pytest.approx([6 / (3 * 4), 2 / (3 * 2)])
    assert days["top_1pct_share"].to_list() == pytest.approx([3 / 4, 1 / 2])
    assert days["median_age_days"].to_list() == pytest.approx([2, (1.5 + 0.25) / 2])
    assert days["n"].to_list() == [4, 2]


def test_with_no_catalogue_items_count_from_their_first_appearance(tmp_path):
    lake = write_lake(tmp_path, impressions=LOG)
    update_monitors(lake)
    assert days_of(lake)["coverage"].to_list() == pytest.approx([1, 2 / 3])
    assert days_of(lake)["median_age_days"].to_list() == pytest.approx([0, 0.5])


def test_only_changed_days_and_later_ones_are_measured_again(tmp_path):
    lake = write_lake(tmp_path, impressions=LOG)
    update_monitors(lake)
    assert update_monitors(lake) == 0
    write_lake(tmp_path, impressions=[shown("u", "a", 40)])
    assert update_monitors(lake) == 1
    assert days_of(lake)["coverage"].to_list() == [1, 0.5]


def test_events_alone_have_no_shown_stream(tmp_path):
    lake = write_lake(tmp_path, events=[event("u", "a", 1)])
    assert update_monitors(lake) == 0
    assert days_of(lake).is_empty()


def test_shifts_and_rates_by_hand(tmp_path):
    log = [
        *(shown("u", item, 12, is_random=False) for item in "aabc"),
        shown("u", "a", 36, clicked=36, is_random=False),
        shown("u", "c", 36, is_random=False),
        shown("u", "d", 36, is_random=False),
        shown("v", "d", 36, clicked=36, is_random=True),
    ]
    published = {"a": -204, "b": -204, "c": -84, "d": 12}
    items = [
        {"item_id": item, "category": "early" if item in "ab" else "late", "published_at": at(hour)}
        for item, hour in published.items()
    ]
    lake = write_lake(tmp_path, impressions=log, items=items)
    update_monitors(lake)
    first, second = days_of(lake).to_dicts()
    assert (first["item_overlap"], first["category_drift"]) == (None, None)
    expected = {
        "item_overlap": 1 / 4 + 1 / 4,
        "category_drift": 3 / 4 - 1 / 4,
        # The ages are 1, 1, 5 and 10 days.
        "p90_age_days": 8.5,
        "new_item_share": 1 / 2,
        "fill_rate": 4 / 6,
        "exploration_share": 1 / 4,
        "click_rate_random": 1,
        "click_rate_other": 1 / 3,
    }
    assert {name: second[name] for name in expected} == pytest.approx(expected)
