"""The slate-trained ranker: a linear model, and CatBoost trees on what it leaves.

Our candidates lie beyond the range of what the old system showed. Trees are flat out there, so the
linear part is what keeps ordering them.
"""

import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from slatehouse.arrays import Floats, Ints
from slatehouse.config.models import Ranker
from slatehouse.models.attributes import as_indicators, as_numbers
from slatehouse.models.features import Pairs

# These are log-odds already, so with few slates the ranker stays near their sum.
LOG_ODDS_FEATURES = ("item_appeal", "item_age_effect", "taste_match")
LINEAR_PENALTY = 200.0
POSITION_COLUMNS = ("position", "log_position", "is_first")
HOLD_OUT_EVERY = 5
# Features further than this many standard deviations from their mean are held there.
MAX_DEVIATIONS = 8.0


@dataclass(frozen=True)
class RankerModel:
    """Its columns are `features`, then `context`, which scoring holds at the usual values."""

    features: list[str]
    context: list[str]
    usual_context: Floats
    means: Floats
    scales: Floats
    coefficients: Floats
    trees: Ints
    """A CatBoost model's bytes."""
    slate_count: int

    @classmethod
    def untrained(cls) -> "RankerModel":
        nothing = np.zeros(0, np.float32)
        return cls([], [], nothing, nothing, nothing, nothing, np.zeros(0, np.uint8), 0)

    @property
    def is_trained(self) -> bool:
        return self.slate_count > 0

    @cached_property
    def _booster(self) -> Any:
        from catboost import CatBoost

        return CatBoost().load_model(blob=self.trees.tobytes())

    def score(self, pairs: Pairs, surfaces: pl.Series | None = None) -> Floats:
        """Log-odds against the other items of a slate, up to a constant for each user."""
        matrix = self._matrix(pairs, surfaces)
        scores: Floats = np.einsum("f,fn->n", self.coefficients, matrix)
        return scores + np.asarray(self._booster.predict(matrix.T, thread_count=1), np.float64)

    def contributions(self, pairs: Pairs) -> dict[str, Floats]:
        """Each feature's share of each score: its linear term plus its SHAP value in the trees."""
        from catboost import Pool

        matrix = self._matrix(pairs, None)
        shap = self._booster.get_feature_importance(Pool(matrix.T), type="ShapValues")[:, :-1]
        shares = self.coefficients[:, None] * matrix + shap.T
        return dict(zip(self.features, shares, strict=False))

    def _matrix(self, pairs: Pairs, surfaces: pl.Series | None) -> Floats:
        matrix = np.empty((len(self.means), len(pairs.items)), np.float32)
        for row, name in zip(matrix, self.features, strict=False):
            row[:] = pairs[name]
        context = matrix[len(self.features) :]
        for row, name, usual in zip(context, self.context, self.usual_context, strict=True):
            row[:] = usual
            if surfaces is not None and name.startswith("shown:surface="):
                row[:] = surfaces.eq_missing(name.partition("=")[2]).to_numpy()
        return _standardise(matrix, self.means, self.scales)


