"""Stores a delivery's cleaned and rejected rows, and shows the stored ones to queries."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import duckdb

from slatehouse.config.inputs import Input
from slatehouse.config.settings import Settings
from slatehouse.errors import UserError
from slatehouse.ingest.cleaning import MAX_REJECTED_ROW_CHARACTERS, mount_source, plan_cleaning
from slatehouse.ingest.columns import TIME_COLUMN, input_columns
from slatehouse.ingest.layouts import reader_for
from slatehouse.ingest.ledger import Account, Archive, Delivery, recipe_of
from slatehouse.ingest.parquet import write_select
from slatehouse.lake.database import Database, parquet_source, read_sql
from slatehouse.lake.table import Table
from slatehouse.lake.tables.inputs import IMPRESSIONS

log = logging.getLogger(__name__)


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Report what goes wrong as the fault of this file, unless it is the machine's."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{name!r} {error}") from None
    except duckdb.Error as error:
        is_machine = isinstance(error, duckdb.OutOfMemoryException | duckdb.IOException)
        if is_machine or isinstance(error, duckdb.InterruptException):
            raise
        cause = str(error).partition("\n")[0]
        raise UserError(f"{name!r} cannot be read with these settings: {cause!r}") from None


class Deliveries:
    """The deliveries of one input."""

    def __init__(
        self, table: Table, settings: Settings, archive: Archive, account: Account
    ) -> None:
        self.table = table
        self.settings = settings
        self.spec: Input = getattr(settings, table.name)
        self.archive = archive
        self.account = account
        self.reader = reader_for(table, self.spec)

    @property
    def recipe(self) -> str:
        """Stands for the settings that cleaned rows depend on."""
        used = self.spec.model_dump(include={"format", "columns", "day_first", "first_position"})
        return recipe_of(self.table.name, self.settings.timezone, used)

    def clean(self, database: Database, delivery: Delivery) -> Delivery:
        """The delivery as today's settings read it."""
        name, account = delivery.names[0], self.account
        original = self.archive.original(delivery.digest)
        with blaming(name):
            forgotten = self.archive.forgotten
            forgotten.drop_from(database, original, self.table, self.spec, delivery.matched)
            types = mount_source(database, self.table, self.spec, original)
            plan = plan_cleaning(
                database, self.table, self.spec, types, delivery.matched, account.first_position
            )
            if plan.first_position == 0 and account.first_position is None:
                log.info("Positions in %r start at 0, so all positions are raised by 1.", name)
            account.first_position = plan.first_position
            key = recipe_of(
                self.recipe, delivery.digest, delivery.kept_rows, plan.matched, plan.first_position
            )
            delivery = delivery.model_copy(
                update={"key": key, "matched": plan.matched, "further_types": plan.further_types}
            )
            select = plan.select
            if delivery.kept_rows is not None:
                order = f"__reason is not null, {TIME_COLUMN[self.table.name]}"
                is_kept = f"rank() over (order by {order}) <= {delivery.kept_rows}"
                select = f"from ({select}) qualify {is_kept}"
            delivery.rows_read = write_select(database, select, self.archive.cleaned(delivery))
            self._store_rejected(database, delivery)
            if self.table.name in TIME_COLUMN:
                self.mount(database, "delivered", [delivery])
                delivery.rows_by_day = dict(
                    database.execute(read_sql("ingest/rows_by_day")).fetchall()
                )
                self._store_slates(database, delivery)
        return delivery

    def mount(self, database: Database, view: str, deliveries: Iterable[Delivery]) -> None:
        """Show the usable rows of some deliveries. A log's time is also called `__at`."""
        blanks = ", ".join(f"null::{c.type} as {c.name}" for c in input_columns(self.table))
        select = f"select {blanks} where false"
        if paths := sorted(map(self.archive.cleaned, deliveries)):
            cleaned = parquet_source(paths)
            select = f"select * exclude (__reason, __row) from {cleaned} where __reason is null"
        if time := TIME_COLUMN.get(self.table.name):
            select = f"select *, {time} as __at from ({select})"
        database.connection.execute(f"create or replace view {view} as {select}")

    def _store_rejected(self, database: Database, delivery: Delivery) -> None:
        cleaned = parquet_source([self.archive.cleaned(delivery)])
        select = f"select __reason as reason, __row as row, 0 as lines from {cleaned}"
        unreadable = self.archive.original(delivery.digest).unreadable_lines
        if unreadable.exists() and (not self.reader or self.reader.owns_file):
            select += f" union all from {parquet_source([unreadable])}"
        database.connection.execute(
            f"create or replace view unusable as from ({select}) where reason is not null"
        )
        delivery.rows_rejected, unreadable_lines = database.row("ingest/unusable_count")
        delivery.rows_read += unreadable_lines
        if delivery.rows_rejected:
            write_select(
                database,
                read_sql("ingest/rejected_rows"),
                self.archive.rejected(delivery),
                file=delivery.names[0],
                max_characters=MAX_REJECTED_ROW_CHARACTERS,
            )

    def _store_slates(self, database: Database, delivery: Delivery) -> None:
        if self.table is not IMPRESSIONS:
            return
        database.create_table("ingest/delivered_slates")
        limit = self.settings.ingest.max_slate_size
        for slate_id, user_id, size in database.execute(
            read_sql("ingest/oversized_slate"), max_size=limit
        ).fetchall():
            what = f"in slate {slate_id!r}" if slate_id else f"for user {user_id!r} at one instant"
            raise UserError(
                f"has {size:,} impressions {what}; the limit is {limit:,}. Check the columns for "
                "slate_id and shown_at, or raise ingest.max_slate_size."
            )
        if "slate_id" in delivery.matched:
            select = "select * exclude (size) from delivered_slates where slate_id is not null"
            write_select(database, select, self.archive.slates(delivery))
