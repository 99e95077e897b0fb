"""One step of penalised logistic regression for many small problems at once."""

import numpy as np
from numba import njit

from slatehouse.arrays import Floats, Ints

# Where clicks are rare the quadratic model overshoots, so no step moves any log-odds further.
MAX_STEP_LOG_ODDS = 1.5


@njit(cache=True, nogil=True, fastmath=True)
def newton_step(
    own: Floats,
    owners: Ints,
    other: Floats,
    others: Ints,
    precision: Floats,
    labels: Floats,
    weights: Floats,
    log_odds: Floats,
) -> Floats:
    """Move each row of `own` along its scaled gradient to the minimum, and update `log_odds`.

    Exposure r adds own[owners[r]] . other[others[r]] to its log-odds. Returns the diagonal of the
    data's Fisher information.
    """
    count, width = own.shape
    direction = np.zeros((count, width), np.float32)
    information = np.zeros((count, width), np.float32)
    curvatures = np.empty(len(labels), np.float32)
    for r in range(len(labels)):
        chance = np.float32(1) / (np.float32(1) + np.exp(-log_odds[r]))
        error = weights[r] * (labels[r] - chance)
        curvature = weights[r] * chance * (np.float32(1) - chance)
        curvatures[r] = curvature
        o, t = owners[r], others[r]
        for d in range(width):
            direction[o, d] += error * other[t, d]
            information[o, d] += curvature * other[t, d] * other[t, d]

    slope, bend = np.zeros(count), np.full(count, 1e-12)
    for o in range(count):
        for d in range(width):
            gradient = direction[o, d] - precision[o, d] * own[o, d]
            direction[o, d] = gradient / (information[o, d] + precision[o, d])
            slope[o] += gradient * direction[o, d]
            bend[o] += precision[o, d] * direction[o, d] ** 2

    moves, longest = np.empty(len(labels), np.float32), np.full(count, 1e-12)
    for r in range(len(labels)):
        o, t = owners[r], others[r]
        move = np.float32(0)
        for d in range(width):
            move += direction[o, d] * other[t, d]
        moves[r] = move
        bend[o] += curvatures[r] * move * move
        longest[o] = max(longest[o], abs(move))

    for o in range(count):
        slope[o] = min(slope[o] / bend[o], MAX_STEP_LOG_ODDS / longest[o])
        for d in range(width):
            own[o, d] += slope[o] * direction[o, d]
    for r in range(len(labels)):
        log_odds[r] += slope[owners[r]] * moves[r]
    return information
