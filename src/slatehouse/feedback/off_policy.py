"""Estimates the clicks per slot that a policy would have had, from another policy's logs.

A policy is a table of `owner`, `position`, `item_id`, `probability` and `appeal`. The rows with no
owner are for every visitor who has none of their own. Clicks are taken to depend on the visitor,
the item and the position, and not on the rest of the slate.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from slatehouse.arrays import Bools, Floats
from slatehouse.config.settings import Settings
from slatehouse.evaluation.intervals import Resampler, Totals
from slatehouse.feedback.click_model import FOLDS, ClickModel
from slatehouse.feedback.position_bias import PositionBias
from slatehouse.feedback.slots import Slots, join_in_order

SUPPORTED = "supported"
THIN = "too little support"
INCONSISTENT = "inconsistent propensities"
WEIGHTED = ("ips", "capped_ips", "snips", "doubly_robust")
ESTIMATORS = ("replay", "direct", *WEIGHTED, "position_based")
# An interval that rests on fewer clicks, counted by weight, is not to be trusted.
MIN_EFFECTIVE_CLICKS = 5

_NUMBERS = ("value", "ci_low", "ci_high", "effective_sample_size", "unsupported_share")
_SCHEMA = {
    "estimator": pl.String,
    **dict.fromkeys((*_NUMBERS, "mean_weight"), pl.Float64),
    "n": pl.Int64,
    "verdict": pl.String,
}

Row = dict[str, Any]


@dataclass(frozen=True)
class _Support:
    """Each array has a value for each logged row, and is 0 for those that are not used."""

    weights: Floats
    unsupported_share: float
    are_ratios: bool = False
    """The weights are ratios of chances, so they average 1 if the logs cover the policy."""


class Estimator:
    """`logs` are those of `logged_slots`, with an `appeal` on the same scale as the policies'."""

    def __init__(self, logs: pl.DataFrame, bias: PositionBias, settings: Settings) -> None:
        self._config, self._bias = settings.evaluation.off_policy, bias
        self._logs = logs = logs.drop_nulls("position").with_columns(fold=pl.col("cluster") % FOLDS)
        if logs.is_empty():
            return
        self._clicks = logs["clicked"].cast(pl.Float64).to_numpy()
        self._model = ClickModel(logs)
        self._residuals = self._clicks - self._model.predict(logs)
        self._examination = bias.examination(logs["surface"], logs["position"])
        members = logs.select("cluster", segment=pl.lit("all")).with_row_index("query_index")
        self._resampler = Resampler(
            members, len(logs), settings.evaluation.resamples, settings.seed
        )

    def estimates(self, policy: pl.DataFrame) -> pl.DataFrame:
        """A row of `ope_estimates` for each estimator. One that cannot be used says why."""
        return pl.DataFrame(list(self._estimates(policy)), _SCHEMA).fill_nan(None)

    def _estimates(self, policy: pl.DataFrame) -> Iterator[Row]:
        if self._logs.is_empty():
            yield from _refusals(ESTIMATORS, "no positions")
            return
        is_owner = pl.col("user_id").is_in(policy["owner"].drop_nulls().unique().implode())
        logs = self._logs.with_row_index("row").with_columns(
            owner=pl.when(is_owner).then("user_id")
        )
        has_list = logs["owner"].is_not_null().to_numpy() | policy["owner"].has_nulls()
        depth = policy["position"].to_numpy().max(initial=0)
        is_counted = has_list & (logs["position"].to_numpy() <= depth)
        if not is_counted.any():
            yield from _refusals(ESTIMATORS, THIN)
            return
        offered = logs.select("row", "owner", "item_id", "surface", "last_position", at="position")
        offered = join_in_order(offered, policy, ["owner", "item_id"])
        chances = self._by_row(offered.filter(pl.col("at") == pl.col("position")), "probability")
        slots = Slots(logs, policy)
        predicted = slots.mean(self._model.predict(slots.offers))

        clicks, counted = self._clicks, is_counted.astype(np.float64)
        matches = _Support(chances, slots.unsupported_share(is_counted))
        replay = self._row("replay", chances * clicks, chances, matches, is_counted)
        yield replay | ({"verdict": "biased"} if replay["verdict"] == SUPPORTED else {})
        # Centred residuals leave the value alone, and put the noise of the clicks in its interval.
        noise = self._residuals - self._residuals[is_counted].mean()
        direct = self._ratio((predicted + noise) * counted, counted)
        yield direct | {
            "estimator": "direct",
            "unsupported_share": matches.unsupported_share,
            "n": is_counted.sum(),
            "verdict": "model only",
        }

        propensities = logs["propensity"].to_numpy()
        if (is_used := is_counted & (propensities > 0)).any():
            used = is_used.astype(np.float64)
            weights = chances / np.where(is_used, propensities, np.inf)
            support = _Support(weights, slots.unsupported_share(is_used), are_ratios=True)
            capped = replace(support, weights=weights.clip(max=self._config.max_weight))
            corrected = predicted * used + weights * self._residuals
            yield self._row("ips", weights * clicks, used, support, is_used)
            yield self._row("capped_ips", capped.weights * clicks, used, capped, is_used)
            yield self._row("snips", weights * clicks, weights, support, is_used)
            yield self._row("doubly_robust", corrected, used, support, is_used)
        else:
            yield from _refusals(WEIGHTED, "no propensities")
        yield self._position_based(offered, is_counted)

    def _position_based(self, offered: pl.DataFrame, is_counted: Bools) -> Row:
        """Each click moves to its item's new position. Items that the slate lacked earn nothing."""
        if not (is_used := is_counted & ~np.isnan(self._examination)).any():
            return next(_refusals(["position_based"], "no position bias"))
        moved = offered.filter(pl.col("position") <= pl.col("last_position"))
        looks = np.nan_to_num(self._bias.examination(moved["surface"], moved["position"]))
        new_looks = self._by_row(moved.with_columns(looks=moved["probability"] * looks), "looks")
        old_looks = np.nan_to_num(self._examination, nan=1)
        weights, used = new_looks / old_looks, is_used.astype(np.float64)
        covered = new_looks.sum() / (old_looks * used).sum()
        support = _Support(weights, max(1 - covered, 0))
        return self._row("position_based", weights * self._clicks, used, support, is_used)

    def _row(self, name: str, gains: Floats, per: Floats, support: _Support, used: Bools) -> Row:
        config, weights = self._config, support.weights
        row: Row = {
            "estimator": name,
            "effective_sample_size": _effective_size(weights),
            "unsupported_share": support.unsupported_share,
            "n": used.sum(),
            "verdict": THIN,
        }
        if not weights.any():
            return row
        estimate = self._ratio(gains, per)
        row["value"] = estimate["value"]
        if support.are_ratios:
            # Weights too rare to have been met leave no trace but a mean below 1.
            mean = self._ratio(weights, used.astype(np.float64))
            row["mean_weight"] = mean["value"]
            if abs(mean["value"] - 1) > config.max_unsupported_share:
                if mean["ci_high"] < 1:
                    return row
                if mean["ci_low"] > 1:
                    return row | {"verdict": INCONSISTENT}
        is_thin = (
            _effective_size(weights) < config.min_effective_sample_size
            or _effective_size(weights * self._clicks) < MIN_EFFECTIVE_CLICKS
            or support.unsupported_share > config.max_unsupported_share
            or np.isnan(estimate["ci_low"])
        )
        return row if is_thin else row | estimate | {"verdict": SUPPORTED}

    def _ratio(self, above: Floats, below: Floats) -> dict[str, float]:
        sums = self._resampler.totals([above, below]).sums
        means = self._resampler.means(Totals(sums[:1], sums[1:]), "all")
        low, high = means.interval(is_share=np.array([False]))
        return {"value": means.values[0], "ci_low": low[0], "ci_high": high[0]}

    def _by_row(self, pairs: pl.DataFrame, name: str) -> Floats:
        return np.bincount(pairs["row"], pairs[name], len(self._logs)).astype(np.float64)


def _effective_size(weights: Floats) -> float:
    return float(weights.sum() ** 2 / max((weights**2).sum(), 1e-300))


def _refusals(names: Sequence[str], verdict: str) -> Iterator[Row]:
    return ({"estimator": name, "n": 0, "verdict": verdict} for name in names)
