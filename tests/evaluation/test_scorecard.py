"""Whole scorecards on lakes small enough to work by hand. The cutoff is at hour 24."""

from math import log2

import polars as pl
import pytest

from slatehouse.errors import SlatehouseError, UserError
from slatehouse.evaluation.baselines import plain_overrides
from slatehouse.evaluation.outside import evaluate_lists
from slatehouse.evaluation.period import Period
from slatehouse.evaluation.scorecard import Scorecard
from tests.evaluation.support import value
from tests.lakes import at, build_at, changed, event, shown, write_lake

SETTINGS = {
    "evaluation.ks": [2],
    "evaluation.primary_k": 2,
    "evaluation.baselines": [],
    "evaluation.user_columns": ["region"],
    "scoring.scorer": "weighted",
}


def item(name, category, vector, published=-24, blocked=False):
    return {
        "item_id": name,
        "category": category,
        "embedding": vector,
        "published_at": at(published),
        "blocked": blocked,
    }


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    return write_lake(
        tmp_path_factory.mktemp("hand"),
        SETTINGS,
        items=[
            item("a", "x", [1.0, 0.0]),
            item("b", "x", [1.0, 0.0], published=0),
            item("c", "y", [0.0, 1.0]),
            item("d", "y", [0.0, 1.0]),
            item("banned", "y", [0.0, 1.0], blocked=True),
            item("late", "y", [0.0, 1.0], published=30),
        ],
        users=[{"user_id": "ann", "region": "north"}, {"user_id": "bob", "region": "south"}],
        events=[
            *(event(user, "a", 1) for user in ("ann", "bob", "idle")),
            event("bob", "b", 2),
            event("ann", "b", 24),
            event("ann", "late", 31),
            event("bob", "c", 30),
            event("new", "a", 30),
            # Not relevant: chosen before, dismissed, and after the horizon.
            event("ann", "a", 30),
            event("bob", "d", 30, "dismissal"),
            event("idle", "d", 48),
        ],
        impressions=[
            shown("ann", "c", 23, "old", clicked=23),
            shown("ann", "a", 30, "s", clicked=30, surface="home", is_random=True),
            shown("ann", "b", 30, "s", surface="home"),
            shown("ann", "d", 30, "s", surface="home", is_random=True),
            shown("ann", "c", 30, "s", surface="home", viewed=False),
            shown(None, "a", 32, "t"),
            shown(None, "b", 32, "t", clicked=32),
            shown("bob", "d", 33, "unclicked"),
        ],
    )


def write_lists(path, text):
    path.write_text("user_id,item_id,rank\n" + text.replace(" ", "\n") + "\n")
    return [path]


@pytest.fixture(scope="module")
def metrics(lake, tmp_path_factory):
    rows = "ann,d,1 ann,b,2 ann,late,3 bob,c,1 bob,d,2 idle,d,1 idle,banned,2"
    files = write_lists(tmp_path_factory.mktemp("lists") / "lists.csv", rows)
    return evaluate_lists(lake, files, at(24), "mine").metrics


def test_accuracy_is_the_mean_over_users_with_a_relevant_item(metrics):
    # ann wants b and late, bob wants c, and new wants a but has no list.
    assert value(metrics, "recall") == pytest.approx((1 / 2 + 1 + 0) / 3)
    assert value(metrics, "ndcg") == pytest.approx((1 / log2(3) / (1 + 1 / log2(3)) + 1 + 0) / 3)
    assert value(metrics, "recall", column="n") == 3


def test_segments(metrics):
    recalls = dict(metrics.filter(metric="recall").select("segment", "value").iter_rows())
    assert recalls == {
        "all": 0.5,
        "new_users": 0,
        "returning_users": 0.75,
        "history:0": 0,
        "history:1-2": 0.75,
        "activity:1": 0.75,
        "user.region:north": 0.5,
        "user.region:south": 1,
        "head_items": 0,
        "tail_items": 1,
        "new_items": 0,
    }


def test_concentration_is_over_eligible_items_listed_or_not(metrics):
    # a, b, c and d hold 0, 1, 1 and 3 slots. Their pairwise differences add up to 9.
    assert value(metrics, "coverage") == 3 / 4
    assert value(metrics, "gini") == pytest.approx(9 / (4 * 5))
    assert value(metrics, "top_1pct_share") == pytest.approx(3 / 5)
    assert value(metrics, "coverage", column="ci_low") is None


def test_traits(metrics):
    # ann gets d and b, and bob gets c and d. Of 3 users, b and c have one each and d has none.
    assert value(metrics, "novelty") == pytest.approx((-log2(1 / 4) - log2(2 / 4)) / 2)
    assert value(metrics, "age_days") == pytest.approx((1.5 + 2) / 2)
    assert value(metrics, "serendipity") == pytest.approx((1 / 2 + 1 / 2 + 0) / 3)
    # ann's history is half x and half y, like her list. bob's is all x, and his list all y.
    assert value(metrics, "calibration_error") == pytest.approx((0 + 1) / 2)
    assert value(metrics, "diversity", segment="user.region:north") == pytest.approx(1)
    assert value(metrics, "diversity", segment="user.region:south") == pytest.approx(0, abs=1e-6)


