"""Randomness keyed on seed, cutoff and user, so that a list does not depend on its neighbours."""

from enum import IntEnum

import numpy as np

from slatehouse.arrays import Floats, Ints


class Purpose(IntEnum):
    SOURCE = 1
    SCORE = 2
    EXPLORING_SLOT = 3
    EXPLORED_ITEM = 4
    SHUFFLED_LIST = 5
    SHUFFLED_ORDER = 6
    THOMPSON = 7
    TEAM_DRAFT = 8


def draw(keys: Ints, purpose: Purpose, *counters: Ints | int) -> Floats:
    """Uniform on (0, 1), and a pure function of its arguments, which broadcast."""
    state = keys.astype(np.uint64)
    for counter in (purpose, *counters):
        # SplitMix64's step and finaliser.
        step = (np.atleast_1d(counter).astype(np.uint64) + 1) * np.uint64(0x9E3779B97F4A7C15)
        state = state + step
        state = (state ^ (state >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> 27)) * np.uint64(0x94D049BB133111EB)
        state ^= state >> 31
    return ((state >> 12) + 0.5) / 2.0**52
