"""Calls a team's own functions. Each takes a `Known`, so it sees nothing past the cutoff."""

import pkgutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from slatehouse.arrays import Floats, Ints
from slatehouse.errors import UserError
from slatehouse.lake.cutoff import Known
from slatehouse.models.sparse import PairValues


@dataclass(frozen=True)
class Answer:
    """A function's rows by index, in its order. A side that it does not name is None."""

    users: Ints | None
    items: Ints | None
    values: Floats


@dataclass(frozen=True)
class Feature:
    by_user: bool
    by_item: bool
    values: PairValues

    @classmethod
    def of(cls, answer: Answer) -> "Feature":
        anyone = np.zeros(len(answer.values), np.int32)
        users, items = (anyone if side is None else side for side in (answer.users, answer.items))
        values = PairValues.summed(users, items, answer.values)
        return cls(answer.users is not None, answer.items is not None, values)

    def at(self, users: Ints, items: Ints) -> Floats:
        return self.values.of(users * self.by_user, items * self.by_item)


@dataclass(frozen=True)
class Proposals:
    """Items by user, each user's best first. With no users, one list serves everyone."""

    users: Ints | None
    items: Ints

    @classmethod
    def of(cls, answer: Answer) -> "Proposals":
        assert answer.items is not None
        if answer.users is None:
            return cls(None, answer.items)
        order = np.argsort(answer.users, kind="stable")
        return cls(answer.users[order], answer.items[order])

    def top(self, users: Ints, depth: int) -> Ints:
        """A row for each user, padded with -1."""
        starts, ends = np.zeros_like(users), np.full_like(users, len(self.items))
        if self.users is not None:
            starts, ends = np.searchsorted(self.users, [users, users + 1])
        places = starts[:, None] + np.arange(depth)
        is_held = places < ends[:, None]
        items = np.full(places.shape, -1, np.int32)
        items[is_held] = self.items[places[is_held]]
        return items


def ask(
    name: str, known: Known, id_maps: Sequence[pl.DataFrame], required: str, project_folder: Path
) -> Answer:
    """`id_maps` are the audience and the catalogue. Rows with an id outside them are dropped."""
    if str(project_folder) not in sys.path:
        sys.path.append(str(project_folder))
    try:
        function = pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise UserError(f"The plug-in {name} cannot be loaded: {error}.") from None
    rows = pl.DataFrame(function(known))
    if required not in rows or not {"user_id", "item_id"} & set(rows.columns):
        wanted = "value, and user_id or item_id" if required == "value" else required
        raise UserError(f"The plug-in {name} must return {wanted}. It returned {rows.columns}.")
    for side, ids in zip(("user", "item"), id_maps, strict=True):
        if (key := f"{side}_id") in rows:
            rows = rows.cast({key: pl.String}).join(
                ids.select(key, pl.col(f"{side}_index").alias(f"_{side}")),
                on=key,
                maintain_order="left",
            )
    users, items = (rows[side].to_numpy() if side in rows else None for side in ("_user", "_item"))
    values = (
        rows["value"].cast(pl.Float64) if required == "value" else pl.Series([], dtype=pl.Float64)
    )
    return Answer(users, items, values.fill_nan(0).fill_null(0).to_numpy())
