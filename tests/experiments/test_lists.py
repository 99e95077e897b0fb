import hashlib
import re
from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats

from slatehouse.config.loading import with_overrides
from slatehouse.config.settings import Settings
from slatehouse.config.variants import check_experiments
from slatehouse.errors import UserError
from slatehouse.experiments.arms import Lineup
from slatehouse.experiments.assignment import assign
from slatehouse.lake.cutoff import Known
from slatehouse.lake.release import Release, policy_of
from slatehouse.lake.store import Lake
from slatehouse.recommend.lists import recommend
from slatehouse.simulation.site import Site, SiteSpec
from slatehouse.simulation.traffic import logged_day
from tests.lakes import at, build_at, changed, shown, write_lake

NEWEST_FIRST = {"scoring.weights.recency": 50}
PLAN = {
    "start": date(2024, 3, 3),
    "horizon_days": 7,
    "min_effect": 0.01,
    "variants": {"new": NEWEST_FIRST},
}
HOLDOUT = PLAN | {"design": "holdout", "holdout_share": 0.3, "variants": {}}


def planned(**plans):
    return with_overrides(Settings(), {"experiments": plans})


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    site = Site(SiteSpec(users=200, items=40, days=2, topics=4, slates_per_user=4, slate_size=4))
    logs = pl.concat(logged_day(site, day) for day in range(2)).with_columns(
        clicked_at=pl.when("clicked").then("shown_at"), dismissed=False
    )
    settings = {
        "als": {"factors": 4, "regularization": 5, "confidence": 5},
        "content.dimensions": 4,
        "lists.size": 4,
        "scoring.scorer": "weighted",
        "exploration.share": 0.2,
    }
    return write_lake(tmp_path_factory.mktemp("site"), settings, logs, items=site.catalogue())


@pytest.fixture(scope="module")
def build(lake):
    return build_at(lake, 48)


def lists_with(build, **plans):
    lineup = Lineup(changed(build, {"experiments": plans}))
    return lineup.lists(lineup.candidates(build.active_users))


def test_each_user_gets_their_own_arms_list_and_stamp(build):
    usual = recommend(build, build.active_users)
    lists = lists_with(build, test=PLAN | {"traffic": [0, 0.7]})
    varied = changed(build, NEWEST_FIRST)
    newest = recommend(varied, build.active_users)
    assert not newest["item_id"].equals(usual["item_id"])
    for variant, own, alone in (
        ("new", varied, newest),
        ("control", build, usual),
        (None, build, usual),
    ):
        rows = lists.filter(pl.col("variant").eq_missing(variant))
        assert_frame_equal(rows.select(alone.columns), alone.join(rows, on="user_id", how="semi"))
        stamps = rows.select("experiment", "policy").unique().rows()
        assert stamps == [(variant and "test", policy_of(own.settings))]
    assert len(lists) == len(usual)


def test_no_list_is_stamped_outside_the_experiments_days(build):
    for start in (date(2024, 3, 4), date(2024, 2, 25)):
        assert lists_with(build, test=PLAN | {"start": start})["experiment"].is_null().all()
    last_day = lists_with(build, test=PLAN | {"start": date(2024, 2, 26)})
    assert last_day["experiment"].is_not_null().all()


def test_two_at_once_share_out_users_and_leave_the_holdout_alone(build):
    def users(lists, experiment):
        return set(lists.filter(experiment=experiment)["user_id"])

    halves = {"a": PLAN | {"traffic": [0, 0.5]}, "b": PLAN | {"traffic": [0.5, 1]}}
    together = lists_with(build, **halves, kept=HOLDOUT)
    held = users(lists_with(build, kept=HOLDOUT), "kept")
    assert 40 < len(held) < 80
    assert users(together, "kept") == held
    for name, plan in halves.items():
        assert users(together, name) == users(lists_with(build, **{name: plan}), name) - held


