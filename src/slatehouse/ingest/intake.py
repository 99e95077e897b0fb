"""Takes in the files of one input that are new or have changed."""

import logging
import os
from dataclasses import dataclass, field
from pathlib import Path

from slatehouse.errors import UserError
from slatehouse.ingest.columns import check_mapping, squash
from slatehouse.ingest.deliveries import Deliveries, blaming
from slatehouse.ingest.ledger import Delivery, SeenFile, recipe_of
from slatehouse.ingest.reading import header_for, read_file
from slatehouse.ingest.sources import (
    Source,
    UnfinishedFileError,
    digest_of,
    find_sources,
    on_disk,
    stamp_of,
)
from slatehouse.lake.database import Database, parquet_source, read_sql
from slatehouse.lake.tables.inputs import ITEMS

log = logging.getLogger(__name__)

_PROGRESS_EVERY_FILES = 50


@dataclass(frozen=True)
class Arrival:
    """A file whose content differs from when it was last seen."""

    name: str
    digest: str
    previous_digest: str | None
    is_new_content: bool


@dataclass
class Intake:
    """One look at an input's files. It changes the account in memory only."""

    deliveries: Deliveries
    root: Path
    files: dict[str, Source] = field(default_factory=dict)
    arrivals: list[Arrival] = field(default_factory=list)
    cleaned: list[Delivery] = field(default_factory=list)

    def __post_init__(self) -> None:
        spec, account = self.deliveries.spec, self.deliveries.account
        check_mapping(self.deliveries.table, spec.columns)
        for file in find_sources(self.root, spec.path) if spec.path else ():
            name = str(file).removeprefix(f"{self.root}{os.sep}")
            self.files[name.encode(errors="replace").decode()] = file
        if spec.path and not self.files and not account.files:
            raise UserError(
                f"{self.deliveries.table.name}.path is {spec.path!r}, which matches no Parquet, "
                f"CSV, TSV or JSON Lines file. A relative path starts at {self.root}."
            )

    def changed_files(self) -> dict[str, Source]:
        seen = self.deliveries.account.files
        return {
            name: file
            for name, file in self.files.items()
            if name not in seen or seen[name].stamp != stamp_of(file)
        }

    def waiting(self) -> dict[str, str]:
        seen = self.deliveries.account.files
        return {name: why for name in self.files if (why := seen[name].waiting_because)}

    def present_digests(self) -> set[str]:
        seen = self.deliveries.account.files
        return {digest for name in self.files if (digest := seen[name].digest)}

    def take_in(self, database: Database) -> None:
        deliveries, account = self.deliveries, self.deliveries.account
        changed = self.changed_files()
        if account.cleaning_recipe != deliveries.recipe:
            account.cleaning_recipe = deliveries.recipe
            account.first_position = getattr(deliveries.spec, "first_position", None)
            if account.deliveries:
                log.info("Settings have changed: reading all %s again.", deliveries.table.name)
            for delivery in list(account.deliveries.values()):
                self._clean(database, delivery)
        for number, (name, file) in enumerate(changed.items()):
            if number % _PROGRESS_EVERY_FILES == 0:
                log.info(
                    "Reading %s: file %d of %d, %r",
                    deliveries.table.name,
                    number + 1,
                    len(changed),
                    name,
                )
            stamp = stamp_of(file)
            previous = account.files[name].digest if name in account.files else None
            try:
                with on_disk(file, deliveries.archive.downloads) as local:
                    digest = self._take_file(database, name, local, previous)
                account.files[name] = SeenFile(stamp=stamp, digest=digest)
            except UnfinishedFileError as why:
                account.files[name] = SeenFile(
                    stamp=stamp, digest=previous, waiting_because=str(why)
                )
        self._check_mapped_columns_exist()

    def _take_file(self, database: Database, name: str, file: Path, previous: str | None) -> str:
        deliveries, account = self.deliveries, self.deliveries.account
        header, stamp = header_for(deliveries.table, deliveries.spec), stamp_of(file)
        with blaming(name):
            digest = recipe_of(digest_of(file), header.fixed_names)
        if digest == previous or (previous is None and digest in account.corrected):
            return digest
        is_new = digest not in account.deliveries
        if is_new:
            original = deliveries.archive.original(digest)
            if not original.rows.exists():
                with blaming(name):
                    read_file(database, file, header, original)
                if stamp_of(file) != stamp:
                    original.rows.unlink()
                    raise UnfinishedFileError("it is still being written")
            self._clean(database, Delivery(digest=digest, names=[name]))
            account.corrected.discard(digest)
        elif name not in account.deliveries[digest].names:
            account.deliveries[digest].names.append(name)
        is_plain_catalogue = deliveries.table is ITEMS and not deliveries.reader
        if is_plain_catalogue and previous and not account.deliveries[digest].rows_read:
            # Far likelier a failed export than the end of every item.
            raise UnfinishedFileError("it lists no items")
        self.arrivals.append(Arrival(name, digest, previous, is_new))
        return digest

    def _clean(self, database: Database, delivery: Delivery) -> None:
        delivery = self.deliveries.clean(database, delivery)
        self.deliveries.account.deliveries[delivery.digest] = delivery
        self.cleaned.append(delivery)

    def _check_mapped_columns_exist(self) -> None:
        """Some files may lack a mapped column. If all do, its name is misspelt."""
        delivered = self.deliveries.account.deliveries.values()
        for ours, theirs in self.deliveries.spec.columns.items():
            if delivered and not any(
                squash(d.matched.get(ours, "")) == squash(theirs) for d in delivered
            ):
                raise UserError(
                    f"{self.deliveries.table.name}.columns.{ours} is {theirs!r}, "
                    "but no file has that column."
                )

    def refusal(self, database: Database) -> str | None:
        """Why the run must stop, if too many of the rows just read are unusable."""
        limit = self.deliveries.settings.ingest.max_rejected_share
        rejected = sum(delivery.rows_rejected for delivery in self.cleaned)
        read = sum(delivery.rows_read for delivery in self.cleaned)
        if rejected <= limit * read:
            return None
        paths = [self.deliveries.archive.rejected(d) for d in self.cleaned if d.rows_rejected]
        database.connection.execute(
            f"create or replace view refused as from {parquet_source(paths)}"
        )
        reasons = database.execute(read_sql("ingest/commonest_reasons")).fetchall()
        return "\n".join(
            [
                f"{rejected:,} of {read:,} new rows of {self.deliveries.table.name} are unusable "
                f"({rejected / read:.1%}; the limit is {100 * limit:g}%), so nothing was ingested.",
                *(
                    f"  {n:,} rows: {why}. In {file!r}: {row[:200]!r}"
                    for why, n, file, row in reasons
                ),
                'See them with `slatehouse sql "from rejected_rows"`. Mend the files or the '
                "settings, or raise ingest.max_rejected_share.",
            ]
        )
