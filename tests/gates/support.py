"""A tiny site, and ways to build, corrupt and inspect its release."""

import os
import shutil
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from slatehouse.assets import lists, models, pools
from slatehouse.errors import GateError
from slatehouse.expectations.suites import suites_for
from slatehouse.ingest.run import ingest
from slatehouse.lake.release import Release
from slatehouse.night import STAGED_TABLES, Night
from slatehouse.project import Project
from slatehouse.simulation.site import Site, SiteSpec
from slatehouse.simulation.traffic import logged_day

# Too slow for every commit: thirty kills, more examples, and every stage on the public logs.
IS_THOROUGH = bool(os.environ.get("SLATEHOUSE_THOROUGH"))
SPEC = SiteSpec(
    users=60, items=80, days=5, topics=4, slates_per_user=12, slate_size=6, base_log_odds=-2.5
)
CUTOFF = datetime(2024, 3, 5, tzinfo=UTC)
MINUTE = timedelta(minutes=1)
SETTINGS = """
impressions.path = "impressions.parquet"
items.path = "items.parquet"
users.path = "users.parquet"
als = { factors = 8, regularization = 5, confidence = 5 }
content.dimensions = 8
ranker = { trees = 5, min_slates = 20 }
lists = { size = 5, similar_items = 3 }
evaluation.baselines = []
"""
# Items that the catalogue withholds. User u000003 is 12 and lives in `fr`.
BLOCKED, EXPIRED, REGIONAL, ADULT, UNPUBLISHED = "blocked", "expired", "regional", "adult", "soon"


def site_tables():
    """The simulated logs, with dismissals, unviewed rows and slates that straddle the cutoff."""
    site = Site(SPEC)
    number = pl.int_range(pl.len())
    logs = pl.concat(logged_day(site, day) for day in range(SPEC.days)).with_columns(
        clicked_at=pl.when("clicked").then(pl.col("shown_at") + MINUTE),
        dismissed=number % 41 == 0,
        viewed=pl.col("clicked") | (number % 23 != 0),
    )
    edges = pl.DataFrame(
        [
            ("late-click", "i000001", CUTOFF - 60 * MINUTE, CUTOFF - 59 * MINUTE),
            ("late-click", "i000002", CUTOFF - 60 * MINUTE, CUTOFF),
            ("still-open", "i000003", CUTOFF - 5 * MINUTE, CUTOFF - 4 * MINUTE),
            ("still-open", "i000004", CUTOFF - 5 * MINUTE, None),
            ("on-the-dot", "i000005", CUTOFF, None),
        ],
        schema=["slate_id", "item_id", "shown_at", "clicked_at"],
        orient="row",
    ).with_columns(user_id=pl.lit("edge"), clicked=pl.col("clicked_at").is_not_null())
    withheld = pl.DataFrame(
        [
            {"item_id": BLOCKED, "blocked": True},
            {"item_id": EXPIRED, "expires_at": CUTOFF},
            {"item_id": REGIONAL, "regions": ["DE"]},
            {"item_id": ADULT, "min_age": 18},
            {"item_id": UNPUBLISHED, "published_at": CUTOFF},
        ]
    )
    return {
        "impressions": pl.concat([logs, edges], how="diagonal_relaxed"),
        "items": pl.concat([site.catalogue(), withheld], how="diagonal_relaxed"),
        "users": pl.DataFrame(
            {"user_id": ["u000003", "u000001"], "region": ["fr", "de"], "age": [12, 40]}
        ),
    }


def write_project(folder, tables, settings=SETTINGS):
    folder.mkdir(exist_ok=True)
    for name, rows in tables.items():
        rows.write_parquet(folder / f"{name}.parquet")
    (folder / "slatehouse.toml").write_text(settings)
    ingest(Project.load(folder))
    return folder


def copy_project(source, target):
    return shutil.copytree(source, target / "project")


def night_of(folder, *overrides, cutoff=CUTOFF):
    project = Project.load(folder, overrides)
    return Night(project, Release.at(project.lake, cutoff), "test")


ASSETS = {
    name: getattr(module, name).work
    for module, names in {
        pools: "id_maps retrieval_pool ranker_pool",
        models: "als_model content_embeddings taste_model indexes ranker_features ranker_model",
        lists: "candidates recommendations fallback_recommendations similar_items",
    }.items()
    for name in names.split()
}


def materialise(night, *stages):
    """Run these assets, or all that precede publishing, without Dagster and without gates."""
    for stage in stages or ASSETS:
        ASSETS[stage](night)
    return night


def failures(night, *stages):
    """Run the gates of these stages, or of all, and return those that fail by rule."""
    return {
        outcome.rule: outcome
        for suite in suites_for(night.project.settings)
        if suite.stage in stages or not stages
        for outcome in night.check(suite)
        if not outcome.passed
    }


def corrupt(night, table, statement):
    """Change a staged table with SQL, in which it and the ingested tables go by their names."""
    release, database = night.release, night.project.lake.open(["impressions"])
    database.mount(table, release.files(table), "staged")
    database.execute(
        f"create table {table.name} as select * exclude (release_id, cutoff) from staged"
    )
    database.connection.execute(statement)
    name = release.files(table)[-1].stem
    release.clear(table)
    release.write(table, table.name, database, part=name)


def assert_same_tables(release, other):
    for table in STAGED_TABLES:
        ours, theirs = (pl.read_parquet(r.files(table)).sort(table.key) for r in (release, other))
        assert_frame_equal(ours, theirs, rel_tol=1e-6, abs_tol=1e-9)


def assert_blocks(night, stage, rule, count=None):
    """The rule fails and is on the record with its rows, and publishing refuses, naming it."""
    outcome = failures(night, stage)[rule]
    assert outcome.offending_count == count if count else outcome.offending_count > 0
    with pytest.raises(GateError, match=f"{stage}: {rule}: [0-9,]+ offending") as refusal:
        night.publish()
    lake = night.project.lake
    assert night.release.release_id not in [record.release_id for record in lake.published()]
    assert not lake.live_file.exists()
    recorded = lake.open(["check_results", "releases"]).select(
        "select status, offending_count, offending_rows from check_results"
        " join releases using (release_id) where not passed and rule = $rule",
        rule=rule,
    )
    assert recorded.rows() == [("blocked", outcome.offending_count, outcome.offending_rows)]
    assert outcome.offending_rows.startswith("[{")
    assert outcome.offending_rows[1:].partition("}")[0] in str(refusal.value)
    return outcome
