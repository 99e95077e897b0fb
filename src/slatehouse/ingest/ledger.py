"""What has been ingested, kept under `data_lake/_ingest/`.

Originals and cleaned rows are named by content, so writing them changes nothing. Saving the
ledger commits them, along with the work still owed to the tables; any later run can finish that.
"""

import hashlib
import json
import shutil
from collections.abc import Iterable
from datetime import date, datetime
from pathlib import Path

from pydantic import BaseModel, Field

from slatehouse.ingest.forgotten import Forgotten
from slatehouse.ingest.reading import Original
from slatehouse.lake.files import replacing
from slatehouse.lake.store import Lake
from slatehouse.lake.tables.inputs import REJECTED_ROWS


class SeenFile(BaseModel):
    stamp: str
    digest: str | None = None
    """Its content when it was last whole."""
    waiting_because: str | None = None


class Delivery(BaseModel):
    """One file's content, however often and under whatever names it has arrived."""

    digest: str
    names: list[str]
    kept_rows: int | None = None
    """Only this many of its earliest rows count, because a later file restates the rest."""
    key: str = ""
    """Names its cleaned rows, which depend on the settings too."""
    matched: dict[str, str] = Field(default_factory=dict)
    further_types: dict[str, str] = Field(default_factory=dict)
    rows_read: int = 0
    rows_rejected: int = 0
    rows_by_day: dict[date, int] = Field(default_factory=dict)


class Edit(BaseModel):
    """The catalogue files that one run found changed. All are given by digest."""

    replaced_by_new: list[tuple[str | None, str]]
    present: list[str]
    ingested_at: datetime | None = None
    published_cutoff: datetime | None = None


class DayCount(BaseModel):
    rows: int
    duplicates: int


class Account(BaseModel):
    """The state of one input."""

    files: dict[str, SeenFile] = Field(default_factory=dict)
    deliveries: dict[str, Delivery] = Field(default_factory=dict)
    corrected: set[str] = Field(default_factory=set)
    """Digests of content that has been replaced, so that a stray copy does not bring it back."""
    cleaning_recipe: str = ""
    first_position: int | None = None

    table_recipe: str = ""
    days: dict[date, DayCount] = Field(default_factory=dict)
    days_owed: set[date] = Field(default_factory=set)

    edits: list[Edit] = Field(default_factory=list)
    edits_applied: int = 0
    versions: int = 0

    def delivered_days(self) -> set[date]:
        return {day for delivery in self.deliveries.values() for day in delivery.rows_by_day}


class Ledger(BaseModel):
    accounts: dict[str, Account]


def recipe_of(*settings: object) -> str:
    """A short name for some settings."""
    text = json.dumps(settings, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


class Archive:
    """Where the ledger and the files that it names are."""

    def __init__(self, lake: Lake) -> None:
        self._root = lake.root / "_ingest"
        self._ledger_file = self._root / "ledger.json"
        self._rejected = lake.folder(REJECTED_ROWS)
        self.forgotten = Forgotten(lake.root.parent)

    def load(self, inputs: Iterable[str]) -> Ledger:
        if self._ledger_file.exists():
            return Ledger.model_validate_json(self._ledger_file.read_bytes())
        return Ledger(accounts={name: Account() for name in inputs})

    def save(self, ledger: Ledger) -> None:
        with replacing(self._ledger_file) as scratch:
            scratch.write_text(ledger.model_dump_json(), encoding="utf-8")

    def original(self, digest: str) -> Original:
        return Original(self._root / "originals" / digest)

    @property
    def downloads(self) -> Path:
        """Whatever a killed run leaves here is tidied away."""
        return self._root / "downloads"

    def cleaned(self, delivery: Delivery) -> Path:
        return self._root / "cleaned" / f"{delivery.key}.parquet"

    def slates(self, delivery: Delivery) -> Path:
        return self._root / "slates" / f"{delivery.key}.parquet"

    def rejected(self, delivery: Delivery) -> Path:
        return self._rejected / f"{delivery.key}.parquet"

    def mark_untidy(self) -> None:
        """Note that files may be written which the ledger never comes to name."""
        self._root.mkdir(parents=True, exist_ok=True)
        (self._root / "untidy").touch()

    def tidy(self, ledger: Ledger, spared: Iterable[Delivery] = ()) -> None:
        """Delete what the ledger does not name, apart from the rejected rows of `spared`."""
        if not (self._root / "untidy").exists():
            return
        deliveries = [
            d for account in ledger.accounts.values() for d in account.deliveries.values()
        ]
        named = {name for d in deliveries for name in (d.digest, f"{d.key}.parquet")}
        spared_files = {self.rejected(delivery) for delivery in spared}
        for path in (*self._root.glob("*/*"), *self._rejected.glob("*")):
            if path.name not in named and path not in spared_files:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        if not spared_files:
            (self._root / "untidy").unlink()
