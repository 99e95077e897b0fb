"""One protocol's units, and the scores of every configuration on them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from slatehouse.arrays import Floats
from slatehouse.evaluation.accuracy import EVERYTHING, Answers
from slatehouse.evaluation.intervals import Means, Resampler, Totals
from slatehouse.evaluation.metrics import METRICS, Measure

Pair = tuple[str, str]


@dataclass(frozen=True)
class Entry:
    """What is kept of a configuration's rankings."""

    measures: list[Measure]
    totals: Totals
    spread: pl.DataFrame
    """Coverage and its kin, with `metric`, `k`, `value` and `n`."""


class Protocol:
    def __init__(
        self,
        name: str,
        judged: pl.DataFrame,
        units: pl.DataFrame,
        answers: Answers,
        resampler: Resampler,
    ) -> None:
        self.name = name
        self.judged = judged
        self.units = units
        self.answers = answers
        self._resampler = resampler
        self._entries: dict[str, Entry] = {}

    def enter(self, config: str, values: dict[Measure, Floats], spread: pl.DataFrame) -> None:
        """`values` go by query. Those that go by unit have none for the queries that follow."""
        query_count = len(self.answers.queries)
        columns = [
            np.pad(column, (0, query_count - len(column)), constant_values=np.nan)
            for column in values.values()
        ]
        self._entries[config] = Entry(list(values), self._resampler.totals(columns), spread)

    def results(self, pairs: Sequence[Pair]) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Every configuration's metrics, and the interval of the difference in each pair."""
        pairs = [pair for pair in pairs if set(pair) <= self._entries.keys()]
        measures = next(iter(self._entries.values())).measures
        is_share = np.array([METRICS[measure.metric].is_share for measure in measures])
        scores, differences = [], []
        for segment in self._resampler.segments:
            means: dict[str, Means] = {
                config: self._resampler.means(entry.totals, segment)
                for config, entry in self._entries.items()
            }
            scores += [
                (mean.values, mean.counts, *mean.interval(is_share)) for mean in means.values()
            ]
            differences += [means[one].difference_interval(means[other]) for one, other in pairs]

        def table(keys: pl.DataFrame, blocks: Sequence[object], names: list[str]) -> pl.DataFrame:
            labels = pl.DataFrame({"segment": list(self._resampler.segments)})
            measured = pl.DataFrame(measures, {"metric": pl.String, "k": pl.Int32}, orient="row")
            for more in (keys, measured):
                labels = labels.join(more, how="cross", maintain_order="left_right")
            numbers = np.reshape(np.array(blocks), (-1, len(names), len(measures)))
            return labels.with_columns(
                pl.Series(name, numbers[:, column].ravel(), nan_to_null=True)
                for column, name in enumerate(names)
            )

        configs = pl.DataFrame({"config": list(self._entries)})
        metrics = table(configs, scores, ["value", "n", "ci_low", "ci_high"]).drop_nulls("value")
        spreads = (
            entry.spread.with_columns(config=pl.lit(config), segment=pl.lit(EVERYTHING))
            for config, entry in self._entries.items()
        )
        compared = pl.DataFrame(pairs, {"config": pl.String, "baseline": pl.String}, orient="row")
        protocol = pl.lit(self.name).alias("protocol")
        return (
            pl.concat([metrics, *spreads], how="diagonal_relaxed").with_columns(
                protocol, pl.col("n").cast(pl.Int64)
            ),
            table(compared, differences, ["ci_low", "ci_high"]).with_columns(protocol),
        )

    @property
    def has_entries(self) -> bool:
        return bool(self._entries)
