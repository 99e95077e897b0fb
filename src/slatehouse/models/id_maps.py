"""Moves values from one release's numbering of ids to another's."""

import polars as pl

from slatehouse.arrays import Floats, Ints


def places_in(old_ids: pl.Series, ids: pl.Series) -> Ints:
    """Where each id was in the old map, or -1."""
    places = pl.int_range(len(old_ids), eager=True)
    return ids.replace_strict(old_ids, places, default=-1).to_numpy()


def moved(values: Floats, places: Ints, newcomer: float = 0) -> Floats:
    result = values[places]
    result[places < 0] = newcomer
    return result
