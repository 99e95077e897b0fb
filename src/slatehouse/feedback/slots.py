"""What a policy would put in the slots that the logs record."""

import numpy as np
import polars as pl

from slatehouse.arrays import Bools, Floats


class Slots:
    """The distinct slots of the logs, and every item that a policy might offer in each."""

    def __init__(self, logs: pl.DataFrame, policy: pl.DataFrame) -> None:
        key = ["owner", "position", "fold"]
        slots = logs.select(key).unique(maintain_order=True).with_row_index("slot")
        self._logs, self._slot_count = logs, len(slots)
        self._slot_of_row = join_in_order(logs.select(key), slots, key)["slot"].to_numpy()
        self.offers = join_in_order(slots, policy, ["owner", "position"])

    def mean(self, values: Floats) -> Floats:
        """For each logged row, the policy's expectation of a value of each of `offers`."""
        weighted = self.offers["probability"].to_numpy() * values
        by_slot = np.bincount(self.offers["slot"], weighted, self._slot_count)
        means: Floats = by_slot[self._slot_of_row]
        return means

    def unsupported_share(self, is_used: Bools) -> float:
        """Of offers, those never logged at their position. A lottery there could show anything."""
        logs = self._logs.filter(is_used)
        placed = pl.struct("item_id", "position")
        is_supported = self.offers.select(
            placed.is_in(logs.select(placed.unique()).to_series().implode())
            | pl.col("position").is_in(logs.filter("is_random")["position"].unique().implode())
        ).to_series()
        return float(self.mean(1.0 - is_supported.to_numpy())[is_used].mean())


def join_in_order(left: pl.DataFrame, right: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    """In a fixed order, so that sums over the result repeat exactly."""
    return left.join(right, on=key, nulls_equal=True, maintain_order="left_right")
