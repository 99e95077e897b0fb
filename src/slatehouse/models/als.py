"""Implicit-feedback matrix factorisation: ALS, which picks its own settings, and BPR.

Both treat every empty cell as a weak zero. That suits retrieval, and is why their scores reach the
ranker only as features.
"""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from slatehouse.arrays import Floats
from slatehouse.config.models import Als, Bpr
from slatehouse.models.history import Engagements
from slatehouse.models.id_maps import moved, places_in

HELD_OUT_SHARE = 0.15
MIN_HELD_OUT = 200
MAX_TUNING_ENGAGEMENTS = 150_000
MAX_TUNING_SCORES = 10_000_000
TUNING_DEPTH = 50
TUNING_ITERATIONS = 5


@dataclass(frozen=True)
class Factors:
    users: Floats
    items: Floats


@dataclass(frozen=True)
class AlsModel(Factors):
    confidence: float
    regularization: float
    fitted_before: str
    """The cutoff of the engagements that it has seen, in ISO form."""
    engagement_count: int
    started_from: str | None = None
    """The release whose model warm-started it."""
    warm_fits: int = 0
    """Since the last cold one."""

    @property
    def chosen(self) -> dict[str, Any]:
        return {
            "factors": self.items.shape[1],
            "confidence": self.confidence,
            "regularization": self.regularization,
        }

    def precedes(self, instant: datetime) -> bool:
        return datetime.fromisoformat(self.fitted_before) <= instant

    def realigned(self, old_ids: tuple[pl.Series, ...], ids: tuple[pl.Series, ...]) -> "AlsModel":
        """The same vectors under new user and item id maps. Newcomers start at zero."""
        users, items = (
            moved(vectors, places_in(old, new))
            for vectors, old, new in zip((self.users, self.items), old_ids, ids, strict=True)
        )
        return replace(self, users=users, items=items)


def fit_als(matrix: csr_matrix, config: Als, seed: int, start: Factors | None = None) -> Factors:
    """`config` has every value set. Users and items with no engagement get zero vectors."""
    from implicit.cpu.als import AlternatingLeastSquares

    assert config.factors and config.confidence
    if matrix.nnz == 0:
        return _zeros(matrix, config.factors)
    # An empty cell has confidence 1, and even the oldest engagement must count for more.
    confidence = matrix.copy()
    confidence.data = 1 + config.confidence * confidence.data
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(
            factors=config.factors,
            regularization=config.regularization,
            iterations=config.warm_iterations if start else config.iterations,
            random_state=seed,
        )
        # Centred noise: implicit's own all-positive start converges slowly under a strong penalty.
        random = np.random.default_rng(seed)
        noise = random.standard_normal((matrix.shape[1], config.factors), np.float32)
        model.user_factors = start.users.copy() if start else _zeros(matrix, config.factors).users
        model.item_factors = start.items + 0.001 * noise if start else 0.1 * noise
        model.fit(confidence, show_progress=False)
    return Factors(model.user_factors, model.item_factors)


def choose_als_settings(engagements: Engagements, config: Als, seed: int) -> Als:
    """Fill in unset values by predicting the newest engagements from the rest, one at a time."""
    stride = 1 + len(engagements.users) // MAX_TUNING_ENGAGEMENTS
    split_day = np.quantile(engagements.days, 1 - HELD_OUT_SHARE) if len(engagements.days) else 0
    older = engagements.matrix(engagements.days < split_day)[::stride]
    newer = engagements.matrix(engagements.days >= split_day)[::stride]
    known_items = older.getnnz(axis=0) > 0
    known_users = older.getnnz(axis=1) > 0
    older, newer = (matrix[known_users][:, known_items] for matrix in (older, newer))

    def resolved(trial: dict[str, float], matrix: csr_matrix) -> Als:
        # The penalty is sought as a multiple of the matrix's scale, so that the value found on a
        # sample of users carries over to all of them.
        filled_rows, filled_columns = (np.count_nonzero(matrix.getnnz(axis)) for axis in (1, 0))
        scale = max(float(matrix.sum()), 1) / max(int(filled_rows * filled_columns), 1) ** 0.5
        confidence = config.confidence or trial["confidence"]
        penalty = float(trial["regularization"] * confidence * scale)
        return config.model_copy(
            update={
                "factors": config.factors or int(trial["factors"]),
                "confidence": confidence,
                "regularization": config.regularization or penalty,
            }
        )

    def quality(trial: dict[str, float]) -> float:
        quick = resolved(trial, older).model_copy(update={"iterations": TUNING_ITERATIONS})
        return _discounted_hits(fit_als(older, quick, seed), older, newer)

    best = {"regularization": 1.0, "confidence": 10.0, "factors": 32.0}
    others = {"regularization": (0.25, 2.5), "confidence": (3, 30), "factors": (16, 64)}
    unset = [name for name in best if getattr(config, name) is None]
    if unset and newer.nnz >= MIN_HELD_OUT:
        best_quality = quality(best)
        for name in unset:
            for trial in [best | {name: value} for value in others[name]]:
                if (trial_quality := quality(trial)) > best_quality:
                    best, best_quality = trial, trial_quality
    return resolved(best, engagements.matrix())


def _discounted_hits(model: Factors, older: csr_matrix, newer: csr_matrix) -> float:
    users = np.flatnonzero(newer.getnnz(axis=1))[: 1 + MAX_TUNING_SCORES // older.shape[1]]
    scores = model.users[users] @ model.items.T
    scores[older[users].nonzero()] = -np.inf
    depth = min(TUNING_DEPTH, scores.shape[1])
    top = np.sort(np.partition(scores, -depth, axis=1)[:, -depth:], axis=1)
    rows, items = newer[users].nonzero()
    ranks = (top[rows] >= scores[rows, items, None]).sum(axis=1)
    return float((1 / np.log2(1 + ranks[ranks < depth])).sum())


def fit_bpr(matrix: csr_matrix, config: Bpr, seed: int) -> Factors:
    from implicit.cpu.bpr import BayesianPersonalizedRanking

    if matrix.nnz == 0:
        return _zeros(matrix, config.factors)
    # With more threads its lock-free updates would differ from run to run.
    model = BayesianPersonalizedRanking(**config.model_dump(), num_threads=1, random_state=seed)
    model.fit(matrix, show_progress=False)
    return Factors(model.user_factors * (matrix.getnnz(axis=1) > 0)[:, None], model.item_factors)


def _zeros(matrix: csr_matrix, factors: int) -> Factors:
    return Factors(*(np.zeros((count, factors), np.float32) for count in matrix.shape))
