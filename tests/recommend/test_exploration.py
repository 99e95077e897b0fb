from itertools import permutations, product
from math import factorial, perm

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

from slatehouse.recommend.exploration import propensity_of
from slatehouse.recommend.lists import recommend
from tests.lakes import build_at, changed, shown, write_lake


@pytest.mark.parametrize(("length", "eligible"), [(1, 1), (1, 3), (3, 3), (3, 5)])
def test_propensities_equal_a_count_over_every_possible_list(length, eligible):
    share, shuffled = 0.3, 0.2
    chance = np.zeros((eligible, length))
    for given_up in product([False, True], repeat=length):
        slots = np.flatnonzero(given_up)
        free = [item for item in range(eligible) if item >= length or given_up[item]]
        weight = share ** len(slots) * (1 - share) ** (length - len(slots))
        for drawn in permutations(free, len(slots)):
            items = np.arange(length)
            items[slots] = drawn
            each = weight / perm(len(free), len(slots))
            chance[items, range(length)] += each * (1 - shuffled)
            for order in permutations(items):
                chance[list(order), range(length)] += each * shuffled / factorial(length)

    chosen = np.tile([*range(length), -1], (eligible, 1))
    everywhere = np.repeat(np.arange(eligible)[:, None], length + 1, axis=1)
    stated = propensity_of(everywhere, chosen, np.full(eligible, eligible), share, shuffled)
    assert stated[:, :length] == pytest.approx(chance)


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    """Users with one history, so that their lists are repeated draws from one distribution."""
    impressions = [shown(f"u{n}", "i0", 1, clicked=1) for n in range(12_000)]
    items = [{"item_id": f"i{n}", "quality": float(n), "blocked": n == 9} for n in range(10)]
    settings = {"lists.size": 3, "als.factors": 2}
    return build_at(
        write_lake(tmp_path_factory.mktemp("twins"), settings, impressions, items=items), 9
    )


def cells(build, users):
    lists = recommend(build, users)
    return lists.group_by("item_id", "rank").agg(pl.len(), pl.mean("propensity")), lists


@pytest.mark.parametrize("settings", [{}, {"exploration": {"share": 0.4, "shuffle_share": 0.3}}])
def test_logged_propensities_match_observed_frequencies(twins, settings):
    build = changed(twins, settings | {"scoring.weights": {"als": 0}})
    counted, lists = cells(build, twins.active_users)
    # All but the seen and the blocked item can appear at every rank.
    assert len(counted) == 8 * 3
    for count, propensity in counted.select("len", "propensity").rows():
        assert binomtest(count, 12_000, propensity).pvalue > 0.01 / len(counted)
    config = build.settings.exploration
    assert lists["is_random"].mean() == pytest.approx(config.share, rel=0.1)
    assert lists["is_shuffled"].mean() == pytest.approx(config.shuffled_share, rel=0.3)
    assert not lists["is_propensity_estimated"].any()


def test_thompson_propensities_are_marked_and_near_the_frequencies(twins):
    build = changed(twins, {"exploration.method": "thompson"})
    counted, lists = cells(build, twins.active_users[:1000])
    assert lists["is_propensity_estimated"].all()
    assert len(counted) > 12
    assert (counted["len"] / 1000 - counted["propensity"]).abs().max() < 0.04
