"""Scores lists made by another system, beside ours and the baselines."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from slatehouse.errors import UserError
from slatehouse.evaluation.baselines import MAIN, baseline_builds
from slatehouse.evaluation.nightly import add_published_lists
from slatehouse.evaluation.outside_names import outside_file
from slatehouse.evaluation.period import Period
from slatehouse.evaluation.releases import as_built
from slatehouse.evaluation.scorecard import Results, Scorecard
from slatehouse.ingest.loose import select_from
from slatehouse.lake.database import Database, read_sql
from slatehouse.lake.release import known_for_release
from slatehouse.lake.store import Lake
from slatehouse.lake.tables.evaluation import EVAL_COMPARISONS, EVAL_METRICS
from slatehouse.lake.tables.release import RECOMMENDATIONS
from slatehouse.recommend.build import Build

_COLUMNS = [c for c in RECOMMENDATIONS.columns if c.name in ("user_id", "item_id", "rank")]
_ONCE_A_LIST = ("item_id", "rank")


def evaluate_lists(lake: Lake, files: Sequence[Path], cutoff: datetime, name: str) -> Results:
    """Write the lists' scores under `name`, replacing any earlier ones at this cutoff."""
    paths = [outside_file(lake, table, cutoff, name) for table in (EVAL_METRICS, EVAL_COMPARISONS)]
    period = Period(lake, cutoff)
    _read_lists(period.database, files, max(lake.settings.evaluation.depths))
    release = next((as_built(lake, r) for r in lake.published() if r.cutoff == cutoff), None)
    build = Build.of(release) if release else Build(known_for_release(lake, cutoff), lake.settings)
    card = Scorecard(build, period)
    card.add_lists(name, "offered_lists")
    if release:
        add_published_lists(card, release)
    for baseline_name, baseline in baseline_builds(build):
        card.add_lists_of(baseline_name, baseline)

    others = dict.fromkeys([MAIN, *card.config.baselines])
    if (every := card.results([(name, other) for other in others])) is None:
        raise UserError(
            f"No user engaged with a new item from {cutoff.isoformat()} to "
            f"{period.end.isoformat()}, so there is nothing to score the lists against."
        )
    results = Results(every.metrics.filter(config=name), every.comparisons)
    stamp = {"release_id": release.release_id if release else None, "cutoff": cutoff}
    period.database.write(EVAL_METRICS, results.metrics, paths[0], stamp)
    period.database.write(EVAL_COMPARISONS, results.comparisons, paths[1], stamp)
    return results


def _read_lists(database: Database, files: Sequence[Path], depth: int) -> None:
    with TemporaryDirectory() as scratch:
        offered = select_from(database, files, _COLUMNS, Path(scratch))
        database.connection.execute(f"create view offered as {offered}")
        row_count, unreadable_count, is_numbered = database.row("evaluation/offered_faults")
        if unreadable_count:
            raise UserError(
                f"{unreadable_count:,} of {row_count:,} rows lack a user_id, an item_id or a rank "
                "that is a whole number."
            )
        has_repeats = any(database.may_repeat("offered", ("user_id", c)) for c in _ONCE_A_LIST)
        lists = read_sql("evaluation/offered_lists")
        if is_numbered and not has_repeats:
            lists = "select user_id, item_id, rank from offered where rank <= $depth"
        database.execute(f"create table offered_lists as {lists}", depth=depth)
