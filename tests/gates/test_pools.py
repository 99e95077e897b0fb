"""Faults of labels and time in the two pools."""

from datetime import timedelta

import pytest

from slatehouse.evaluation.period import Period
from slatehouse.lake.tables.release import RANKER_POOL, RETRIEVAL_POOL
from tests.gates.support import CUTOFF, assert_blocks, corrupt


def add_logged(where, label=0, kind="ignored"):
    return f"""
        insert into ranker_pool by name
        select slate_id, user_id, item_id, shown_at, {label} as label, '{kind}' as label_kind,
            1 as weight
        from impressions where {where} order by all limit 1"""


def change_one(assignments, where):
    return f"""
        update ranker_pool set {assignments}
        where rowid = (select min(rowid) from ranker_pool where {where})"""


IGNORED, CLICKED = "label_kind = 'ignored'", "label_kind = 'clicked'"
SHOWN_ELSEWHERE = """(
    select min(item_id) from impressions where user_id = ranker_pool.user_id and item_id not in (
        select item_id from impressions where slate_id = ranker_pool.slate_id))"""
FAULTS = {
    "never shown": ("items_were_shown", change_one("item_id = 'adult'", IGNORED)),
    "another slate": (
        "rows_are_in_their_own_slate",
        change_one(f"item_id = {SHOWN_ELSEWHERE}", f"{IGNORED} and user_id != 'edge'"),
    ),
    "another user": ("rows_are_in_their_own_slate", change_one("user_id = 'other'", IGNORED)),
    "off screen": ("negatives_came_on_screen", add_logged("not viewed and not dismissed")),
    "sampled": ("no_sampled_rows", change_one("label_kind = 'sampled'", IGNORED)),
    "click as 0": ("clicks_are_not_negatives", change_one(f"label = 0, {IGNORED}", CLICKED)),
    "no click": (
        "positives_were_clicked",
        change_one(f"label = 1, {CLICKED}", f"{IGNORED} and user_id != 'edge'"),
    ),
    "dismissal ignored": (
        "dismissals_outrank_clicks",
        change_one(IGNORED, "label_kind = 'dismissed'"),
    ),
    "at the cutoff": ("rows_precede_cutoff", add_logged("slate_id = 'on-the-dot'")),
    "backdated": (
        "rows_precede_cutoff",
        add_logged("slate_id = 'on-the-dot'") + "; update ranker_pool set shown_at = '2024-03-02'",
    ),
    "late click": (
        "labels_precede_cutoff",
        change_one(f"label = 1, {CLICKED}", f"slate_id = 'late-click' and {IGNORED}"),
    ),
    "open window": ("negatives_are_settled", add_logged("slate_id = 'still-open' and not clicked")),
    "evaluated row": ("evaluation_follows_training", add_logged("shown_at > '2024-03-05 12:00Z'")),
    "repeated": ("key_is_unique", "insert into ranker_pool from ranker_pool limit 1"),
    "no label": ("columns_are_as_declared", change_one("label = null", IGNORED)),
    "NaN weight": ("columns_are_as_declared", change_one("weight = 'nan'", IGNORED)),
}


@pytest.mark.parametrize(("rule", "statement"), FAULTS.values(), ids=FAULTS)
def test_one_bad_row_in_the_ranker_pool_blocks(night, rule, statement):
    corrupt(night, RANKER_POOL, statement)
    assert_blocks(night, "ranker_pool", rule, count=1)


def test_an_evaluation_period_that_starts_early_blocks(night, monkeypatch):
    begin = Period.__init__
    monkeypatch.setattr(
        Period,
        "__init__",
        lambda self, lake, cutoff: begin(self, lake, cutoff - timedelta(hours=6)),
    )
    assert_blocks(night, "ranker_pool", "evaluation_follows_training")


@pytest.mark.parametrize(
    "statement",
    [
        "insert into retrieval_pool values ('edge', 'i000002', '2024-03-04', 'engaged', 1)",
        f"update retrieval_pool set engaged_at = '{CUTOFF}' where rowid = 0",
    ],
    ids=["late click", "dated at the cutoff"],
)
def test_the_future_in_the_retrieval_pool_blocks(night, statement):
    corrupt(night, RETRIEVAL_POOL, statement)
    assert_blocks(night, "retrieval_pool", "engagements_precede_cutoff", count=1)
