"""Releases written by hand, for tests of what follows publishing."""

from datetime import timedelta

import polars as pl

from slatehouse.lake.release import Release
from slatehouse.lake.tables import release as tables
from slatehouse.lake.tables.inputs import ITEMS
from slatehouse.project import Project
from slatehouse.serving.edition import Edition
from slatehouse.serving.live import make_live
from tests.lakes import START

_SLOT = {
    "score": 0.5,
    "source": "als",
    "is_random": False,
    "is_shuffled": False,
    "propensity": 0.9,
    "is_propensity_estimated": False,
    "policy": "p",
}


def project_in(folder, settings=""):
    (folder / "slatehouse.toml").write_text(settings)
    return Project.load(folder)


def publish(project, day, lists, *, start=START, refreshing=None, goes_live=True):
    """`lists` has each user's items, and under None the fallback's, which are also similar."""
    cutoff = start + timedelta(days=day)
    release_id = f"{cutoff:%Y%m%dT%H%M%SZ}-test"
    release = Release(project.lake, release_id, cutoff, refreshing, True, bool(refreshing))
    slots = pl.DataFrame(
        [
            {"user_id": user, "rank": rank, "item_id": item, **_SLOT}
            for user, items in lists.items()
            for rank, item in enumerate(items, start=1)
        ]
    )
    fallback, database = slots.filter(pl.col("user_id").is_null()), project.lake.connect()
    similar = fallback.with_columns(similar_item_id="item_id", item_id=pl.lit("seed"))
    release.write(tables.RECOMMENDATIONS, slots.drop_nulls("user_id"), database)
    release.write(tables.FALLBACK_RECOMMENDATIONS, fallback, database)
    release.write(tables.SIMILAR_ITEMS, similar, database)
    release.write(tables.FILTER_COUNTS, pl.DataFrame({"filter": "seen", "removed": 1}), database)
    release.models.mkdir(parents=True)
    release.record("published", "By hand.")
    if goes_live:
        make_live(Edition.of(project.lake, release_id))
    return release_id


def set_catalogue(project, **items):
    rows = [{"item_id": item, "is_listed": True} | values for item, values in items.items()]
    frame = pl.DataFrame(rows, infer_schema_length=None)
    project.lake.connect().write(ITEMS, frame, project.lake.folder(ITEMS) / "part-0.parquet")


def lists_of(slots):
    """From (release, user, rank, item), checking that ranks run from 1."""
    lists = {}
    for _, user, rank, item in sorted(slots, key=lambda slot: slot[2]):
        lists.setdefault(user, []).append(item)
        assert rank == len(lists[user])
    return lists
