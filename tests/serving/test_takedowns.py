from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from slatehouse.lake.release import Release
from slatehouse.lake.tables.inputs import USERS
from slatehouse.serving.exports import Exports
from tests.lakes import at
from tests.releases import lists_of, project_in, publish, set_catalogue
from tests.servers import live_slots

LISTS = {"u": ["a", "b", "c"], "v": ["c", "a"], None: ["b", "c"]}
WITHOUT_B = {"u": ["a", "c"], "v": ["c", "a"], None: ["c"]}
NOW, HOUR = datetime.now(UTC), timedelta(hours=1)


def served(project, **items):
    set_catalogue(project, **{"a": {}, "b": {}, "c": {}} | items)
    Exports(project).update()
    return lists_of(live_slots(project.lake))


@pytest.fixture
def project(tmp_path):
    project = project_in(tmp_path)
    publish(project, 0, LISTS, start=NOW - 5 * HOUR)
    return project


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"blocked": True}, WITHOUT_B),
        ({"is_listed": False}, WITHOUT_B),
        ({"expires_at": NOW - HOUR}, WITHOUT_B),
        ({"expires_at": NOW + 24 * HOUR}, LISTS),
        ({"blocked": True, "known_from": NOW + 24 * HOUR}, LISTS),
    ],
)
def test_todays_catalogue_decides_what_is_served(project, change, expected):
    assert served(project, b=change) == expected


def test_moved_rows_lose_their_propensity_and_a_lifted_block_restores_them(project):
    served(project, b={"blocked": True})
    database = project.lake.open()
    query = "select propensity from live_recommendations order by user_id, rank"
    assert database.select(query)["propensity"].to_list() == [0.9, None, 0.9, 0.9]
    assert database.select("select rank, similar_item_id from live_similar_items").rows() == [
        (1, "c")
    ]
    assert len(database.select("from recommendations")) == 5
    assert served(project) == LISTS


def test_a_new_age_or_region_limit_spares_only_those_known_to_meet_it(project):
    users = pl.DataFrame({"user_id": ["u", "v"], "age": [30, 12], "region": ["fr", "DE"]})
    project.lake.connect().write(USERS, users, project.lake.folder(USERS) / "part-0.parquet")
    assert served(project, c={"min_age": 18}, a={"regions": ["de"]}) == {
        "u": ["b", "c"],
        "v": ["a"],
        None: ["b"],
    }


def test_a_catalogue_that_lost_most_items_takes_none_down(project):
    assert served(project, a={"is_listed": False}, b={"is_listed": False}) == LISTS


def test_in_old_logs_expiry_follows_the_newest_cutoff_tried(tmp_path):
    project = project_in(tmp_path)
    publish(project, 1, LISTS)
    assert served(project, b={"expires_at": at(30)}) == LISTS
    Release(project.lake, "later", at(48), None, False).record("blocked", "thin")
    assert served(project, b={"expires_at": at(30)}) == WITHOUT_B


def test_a_live_file_that_a_kill_left_behind_is_repaired(project):
    fallback = project.lake.live_files["live_fallback_recommendations"]
    stale = fallback.read_bytes()
    served(project, b={"blocked": True})
    fallback.write_bytes(stale)
    assert served(project, b={"blocked": True}) == WITHOUT_B
