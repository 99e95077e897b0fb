"""Faults in candidates and lists."""

import shutil

import polars as pl
import pytest

from slatehouse.lake.tables.release import (
    CANDIDATES,
    FALLBACK_RECOMMENDATIONS,
    RECOMMENDATIONS,
    SHORT_LISTS,
    SIMILAR_ITEMS,
)
from tests.gates import support
from tests.gates.support import assert_blocks, corrupt, failures

USER = "user_id = 'u000003'"


def reacted(how):
    return (
        f"(select min(item_id) from impressions where {USER} and {how} and shown_at < '2024-03-04')"
    )


ITEMS = {
    "unknown": ("items_are_known", "'no such item'"),
    "unpublished": ("items_are_published", f"'{support.UNPUBLISHED}'"),
    "blocked": ("items_are_allowed", f"'{support.BLOCKED}'"),
    "expired": ("items_are_allowed", f"'{support.EXPIRED}'"),
    "other region": ("items_are_allowed", f"'{support.REGIONAL}'"),
    "under age": ("items_are_allowed", f"'{support.ADULT}'"),
    "seen": ("items_are_unseen", reacted("clicked")),
    "dismissed": ("items_are_unseen", reacted("dismissed and not clicked")),
    "repeated": (
        "items_are_not_repeated",
        f"(select item_id from recommendations where {USER} and rank = 1)",
    ),
}


@pytest.mark.parametrize(("rule", "item"), ITEMS.values(), ids=ITEMS)
def test_a_forbidden_item_blocks_even_in_an_exploration_slot(night, rule, item):
    corrupt(
        night,
        RECOMMENDATIONS,
        f"update recommendations set item_id = {item}, source = 'exploration'"
        f" where {USER} and rank = 5",
    )
    assert_blocks(night, "recommendations", rule, count=1)


@pytest.mark.parametrize("fault", ["unknown", "unpublished", "seen"])
def test_a_forbidden_candidate_blocks(night, fault):
    rule, item = ITEMS[fault]
    corrupt(night, CANDIDATES, f"insert into candidates select 'u000003', {item}, 'popular'")
    assert_blocks(night, "candidates", rule, count=1)


@pytest.mark.parametrize(
    ("table", "column", "fault"),
    [
        (FALLBACK_RECOMMENDATIONS, "item_id", "unpublished"),
        (FALLBACK_RECOMMENDATIONS, "item_id", "under age"),
        (SIMILAR_ITEMS, "similar_item_id", "blocked"),
    ],
)
def test_a_forbidden_item_in_a_shared_list_blocks(night, table, column, fault):
    rule, item = ITEMS[fault]
    corrupt(night, table, f"update {table.name} set {column} = {item} where rowid = 0")
    assert_blocks(night, table.name, rule, count=1)


def test_a_shard_written_twice_blocks(night):
    (shard,) = night.release.files(CANDIDATES)
    shutil.copy(shard, shard.with_stem("part-00001"))
    assert_blocks(night, "candidates", "key_is_unique", count=len(pl.read_parquet(shard)))


@pytest.mark.parametrize(
    ("table", "rows"),
    [
        (RECOMMENDATIONS, f"{USER} and rank = 5"),
        (RECOMMENDATIONS, USER),
        (FALLBACK_RECOMMENDATIONS, "rank = 5"),
    ],
    ids=["short", "absent", "short fallback"],
)
def test_a_short_list_with_no_reason_blocks(night, table, rows):
    corrupt(night, table, f"delete from {table.name} where {rows}")
    assert_blocks(night, "recommendations", "short_lists_have_reasons", count=1)


def test_a_short_list_with_a_reason_passes(night):
    corrupt(night, RECOMMENDATIONS, f"delete from recommendations where {USER} and rank = 5")
    corrupt(night, SHORT_LISTS, "insert into short_lists values ('u000003', 4, 'only 4 pass')")
    assert failures(night, "recommendations") == {}


def test_propensities_outside_the_unit_interval_block(night):
    corrupt(
        night,
        RECOMMENDATIONS,
        f"update recommendations set propensity = [0, 1.01, 1, 1e-9, -1][rank] where {USER}",
    )
    assert_blocks(night, "recommendations", "propensities_are_chances", count=3)


def test_with_no_similar_items_the_table_is_empty_and_passes(project_folder):
    night = support.night_of(project_folder, "lists.similar_items=0")
    support.materialise(night, "id_maps", "similar_items")
    assert pl.read_parquet(night.release.files(SIMILAR_ITEMS)).is_empty()
    assert failures(night, "similar_items") == {}
