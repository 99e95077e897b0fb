"""How a table is declared. Writes, schema checks, Dagster metadata and the reference use this."""

from dataclasses import dataclass
from enum import Enum


class Scope(Enum):
    """Which of a table's files its bare name shows."""

    LAKE = "every file; rows belong to no release"
    RELEASE = "for each cutoff, the latest release that passed its gates"
    JOURNAL = "every release, blocked and failed ones too"


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    meaning: str
    is_required: bool = False


RELEASE_COLUMNS = (
    Column("release_id", "varchar", "The release.", is_required=True),
    Column("cutoff", "timestamptz", "The release knows only what came before.", is_required=True),
)


@dataclass(frozen=True)
class Table:
    name: str
    meaning: str
    scope: Scope
    own_columns: tuple[Column, ...]
    key: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.own_columns + (() if self.scope is Scope.LAKE else RELEASE_COLUMNS)


USER_ID = Column("user_id", "varchar", "The user.", is_required=True)
ITEM_ID = Column("item_id", "varchar", "The item.", is_required=True)
