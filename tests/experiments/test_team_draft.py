from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.experiments import interleaving
from slatehouse.experiments.team_draft import draft, draft_chances

SIZE = 5
rankings = st.lists(st.integers(0, 7), max_size=SIZE, unique=True)


def by_the_book(lists, coins, group_size):
    """Radlinski, Kurup and Joachims's team draft, with a team's turn passing when it runs out."""
    merged = []
    for rank in range(SIZE):
        team = (rank + coins[rank // 2]) % 2
        taken = {item // group_size for item in merged}
        free = [i for i in lists[team] + lists[1 - team] if i // group_size not in taken]
        merged += free[:1]
    return merged + [-1] * (SIZE - len(merged))


@given(rankings, rankings, st.sampled_from([1, 2]))
def test_lists_and_chances_match_every_toss_of_the_coins(first, second, group_size):
    tosses = np.array(list(product([False, True], repeat=3)))
    padded = [[*own, *[-1] * (SIZE - len(own))] for own in (first, second)]
    items = np.array([padded] * len(tosses))
    expected = np.array([by_the_book((first, second), coins, group_size) for coins in tosses])
    merged, teams = draft(items, items // group_size, tosses)
    assert merged.tolist() == expected.tolist()
    assert ((teams == 0).sum(axis=0) == (teams == 1).sum(axis=0)).all()
    assert set(merged[teams == 0]) <= set(first)
    assert set(merged[teams == 1]) <= set(second)

    shown = np.repeat(np.arange(8), SIZE).reshape(8, SIZE)
    at_rank, anywhere = draft_chances(items, items // group_size, shown)
    share = (expected == shown[:, None]).mean(axis=1)
    assert at_rank == pytest.approx(share)
    assert anywhere[:, 0] == pytest.approx(share.sum(axis=1))


def test_random_clicks_show_no_preference_and_real_ones_find_the_better_ranker():
    contest = interleaving.Contest.draw(2000, variant_noise=0.5)
    share, significant = interleaving.under_random_clicks(contest, tests=300, users=300)
    assert share == pytest.approx(0.5, abs=0.01)
    assert significant < 0.09
    leads = contest.leads(np.arange(2000), np.random.default_rng(0))
    assert (leads > 0).sum() > 1.3 * (leads < 0).sum()
