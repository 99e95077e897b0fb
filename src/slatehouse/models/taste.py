"""A logistic factorisation fitted on shown cells only.

    log-odds of a click = position + surface + item age + user bias + item bias
                          + user's taste . item content + user factors . item factors

Fitting these together separates an item's appeal from where and to whom it happened to be shown.
How far each term is shrunk is estimated from the data: by MacKay's evidence updates for biases and
taste, and by mean-field variational Bayes for the factors, which fades out those that fit noise.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit
from threadpoolctl import threadpool_limits

from slatehouse.arrays import Floats, Ints
from slatehouse.models.history import MAX_POSITION, SURFACE_BUCKETS, Exposures
from slatehouse.models.newton import Outcomes, newton_step, sorted_newton_step, weighted_sums

SWEEPS = 12
# Factors start as plain penalised estimates: from noise, variational ones would collapse to zero.
PLAIN_SWEEPS = 4
LATENT_FACTORS = 16
AGE_BUCKETS = 20
CACHED_OWNERS = 2048
# Precisions are 1 / prior variance, in log-odds.
CONTEXT_PRECISION = 4.0
STARTING_PRECISION = 2.5
STARTING_APPEAL_PRECISION = 20.0
PRECISION_BOUNDS = (0.1, 100.0)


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
    """The item's bias as its content and attributes alone predict it."""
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
    shown: Exposures,
    content: Floats,
    attributes: Floats,
    born_days: Floats,
    user_count: int,
    seed: int,
) -> Taste:
    """The last user is the anonymous visitor, who gets a bias but no taste."""
    appeal_model = _AppealModel(content, attributes)
    fit = _Fit(shown, content, born_days, user_count, seed)
    # The products are small, so further BLAS threads only compete with ours.
    with threadpool_limits(1, "blas"):
        for sweep in range(SWEEPS if len(shown.users) else 0):
            fit.improve_context()
            if sweep == 0:
                # Biases go first, or taste would soak up the appeal of whatever each user saw.
                fit.improve_items(width=1)
            if sweep >= PLAIN_SWEEPS:
                fit.weigh_uncertain_factors(learns_prior=sweep > PLAIN_SWEEPS)
            fit.improve_users(learns_prior=sweep >= 2)
            fit.improve_items()
            fit.share_appeal(appeal_model)
    return fit.result()


class _AppealModel:
    """Ridge regression of items' unshrunk biases on their content and attributes."""

    def __init__(self, content: Floats, attributes: Floats) -> None:
        self.design = np.hstack([content, attributes])
        self.groups = (np.arange(self.design.shape[1]) >= content.shape[1]).astype(np.int64)
        self.precision = np.full(len(self.groups), STARTING_APPEAL_PRECISION)

    def refit(self, weights: Floats, weighted_targets: Floats) -> Floats:
        gram = self.design.T @ (self.design * weights[:, None])
        covariance = np.linalg.inv(gram + np.diag(self.precision))
        coefficients = covariance @ (self.design.T @ weighted_targets)
        determined = np.bincount(self.groups, 1 - self.precision * covariance.diagonal())
        squares = np.bincount(self.groups, coefficients**2)
        self.precision = ((determined + 1) / (squares + 1 / STARTING_APPEAL_PRECISION))[self.groups]
        predicted: Floats = self.design @ coefficients.astype(np.float32)
        return predicted


class _Side:
    """The parameters of users or of items: a bias first, and the latent factors last."""

    def __init__(self, owners: Ints, count: int, width: int, shown: Exposures) -> None:
        self.values = np.zeros((count, width), np.float32)
        self.information = np.zeros_like(self.values)
        self.precision = np.full_like(self.values, STARTING_PRECISION)
        self.factor_prior = np.full(LATENT_FACTORS, STARTING_PRECISION)
        # As large as the noise in a row of residuals, so that factors fit only what stands out.
        rate = shown.is_chosen.sum() / max(len(owners), 1)
        noise = np.sqrt(np.bincount(owners, shown.weights, count) * rate * (1 - rate))
        self.precision[:, -LATENT_FACTORS:] = 1 + noise[:, None]

    @property
    def factors(self) -> Floats:
        return self.values[:, -LATENT_FACTORS:]

    def variance(self, columns: slice) -> Floats:
        return 1 / (self.information[:, columns] + self.precision[:, columns])

    def learn_prior(self, columns: slice) -> None:
        determined, squares = np.zeros((2, len(self.values[0, columns])))
        # A few rows at a time, which spares several copies of them all.
        for start in range(0, len(self.values), CACHED_OWNERS):
            cells = (slice(start, start + CACHED_OWNERS), columns)
            information = self.information[cells]
            determined += (information / (information + self.precision[cells])).sum(axis=0)
            squares += (self.values[cells] ** 2).sum(axis=0)
        # One pseudo-observation at the present value steadies small logs.
        estimate = (determined + 1) / (squares + 1 / self.precision[0, columns])
        self.precision[:, columns] = np.clip(estimate, *PRECISION_BOUNDS)


