"""Floors on simulated truth, and what reuse between configurations must not change."""

import math

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from slatehouse.recommend.build import Build
from slatehouse.recommend.lists import fallback_list, recommend
from slatehouse.recommend.scorers import score_impressions
from slatehouse.recommend.similar import similar_items
from slatehouse.simulation.truth import popular_lists, share_of_ideal
from tests.lakes import at, build_at, changed, event, write_lake


@pytest.fixture(scope="module")
def quality(site, logs, build):
    seen = logs.filter("clicked").select("user_id", "item_id").unique()

    def measure(lists=None):
        lists = popular_lists(logs["user_id"].unique(), seen) if lists is None else lists
        return share_of_ideal(site, lists, seen, build.known.cutoff)

    return measure


def test_the_ranker_beats_the_weighted_scorer_which_beats_popularity(build, quality):
    ranked = quality(recommend(build, build.active_users))
    weighted = quality(
        recommend(changed(build, {"scoring.scorer": "weighted"}), build.active_users)
    )
    assert ranked > weighted + 0.03 > quality() + 0.08


@pytest.mark.parametrize(
    "source",
    ["als", "bpr", "content", "interests", "taste", "co_engagement", "trending", "popular"],
)
def test_each_source_beats_a_lottery(build, quality, source):
    def alone(name):
        sources = dict.fromkeys(build.settings.sources.model_dump(), 0) | {name: 10}
        only = changed(build, {"sources": sources, "lists.size": 10, "exploration.share": 0})
        return quality(recommend(only, build.active_users))

    assert alone(source) > 1.15 * alone("random")


def test_training_features_come_from_before_their_slate(build, logs):
    rows = build.ranker_features
    assert (rows["features_as_of"].dt.epoch() <= rows["shown_at"].dt.epoch()).all()
    for row in rows.sample(20, seed=0).iter_rows(named=True):
        earlier = logs.filter(
            "clicked", pl.col("shown_at") < row["features_as_of"], item_id=row["item_id"]
        )
        assert math.expm1(row["feature:item_engaged_users"]) == pytest.approx(
            earlier["user_id"].n_unique(), abs=0.01
        )


@pytest.mark.parametrize(
    "settings",
    [
        {"content.dimensions": 8, "als.factors": 4, "profiles.alpha": 0.9},
        {"filters.max_item_age_days": 9, "ranker.dismissal_weight": 2, "selection.diversity": 0.5},
    ],
)
def test_a_changed_build_equals_one_made_afresh(build, settings):
    recommend(build, build.active_users)
    reused = changed(build, settings)
    afresh = Build(build.known, reused.settings)
    assert_frame_equal(recommend(reused, build.active_users), recommend(afresh, build.active_users))


def test_a_list_does_not_depend_on_who_else_is_in_the_block(build):
    everyone = recommend(build, build.active_users)
    few = recommend(build, build.active_users[10:40])
    assert_frame_equal(few, everyone.join(few, on="user_id", how="semi"), abs_tol=1e-4)


def test_unknown_users_and_items_get_scores(build):
    rows = pl.DataFrame(
        {"user_id": [None, "new", "u000001"], "item_id": ["i000001", "i000001", "new"]}
    )
    anonymous, unknown, new_item = score_impressions(build, rows.with_columns(surface=pl.lit("x")))
    assert anonymous == unknown != new_item
    assert math.isfinite(new_item)


def test_the_fallback_list_is_varied_and_fresher_than_the_catalogue(build):
    listed = fallback_list(build).join(build.catalogue, on="item_id")
    assert listed["category"].n_unique() == 3
    assert listed["born_day"].median() > build.catalogue["born_day"].median()


def test_similar_items_mostly_share_a_true_topic(site, build):
    pairs = similar_items(build, build.eligibility.items)
    first, second = (
        site.topics[pairs[column].str.slice(1).cast(int), 0]
        for column in ("item_id", "similar_item_id")
    )
    assert (first == second).mean() > 0.8
    assert (pairs["item_id"] != pairs["similar_item_id"]).all()


def test_a_new_item_reaches_the_right_user_through_its_text(tmp_path):
    titles = ["football cup", "football league", "bread recipe", "soup recipe"]
    items = [{"item_id": t, "title": t, "published_at": at(0)} for t in titles]
    items.append({"item_id": "new", "title": "football derby", "published_at": at(23)})
    events = [event("fan", "football cup", 1), event("fan", "football league", 2)]
    events.append(event("cook", "bread recipe", 1))
    build = build_at(write_lake(tmp_path, {"exploration.share": 0}, events=events, items=items), 24)
    best = recommend(build, build.active_users).filter(rank=1)
    assert best.select("user_id", "item_id").rows() == [("cook", "soup recipe"), ("fan", "new")]


def test_dormant_users_get_no_list(tmp_path):
    events = [event("gone", "a", 0), event("here", "b", 24 * 181)]
    build = build_at(write_lake(tmp_path, events=events), 24 * 400)
    assert recommend(build, build.active_users)["user_id"].to_list() == ["here"]
