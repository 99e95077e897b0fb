"""How evenly slots are spread over items."""

import polars as pl

from slatehouse.lake.database import Database


def concentration(database: Database, slot_counts: pl.DataFrame) -> pl.DataFrame:
    """Coverage, Gini and the top 1%'s share for each `sample`.

    `slot_counts` has `sample`, `item_count` and `slot_count` for each item that holds a slot.
    """
    database.register("slot_counts", slot_counts)
    return database.frame("evaluation/concentration")
