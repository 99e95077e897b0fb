"""Properties of lists on arbitrary small sites, against filters written out in plain Python."""

from collections import Counter

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from slatehouse.recommend.candidates import find_candidates
from slatehouse.recommend.lists import fallback_list, recommend, short_lists
from tests.lakes import at, build_at, shown, write_lake

CUTOFF = 48
USER_IDS = ["u0", "u1", "u2", "u3"]

item = st.fixed_dictionaries(
    {
        "title": st.sampled_from([None, "red shoe", "red hat", "blue hat", "blue shoe"]),
        "category": st.sampled_from([None, "x", "y"]),
        "published_at": st.sampled_from([-100, -1, 0, 0, 47, CUTOFF]).map(at),
        "expires_at": st.sampled_from([None, None, None, at(CUTOFF), at(99)]),
        "blocked": st.sampled_from([None, False, False, True]),
        "regions": st.sampled_from([None, None, ["FR"], ["de", "fr"]]),
        "min_age": st.sampled_from([None, None, 12, 18]),
    }
)
user = st.fixed_dictionaries(
    {"region": st.sampled_from([None, "fr", "DE", "us"]), "age": st.sampled_from([None, 12, 40])}
)
impression = st.tuples(
    st.sampled_from([*USER_IDS, None]),
    st.integers(0, 25),
    st.integers(1, 40),
    st.sampled_from(["", "", "clicked", "dismissed"]),
)
configuration = st.fixed_dictionaries(
    {
        "lists.size": st.integers(1, 8),
        "filters.allow_repeats": st.booleans(),
        "filters.allow_dismissed": st.booleans(),
        "filters.max_item_age_days": st.sampled_from([None, 3]),
        "filters.fatigue_impressions": st.integers(0, 2),
        "exploration.share": st.sampled_from([0, 0.5, 1]),
        "exploration.method": st.sampled_from(["uniform", "uniform", "thompson"]),
        "exploration.thompson_draws": st.just(10),
        "selection.category_cap": st.sampled_from([None, 2]),
        "selection.collapse_duplicates": st.booleans(),
        "selection.calibration": st.sampled_from([0, 0.5]),
        "profiles.kind": st.sampled_from(["mean", "moving_average", "multi_interest"]),
        "sources": st.sampled_from(
            [{}, {"bpr": 3}, {"taste": 0, "recent": 0, "trending": 0, "popular": 0}]
        ),
    }
)


def eligible(items, person, log, config):
    times_shown = Counter(item_id for item_id, _ in log)
    clicked = {item_id for item_id, reaction in log if reaction == "clicked"}
    dismissed = {item_id for item_id, reaction in log if reaction == "dismissed"}
    oldest = at(CUTOFF - 24 * (config["filters.max_item_age_days"] or 99))
    fatigue = config["filters.fatigue_impressions"] or 99
    return {
        item_id
        for item_id, item in items.items()
        if oldest <= item["published_at"] < at(CUTOFF)
        and (item["expires_at"] is None or item["expires_at"] > at(CUTOFF))
        and not item["blocked"]
        and (
            not item["regions"]
            or (person["region"] or "").lower() in map(str.lower, item["regions"])
        )
        and (person["age"] or 0) >= (item["min_age"] or 0)
        and (config["filters.allow_repeats"] or item_id not in clicked)
        and (config["filters.allow_dismissed"] or item_id not in dismissed)
        and (item_id in clicked or times_shown[item_id] < fatigue)
    }


@settings(max_examples=40)
@given(
    st.lists(item, min_size=1, max_size=24),
    st.lists(user, min_size=4, max_size=4),
    st.lists(impression, min_size=1, max_size=40),
    configuration,
)
def test_lists_hold_only_eligible_items_and_are_full_or_explained(
    tmp_path_factory, item_rows, user_rows, log, config
):
    items = {f"i{number}": row for number, row in enumerate(item_rows)}
    people = dict(zip(USER_IDS, user_rows, strict=True))
    lake = write_lake(
        tmp_path_factory.mktemp("lake"),
        config,
        [shown(who, f"i{n}", hour, **({how: hour} if how else {})) for who, n, hour, how in log],
        items=[{"item_id": name, **row} for name, row in items.items()],
        users=[{"user_id": name, **row} for name, row in people.items()],
    )
    build = build_at(lake, CUTOFF)
    lists = recommend(build, build.active_users)
    reasons = short_lists(build, build.active_users, lists)
    candidates = find_candidates(build, build.active_users)
    size, is_restricted = config["lists.size"], config["selection.category_cap"]
    is_restricted = is_restricted or config["selection.collapse_duplicates"]

    removed = 0
    for index, who in enumerate(sorted({who for who, *_ in log if who})):
        own_log = [(f"i{n}", how) for other, n, _, how in log if other == who]
        allowed = eligible(items, people[who], own_log, config)
        mine = lists.filter(user_id=who)
        assert set(mine["item_id"]) <= allowed
        assert (
            set(build.catalogue["item_id"][candidates.items[candidates.users == index]]) <= allowed
        )
        assert mine["item_id"].n_unique() == len(mine)
        assert mine["rank"].to_list() == list(range(1, len(mine) + 1))
        assert (len(mine) < size) == (who in reasons["user_id"].to_list())
        assert len(mine) == min(size, len(allowed)) or (is_restricted and 0 < len(mine) < size)
        picked = [items[name]["category"] for name in mine.filter(~pl.col("is_random"))["item_id"]]
        assert max(map(picked.count, "xy")) <= (config["selection.category_cap"] or size)
        removed += len(build.catalogue) - 1 - len(allowed)

    assert sum(build.eligibility.removed.values()) == removed
    assert lists["propensity"].is_between(0, 1, "right").all()
    assert lists["score"].is_finite().all()
    nobody = {"region": None, "age": None}
    assert set(fallback_list(build)["item_id"]) <= eligible(items, nobody, [], config)
    assert_frame_equal(recommend(build_at(lake, CUTOFF), build.active_users), lists)
