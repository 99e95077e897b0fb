"""Publishing checks the gates' record for itself; results are kept; teams add their own gates."""

import json
import re

import polars as pl
import pytest

from slatehouse.errors import GateError
from slatehouse.expectations.evidence import Evidence
from slatehouse.expectations.results import page_of
from slatehouse.expectations.suites import SUITES
from slatehouse.lake.tables.release import RANKER_POOL, RECOMMENDATIONS
from slatehouse.night import STAGED_TABLES
from tests.gates.support import assert_blocks, corrupt, failures, materialise, night_of


def assert_refused(night, words):
    with pytest.raises(GateError, match=words):
        night.publish()
    assert night.project.lake.published() == []
    assert not night.project.lake.live_file.exists()


def test_a_healthy_release_is_published_and_then_replays_its_results(night, monkeypatch):
    assert night.publish()
    monkeypatch.delattr(Evidence, "offenders")
    again = night_of(night.project.root)
    outcomes = [outcome for suite in SUITES for outcome in again.check(suite)]
    assert len(outcomes) == sum(len(suite.rules) for suite in SUITES)
    assert all(outcome.passed for outcome in outcomes)


def test_everything_that_a_release_stages_is_guarded(night):
    assert {table for suite in SUITES for table in suite.tables} == set(STAGED_TABLES)
    saved = {folder.name for folder in night.release.models.iterdir()}
    assert saved <= {part for suite in SUITES for part in suite.parts}


def test_assets_materialised_without_their_checks_are_not_published(night):
    assert_refused(materialise(night), "have not run")


def test_a_table_changed_after_its_check_is_not_published(night):
    corrupt(night, RECOMMENDATIONS, "update recommendations set score = 0 where rowid = 0")
    assert_refused(night, "recommendations changed after its gates ran")


def test_a_model_changed_after_its_check_is_not_published(night):
    with (night.release.models / "als" / "items.npy").open("rb+") as saved:
        saved.seek(200)
        saved.write(b"1234")
    assert_refused(night, "als_model changed after its gates ran")


def test_a_staged_file_without_a_declared_column_blocks(night):
    (path,) = night.release.files(RANKER_POOL)
    pl.read_parquet(path.read_bytes()).drop("position").write_parquet(path)
    assert_blocks(night, "ranker_pool", "columns_are_as_declared", count=1)


def test_an_audit_that_raises_has_failed(night):
    (night.release.models / "als" / "values.json").unlink()
    outcome = failures(night, "als_model")["warm_start_is_earlier"]
    assert outcome.offending_count is None
    assert_refused(night, "warm_start_is_earlier: not checked")


def test_the_results_page_needs_no_network_and_shows_ids_as_text(night):
    hostile = "<img src=//a.invalid/x>{{7*7}}"
    corrupt(night, RANKER_POOL, f"update ranker_pool set item_id = '{hostile}' where rowid = 0")
    failures(night, "ranker_pool")
    page = page_of(night.release).read_text()
    assert "ranker_pool: items_were_shown failed" in page
    assert "&lt;img src=//a.invalid/x&gt;{{7*7}}" in page
    assert "expect_column_max_to_be_between" in page
    assert not re.search(r"<(img|script|link|iframe)|https?:|url\(", page)


OWN_GATES = """
[gates.own.scores_exist]
query = "from recommendations where score is null;"

[gates.own.top_two_only]
query = "select rank from fallback_recommendations where rank > 2 -- a comment"

[gates.own.ranks_are_small]
query = "from recommendations"
expectation = "expect_column_values_to_be_between"
kwargs = { column = "rank", max_value = 5 }

[gates.own.ranks_are_tiny]
query = "from fallback_recommendations"
expectation = "expect_column_values_to_be_between"
kwargs = { column = "rank", max_value = 3 }

[gates.own.mean_rank]
query = "from recommendations"
expectation = "expect_column_mean_to_be_between"
kwargs = { column = "rank", max_value = 2 }

[gates.own.misspelt_column]
query = "from recommendations"
expectation = "expect_column_values_to_not_be_null"
kwargs = { column = "rnak" }

[gates.own.misspelt_expectation]
query = "from recommendations"
expectation = "expect_miracles"

[gates.own.not_a_select]
query = "drop view impressions"
"""


def test_a_teams_own_gates_block_and_count_as_failed_when_they_raise(project_folder):
    with (project_folder / "slatehouse.toml").open("a") as settings:
        settings.write(OWN_GATES)
    night = materialise(night_of(project_folder, "ranker.min_slates=10000"))
    failed = failures(night)
    assert {rule: outcome.offending_count for rule, outcome in failed.items()} == {
        "top_two_only": 3,
        "ranks_are_tiny": 2,
        "mean_rank": 1,
        "misspelt_column": None,
        "misspelt_expectation": None,
        "not_a_select": None,
    }
    assert json.loads(failed["mean_rank"].offending_rows) == [{"observed_value": 3}]
    assert "rnak" in failed["misspelt_column"].message
    assert_refused(night, "own: top_two_only: 3 offending rows")
