"""A release depends on nothing that came after its cutoff."""

import shutil
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from tests.gates import support
from tests.gates.support import CUTOFF, MINUTE, assert_same_tables, materialise, night_of

PARENT_CUTOFF = CUTOFF - timedelta(days=1)
SETTINGS = support.SETTINGS + 'events.path = "events.parquet"\n'


def whole_site():
    """Logs of both kinds, and catalogues that are edited on both sides of the cutoff."""
    tables = support.site_tables()
    tables["events"] = (
        tables["impressions"]
        .gather_every(37)
        .select("user_id", "item_id", "slate_id", event_at=pl.col("shown_at") + 600 * MINUTE)
    )
    edits = {
        "items": {"title": pl.col("title").reverse(), "blocked": pl.int_range(pl.len()) % 9 == 0},
        "users": {"region": pl.lit("de"), "age": 30},
    }
    for name, changes in edits.items():
        first = tables[name].with_columns(updated_at=CUTOFF - timedelta(days=90))
        edited = first.with_columns(**changes, updated_at=CUTOFF)
        just_in_time = edited.head(1).with_columns(updated_at=CUTOFF - MINUTE)
        tables[name] = pl.concat([first, just_in_time, edited], how="diagonal_relaxed")
    return tables


def tampered(tables, seed, kept_share):
    """Of what comes at or after the cutoff, delete some and shuffle each column of the rest."""
    random = np.random.default_rng(seed)
    times = {"impressions": "shown_at", "events": "event_at"}
    changed = {}
    for name, rows in tables.items():
        is_future = pl.col(times.get(name, "updated_at")) >= CUTOFF
        if name == "items":
            is_future |= (pl.col("published_at") >= CUTOFF).fill_null(False)
        past, future = rows.filter(~is_future), rows.filter(is_future)
        future = future.filter(random.random(len(future)) < kept_share)
        # These say which item or user a version describes, and when, so they stay together.
        fixed = {"items": ["item_id", "published_at", "updated_at"], "users": ["user_id"]}
        future = future.with_columns(
            column.gather(random.permutation(len(future)))
            for column in future.drop(fixed.get(name, []))
        )
        if name == "impressions":
            # Any impression that was not clicked in time may be clicked afterwards, or never.
            in_time = (pl.col("clicked_at") < CUTOFF).fill_null(False)
            is_late = pl.Series(random.random(len(past)) < kept_share / 4)
            past = past.with_columns(
                clicked=in_time | is_late,
                clicked_at=pl.when(in_time).then("clicked_at").when(is_late).then(pl.lit(CUTOFF)),
            )
        changed[name] = pl.concat([past, future])
    return changed


def built(folder, tables, parent):
    support.write_project(folder, tables, SETTINGS)
    for kept in ("releases", "_models"):
        shutil.copytree(parent / "data_lake" / kept, folder / "data_lake" / kept)
    night = materialise(night_of(folder))
    assert night.build.als.started_from and night.build.uses_ranker
    return night.release


@pytest.fixture(scope="module")
def parent(tmp_path_factory):
    folder = support.write_project(tmp_path_factory.mktemp("parent"), whole_site(), SETTINGS)
    night = night_of(folder, cutoff=PARENT_CUTOFF)
    materialise(night, "id_maps", "als_model").release.record("published", None)
    return folder


@pytest.fixture(scope="module")
def untouched(parent, tmp_path_factory):
    return built(tmp_path_factory.mktemp("untouched"), whole_site(), parent)


@settings(max_examples=15 if support.IS_THOROUGH else 1, phases=[Phase.explicit, Phase.generate])
# The first example that Hypothesis draws is all zeros, which deletes the whole future.
@example(seed=1, kept_share=1)
@given(seed=st.integers(0, 2**32), kept_share=st.floats(0, 1))
def test_deleting_or_scrambling_the_future_changes_nothing(
    parent, untouched, tmp_path_factory, seed, kept_share
):
    tables = tampered(whole_site(), seed, kept_share)
    release = built(tmp_path_factory.mktemp("tampered"), tables, parent)
    assert_same_tables(release, untouched)
