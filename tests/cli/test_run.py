"""A project's life through the command line."""

import subprocess
import sys
from datetime import timedelta

import duckdb
import pytest

from tests.sites import query, slatehouse, write_recent_project


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("it's a [project]")
    midnight = write_recent_project(folder)
    return folder, midnight, slatehouse(folder, "run", "--set", "lists.size=5")


def test_run_publishes_the_newest_night_and_evaluates_the_one_before(ran):
    folder, midnight, done = ran
    assert "Published" in done.stdout and "popularity" in done.stdout
    first, second = query(folder, "from releases order by cutoff")[-2:]
    assert (second["cutoff"], second["is_live"]) == (midnight.isoformat(), True)
    assert second["parent_id"] == first["release_id"]
    configs = query(folder, f"select config from eval_metrics where cutoff = '{first['cutoff']}'")
    assert {"main", "popularity"} <= {row["config"] for row in configs}


def test_any_duckdb_client_finds_a_full_list_for_every_user(ran):
    folder, *_ = ran
    with (folder / "data_lake" / "live_recommendations.parquet").open("rb") as live:
        lengths = duckdb.read_parquet(live).aggregate("user_id, count(*)").fetchall()
    users = query(folder, "select distinct user_id from impressions")
    assert dict(lengths) == {row["user_id"]: 5 for row in users}


def test_a_backfill_leaves_the_later_release_live(ran):
    folder, midnight, _ = ran
    day = (midnight - timedelta(days=4)).date()
    assert (
        "later release stays live" in slatehouse(folder, "run", "--from", day, "--to", day).stdout
    )
    assert query(folder, "select distinct cutoff from live_recommendations") == [
        {"cutoff": midnight.isoformat()}
    ]
    assert len(query(folder, "select distinct cutoff from recommendations")) == 3


def test_explain_gives_sources_contributions_and_reasons(ran):
    folder, *_ = ran
    (seen,) = query(folder, "select user_id, item_id from impressions where clicked limit 1")
    user = seen["user_id"]
    listed = query(folder, f"from live_recommendations where user_id = '{user}' order by rank")
    rows = slatehouse(folder, "explain", user).stdout.splitlines()[3:]
    for row, slot in zip(rows, listed, strict=True):
        assert slot["item_id"] in row and slot["source"] in row and "+" in row

    asked = [seen["item_id"], "nothing", listed[1]["item_id"], *(f"i{n:06d}" for n in range(9))]
    said = slatehouse(folder, "explain", user, *(f"--item={item}" for item in asked)).stdout
    for reason in ("the seen filter", "no such item", "at rank 2", "too low for a list of 5"):
        assert reason in said


def test_sql_keeps_text_as_text(ran):
    folder, *_ = ran
    sql = "select '=1+1' as formula, -2 as number, '007' as id, chr(27) || '[31m' as colour"
    assert slatehouse(folder, "sql", sql, "--csv").stdout.splitlines()[1].startswith("'=1+1,-2,007")
    assert "\x1b" not in slatehouse(folder, "sql", sql).stdout
    assert query(folder, sql)[0]["formula"] == "=1+1"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "--set", "lists.sise=3"], "Did you mean lists.size"),
        (["run", "--as-of", "yesterday"], "not an ISO time"),
        (["run", "--as-of", "2999-01-01"], "still to come"),
        (["run", "--from", "2024-01-01"], "go together"),
        (["run", "--project", "nowhere"], "slatehouse init"),
        (["sql", "select nothing from releases"], "nothing"),
        (["demo", "."], "would replace"),
    ],
)
def test_bad_usage_exits_with_2_and_says_why(ran, arguments, message):
    done = slatehouse(ran[0], *arguments, status=2)
    assert message in done.stderr
    assert done.stdout == ""


def test_help_imports_no_heavy_library():
    script = (
        "import sys, slatehouse.cli.main; print({'dagster', 'duckdb', 'numpy'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
