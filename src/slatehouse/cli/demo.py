"""`slatehouse demo`."""

import logging
import shlex
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from slatehouse.cli.run import run_project
from slatehouse.errors import UserError

DAYS = 10
# Marks a folder as ours to replace.
MARKER = ".slatehouse-demo"

log = logging.getLogger(__name__)


def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to put it.")] = Path(
        "demo"
    ),
) -> None:
    """Simulate a site, run the whole job on it and print the verdict."""
    from slatehouse.lake.store import LIVE_TABLE
    from slatehouse.simulation.site import Site, SiteSpec
    from slatehouse.simulation.traffic import write_project
    from slatehouse.simulation.truth import popular_lists, share_of_ideal

    _make_room(folder)
    # Ending at the last midnight, so that the UI's newest partition is the demo's last night.
    midnight = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    spec = SiteSpec(users=1200, items=1000, days=DAYS, start=midnight - timedelta(days=DAYS))
    site = Site(spec)
    log.info("Simulating %d users, %d items and %d days.", spec.users, spec.items, spec.days)
    write_project(site, folder)
    (folder / MARKER).write_text(_input_listing(folder))
    project, cutoff = run_project(folder)

    database = project.lake.open([LIVE_TABLE, "impressions"])
    ours = database.select("select user_id, rank, item_id from live_recommendations")
    seen = database.select("select distinct user_id, item_id from impressions where clicked")
    popular = popular_lists(ours["user_id"].unique(), seen)
    print(
        "\nOn the simulator's true preferences, the live lists earn "
        f"{share_of_ideal(site, ours, seen, cutoff):.0%} of the ideal clicks; popularity earns "
        f"{share_of_ideal(site, popular, seen, cutoff):.0%}."
    )
    where = f"--project {shlex.quote(str(folder))}"
    print(f"\nNext:\n  slatehouse ui {where}")
    print(f"  slatehouse sql 'from live_recommendations limit 5' {where}")


def _make_room(folder: Path) -> None:
    """Replace an earlier demo only if its input is still as the demo wrote it."""
    if (folder / MARKER).is_file() and (folder / MARKER).read_text() == _input_listing(folder):
        for made in ("logs", "data_lake", ".dagster"):
            shutil.rmtree(folder / made, ignore_errors=True)
    elif folder.is_file() or _input_listing(folder) or (folder / "data_lake").exists():
        raise UserError(f"{folder} holds files that the demo would replace. Name a new folder.")


def _input_listing(folder: Path) -> str:
    paths = [folder / "slatehouse.toml", folder / "items.parquet", *sorted(folder.glob("logs/*"))]
    return "".join(f"{path.name} {path.stat().st_mtime_ns}\n" for path in paths if path.exists())
