"""Intervals, against simulated truth."""

import numpy as np
import polars as pl
import pytest

from slatehouse.evaluation.intervals import Resampler

REPEATS = 1000


def means_of(columns, clusters, seed=0):
    members = pl.DataFrame({"cluster": clusters, "segment": "all"}).with_row_index("query_index")
    resampler = Resampler(members, len(clusters), 1000, seed)
    return resampler.means(resampler.totals(list(columns)), "all")


def share_covering(interval, truth):
    low, high = interval
    return np.mean((low <= truth) & (truth <= high))


@pytest.mark.parametrize(("users", "hit_rate"), [(30, 0.4), (200, 0.05), (400, 0.2), (3000, 0.02)])
def test_intervals_cover_the_true_mean(users, hit_rate):
    """Like nDCG: zero for most users, and skewed among the rest."""
    random = np.random.default_rng(users)
    gains = 1 / np.log2(np.arange(2, 12))
    values = (random.random((REPEATS, users)) < hit_rate) * random.choice(gains, (REPEATS, users))
    interval = means_of(values, np.arange(users)).interval(np.ones(REPEATS, bool))
    assert 0.92 <= share_covering(interval, hit_rate * gains.mean()) <= 0.98


def test_a_users_slates_are_resampled_together():
    random = np.random.default_rng(0)
    clusters = np.repeat(np.arange(300), random.geometric(0.15, 300))
    values = random.beta(2, 2, (REPEATS, 300))[:, clusters]
    values += random.normal(0, 0.05, values.shape)
    is_share = np.zeros(REPEATS, bool)
    assert 0.92 <= share_covering(means_of(values, clusters).interval(is_share), 0.5) <= 0.98
    by_slate = means_of(values, np.arange(len(clusters))).interval(is_share)
    assert share_covering(by_slate, 0.5) < 0.7


@pytest.mark.parametrize("lift", [0, 0.02])
def test_paired_intervals_cover_the_true_difference(lift):
    random, users = np.random.default_rng(2), np.arange(500)
    luck = random.random((REPEATS, 500))
    other_luck = np.where(random.random(luck.shape) < 0.7, luck, random.random(luck.shape))
    one, other = (
        means_of((luck < 0.1 + lift) * 1.0, users),
        means_of((other_luck < 0.1) * 1.0, users),
    )
    assert 0.92 <= share_covering(one.difference_interval(other), lift) <= 0.98


def test_thin_evidence_is_not_certain():
    users, zeros = np.arange(100), np.zeros((1, 100))
    one_hit = (users == 0)[None] * 1.0
    low, _ = means_of(one_hit, users).difference_interval(means_of(zeros, users))
    assert low[0] < 0
    _, high = means_of(zeros, users).interval(np.array([True]))
    assert high[0] == pytest.approx(0.0362, abs=1e-4)
    assert np.isnan(means_of(one_hit[:, :9], users[:9]).interval(np.array([True]))).all()
