import math

import pytest

from tests.lakes import build_at, event, shown, write_lake


def ranker_pool(tmp_path, impressions, settings=None):
    pool = build_at(write_lake(tmp_path, settings, impressions), 24).ranker_pool
    return pool.select("slate_id", "item_id", "label", "label_kind", "weight").rows()


def test_negatives_are_what_was_on_screen_beside_a_choice(tmp_path):
    impressions = [
        shown("u", "chosen", 1, "s", clicked=1),
        shown("u", "passed", 1, "s"),
        shown("u", "below the fold", 1, "s", viewed=False),
        shown("u", "twice", 1, "s"),
        shown("u", "twice", 1.1, "s", clicked=1.2),
        shown("u", "regretted", 1, "s", clicked=1, dismissed=1.1),
        shown("v", "passed", 2, "no reaction"),
    ]
    assert ranker_pool(tmp_path, impressions) == [
        ("s", "chosen", 1, "clicked", 1),
        ("s", "passed", 0, "ignored", 1),
        ("s", "regretted", 0, "dismissed", 3),
        ("s", "twice", 1, "clicked", 1),
    ]


def test_an_impression_is_no_negative_while_its_window_is_open(tmp_path):
    impressions = [
        shown("u", "a", 0, "old"),
        shown("u", "chosen", 23.9, "s", clicked=23.9),
        shown("u", "open", 23.9, "s", clicked=24.1),
    ]
    assert ranker_pool(tmp_path, impressions) == [("s", "chosen", 1, "clicked", 1)]


def test_a_full_pool_keeps_the_newest_whole_slates(tmp_path):
    impressions = [
        shown(f"u{hour}", item, hour, f"s{hour}", clicked=hour if item == "a" else None)
        for hour in range(5)
        for item in "abc"
    ]
    kept = [row[0] for row in ranker_pool(tmp_path, impressions, {"ranker.pool_rows": 5})]
    assert kept == ["s3"] * 3 + ["s4"] * 3


def test_a_bot_counts_as_ten_ordinary_users(tmp_path):
    people = [shown(f"u{n}", "a", 1, clicked=1) for n in range(30)]
    bot = [shown("bot", f"i{n}", 1, f"b{n}", clicked=1) for n in range(500)]
    build = build_at(write_lake(tmp_path, impressions=people + bot), 24)
    for pool in (build.ranker_pool, build.retrieval_pool):
        assert pool.filter(user_id="bot")["weight"].sum() == pytest.approx(10)
    assert build.exposures.weights.sum() == pytest.approx(30 + 10)


def test_retrieval_confidence_follows_event_type_repeats_and_recency(tmp_path):
    events = [
        event("u", "bought", 48, weight=4),
        event("u", "old", 0),
        event("u", "twice", 47),
        event("u", "twice", 48),
        event("u", "returned", 1),
        event("u", "returned", 2, "dismissal"),
        event("u", "glanced", 3, "nothing"),
        event("u", "attributed", 48),
        event(None, "anonymous", 48),
    ]
    impressions = [shown("u", "attributed", 47.9, clicked=48), shown("u", "passed", 5)]
    lake = write_lake(tmp_path, {"training.half_life_days": 1}, impressions, events)
    weights = dict(build_at(lake, 72).retrieval_pool.select("item_id", "weight").rows())
    assert weights == pytest.approx(
        {"bought": 4, "old": 0.25, "twice": 1 + math.log(2), "attributed": 1}
    )