def test_outside_lists_show_under_the_bare_name_with_no_release(lake, metrics):
    stored = lake.open(["eval_metrics"]).select("from eval_metrics where config = 'mine'")
    assert value(stored, "recall") == value(metrics, "recall")
    assert lake.published() == []


def test_repeats_and_gaps_in_outside_lists_gain_nothing(lake, tmp_path):
    files = write_lists(tmp_path / "lists.csv", "ann,b,0 ann,b,1 ann,d,7 ann,late,9")
    metrics = evaluate_lists(lake, files, at(24), "repeats").metrics
    assert value(metrics, "precision") == pytest.approx(1 / 2 / 3)


def test_tied_ranks_do_not_follow_row_order(lake, tmp_path):
    rows = ["ann,b,1", "ann,late,1", "ann,c,1", "ann,d,1"]
    forwards, backwards = (
        evaluate_lists(lake, write_lists(tmp_path / "l.csv", " ".join(order)), at(24), "tied")
        for order in (rows, rows[::-1])
    )
    assert forwards.metrics.equals(backwards.metrics)


@pytest.mark.parametrize(
    ("rows", "name", "hours", "message"),
    [
        ("ann,b,first", "mine", 24, "whole number"),
        (",b,1", "mine", 24, "lack a user_id"),
        ("ann,b,1", "popularity", 24, "--name cannot be"),
        ("ann,b,1", "mine", 100, "nothing to score"),
        ("ann,b,1", "mine", 0, "nothing from before"),
    ],
)
def test_bad_outside_lists_are_refused(lake, tmp_path, rows, name, hours, message):
    with pytest.raises(UserError, match=message):
        evaluate_lists(lake, write_lists(tmp_path / "lists.csv", rows), at(hours), name)


def test_slates_and_the_fallback_under_popularity(lake):
    build = build_at(lake, 24)
    card = Scorecard(build, Period(lake, at(24)))
    card.add_build("popularity", changed(build, plain_overrides("popularity", 2)))
    metrics = card.results([]).metrics
    # a outscores b and d in ann's slate, where c never came on screen. b loses in the other.
    assert value(metrics, "auc", protocol="slate") == 0.5
    assert value(metrics, "auc", protocol="slate", segment="surface:home") == 1
    assert value(metrics, "auc", protocol="slate", segment="anonymous_users") == 0
    assert value(metrics, "auc", protocol="random") == 1
    assert value(metrics, "auc", protocol="random", column="n") == 1
    assert value(metrics, "mrr", segment="new_users") == 1


def test_models_are_never_scored_on_logs_that_they_know(lake):
    with pytest.raises(SlatehouseError, match="cannot be evaluated"):
        Scorecard(build_at(lake, 31), Period(lake, at(24)))
    assert Period(lake, at(24)).impressions["shown_at"].min() >= at(24)


def test_a_missing_segment_column_is_named(lake):
    build = changed(build_at(lake, 24), {"evaluation.user_columns": ["plan"]})
    with pytest.raises(UserError, match="plan"):
        Scorecard(build, Period(lake, at(24)))


def test_a_gain_that_costs_coverage_or_a_segment_is_flagged(tmp_path):
    """80 users want the hit, and 20 want an item of their own."""
    wanted = {f"u{n}": "hit" if n < 80 else f"own{n}" for n in range(100)}
    lake = write_lake(
        tmp_path,
        SETTINGS,
        items=[{"item_id": name} for name in ["hit", *(f"own{n}" for n in range(100))]],
        users=[
            {"user_id": u, "region": "many" if i == "hit" else "few"} for u, i in wanted.items()
        ],
        events=[event("early", "hit", 1), *(event(u, i, 30) for u, i in wanted.items())],
    )
    card = Scorecard(build_at(lake, 24), Period(lake, at(24)))
    for name, items in (("hits", ["hit"] * 100), ("varied", [f"own{n}" for n in range(100)])):
        lists = pl.DataFrame({"user_id": list(wanted), "item_id": items, "rank": 1})
        card.database.register("given", lists)
        card.add_lists(name, "given")
    rows = card.results([("hits", "varied"), ("varied", "hits"), ("hits", "hits")]).comparisons

    def verdict(config, baseline, metric):
        return value(rows, metric, column="verdict", config=config, baseline=baseline)

    assert verdict("hits", "varied", "ndcg") == verdict("varied", "hits", "gini") == "better"
    assert verdict("varied", "hits", "ndcg") == "worse"
    assert set(rows.filter(config="hits", baseline="hits")["verdict"]) == {"not distinguishable"}
    assert set(rows.drop_nulls("flag").select("config", "flag", "segment").iter_rows()) == {
        ("hits", "coverage_fell", "all"),
        ("hits", "segment_fell", "user.region:few"),
        ("hits", "segment_fell", "new_items"),
    }
