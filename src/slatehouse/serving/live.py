"""Writes the lake's live files."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from slatehouse.lake.database import quote_name, quote_text
from slatehouse.lake.files import replacing
from slatehouse.lake.store import LIVE_TABLE, LIVE_TABLES
from slatehouse.serving.edition import Edition

_ROWS = {
    LIVE_TABLE: "served_lists where user_id is not null",
    "live_fallback_recommendations": "served_lists where user_id is null",
    "live_similar_items": "served_similar_items",
}

log = logging.getLogger(__name__)


@contextmanager
def going_live(edition: Edition) -> Iterator[None]:
    """Write the files now, and rename them after the block. The users' lists go last."""
    stamp = {
        "release_id": edition.release_id,
        "edition": edition.name,
        "withheld_slots": str(edition.withheld_slots),
    }
    footer = ", ".join(f"{key}: {quote_text(value)}" for key, value in stamp.items())
    options = f"format parquet, use_tmp_file false, kv_metadata {{{footer}}}"
    with ExitStack() as renames:
        for name, rows in _ROWS.items():
            scratch = quote_text(
                str(renames.enter_context(replacing(edition.lake.live_files[name])))
            )
            columns = ", ".join(quote_name(column.name) for column in LIVE_TABLES[name].columns)
            edition.database.connection.execute(
                f"copy (select {columns} from {rows}) to {scratch} ({options})"
            )
        yield


def make_live(edition: Edition) -> None:
    """Does nothing if every live file holds this edition already."""
    if any(edition.lake.live_stamp(name).get("edition") != edition.name for name in LIVE_TABLES):
        with going_live(edition):
            log.info(
                "Rewriting the live lists from %s. Slots withheld: %d.",
                *(edition.release_id, edition.withheld_slots),
            )
