from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slatehouse.feedback.examination import GROUPS, compare_within_strata
from slatehouse.feedback.position_bias import measure_position_bias
from slatehouse.lake.cutoff import Known
from tests.lakes import at, write_lake

ITEMS = 200
APPEAL = np.linspace(0.5, 0.05, ITEMS)
# Not monotone, as on a grid.
CURVE = np.array([1, 0.6, 0.35, 0.7, 0.2])


def slates(count, order, curve=CURVE, trust=0, seed=0, **columns):
    """`order` is `random`, `noisy` (by appeal, roughly) or `fixed` (each item has one position)."""
    random, slots = np.random.default_rng(seed), len(curve)
    items = random.integers(ITEMS, size=(count, slots))
    if order == "noisy":
        items = np.take_along_axis(items, np.argsort(items + random.normal(0, 40, items.shape)), 1)
    if order == "fixed":
        items = items // slots + np.arange(slots) * (ITEMS // slots)
    chance = APPEAL[items] * curve + trust * (np.arange(slots) == 0)
    slate = np.repeat(np.arange(count), slots)
    return pl.DataFrame(
        {
            "slate_id": pl.Series(slate + seed * 10**6).cast(pl.String),
            "item_id": pl.Series(items.ravel()).cast(pl.String),
            "position": np.tile(np.arange(1, slots + 1), count),
            "clicked": (random.random(chance.shape) < chance).ravel(),
        }
    ).with_columns(
        shown_at=at(1),
        clicked_at=pl.when("clicked").then(at(1)),
        dismissed=False,
        is_shuffled=order == "random",
        **{name: pl.lit(value) for name, value in columns.items()},
    )


def measured(folder, *logs):
    known = Known(write_lake(folder, impressions=pl.concat(logs)), at(24))
    return measure_position_bias(known, known.first_at)


def curve_of(bias, **which):
    return bias.rows.filter(**which)["examination"].to_numpy()


def test_fifty_thousand_randomised_slates_give_the_curve(tmp_path):
    bias = measured(tmp_path, slates(50_000, "random"))
    used = bias.rows.filter("is_used")
    assert set(used["method"]) == {"randomised"}
    assert curve_of(bias, is_used=True) == pytest.approx(CURVE, abs=0.05)
    assert used.row(0, named=True)["examination"] == 1
    assert (used["ci_high"] - used["ci_low"]).max() < 0.06
    assert used["trust"].to_numpy() == pytest.approx(1, abs=0.15)


def test_harvesting_and_em_undo_an_order_that_follows_appeal(tmp_path):
    logs = slates(30_000, "noisy")
    bias = measured(tmp_path, logs)
    rates = logs.group_by("position").agg(pl.mean("clicked")).sort("position")["clicked"]
    assert np.abs(rates / rates[0] - CURVE).max() > 0.2
    assert set(bias.rows.filter("is_used")["method"]) == {"harvested"}
    for method in ("harvested", "em"):
        assert curve_of(bias, method=method) == pytest.approx(CURVE, abs=0.05)


def test_a_tiny_random_slice_gives_way_to_harvesting(tmp_path):
    bias = measured(tmp_path, slates(10_000, "noisy"), slates(100, "random", seed=1))
    assert "randomised" in bias.rows["method"]
    assert set(bias.rows.filter("is_used")["method"]) == {"harvested"}


def test_each_surface_has_its_own_curve_and_weights_are_clipped(tmp_path):
    flat = slates(10_000, "random", np.ones(3), seed=1, surface="flat")
    bias = measured(tmp_path, slates(10_000, "random", surface="it's steep"), flat)
    weights = bias.click_weights(
        pl.Series(["it's steep", "it's steep", "flat", "unknown", "flat"]),
        pl.Series([2, 5, 3, 3, None]),
        limit=3,
    )
    assert weights == pytest.approx([1 / 0.6, 3, 1, 1, 1], rel=0.1)


def test_short_slates_of_better_items_do_not_bend_the_curve(tmp_path):
    short = slates(10_000, "random", 2 * CURVE[:2], seed=1)
    bias = measured(tmp_path, slates(10_000, "random"), short)
    assert curve_of(bias, method="randomised") == pytest.approx(CURVE, abs=0.06)


def test_clicks_that_the_top_lends_to_weak_items_show_as_trust_bias(tmp_path):
    bias = measured(tmp_path, slates(20_000, "random", trust=0.2))
    assert bias.rows.filter(method="randomised")["trust_ci_high"][1:].max() < 1


@pytest.mark.parametrize(
    ("logs", "reason"),
    [
        (slates(5000, "fixed"), "more than one position"),
        (slates(100, "random", position=None), "no positions"),
    ],
)
def test_logs_that_cannot_tell_say_so_and_reweight_nothing(tmp_path, logs, reason):
    bias = measured(tmp_path, logs)
    assert bias.rows.is_empty()
    assert reason in bias.note
    assert bias.click_weights(pl.Series([None]), pl.Series([5]), 10) == [1]


def test_nothing_from_the_cutoff_on_counts(tmp_path):
    before = slates(2000, "random")
    after = slates(2000, "random", np.ones(5), seed=1).with_columns(
        pl.col("shown_at", "clicked_at") + timedelta(hours=23)
    )
    alone = measured(tmp_path / "alone", before)
    assert measured(tmp_path / "both", before, after).rows.equals(alone.rows)


@given(
    st.lists(st.floats(0.05, 2), min_size=1, max_size=6),
    st.integers(0, 1000),
)
def test_expected_clicks_give_the_curve_exactly_however_items_are_placed(lower, seed):
    curve, random = np.array([1, *lower]), np.random.default_rng(seed)
    strata = np.repeat(np.arange(2 * GROUPS), len(curve))
    positions, shown = (
        np.tile(np.arange(len(curve)), 2 * GROUPS),
        random.integers(1, 99, len(strata)),
    )
    cells = {"stratum": strata, "group_index": strata % GROUPS, "position": positions + 1}
    clicks = shown * curve[positions] * random.uniform(0.01, 0.5, 2 * GROUPS)[strata]
    fitted = compare_within_strata(pl.DataFrame(cells | {"shown": shown, "clicks": clicks}))
    assert fitted.fits[0] == pytest.approx(curve)
