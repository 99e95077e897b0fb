"""Decides whether a rewritten log file corrects what it said before, or goes on from it."""

import logging
import re
from pathlib import Path

from slatehouse.ingest.intake import Intake
from slatehouse.lake.database import Database

log = logging.getLogger(__name__)

_DATED_NAME = re.compile(r"(?<![0-9a-z])(19|20)\d\d[-_.]?(0\d|1[0-2])[-_.]?[0-3]\d(?![0-9a-z])")


def apply_corrections(database: Database, intake: Intake) -> None:
    """Withdraw the deliveries, or their latest rows, that files of the same name now replace."""
    deliveries, account = intake.deliveries, intake.deliveries.account
    present = intake.present_digests()
    arrived = {arrival.digest for arrival in intake.arrivals if arrival.is_new_content}
    for arrival in intake.arrivals:
        new = account.deliveries.get(arrival.digest)
        if new is None or not new.rows_by_day:
            continue
        name = arrival.name.removesuffix(".gz")
        for old in list(account.deliveries.values()):
            if old is new or old.digest in arrived or not {name, f"{name}.gz"} & set(old.names):
                continue
            is_dated = bool(_DATED_NAME.search(Path(name).name))
            if (
                is_dated and arrival.is_new_content and old.digest not in present
            ) or not old.rows_by_day:
                kept_rows = 0
            elif old.rows_by_day.keys() & new.rows_by_day.keys():
                deliveries.mount(database, "old_rows", [old])
                deliveries.mount(database, "new_rows", [new])
                (kept_rows,) = database.row("ingest/rows_kept")
            else:
                kept_rows = None

            if kept_rows == 0:
                log.info("%r replaces what it said before.", arrival.name)
                del account.deliveries[old.digest]
                account.corrected.add(old.digest)
            elif kept_rows is not None:
                trimmed = old.model_copy(update={"kept_rows": kept_rows})
                account.deliveries[old.digest] = deliveries.clean(database, trimmed)
            elif old.digest == arrival.previous_digest and old.digest not in present:
                log.info("%r now covers another period. Its earlier rows are kept.", arrival.name)
