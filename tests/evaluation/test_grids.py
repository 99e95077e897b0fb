import numpy as np
import pytest

from slatehouse.config.loading import validate
from slatehouse.config.settings import Settings
from slatehouse.errors import UserError
from slatehouse.evaluation.ann import knee
from slatehouse.evaluation.grids import choose_grid, rolling_cutoffs, studies
from tests.lakes import at, event, write_lake


def configs(axes, study=None, settings=None):
    settings = settings or Settings()
    return choose_grid(settings, study, axes).configs(settings)


def test_early_stages_vary_slowest():
    assert list(configs(["profiles.kind=mean, multi_interest", "als.factors=[8, 16]"])) == [
        "als.factors=8 profiles.kind=mean",
        "als.factors=8 profiles.kind=multi_interest",
        "als.factors=16 profiles.kind=mean",
        "als.factors=16 profiles.kind=multi_interest",
    ]


def test_a_grid_in_the_settings_may_have_unquoted_keys():
    settings = validate({"sweep": {"grid": {"lists": {"size": [5]}}}})
    assert configs([], settings=settings) == {"lists.size=5": {"lists.size": 5}}


@pytest.mark.parametrize("study", studies(Settings()))
def test_each_study_is_a_valid_grid(study):
    assert len(configs([], study)) >= 3


@pytest.mark.parametrize(
    ("axes", "study", "message"),
    [
        ([], None, "Name a study"),
        ([], "speed", "no study 'speed'"),
        (["lists.size"], None, "--grid takes"),
        (["lists.size="], None, "no values"),
        (["lists.sise=1,2"], None, "Did you mean lists.size"),
        (["selection.diversity=0,7"], None, "selection.diversity"),
        (["evaluation.primary_k=1,2"], None, "cannot vary"),
        ([f"seed={list(range(101))}"], None, "101 combinations"),
    ],
)
def test_bad_grids_are_refused(axes, study, message):
    with pytest.raises(UserError, match=message):
        configs(axes, study)


@pytest.mark.parametrize(
    ("last_hour", "expected"), [(230, [168, 192, 216]), (6, [3, 4, 5])], ids=["days", "brief"]
)
def test_rolling_cutoffs(tmp_path, last_hour, expected):
    lake = write_lake(tmp_path, events=[event("u", "a", 0), event("u", "b", last_hour)])
    assert rolling_cutoffs(lake) == list(map(at, expected))


def test_the_knee_is_where_a_curve_flattens():
    assert knee(np.array([1, 2, 4, 8, 16]), np.array([0.2, 0.5, 0.95, 0.98, 1])) == 2
