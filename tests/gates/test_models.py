"""Faults in models, features and the cutoff itself, planted in files or by swapping in logic."""

import shutil
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from slatehouse.lake import database
from slatehouse.lake.cutoff import Known
from slatehouse.lake.release import Release
from slatehouse.models import training
from slatehouse.models.snapshot import Snapshot
from tests.gates import support
from tests.gates.support import CUTOFF, assert_blocks, failures, materialise, night_of


def remake(night, stage, part):
    shutil.rmtree(night.release.models / part)
    materialise(night, stage)


def change_array(night, name, change):
    path = night.release.models / f"{name}.npy"
    np.save(path, change(np.load(path)))


def with_nan(values):
    values[3] = np.nan
    return values


@pytest.mark.parametrize(
    ("stage", "array", "change"),
    [
        ("als_model", "als/users", with_nan),
        ("als_model", "als/items", lambda vectors: vectors[1:]),
        ("content_embeddings", "content/vectors", with_nan),
        ("taste_model", "taste/item_bias", with_nan),
        ("ranker_model", "ranker/coefficients", with_nan),
    ],
)
def test_nan_or_misaligned_vectors_block(night, stage, array, change):
    change_array(night, array, change)
    assert_blocks(night, stage, "numbers_are_finite", count=1)


@pytest.mark.parametrize(
    "change", [lambda items: np.roll(items, 1), lambda items: items[:-1]], ids=["shifted", "short"]
)
def test_an_index_out_of_step_with_its_id_map_blocks(night, change):
    change_array(night, "content_index/item_indices", change)
    assert_blocks(night, "indexes", "index_matches_id_map")


@pytest.mark.parametrize("change", [lambda rows: rows[1:], lambda rows: rows + 1000])
def test_neighbours_out_of_step_with_the_index_block(night, change):
    change_array(night, "content_neighbours/items", change)
    assert_blocks(night, "indexes", "neighbours_are_indexed")


def test_an_index_below_the_recall_floor_blocks(night):
    night.build.values["als_index"] = replace(night.build.als_index, recall=0.5)
    night.build.save("als_index")
    assert_blocks(night, "indexes", "recall_reaches_floor", count=1)


def test_a_vector_for_a_user_with_no_engagement_blocks(night):
    change_array(night, "als/users", lambda vectors: vectors + 1)
    assert_blocks(night, "als_model", "vectors_have_a_history")


def test_a_warm_start_from_a_later_release_blocks(night, monkeypatch):
    later = night_of(night.project.root, cutoff=CUTOFF + timedelta(days=1)).release
    shutil.copytree(night.release.models, later.models)
    later.record("published", None)
    monkeypatch.setattr(Release, "parent_models", later.models)
    remake(night, "als_model", "als")
    outcome = assert_blocks(night, "als_model", "warm_start_is_earlier", count=1)
    assert later.release_id in outcome.offending_rows


def test_features_from_the_final_snapshot_block(night, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Snapshot, "earlier", lambda self, *_: self)
        remake(night, "ranker_features", "ranker_features")
    rows = len(night.build.ranker_features)
    assert_blocks(night, "ranker_features", "features_precede_slates", count=rows)


def test_features_that_include_their_slates_block_whatever_their_flags_say(night, monkeypatch):
    with monkeypatch.context() as patch:
        honest = training.with_features

        def leaky(snapshot, rows):
            flags = honest(snapshot, rows).select("features_as_of", "als_fitted_before")
            return honest(night.build, rows).with_columns(flags)

        patch.setattr(training, "with_features", leaky)
        remake(night, "ranker_features", "ranker_features")
    assert_blocks(night, "ranker_features", "counts_match_logs")
    assert failures(night, "ranker_features").keys() == {
        "counts_match_logs",
        "features_match_truncated_logs",
    }


def test_a_snapshot_that_reads_past_its_cutoff_is_caught_on_truncated_logs(night, monkeypatch):
    """The fault stays in place while the gate runs, so only the absence of rows can reveal it."""
    begin = Known.__init__

    def late(self, lake, cutoff):
        begin(self, lake, min(cutoff + timedelta(hours=3), CUTOFF))
        self.cutoff = cutoff

    monkeypatch.setattr(Known, "__init__", late)
    remake(night, "ranker_features", "ranker_features")
    assert_blocks(night, "ranker_features", "features_match_truncated_logs")


@pytest.mark.parametrize(
    ("admits_it", "rule"), [(True, "als_precedes_slates"), (False, "features_match_truncated_logs")]
)
def test_als_scores_on_the_slates_that_it_was_fitted_to_block(night, monkeypatch, admits_it, rule):
    earlier = Snapshot.earlier

    def with_final_als(self, known, start=None):
        other = earlier(self, known, start)
        claimed = CUTOFF if admits_it else known.cutoff
        other.values["als"] = replace(self.als, fitted_before=claimed.isoformat())
        return other

    with monkeypatch.context() as patch:
        patch.setattr(Snapshot, "earlier", with_final_als)
        remake(night, "ranker_features", "ranker_features")
    assert_blocks(night, "ranker_features", rule)


def test_training_rows_with_other_labels_than_the_pool_block(night):
    rows = night.build.ranker_features
    night.build.values["ranker_features"] = rows.with_columns(label=1 - pl.col("label"))
    night.build.save("ranker_features")
    assert_blocks(night, "ranker_features", "rows_come_from_the_pool", count=len(rows))


def test_outcome_columns_listed_as_features_block(tmp_path):
    tables, number = support.site_tables(), pl.int_range(pl.len())
    tables["impressions"] = tables["impressions"].with_columns(
        linger=pl.when("clicked").then(number % 97 + 1).otherwise(0),
        basket=pl.when("clicked").then(pl.format("b{}", number)),
        vouched=pl.col("clicked"),
        device=number % 3,
    )
    night = night_of(
        support.write_project(tmp_path, tables),
        'ranker.impression_columns=["viewed", "linger", "basket", "vouched", "device"]',
        'gates.known_before_showing=["vouched"]',
    )
    materialise(night, *list(support.ASSETS)[:8])
    assert failures(night, *list(support.ASSETS)[:7]) == {}
    outcome = assert_blocks(night, "ranker_features", "no_outcome_features", count=3)
    assert all(name in outcome.offending_rows for name in ("viewed", "linger", "basket"))


@pytest.mark.parametrize(
    ("view", "faulty", "rule"),
    [
        (
            "impressions",
            "from ingested_impressions where shown_at < $cutoff",
            "cutoff_hides_the_future",
        ),
        ("items", "from ingested_items", "ids_precede_cutoff"),
    ],
    ids=["late clicks", "unpublished items"],
)
def test_a_faulty_cutoff_view_blocks(project_folder, monkeypatch, view, faulty, rule):
    read_sql = database.read_sql
    monkeypatch.setattr(
        database, "read_sql", lambda name: faulty if name == f"cutoff/{view}" else read_sql(name)
    )
    assert_blocks(materialise(night_of(project_folder), "id_maps"), "id_maps", rule)
