"""Users' own columns, which arrive as text, turned into numbers."""

import numpy as np
import polars as pl

from slatehouse.arrays import Floats, Ints

# A column counts as numeric when this share of its values are numbers.
NUMERIC_SHARE = 0.95
MAX_INDICATORS = 16
BENDS = (0.1, 0.25, 0.5, 0.75, 0.9)


def as_numbers(text: pl.Series) -> Floats | None:
    """A numeric column on a signed log scale, or None for ids and other categories."""
    numbers = text.cast(pl.Float64, strict=False)
    if text.name.endswith("_id") or numbers.count() < NUMERIC_SHARE * text.count():
        return None
    values = numbers.to_numpy()
    return np.arcsinh(np.where(np.isfinite(values), values, np.nan))


def as_codes(text: pl.Series) -> Ints:
    return text.rank("dense").fill_null(0).cast(pl.Int64).to_numpy()


def as_indicators(text: pl.Series) -> dict[str, Floats]:
    """1 or 0 for each of the commonest values."""
    counts = text.drop_nulls().rename("value").value_counts()
    commonest = counts.sort("count", "value", descending=True)["value"][:MAX_INDICATORS]
    return {value: text.eq_missing(value).to_numpy().astype(np.float32) for value in commonest}


def as_design(attributes: pl.DataFrame) -> Floats:
    """Centred columns on which a linear model can fit a curve or a level for each attribute."""
    columns: list[Floats] = []
    for column in attributes:
        numbers = as_numbers(column)
        if numbers is None:
            columns += as_indicators(column).values()
        elif not np.isnan(numbers).all():
            share = percentiles(numbers)
            columns += [3 * share, *(3 * np.abs(share - bend) for bend in BENDS)]
    design = np.array(columns, np.float32).reshape(len(columns), len(attributes))
    centred: Floats = design - design.mean(axis=1, keepdims=True)
    return centred.T


def percentiles(values: Floats) -> Floats:
    """Between 0 and 1, with unknown values in the middle."""
    ranks = pl.Series(values).fill_nan(None).rank()
    return ((ranks - 0.5) / max(ranks.count(), 1)).fill_null(0.5).to_numpy()