def fit_ranker(rows: pl.DataFrame, config: Ranker, seed: int) -> RankerModel:
    """`rows` come from `ranker_features`, each slate's together."""
    from catboost import CatBoost, Pool

    if rows.is_empty():
        return RankerModel.untrained()
    features = {
        column.name.removeprefix("feature:"): column.to_numpy()
        for column in rows.select(pl.selectors.starts_with("feature:"))
        if column.drop_nans().n_unique() > 1
    }
    if not features:
        return RankerModel.untrained()
    context = _context_columns(rows)
    if config.position_correction in ("weights", "none"):
        context = {name: values for name, values in context.items() if name not in POSITION_COLUMNS}
    is_additive = np.isin([*features, *context], POSITION_COLUMNS) & (
        config.position_correction == "additive"
    )
    usual_context = np.array([np.nanmedian(values) for values in context.values()], np.float32)
    matrix = np.array([*features.values(), *context.values()], np.float32)
    means, scales = np.nanmean(matrix, axis=1), np.nanstd(matrix, axis=1) + 1e-9
    matrix = _standardise(matrix, means, scales)

    slates = rows["slate_id"].rle_id().to_numpy()
    labels, weights = rows["label"].to_numpy(), rows["weight"].to_numpy()
    prior = scales * np.isin([*features, *context], LOG_ODDS_FEATURES)
    coefficients = _fit_linear(matrix, labels, weights, slates, prior)
    booster = CatBoost(
        {
            "loss_function": "QuerySoftMax",
            "iterations": config.trees,
            "depth": config.depth,
            "learning_rate": config.learning_rate,
            # The defaults for these two cost ten times as long, for no better ranking.
            "leaf_estimation_iterations": 1,
            "border_count": 64,
            "leaf_estimation_method": "Newton",
            "l2_leaf_reg": 50,
            "ignored_features": np.flatnonzero(is_additive).tolist(),
            "random_seed": seed,
            "allow_writing_files": False,
            "logging_level": "Silent",
        }
    )
    baseline = (coefficients @ matrix).astype(np.float64)
    pool = Pool(matrix.T, labels, weight=weights, group_id=slates, baseline=baseline)
    is_held_out = slates % HOLD_OUT_EVERY == HOLD_OUT_EVERY - 1
    if config.patience and is_held_out.any():
        taught, held_out = (
            pool.slice(np.flatnonzero(rows)) for rows in (~is_held_out, is_held_out)
        )
        booster.fit(taught, eval_set=held_out, early_stopping_rounds=config.patience)
    else:
        booster.fit(pool)
    with tempfile.TemporaryDirectory() as folder:
        booster.save_model(f"{folder}/model")
        trees = np.fromfile(Path(folder, "model"), np.uint8)
    return RankerModel(
        list(features),
        list(context),
        usual_context,
        means,
        scales,
        coefficients,
        trees,
        slate_count=int(slates[-1]) + 1,
    )


def _context_columns(rows: pl.DataFrame) -> dict[str, Floats]:
    """Position and presentation as numbers, so that their effects are not credited to items."""
    position = rows["position"].cast(pl.Float64).to_numpy()
    columns = dict(zip(POSITION_COLUMNS, (position, np.log(position), position == 1), strict=True))
    for column in rows.select(pl.selectors.starts_with("shown:")):
        numbers = None if column.name == "shown:surface" else as_numbers(column)
        if numbers is None:
            columns |= {f"{column.name}={k}": flags for k, flags in as_indicators(column).items()}
        else:
            columns[column.name] = numbers
    floats = {name: values.astype(np.float32) for name, values in columns.items()}
    return {
        name: values
        for name, values in floats.items()
        if pl.Series(values).drop_nans().n_unique() > 1
    }


def _standardise(matrix: Floats, means: Floats, scales: Floats) -> Floats:
    for row, mean, scale in zip(matrix, means, scales, strict=True):
        row -= mean
        row /= scale
        row[np.isnan(row)] = 0
        np.clip(row, -MAX_DEVIATIONS, MAX_DEVIATIONS, out=row)
    return matrix


def _fit_linear(
    matrix: Floats, labels: Ints, weights: Floats, slates: Ints, prior: Floats
) -> Floats:
    """Conditional logit: each click is a choice among its slate, as in CatBoost's QuerySoftMax."""
    from scipy.optimize import minimize

    starts = np.flatnonzero(np.diff(slates.astype(np.int64), prepend=-1))
    chosen = labels * weights
    choices = np.add.reduceat(chosen, starts)

    def loss(coefficients: Floats) -> tuple[float, Floats]:
        scores = (coefficients.astype(np.float32) @ matrix).astype(np.float64)
        scores -= np.maximum.reduceat(scores, starts)[slates]
        odds = weights * np.exp(scores)
        totals = np.add.reduceat(odds, starts)
        errors = (odds * (choices / totals)[slates] - chosen).astype(np.float32)
        value = choices @ np.log(totals) - chosen @ scores
        pull = LINEAR_PENALTY * (coefficients - prior)
        return value + pull @ (coefficients - prior) / 2, matrix @ errors + pull

    fitted = minimize(loss, prior.astype(np.float64), jac=True, method="L-BFGS-B", tol=1e-6)
    coefficients: Floats = fitted.x.astype(np.float32)
    return coefficients
