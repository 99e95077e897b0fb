import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slatehouse.arrays import unit_rows
from slatehouse.models.profiles import interests, moving_average
from tests.lakes import build_at, event, write_lake

# Four items on their own axes, then the unknown item.
AXES = np.eye(5, 4, dtype=np.float32)


def test_moving_average_matches_the_recurrence_by_hand():
    # Oldest to newest 0, 1, 2 with alpha 0.5: (1/4, 1/4, 1/2).
    profile = moving_average(np.array([[2, 1, 0, -1]]), AXES, 0.5)
    assert profile == pytest.approx(unit_rows(np.array([[1.0, 1, 2, 0]])))


@given(st.permutations(range(4)).filter(lambda order: order != [0, 1, 2, 3]))
def test_the_moving_average_depends_on_order_and_the_mean_does_not(tmp_path_factory, order):
    items = [{"item_id": str(n), "embedding": AXES[n].tolist()} for n in range(4)]
    events = [event("forward", str(n), n) for n in range(4)]
    events += [event("other", str(n), hour) for hour, n in enumerate(order)]
    build = build_at(write_lake(tmp_path_factory.mktemp("lake"), events=events, items=items), 9)
    history = build.engagements.newest(np.array([0, 1]), 50)
    assert not np.allclose(*moving_average(history, build.content.vectors, 0.3))
    assert np.allclose(*build.mean_profiles[:2])


def test_interests_keep_apart_what_the_mean_would_blur():
    centres = interests(np.array([[1, 0, 0, 1, 0], [-1] * 5]), AXES, 3)
    assert centres[0] == pytest.approx(np.array([AXES[0], AXES[1], AXES[4]]))
    assert not centres[1].any()
