"""Randomises lists, and gives the chance of every item at the position where it lands."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import gammaln, ndtri, xlog1py, xlogy

from slatehouse.arrays import Bools, Floats, Ints
from slatehouse.recommend.build import Build
from slatehouse.recommend.candidates import Candidates
from slatehouse.recommend.lottery import Purpose, draw
from slatehouse.recommend.selection import select

MAX_DRAWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Slots:
    """A row for each user and a column for each rank. Items are padded with -1."""

    items: Ints
    is_random: Bools
    is_shuffled: Bools
    propensities: Floats

    @classmethod
    def fixed(cls, items: Ints) -> "Slots":
        never = np.zeros(items.shape, np.bool_)
        return cls(items, never, never, np.ones(items.shape))


def explore_uniformly(build: Build, users: Ints, chosen: Ints) -> Slots:
    """Each slot is given up with a fixed chance, and filled from the user's eligible items that no
    kept slot holds. Then a share of lists is put in random order.
    """
    config, keys = build.settings.exploration, build.lottery_keys[users, None]
    ranks, is_filled = np.arange(chosen.shape[1]), chosen >= 0
    is_random = is_filled & (draw(keys, Purpose.EXPLORING_SLOT, ranks) < config.share)
    items = np.where(is_random, -1, chosen)
    for rank in ranks:
        _fill_by_lottery(build, users, items, np.flatnonzero(is_random[:, rank]), int(rank))

    is_shuffled = draw(keys, Purpose.SHUFFLED_LIST) < config.shuffled_share
    places = np.where(is_shuffled & is_filled, draw(keys, Purpose.SHUFFLED_ORDER, ranks), 1 + ranks)
    order = np.argsort(places, axis=1)
    items, is_random = (np.take_along_axis(array, order, 1) for array in (items, is_random))
    propensities = propensity_of(
        items, chosen, build.eligibility.counts[users], config.share, config.shuffled_share
    )
    return Slots(items, is_random, np.broadcast_to(is_shuffled, items.shape), propensities)


def propensity_of(
    items: Ints, chosen: Ints, eligible_counts: Ints, share: float, shuffled_share: float
) -> Floats:
    """The exact chance of each of `items` at its rank, given the lists before exploration."""
    was_chosen = (items[:, :, None] == chosen[:, None, :]).any(axis=2)
    at_rank, anywhere = (items == chosen).astype(np.float64), was_chosen.astype(np.float64)
    lengths = (chosen >= 0).sum(axis=1)
    return propensity_given(at_rank, anywhere, lengths, eligible_counts, share, shuffled_share)


def propensity_given(
    at_rank: Floats,
    anywhere: Floats,
    list_lengths: Ints,
    eligible_counts: Ints,
    share: float,
    shuffled_share: float,
) -> Floats:
    """The same, from each item's chances before exploration: of that rank, and of any rank."""
    lengths = list_lengths[:, None]
    spare = eligible_counts[:, None] - lengths

    def lottery_chance(given_up: int) -> Floats:
        """That so many named slots are given up, and that one of them then draws a named item.

        The draw is among the spare items and those of every slot given up.
        """
        others, more = np.maximum(lengths - given_up, 0), np.arange(at_rank.shape[1])
        rest = np.maximum(others - more, 0)
        log_ways = gammaln(others + 1) - gammaln(more + 1) - gammaln(rest + 1)
        binomial = np.exp(log_ways + xlogy(more, share) + xlog1py(rest, -share)) * (more <= others)
        drawn = (binomial / (spare + given_up + more)).sum(axis=1, keepdims=True)
        chance: Floats = share**given_up * drawn
        return chance

    outsider, moved = lottery_chance(1), lottery_chance(2)
    in_place = 1 - share + outsider
    unshuffled = at_rank * in_place + (anywhere - at_rank) * moved + (1 - anywhere) * outsider
    spread = (in_place + (lengths - 1) * moved) / np.maximum(lengths, 1)
    shuffled = anywhere * spread + (1 - anywhere) * outsider
    return np.minimum((1 - shuffled_share) * unshuffled + shuffled_share * shuffled, 1)


def _fill_by_lottery(build: Build, users: Ints, items: Ints, rows: Ints, rank: int) -> None:
    """Draw until an item is eligible and not in the list, which is uniform over such items."""
    catalogue, attempts, width = build.eligibility.items, 0, 4
    while len(rows):
        keys, tries = build.lottery_keys[users[rows], None], attempts + np.arange(width)
        luck = draw(keys, Purpose.EXPLORED_ITEM, rank, tries)
        drawn = catalogue[(luck * len(catalogue)).astype(np.int64)]
        is_good = build.eligibility.allows(users[rows, None], drawn)
        is_good &= (drawn[:, :, None] != items[rows, None, :]).all(axis=2)
        is_done = is_good.any(axis=1)
        items[rows[is_done], rank] = drawn[is_done, is_good[is_done].argmax(axis=1)]
        rows, attempts, width = rows[~is_done], attempts + width, min(4 * width, MAX_DRAWS_AT_ONCE)


def explore_by_thompson(build: Build, candidates: Candidates, scores: Floats) -> Slots:
    """Select on scores drawn from each item's uncertainty. Propensities count repeat draws."""
    draws, keys = build.settings.exploration.thompson_draws, build.lottery_keys[candidates.users]
    spread = build.taste.item_uncertainty[candidates.items]
    padded = np.append(candidates.items, -1)

    def sampled(number: int) -> Ints:
        noise = ndtri(draw(keys, Purpose.THOMPSON, number, candidates.items))
        return padded[select(build, candidates, scores + spread * noise)]

    served = sampled(0)
    # The served list counts as a draw, which keeps every estimate above zero.
    repeats = np.ones(served.shape)
    for number in range(1, draws):
        repeats += sampled(number) == served
    return replace(Slots.fixed(served), propensities=repeats / draws)
