"""Examination by position and surface, three ways, and the choice among them."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from slatehouse.arrays import Floats
from slatehouse.lake.cutoff import Known
from slatehouse.lake.release import Release
from slatehouse.models.parts import load

MAX_POSITION = 100
MAX_SURFACES = 20
MAX_HARVESTED_ROWS = 2_000_000
# How far a method's intervals may reach each way, at the median position. The soundest method
# within the first of these is used, or failing that, within the second.
MARGINS = (0.15, 0.25)
# Soundest first.
METHODS = {
    "randomised": "from randomised traffic",
    "harvested": "from items that were shown at several positions",
    "em": "jointly with relevance, by EM",
}
_SCHEMA = pl.Schema(
    {
        "method": pl.String(),
        "surface": pl.String(),
        "position": pl.Int32(),
        "examination": pl.Float64(),
        "is_used": pl.Boolean(),
    }
)


@dataclass(frozen=True)
class PositionBias:
    rows: pl.DataFrame
    """Those of the table `position_bias`."""
    note: str
    """What was used, or why nothing was."""

    def examination(self, surfaces: pl.Series, positions: pl.Series) -> Floats:
        """By the curves in use, NaN where there is none. Positions that they skip are filled in."""
        values, places = np.full(len(positions), np.nan), positions.cast(pl.Float64).to_numpy()
        for (surface,), curve in self.rows.filter("is_used").group_by("surface"):
            here = surfaces.cast(pl.String).eq_missing(surface).to_numpy()
            values[here] = np.interp(places[here], curve["position"], curve["examination"])
        return values

    def click_weights(self, surfaces: pl.Series, positions: pl.Series, limit: float) -> Floats:
        """Clipped inverse-propensity weights. They are 1 where nothing is known."""
        weights: Floats = np.nan_to_num(1 / self.examination(surfaces, positions), nan=1)
        return weights.clip(max=limit)


def measure_position_bias(known: Known, since: datetime) -> PositionBias:
    from slatehouse.feedback.examination import GROUPS

    database = known.database
    database.create_view(
        "feedback/placed_impressions",
        since=since,
        settled_before=known.settled_before,
        max_position=MAX_POSITION,
    )
    harvested = database.frame(
        "feedback/harvested_cells", groups=GROUPS, max_rows=MAX_HARVESTED_ROWS
    )
    randomised = database.frame("feedback/randomised_cells", groups=GROUPS)
    sizes = harvested.group_by("surface").agg(pl.sum("shown"))
    curves = [pl.DataFrame(schema=_SCHEMA)]
    for surface in sizes.sort("shown", "surface", descending=True)["surface"][:MAX_SURFACES]:
        is_here = pl.col("surface").eq_missing(pl.lit(surface, pl.String))
        fitted = _fit_each_way(randomised.filter(is_here), harvested.filter(is_here))
        used = next((m for limit in MARGINS for m in fitted if _margin(fitted[m]) <= limit), None)
        curves += [
            rows.with_columns(
                method=pl.lit(method), surface=pl.lit(surface, pl.String), is_used=method == used
            )
            for method, rows in fitted.items()
        ]
    rows = pl.concat(curves, how="diagonal")
    return PositionBias(rows, _describe(rows, has_positions=not harvested.is_empty()))


def saved_position_bias(release: Release) -> PositionBias | None:
    folder = release.models / "position_bias"
    return load(PositionBias, folder) if folder.exists() else None


def _fit_each_way(randomised: pl.DataFrame, harvested: pl.DataFrame) -> dict[str, pl.DataFrame]:
    from slatehouse.feedback.examination import compare_within_strata, fit_with_relevance

    fitted = {}
    if curve := compare_within_strata(randomised):
        rows = curve.rows("examination")
        weak, strong = (
            compare_within_strata(randomised.filter(is_strong=flag)) for flag in (False, True)
        )
        if weak and strong:
            trust = weak.over(strong).rows("trust", prefix="trust_")
            rows = rows.join(trust, on="position", how="left", maintain_order="left")
        fitted["randomised"] = rows
    if curve := compare_within_strata(harvested):
        fitted["harvested"] = curve.rows("examination")
    # Where no item ever moves, EM would still answer, from its prior alone.
    if start := compare_within_strata(harvested.with_columns(stratum="item_key")):
        fitted["em"] = fit_with_relevance(harvested, start).rows("examination")
    return fitted


def _margin(rows: pl.DataFrame) -> float:
    widths = (rows["ci_high"] - rows["ci_low"]).to_numpy()[1:]
    return float(np.median(widths) / 2)


def _describe(rows: pl.DataFrame, has_positions: bool) -> str:
    used = rows.filter("is_used")["method"]
    if len(used):
        ways = [words for method, words in METHODS.items() if method in used]
        return f"Position bias was measured {', and on other surfaces '.join(ways)}."
    if not has_positions:
        reason = "the logs have no positions"
    elif rows.is_empty():
        reason = "too few clicked items were shown at more than one position"
    else:
        reason = "there are too few clicks for a precise estimate"
    return f"Position bias is not known, so no click is reweighted: {reason}."
