import numpy as np
import pytest
from scipy.special import expit

from slatehouse.arrays import unit_rows
from slatehouse.models.history import Exposures
from slatehouse.models.taste import fit_taste

USERS, ITEMS, SHOWN_EACH = 400, 200, 150


def fit(hidden_strength):
    """Items with low numbers are always shown high up, which says nothing of their appeal."""
    random = np.random.default_rng(0)
    appeal = random.normal(0, 0.7, ITEMS)
    hidden = hidden_strength * np.outer(random.normal(size=USERS), random.normal(size=ITEMS))
    users = np.repeat(np.arange(USERS, dtype=np.int32), SHOWN_EACH)
    items = random.integers(ITEMS, size=len(users), dtype=np.int32)
    positions = (1 + items // 40 + random.integers(4, size=len(users))).astype(np.int32)
    log_odds = -1 - 0.4 * positions + appeal[items] + hidden[users, items]
    is_chosen = random.random(len(users)) < expit(log_odds)
    zeros, ones = np.zeros(len(users), np.int32), np.ones(len(users), np.float32)
    shown = Exposures(users, items, ones, positions, zeros, is_chosen, zeros > 0, ones)
    content = unit_rows(random.normal(size=(ITEMS, 4)))
    taste = fit_taste(shown, content, content[:, :0], np.zeros(ITEMS), USERS + 1, 0)
    raw_rate = np.bincount(items, is_chosen) / np.bincount(items)
    return taste, appeal, hidden, raw_rate


def correlation(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


def test_appeal_is_separated_from_position():
    taste, appeal, _, raw_rate = fit(hidden_strength=0)
    assert correlation(taste.item_bias, appeal) > 0.88 > 0.8 > correlation(raw_rate, appeal)
    assert np.diff(taste.position_effect[1:7]).mean() == pytest.approx(-0.4, abs=0.08)


def test_factors_find_a_hidden_taste_and_do_not_invent_one():
    taste, _, hidden, _ = fit(hidden_strength=1)
    assert correlation(taste.users[:-1] @ taste.items.T, hidden) > 0.75
    plain, *_ = fit(hidden_strength=0)
    assert (plain.users @ plain.items.T).std() < 0.15
