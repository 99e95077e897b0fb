"""Team-draft interleaving of two lists a user, and the exact chance of each item at each rank.

In each round a coin says which team picks first, and each takes its best item not yet taken.
Arrays have a row for each user, then one for each team, and lists are padded with -1.
"""

import numpy as np
from numba import njit

from slatehouse.arrays import Bools, Floats, Ints

NO_TEAM = -1


@njit(cache=True, nogil=True)
def draft(items: Ints, groups: Ints, second_leads: Bools) -> tuple[Ints, Ints]:
    """The merged lists and each slot's team. Taking an item takes all of its group."""
    size = items.shape[2]
    merged = np.full((len(items), size), -1, np.int64)
    teams = np.full((len(items), size), NO_TEAM, np.int64)
    for user in range(len(items)):
        places, is_fair = np.zeros(2, np.int64), True
        for rank in range(size):
            if rank % 2 == 0:
                is_fair = _both_can_pick(groups[user], places)
            team = _picker(groups[user], places, (rank + second_leads[user, rank // 2]) % 2)
            if team == NO_TEAM:
                break
            merged[user, rank] = items[user, team, places[team]]
            # Once a team has run out, the other's picks say nothing about which is better.
            teams[user, rank] = team if is_fair else NO_TEAM
            _take(groups[user], places, team)
    return merged, teams


@njit(cache=True, nogil=True)
def draft_chances(items: Ints, groups: Ints, shown: Ints) -> tuple[Floats, Floats]:
    """For each of `shown`, the chance that the draft puts it at that rank, and at any rank.

    What is taken is always a prefix of each list. After a round, the length of the first prefix
    settles the second, so there are few states however many coins have been tossed.
    """
    size = items.shape[2]
    at_rank, anywhere = np.zeros(shown.shape), np.zeros(shown.shape)
    places = np.zeros(2, np.int64)
    for user in range(len(items)):
        chances, seconds = np.zeros(size + 1), np.zeros(size + 1, np.int64)
        chances[0] = 1
        for first_rank in range(0, size, 2):
            before, seconds_before = chances, seconds
            chances, seconds = np.zeros(size + 1), np.zeros(size + 1, np.int64)
            for state in range(2 * (size + 1)):
                first, leader = state // 2, state % 2
                if before[first] == 0:
                    continue
                places[0], places[1] = first, seconds_before[first]
                for rank in range(first_rank, min(first_rank + 2, size)):
                    team = _picker(groups[user], places, (leader + rank) % 2)
                    if team == NO_TEAM:
                        break
                    for slot in range(size):
                        if shown[user, slot] == items[user, team, places[team]]:
                            anywhere[user, slot] += before[first] / 2
                            at_rank[user, slot] += before[first] / 2 * (slot == rank)
                    _take(groups[user], places, team)
                chances[places[0]] += before[first] / 2
                seconds[places[0]] = places[1]
    return at_rank, anywhere


@njit(cache=True, nogil=True)
def _has_item(groups: Ints, places: Ints, team: int) -> bool:
    return bool(places[team] < groups.shape[1] and groups[team, places[team]] >= 0)


@njit(cache=True, nogil=True)
def _picker(groups: Ints, places: Ints, team: int) -> int:
    """The team whose turn it is or, if that has run out, the other."""
    if _has_item(groups, places, team):
        return team
    return 1 - team if _has_item(groups, places, 1 - team) else NO_TEAM


@njit(cache=True, nogil=True)
def _take(groups: Ints, places: Ints, picker: int) -> None:
    """Move each team's place on to its best item that is still free."""
    places[picker] += 1
    for team in range(2):
        while _has_item(groups, places, team):
            is_taken = False
            for side in range(2):
                for place in range(places[side]):
                    is_taken |= groups[side, place] == groups[team, places[team]]
            if not is_taken:
                break
            places[team] += 1


@njit(cache=True, nogil=True)
def _both_can_pick(groups: Ints, places: Ints) -> bool:
    for leader in range(2):
        if not _has_item(groups, places, leader):
            return False
        after = places.copy()
        _take(groups, after, leader)
        if not _has_item(groups, after, 1 - leader):
            return False
    return True