def test_interleaved_propensities_match_how_often_each_item_lands_at_each_rank(build):
    interleaved = changed(build, {"experiments.mix": PLAN | {"design": "interleaving"}})
    lineup = Lineup(interleaved)
    # The same users and models, in one lottery after another.
    draws, copies = [], 40
    for seed in range(copies):
        keys = np.random.default_rng(seed).integers(2**63, size=len(build.audience))
        interleaved.values["lottery_keys"] = keys
        draws.append(lineup.lists(lineup.candidates(build.active_users)))
    rows = pl.concat(draws)
    cells = rows.group_by("user_id", "rank", "item_id").agg(
        share=pl.len() / copies, stated=pl.first("propensity"), spread=pl.col("propensity").std()
    )
    assert cells["spread"].max() < 1e-12
    likely = cells.filter(pl.col("stated") > 0.15)
    errors = (likely["share"] - likely["stated"]) / (
        likely["stated"] * (1 - likely["stated"]) / copies
    ).sqrt()
    assert abs(errors.mean()) < 0.1
    assert errors.std() == pytest.approx(1, abs=0.1)
    # Weighing by 1 / propensity counts every eligible item once at each rank.
    eligible = build.eligibility.counts[build.active_users].mean()
    assert (1 / rows["propensity"]).mean() == pytest.approx(eligible, rel=0.05)
    assert rows["team"].is_null().equals(rows["is_random"])
    assert set(rows["team"]) == {"control", "new", None}
    assert set(rows["variant"]) == {"interleaved"}


def test_only_edits_that_shape_lists_make_a_new_release(lake):
    def release_id(hours=48, **edits):
        settings = with_overrides(lake.settings, {"experiments.test": PLAN | edits})
        assert policy_of(settings) == policy_of(lake.settings)
        return Release.at(Lake(lake.root, settings), at(hours)).release_id

    assert release_id(min_effect=0.5, horizon_days=9, segments=["age"]) == release_id()
    assert release_id(weights={"new": 2}) != release_id() != Release.at(lake, at(48)).release_id
    assert release_id(hours=24) == Release.at(lake, at(24)).release_id


def arms_of(lake, name, user_ids, hours=72, **edits):
    plan = planned(it=PLAN | edits).experiments["it"]
    return assign(Known(lake, at(hours)), name, plan, at(48), pl.Series(user_ids))["variant"]


def test_arms_follow_the_documented_hash_and_are_independent(lake):
    ids = [f"é{number}" for number in range(10_000)]
    first, second = (arms_of(lake, name, ids, weights={"control": 3}) for name in ("a", "b"))
    luck = (int(hashlib.sha256(f"a:user:{i}".encode()).hexdigest()[:13], 16) / 2**52 for i in ids)
    assert first.to_list() == ["control" if draw < 0.75 else "new" for draw in luck]
    table = stats.contingency.crosstab(first.to_list(), second.to_list()).count
    assert stats.chi2_contingency(table).pvalue > 0.01


def test_a_household_shares_an_arm_and_a_move_changes_nothing(tmp_path, lake):
    ids = [f"u{number}" for number in range(200)]
    homes = [
        {"user_id": u, "cluster_id": f"h{n // 4}", "known_from": None} for n, u in enumerate(ids)
    ]
    moves = [{"user_id": u, "cluster_id": "away", "known_from": at(50)} for u in ids]
    housed = write_lake(tmp_path, impressions=[shown("u0", "i", 1)], users=homes + moves)
    arms = arms_of(housed, "a", ids, unit="cluster").to_numpy().reshape(50, 4)
    assert (arms == arms[:, :1]).all()
    assert set(arms[:, 0]) == {"control", "new"}
    with pytest.raises(UserError, match="no user has a cluster_id"):
        arms_of(lake, "a", ids, unit="cluster")


@pytest.mark.parametrize(
    ("plans", "message"),
    [
        ({"a": PLAN | {"variants": {"new": {"lists": {"size": 3}}}}}, "lists.size cannot vary"),
        ({"a": PLAN | {"variants": {"new": {"filters.allow_repeats": True}}}}, "lets through"),
        ({"a": PLAN | {"variants": {"new": {"filters.fatigue_impressions": 0}}}}, "lets through"),
        (
            {"a": PLAN | {"variants": {"new": {"selection.diversty": 1}}}},
            "mean selection.diversity",
        ),
        ({"a": PLAN | {"metric": {"colum": "x"}}}, "mean experiments.a.metric.column"),
        ({"a": PLAN | {"variants": {}}}, "list a variant"),
        ({"a": PLAN | {"weights": {"old": 2}}}, "not a variant"),
        ({"a": PLAN | {"min_effect": -1}}, "0 or more"),
        ({"a": HOLDOUT | {"traffic": [0, 0.5]}}, "does not apply"),
        ({"../a": PLAN}, "a name is"),
        ({"a": PLAN, "b": PLAN | {"start": date(2024, 3, 9)}}, "separate slices"),
        ({"a": HOLDOUT, "b": HOLDOUT}, "only one holdout"),
    ],
)
def test_a_plan_that_cannot_work_is_refused(plans, message):
    with pytest.raises(UserError, match=re.escape(message)):
        check_experiments(planned(**plans))
