import math

import pytest

from slatehouse.recommend.lists import recommend, short_lists
from tests.lakes import at, build_at, changed, event, write_lake

NO_WEIGHTS = dict.fromkeys(
    ["als", "content", "co_engagement", "freshness", "click_rate", "momentum"], 0
)
PLAIN = {
    "scoring.weights": NO_WEIGHTS | {"quality": 1},
    "selection": {"diversity": 0, "cold_diversity": 0},
    "exploration.share": 0,
    "lists.size": 3,
}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """Items are in order of quality. The user has engaged with two of category b."""
    rows = [
        ("a1", "Storm hits coast", "a", [1, 0, 0]),
        ("copy", "Storm hits coast!", "a", [1, 0, 0]),
        ("a2", "Floods follow", "a", [1, 0, 0]),
        ("a3", "Rain eases", "a", [0.8, 0.6, 0]),
        ("b1", "Cup final", "b", [0, 0, 1]),
        ("b2", "Transfer news", "b", [0, 0, 1]),
        ("seen1", "Old match", "b", [0, 0, 1]),
        ("seen2", "Older match", "b", [0, 0, 1]),
    ]
    items = [
        {
            "item_id": name,
            "title": title,
            "category": category,
            "embedding": [float(x) for x in vector],
            "quality": -float(place),
            "published_at": at(-24 * place),
        }
        for place, (name, title, category, vector) in enumerate(rows)
    ]
    events = [event("u", "seen1", 1), event("u", "seen2", 1)]
    return build_at(
        write_lake(tmp_path_factory.mktemp("plain"), PLAIN, events=events, items=items), 24
    )


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ["a1", "a2", "a3"]),
        ({"selection.collapse_duplicates": False}, ["a1", "copy", "a2"]),
        # After a1, relevance / 2 - cosine / 2 is 0.1 for b1, and -0.2 for both a2 and a3.
        ({"selection.diversity": 0.5, "lists.size": 2}, ["a1", "b1"]),
        ({"selection.category_cap": 2}, ["a1", "a2", "b1"]),
        ({"selection.calibration": 0.9}, ["b1", "b2", "a1"]),
    ],
)
def test_selectors_give_the_lists_worked_by_hand(plain, settings, expected):
    assert recommend(changed(plain, settings), plain.active_users)["item_id"].to_list() == expected


def test_a_capped_list_is_refilled_from_beyond_the_candidates_or_says_why_not(plain):
    only_newest = dict.fromkeys(plain.settings.sources.model_dump(), 0) | {"recent": 3}
    build = changed(plain, {"sources": only_newest, "selection.category_cap": 1})
    lists = recommend(build, plain.active_users)
    assert lists.select("item_id", "source").rows() == [("a1", "recent"), ("b1", "refill")]
    assert "category cap" in short_lists(build, plain.active_users, lists)["reason"].item()


def test_freshness_decays_with_tau(plain):
    weights = NO_WEIGHTS | {"quality": 0, "freshness": 1}
    build = changed(plain, {"scoring": {"weights": weights, "freshness_tau_days": 2}})
    scores = recommend(build, plain.active_users)["score"]
    assert scores.to_list() == pytest.approx([math.exp(-age / 2) for age in (1, 3, 4)], rel=1e-4)
