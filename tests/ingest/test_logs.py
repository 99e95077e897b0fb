from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slatehouse.config.inputs import EventsInput
from slatehouse.ingest.meanings import rule_for
from tests.ingest.support import SHOWN, Folder

SLATES = "user_id,item_id,shown_at,slate_id,surface"
EVENTS = "user_id,item_id,event_at,event_type,value,slate_id"


def test_an_event_goes_to_the_latest_impression_within_the_window(folder):
    shown = ["a,2024-03-01 23:50", "b,2024-03-01 23:50", "c,2024-03-01 10:00", "d,2024-03-01 10:00"]
    folder.write("impressions/a.csv", SHOWN, *(f"u,{row}," for row in shown))
    folder.ingest()
    folder.write(
        "events/a.csv",
        *(EVENTS, "u,a,2024-03-02 00:10,click,,", "u,b,2024-03-02 00:20,rating,1,"),
        *("u,c,2024-03-01 10:31,click,,", "u,d,2024-03-01 10:01,refund,,"),
    )
    folder.ingest()
    columns = "item_id, minute(shown_at), minute(clicked_at), minute(dismissed_at)"
    others = [("b", 50, None, 20), ("c", 0, None, None), ("d", 0, None, None)]
    assert folder.rows("impressions", columns) == [("a", 50, 10, None), *others]
    folder.write("impressions/b.csv", SHOWN, "u,a,2024-03-02 00:05,")
    folder.ingest()
    assert folder.rows("impressions", columns) == [
        ("a", 5, 10, None),
        ("a", 50, None, None),
        *others,
    ]


def test_a_late_click_redoes_only_its_slates_day_and_reused_ids_are_split(folder):
    folder.write(
        "impressions/a.csv",
        *(SLATES, "u,a,2024-03-01 10:00,s,home", "u,b,2024-03-01 10:01,s,search"),
        *("v,a,2024-03-01 11:00,s,home", "v,a,2024-03-02 11:00,t,home"),
    )
    folder.ingest()
    folder.write("events/a.csv", EVENTS, "v,a,2024-03-05 09:00,click,,s")
    assert folder.ingest().days_rewritten == 2
    assert folder.rows("impressions", "slate_id, clicked") == [
        ("s", False),
        ("s~u|search", False),
        ("s~v|home", True),
        ("t", False),
    ]


@pytest.mark.parametrize(("slate", "count"), [("instant", 4), ("session", 3), ("day", 2)])
def test_slates_without_ids(folder, slate, count):
    folder.settings["impressions.slate"] = slate
    times = ["01 10:00", "01 10:00", "01 10:20", "01 23:59", "02 00:01"]
    folder.write("impressions/a.csv", SHOWN, *(f"u,{n},2024-03-{t},0" for n, t in enumerate(times)))
    folder.ingest()
    assert folder.values("impressions", "count(distinct slate_id)") == [count]


@pytest.mark.parametrize(
    ("event_type", "meaning"),
    [
        ("AddToCart", "engagement"),
        ("notification_click", "engagement"),
        ("remove_from_cart", "nothing"),
        ("order.refunded", "nothing"),
        ("unlike", "nothing"),
        ("Not-Interested", "dismissal"),
    ],
)
def test_built_in_meanings(event_type, meaning):
    assert rule_for(event_type, EventsInput())[0].meaning == meaning


def test_changed_event_rules_apply_to_old_days(folder):
    folder.write("events/a.csv", EVENTS, "u,a,2024-03-01,view,2,", "u,b,2024-03-01,view,60,")
    folder.ingest()
    assert folder.rows("events", "meaning, weight") == [("engagement", 1), ("nothing", 0)]
    folder.settings["events.types.view.weight"] = 0.5
    folder.ingest()
    assert folder.rows("events", "meaning, weight") == [("engagement", 0.5)] * 2


MIDNIGHT = 1709337600
ROWS = st.lists(
    st.tuples(
        st.sampled_from("uv"),
        st.sampled_from("ab"),
        st.sampled_from([MIDNIGHT + s for s in (-90000, -900, -300, 0, 300, 90000)]),
        st.sampled_from(["", "s", "t"]),
    ),
    min_size=3,
    max_size=6,
)


@settings(max_examples=5)
@given(ROWS, ROWS, ROWS)
def test_the_order_of_arrival_does_not_matter(first, clicks, late):
    files = {
        "impressions/a.csv": [SLATES, *(f"{u},{i},{t},{s}," for u, i, t, s in first)],
        "events/a.csv": [EVENTS, *(f"{u},{i},{t},click,,{s}" for u, i, t, s in clicks)],
        "impressions/b.csv": [SLATES, *(f"{u},{i},{t},{s}," for u, i, t, s in late)],
    }
    with TemporaryDirectory() as one, TemporaryDirectory() as other:
        stepwise, at_once = Folder(Path(one)), Folder(Path(other))
        for name, lines in files.items():
            stepwise.write(name, *lines)
            stepwise.ingest()
            at_once.write(name, *lines)
        at_once.ingest()
        assert stepwise.rows("impressions") == at_once.rows("impressions")
