"""The click model behind the direct method and the doubly robust estimator."""

import numpy as np
import polars as pl

from slatehouse.arrays import Floats, Ints

FOLDS = 5
# Each factor starts from this many clicks at the expected rate.
PRIOR_CLICKS = 5.0


class ClickModel:
    """Chance of a click = `appeal` x a level x a factor for the position x one for the item.

    `appeal` is any guess made before the logs began. The rest is cross-fitted: a row is predicted
    from the folds other than its `fold`, so that its own click cannot hide its residual.
    """

    def __init__(self, logs: pl.DataFrame) -> None:
        self._ids = [logs[name].unique().sort() for name in ("position", "item_id")]
        self._levels = np.zeros(FOLDS)
        self._factors = [np.ones((FOLDS, len(ids) + 1)) for ids in self._ids]
        every_code = self._codes(logs)
        for fold in range(FOLDS):
            is_other = logs["fold"].to_numpy() != fold
            clicks, appeal = (logs[name].to_numpy() * is_other for name in ("clicked", "appeal"))
            self._levels[fold] = clicks.sum() / max(appeal.sum(), 1e-12)
            expected = appeal * self._levels[fold]
            for factors, codes in zip(self._factors, every_code, strict=True):
                earned, due = (np.bincount(codes, x, factors.shape[1]) for x in (clicks, expected))
                factors[fold] = (earned + PRIOR_CLICKS) / (due + PRIOR_CLICKS)
                expected *= factors[fold, codes]

    def predict(self, rows: pl.DataFrame) -> Floats:
        folds = rows["fold"].to_numpy()
        chances: Floats = rows["appeal"].to_numpy() * self._levels[folds]
        for factors, codes in zip(self._factors, self._codes(rows), strict=True):
            chances *= factors[folds, codes]
        return chances.clip(max=1)

    def _codes(self, rows: pl.DataFrame) -> list[Ints]:
        """The last code stands for anything that the logs lack."""
        return [
            rows[ids.name]
            .replace_strict(ids, pl.int_range(len(ids), eager=True), default=len(ids))
            .to_numpy()
            for ids in self._ids
        ]
