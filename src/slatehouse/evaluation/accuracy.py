"""Metrics of rankings against what was chosen.

A unit is what gets a ranking: a user or a slate. A query is a unit with one set of relevant items:
all of them, or only those that are new, in the head or in the tail.
"""

import numpy as np
import polars as pl

from slatehouse.arrays import Floats
from slatehouse.evaluation.metrics import Measure
from slatehouse.lake.database import Database

EVERYTHING = "all"


class Answers:
    def __init__(self, relevant: pl.DataFrame) -> None:
        """`relevant` has `unit_index`, `item_code` and `item_group`, and a row for every unit."""
        scoped = pl.concat(
            relevant.select(
                "unit_index", "item_code", scope=scope, is_head=pl.col("item_group") == "head_items"
            )
            for scope in (pl.lit(EVERYTHING), pl.col("item_group"))
        )
        # Those over all items come first, so a unit's own query has the unit's index.
        self.rows = (
            scoped.sort(pl.col("scope") != EVERYTHING, "scope", "unit_index")
            .with_columns(query_index=pl.struct("scope", "unit_index").rle_id())
            .with_columns(relevant_count=pl.len().over("query_index"))
        )
        self.queries = self.rows.select("query_index", "unit_index", "scope").unique(
            maintain_order=True
        )

    def accuracy(
        self, database: Database, ranked: pl.DataFrame, ks: list[int]
    ) -> dict[Measure, Floats]:
        """A value for each query. `ranked` has `unit_index`, `rank` and `item_code`."""
        hits = self._query(database, "evaluation/accuracy", ranked, ks=ks)
        return {
            Measure(metric, k): self._for_every_query(at_k, metric)
            for k in ks
            for at_k in [hits.filter(k=k)]
            for metric in hits.drop("query_index", "k").columns
        }

    def auc(self, database: Database, ranked: pl.DataFrame) -> dict[Measure, Floats]:
        """`ranked` holds whole slates, from `ranked_slates.sql`."""
        rows = self._query(database, "evaluation/auc", ranked)
        return {Measure("auc", None): self._for_every_query(rows, "auc")}

    def _query(
        self, database: Database, name: str, ranked: pl.DataFrame, **parameters: object
    ) -> pl.DataFrame:
        database.register("answers", self.rows.drop("scope"))
        database.register("ranked", ranked)
        return database.frame(name, **parameters)

    def _for_every_query(self, rows: pl.DataFrame, metric: str) -> Floats:
        values = np.zeros(len(self.queries))
        values[rows["query_index"].to_numpy()] = rows[metric].to_numpy()
        return values
