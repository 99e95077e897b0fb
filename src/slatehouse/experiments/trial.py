"""An experiment's units as the analysis takes them, whether from the lake or from a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from slatehouse.arrays import Bools, Floats
from slatehouse.experiments.estimates import Estimate, Observed, difference, preference
from slatehouse.experiments.looks import Look


class Note(NamedTuple):
    """A row of `experiment_notes`."""

    subject: str
    level: Literal["ok", "warning", "failed"]
    message: str


@dataclass(frozen=True)
class Outcome:
    name: str
    observed: Observed
    better: Literal["higher", "lower"]
    threshold: float | str
    """The smallest effect worth shipping, or a guardrail's margin."""


@dataclass(frozen=True)
class Trial:
    """Series and arrays have a value for each unit."""

    shares: Mapping[str, float]
    """As planned, with control first."""
    arms: pl.Series
    """Null for a unit that was seen in more than one."""
    primary: Outcome
    look: Look
    guardrails: tuple[Outcome, ...] = ()
    segments: Mapping[str, pl.Series] = field(default_factory=dict)
    days: Mapping[str, Observed] = field(default_factory=dict)
    """The primary metric on each run of days since first exposure, in order."""
    slot_leads: Floats | None = None
    """When interleaving: the variant's impressions less control's. Totals are such leads too."""
    notes: tuple[Note, ...] = ()

    @property
    def control(self) -> str:
        return next(iter(self.shares))

    @property
    def variants(self) -> list[str]:
        return list(self.shares)[1:]

    def is_in(self, arm: str) -> Bools:
        return self.arms.eq_missing(arm).to_numpy()

    def estimate(
        self, observed: Observed, variant: str, among: Bools | None = None
    ) -> Estimate | None:
        among = np.ones(len(self.arms), np.bool_) if among is None else among
        if self.slot_leads is not None:
            return preference(observed.totals[among])
        return difference(*(observed[among & self.is_in(arm)] for arm in (variant, self.control)))


def only(column: str) -> pl.Expr:
    """A group's value, or null if it has several."""
    return pl.when(pl.col(column).n_unique() == 1).then(pl.first(column))
