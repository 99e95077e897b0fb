"""A logistic factorisation fitted on shown cells only.

    log-odds of a click = position + surface + item age + user bias + item bias
                          + user's taste . item content + user factors . item factors

Fitting these together separates an item's appeal from where and to whom it happened to be shown.
How far each term is shrunk is estimated from the data (MacKay's evidence updates).
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.special import expit, logit

from slatehouse.arrays import Floats, Ints
from slatehouse.models.history import MAX_POSITION, SURFACE_BUCKETS, Exposures

SWEEPS = 10
LATENT_FACTORS = 16
LATENT_SHRINKAGE = 1.5
AGE_BUCKETS = 20
CONTEXT_PRECISION = 4.0
# Bounds on the estimated precision (1 / variance) of biases and of taste.
BIAS_PRECISION = (0.5, 50.0)
TASTE_PRECISION = (0.1, 100.0)
MAX_STEP_LOG_ODDS = 1.5


@dataclass(frozen=True)
class Taste:
    users: Floats
    """Taste over content, then latent factors."""
    items: Floats
    """Content, then latent factors."""
    user_bias: Floats
    item_bias: Floats
    item_uncertainty: Floats
    """Posterior standard deviation of the item's bias."""
    content_appeal: Floats
    """The item's bias as its content alone predicts it."""
    position_effect: Floats
    surface_effect: Floats
    age_effect: Floats
    intercept: float

    def effect_of_age(self, age_days: Floats) -> Floats:
        return np.interp(_age_scale(age_days), np.arange(AGE_BUCKETS) + 0.5, self.age_effect)

    def expected_clicks(self, shown: Exposures) -> Floats:
        """What an average item would have earned from each exposure."""
        context = self.position_effect[shown.positions] + self.surface_effect[shown.surfaces]
        expected: Floats = shown.weights * expit(
            self.intercept + context + self.user_bias[shown.users]
        )
        return expected