class _Fit:
    """Block coordinate descent. `outcomes` always holds the model's value for each exposure."""

    def __init__(
        self, shown: Exposures, content: Floats, born_days: Floats, user_count: int, seed: int
    ) -> None:
        self.shown, self.content = shown, content
        labels = shown.is_chosen.astype(np.float32)
        rate = ((labels * shown.weights).sum() + 0.5) / (shown.weights.sum() + 1)
        self.intercept = float(logit(rate))
        self.outcomes = Outcomes.of(labels, shown.weights, self.intercept)
        self.ages = _age_scale(shown.days - born_days[shown.items]).astype(np.int32)
        self.effects = [
            np.zeros((size, 1), np.float32)
            for size in (MAX_POSITION + 1, SURFACE_BUCKETS, AGE_BUCKETS)
        ]
        self.users = _Side(shown.users, user_count, 1 + content.shape[1] + LATENT_FACTORS, shown)
        # An item's own bias is what it has beyond the appeal that its description predicts.
        self.items = _Side(shown.items, len(content), 1 + LATENT_FACTORS, shown)
        self.items.factors[:] = np.random.default_rng(seed).normal(0, 0.1, self.items.factors.shape)
        self.content_appeal = np.zeros(len(content), np.float32)

    def improve_context(self) -> None:
        shown, one = self.shown, np.ones((1, 1), np.float32)
        nowhere = np.zeros(len(self.ages), np.int32)
        groups = (shown.positions, shown.surfaces, self.ages)
        for effect, group in zip(self.effects, groups, strict=True):
            precision = np.full_like(effect, CONTEXT_PRECISION)
            newton_step(effect, group, one, nowhere, precision, self.outcomes)

    def improve_users(self, learns_prior: bool) -> None:
        users, shown = self.users, self.shown
        users.precision[-1, 1:] = 1e12
        design = _after_ones(self.content, self.items.factors)
        users.information = sorted_newton_step(
            users.values, shown.users, design, shown.items, users.precision, self.outcomes
        )
        if learns_prior:
            users.learn_prior(slice(-LATENT_FACTORS))

    def improve_items(self, width: int | None = None) -> None:
        items, shown = self.items, self.shown
        values, design, precision = (
            np.ascontiguousarray(array[:, :width])
            for array in (items.values, _after_ones(self.users.factors), items.precision)
        )
        items.information[:, :width] = newton_step(
            values, shown.items, design, shown.users, precision, self.outcomes
        )
        items.values[:, :width] = values

    def weigh_uncertain_factors(self, learns_prior: bool) -> None:
        """A factor is shrunk more where those that it multiplies are uncertain."""
        latent = slice(-LATENT_FACTORS, None)
        user_variance, item_variance = self.users.variance(latent), self.items.variance(latent)
        if learns_prior:
            self.users.factor_prior = 1 / (self.users.factors**2 + user_variance).mean(axis=0)
            self.items.factor_prior = 1 / (self.items.factors**2 + item_variance).mean(axis=0)
        shown, curvatures = self.shown, self.outcomes.curvatures
        for side, owners, variance, others in (
            (self.users, shown.users, item_variance, shown.items),
            (self.items, shown.items, user_variance, shown.users),
        ):
            sums = weighted_sums(len(side.values), owners, variance, others, curvatures, curvatures)
            side.precision[:, latent] = side.factor_prior + sums[0]

    def share_appeal(self, model: _AppealModel) -> None:
        """Move the part of items' biases that their description predicts into their prior."""
        bias = self.items.values[:, 0]
        reliance = self.items.information[:, 0] * self.items.variance(slice(1))[:, 0]
        precision = self.items.precision[0, 0]
        weighted_targets = precision * (reliance * self.content_appeal + bias)
        shift = model.refit(precision * reliance, weighted_targets) - self.content_appeal
        self.content_appeal += shift
        bias -= reliance * shift
        self.outcomes.shift(((1 - reliance) * shift).astype(np.float32), self.shown.items)
        self.items.learn_prior(slice(1))

    def result(self) -> Taste:
        positions, surfaces, ages = (effect[:, 0] for effect in self.effects)
        observed = np.flatnonzero(np.bincount(self.ages))
        if len(observed):
            ages[:] = np.interp(np.arange(AGE_BUCKETS), observed, ages[observed])
        users, items = self.users.values, self.items.values
        items[self.items.information[:, 0] == 0] = 0
        users[-1, 1:] = 0
        return Taste(
            users=np.ascontiguousarray(users[:, 1:]),
            items=np.hstack([self.content, self.items.factors]),
            user_bias=users[:, 0].copy(),
            item_bias=items[:, 0] + self.content_appeal,
            item_uncertainty=np.sqrt(self.items.variance(slice(1))[:, 0]),
            content_appeal=self.content_appeal,
            position_effect=positions,
            surface_effect=surfaces,
            age_effect=ages,
            intercept=self.intercept,
        )


def _after_ones(*blocks: Floats) -> Floats:
    return np.hstack([np.ones((len(blocks[0]), 1), np.float32), *blocks])


def _age_scale(age_days: Floats) -> Floats:
    scale: Floats = np.log2(1 + 24 * np.maximum(age_days, 0))
    return scale.clip(max=AGE_BUCKETS - 1)
