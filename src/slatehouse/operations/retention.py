"""Removes the bulk of old releases, and when asked, old logs."""

import logging
import shutil
from datetime import timedelta

from slatehouse.ingest.ledger import Archive
from slatehouse.lake.records import ReleaseRecord
from slatehouse.lake.store import Lake
from slatehouse.lake.table import Scope, Table
from slatehouse.lake.tables import TABLES
from slatehouse.lake.tables.inputs import EVENTS, IMPRESSIONS, INPUTS
from slatehouse.lake.tables.journal import RELEASES
from slatehouse.project import Project
from slatehouse.serving.exports import Exports

KEPT_REFRESHES = 3
# Tables with a row for each user or item. The rest are a few rows a release.
_BULKY = [
    table
    for table in TABLES.values()
    if table.scope is Scope.RELEASE and {"user_id", "item_id"} & {c.name for c in table.columns}
]
_OF_RELEASES = [t for t in TABLES.values() if t.scope is not Scope.LAKE and t is not RELEASES]

log = logging.getLogger(__name__)


def retire_releases(project: Project, just_built: str | None = None) -> list[str]:
    """Returns those retired now. An old night keeps its metrics, and an old refresh nothing."""
    lake = project.lake
    records = lake.records()
    kept = _in_use(project, records) | {just_built}
    retired = []
    for record in records:
        release_id = record.release_id
        if release_id in kept or not (record.has_passed or record.is_refresh):
            continue
        # First, so that a kill leaves no release that seems whole and is not.
        if record.status == "published":
            lake.amend(release_id, status="retired")
            retired.append(release_id)
        _remove(lake, release_id, [*_OF_RELEASES, RELEASES] if record.is_refresh else _BULKY)
    return retired


def _in_use(project: Project, records: list[ReleaseRecord]) -> set[str]:
    lake, settings = project.lake, project.settings
    nights = [r for r in records if r.status == "published" and not r.is_refresh]
    refreshes = [record for record in records if record.is_refresh]
    served = {lake.live_release_id(), *(held.release_id for held in Exports(project).held.values())}
    # A night is scored again until its horizon's logs are all in, which takes a further night.
    unscored = timedelta(days=settings.evaluation.horizon_days + 1)
    kept = {
        release_id
        for record in records
        if record in nights[-settings.retention.releases :]
        or record.release_id in served
        or (record in nights and record.cutoff + unscored > nights[-1].cutoff)
        for release_id in (record.release_id, record.night_id)
    }
    return kept | {r.release_id for r in refreshes[-KEPT_REFRESHES:] if r.night_id in kept}


def _remove(lake: Lake, release_id: str, tables: list[Table]) -> None:
    for folder in (lake.models_folder(release_id), *(lake.folder(t, release_id) for t in tables)):
        shutil.rmtree(folder, ignore_errors=True)


def expire_logs(project: Project) -> None:
    """Strike files older than `retention.log_days` from the ledger, for ingest to delete."""
    if (days := project.settings.retention.log_days) is None:
        return
    archive = Archive(project.lake)
    ledger = archive.load(table.name for table in INPUTS)
    accounts = [ledger.accounts[table.name] for table in (IMPRESSIONS, EVENTS)]
    # Counted from a release and not from the newest row, which one wrong clock could move.
    if not (published := project.lake.published()):
        return
    oldest = published[-1].cutoff.astimezone(project.settings.zone).date() - timedelta(days=days)
    expired = [
        (account, delivery)
        for account in accounts
        for delivery in account.deliveries.values()
        if max(delivery.rows_by_day, default=oldest) < oldest
    ]
    for account, delivery in expired:
        del account.deliveries[delivery.digest]
        account.corrected.add(delivery.digest)
        account.days_owed.update(delivery.rows_by_day)
    if expired:
        log.info("Deleting %d ingested files with no row since %s.", len(expired), oldest)
        archive.mark_untidy()
        archive.save(ledger)