def fit_taste(
    shown: Exposures, content: Floats, born_days: Floats, user_count: int, seed: int
) -> Taste:
    """The last user is the anonymous visitor, who gets a bias but no taste."""
    item_count, dimensions = content.shape
    labels = shown.is_chosen.astype(np.float32)
    intercept = float(logit((labels @ shown.weights + 0.5) / (shown.weights.sum() + 1)))
    log_odds = np.full(len(labels), intercept, np.float32)
    nowhere, one = np.zeros(len(labels), np.int32), np.ones((1, 1), np.float32)

    def improve(
        own: Floats, owners: Ints, other: Floats, others: Ints, precision: Floats | float
    ) -> Floats:
        full = np.array(np.broadcast_to(precision, own.shape), np.float32, order="C")
        information: Floats = _newton_step(
            own, owners, other, others, full, labels, shown.weights, log_odds
        )
        return information

    ages = _age_scale(shown.days - born_days[shown.items]).astype(np.int32)
    groups = (shown.positions, shown.surfaces, ages)
    sizes = (MAX_POSITION + 1, SURFACE_BUCKETS, AGE_BUCKETS)
    effects = [np.zeros((size, 1), np.float32) for size in sizes]

    # Users: bias, taste, factors, against items' 1, content, factors.
    # Items: bias beyond what content predicts, factors, against users' 1, factors.
    users = np.zeros((user_count, 1 + dimensions + LATENT_FACTORS), np.float32)
    items = np.zeros((item_count, 1 + LATENT_FACTORS), np.float32)
    items[:, 1:] = 0.1 * np.random.default_rng(seed).standard_normal((item_count, LATENT_FACTORS))
    user_precision, item_precision = np.ones_like(users), np.ones_like(items)
    user_precision[:, 0] = item_precision[:, 0] = 3
    user_precision[:, -LATENT_FACTORS:] = _latent_precision(shown, shown.users, user_count)
    item_precision[:, 1:] = _latent_precision(shown, shown.items, item_count)
    content_appeal = np.zeros(item_count, np.float32)

    for sweep in range(SWEEPS):
        for effect, group in zip(effects, groups, strict=True):
            improve(effect, group, one, nowhere, CONTEXT_PRECISION)
        if sweep == 0:
            # Biases go first, or taste would soak up the popularity of whatever each user saw.
            bias = np.zeros((item_count, 1), np.float32)
            improve(bias, shown.items, one, nowhere, item_precision[:, :1])
            items[:, :1] = bias
        user_precision[-1, 1:] = 1e12
        item_side = np.hstack([np.ones((item_count, 1), np.float32), content, items[:, 1:]])
        information = improve(users, shown.users, item_side, shown.items, user_precision)
        if sweep >= 2:
            for columns, bounds in (
                (slice(1), BIAS_PRECISION),
                (slice(1, 1 + dimensions), TASTE_PRECISION),
            ):
                user_precision[:, columns] = _estimated_precision(
                    users[:-1, columns],
                    information[:-1, columns],
                    user_precision[0, columns],
                    bounds,
                )

        user_side = np.hstack([np.ones((user_count, 1), np.float32), users[:, -LATENT_FACTORS:]])
        information = improve(items, shown.items, user_side, shown.users, item_precision)[:, :1]
        shift = (
            _explained_by_content(
                content, items[:, 0], content_appeal, information[:, 0], item_precision[0, 0]
            )
            - content_appeal
        )
        reliance = information[:, 0] / (information[:, 0] + item_precision[0, 0])
        content_appeal += shift
        items[:, 0] -= reliance * shift
        log_odds += ((1 - reliance) * shift)[shown.items]
        item_precision[:, :1] = _estimated_precision(
            items[:, :1], information, item_precision[0, :1], BIAS_PRECISION
        )

    positions, surfaces, age_effect = (effect[:, 0] for effect in effects)
    is_observed = np.bincount(ages, minlength=AGE_BUCKETS) > 0
    if is_observed.any():
        buckets = np.arange(AGE_BUCKETS)
        age_effect[:] = np.interp(buckets, buckets[is_observed], age_effect[is_observed])
    items[information[:, 0] == 0] = 0
    users[-1] = 0
    return Taste(
        users=np.ascontiguousarray(users[:, 1:]),
        items=np.hstack([content, items[:, 1:]]),
        user_bias=users[:, 0].copy(),
        item_bias=items[:, 0] + content_appeal,
        item_uncertainty=(information[:, 0] + item_precision[0, 0]) ** -0.5,
        content_appeal=content_appeal,
        position_effect=positions,
        surface_effect=surfaces,
        age_effect=age_effect,
        intercept=intercept,
    )


def _age_scale(age_days: Floats) -> Floats:
    scale: Floats = np.log2(1 + 24 * np.maximum(age_days, 0))
    return scale.clip(max=AGE_BUCKETS - 1)


def _latent_precision(shown: Exposures, owners: Ints, count: int) -> Floats:
    """Grows as the noise in a row of residuals does, so that factors fit only what stands out."""
    rate = shown.is_chosen.mean() if len(owners) else 0
    variance = np.bincount(owners, shown.weights, count) * rate * (1 - rate)
    precision: Floats = LATENT_SHRINKAGE * (1 + np.sqrt(variance))[:, None]
    return precision


def _estimated_precision(
    values: Floats, information: Floats, precision: Floats, bounds: tuple[float, float]
) -> Floats:
    determined = (information / (information + precision)).sum(axis=0)
    # One pseudo-observation at the present value steadies small logs.
    estimate = (determined + 1) / ((values**2).sum(axis=0) + 1 / precision)
    clipped: Floats = np.clip(estimate, *bounds)
    return clipped


def _explained_by_content(
    content: Floats, excess: Floats, appeal: Floats, information: Floats, precision: float
) -> Floats:
    """Ridge regression of items' unshrunk biases on their content, weighted by reliability."""
    weights = information * precision / (information + precision)
    gram = content.T @ (content * weights[:, None]) + 10 * np.eye(content.shape[1])
    target = content.T @ (weights * appeal + precision * excess * (information > 0))
    explained: Floats = (content @ np.linalg.solve(gram, target)).astype(np.float32)
    return explained


@njit(cache=True, nogil=True, fastmath=True)
def _newton_step(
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
