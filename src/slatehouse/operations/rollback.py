"""Makes an earlier release live again."""

from slatehouse.errors import UserError
from slatehouse.lake.records import ReleaseRecord
from slatehouse.lake.store import Lake
from slatehouse.serving.edition import Edition
from slatehouse.serving.live import make_live


def choose_target(lake: Lake, release_id: str | None) -> ReleaseRecord:
    """By default the night before the live one, or from a refresh, the night that it refreshed."""
    live = lake.live_record()
    retained = [record for record in lake.records() if record.status == "published"]
    if release_id is None:
        earlier = retained[: retained.index(live)]
        choices = [r for r in earlier if not r.is_refresh and not r.is_rolled_back]
        problem = f"No release before {live.release_id} is retained."
    else:
        choices = [record for record in retained if record.release_id == release_id]
        problem = f"{release_id} is not a retained release."
    if not choices:
        raise UserError(f"""{problem} List them: slatehouse sql "from releases" """.strip())
    return choices[-1]


def roll_back(lake: Lake, target: ReleaseRecord) -> Edition:
    """Later releases are marked first, so that no run can bring them back."""
    retained = [record for record in lake.records() if record.status == "published"]
    for record in retained[retained.index(target) + 1 :]:
        lake.amend(record.release_id, is_rolled_back=True)
    for release_id in {target.release_id, target.night_id}:
        lake.amend(release_id, is_rolled_back=False)
    edition = Edition.of(lake, target.release_id)
    make_live(edition)
    return edition
