"""Picks and orders each list: MMR, calibration, category caps and near-duplicate collapse."""

import numpy as np
from numba import njit

from slatehouse.arrays import Floats, Ints
from slatehouse.recommend.build import Build
from slatehouse.recommend.candidates import Candidates


def select(build: Build, candidates: Candidates, scores: Floats) -> Ints:
    """For each user, the positions in `candidates` of the chosen items, padded with -1."""
    config, starts = build.settings.selection, candidates.starts
    history_lengths = build.engagements.counts(candidates.block)
    diversity = np.where(
        history_lengths > 0, config.diversity, max(config.diversity, config.cold_diversity)
    )
    categories = build.categories[candidates.items]
    category_shares = np.zeros(len(scores))
    if config.calibration:
        engaged = build.category_engagements.of(candidates.users, categories)
        category_shares = engaged / np.repeat(np.maximum(history_lengths, 1), np.diff(starts))
    # Equal scores keep the order of item ids, which has nothing to do with any label.
    order = best_first(starts, scores)
    has_rules = config.calibration or config.category_cap or config.collapse_duplicates
    if not has_rules and not diversity.any():
        places = starts[:-1, None] + np.arange(build.settings.lists.size)
        return np.append(order, -1)[np.where(places < starts[1:, None], places, -1)]
    picks: Ints = _greedy(
        starts,
        scores[order],
        candidates.items[order],
        categories[order],
        category_shares[order],
        build.duplicate_groups[candidates.items[order]],
        build.content.vectors,
        diversity.astype(np.float64),
        float(config.calibration) * (history_lengths > 0),
        config.category_cap or build.settings.lists.size,
        build.settings.lists.size,
    )
    return np.append(order, -1)[picks]


@njit(cache=True, nogil=True)
def best_first(starts: Ints, scores: Floats) -> Ints:
    """The order that sorts each user's scores, and leaves equal ones as they were."""
    order = np.empty(len(scores), np.int64)
    for user in range(len(starts) - 1):
        first, end = starts[user], starts[user + 1]
        order[first:end] = first + np.argsort(-scores[first:end], kind="mergesort")
    return order


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def _greedy(
    starts: Ints,
    scores: Floats,
    items: Ints,
    categories: Ints,
    category_shares: Floats,
    groups: Ints,
    content: Floats,
    diversity: Floats,
    calibration: Floats,
    category_cap: int,
    size: int,
) -> Ints:
    """Each user's candidates come best first. Relevance is the score scaled to [0, 1]."""
    picks = np.full((len(starts) - 1, size), -1, np.int64)
    # A candidate is compared with the picks only when it could win, and with each only once.
    compared = np.zeros(len(scores), np.int64)
    redundancy = np.zeros(len(scores))
    same_category = np.zeros(len(scores), np.int64)
    is_out = np.zeros(len(scores), np.bool_)
    for user in range(len(starts) - 1):
        first, end = starts[user], starts[user + 1]
        first_open = first
        for slot in range(min(size, end - first)):
            best, best_value = -1, -np.inf
            spread = max(scores[first] - scores[end - 1], 1e-12)
            while first_open < end and is_out[first_open]:
                first_open += 1
            for c in range(first_open, end):
                relevance = (1 - diversity[user]) * (scores[c] - scores[end - 1]) / spread
                ceiling = (1 - calibration[user]) * relevance + calibration[user]
                if ceiling <= best_value:
                    break
                while compared[c] < slot and not is_out[c]:
                    pick = picks[user, compared[c]]
                    compared[c] += 1
                    same_category[c] += categories[pick] == categories[c]
                    is_capped = categories[c] > 0 and same_category[c] >= category_cap
                    is_out[c] = is_capped or groups[pick] == groups[c]
                    cosine = np.float32(0)
                    for d in range(content.shape[1] if diversity[user] > 0 else 0):
                        cosine += content[items[pick], d] * content[items[c], d]
                    redundancy[c] = max(redundancy[c], cosine)
                if is_out[c]:
                    continue
                # Slots that the category is owed, as seats are apportioned in an election.
                owed = min(1.0, category_shares[c] * (slot + 1) - same_category[c])
                value = relevance - diversity[user] * redundancy[c]
                value = (1 - calibration[user]) * value + calibration[user] * owed
                if value > best_value:
                    best, best_value = c, value
            if best < 0:
                break
            picks[user, slot] = best
            is_out[best] = True
    return picks
