"""The example in docs/extending.md, run as it is written."""

import re
import tomllib
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from slatehouse.errors import UserError
from slatehouse.recommend.candidates import find_candidates
from slatehouse.recommend.lists import fallback_list, recommend
from tests.lakes import build_at, changed, write_lake

PAGE = (Path(__file__).parents[2] / "docs" / "extending.md").read_text(encoding="utf-8")
MORE = """
def for_one_user(known):
    return {"user_id": ["u000001", "u000001", "nobody"], "item_id": ["i000250", "gone", "i000251"]}

def wordless(known):
    return {"item": ["i000250"]}
"""


def block(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


@pytest.fixture(scope="module")
def extended(site, logs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("extended")
    (folder / "team.py").write_text(block("python") + MORE)
    items = site.catalogue().with_columns(quality=pl.int_range(pl.len()) / site.spec.items)
    settings = {f"plugins.{k}": v for k, v in tomllib.loads(block("toml"))["plugins"].items()}
    lake = write_lake(folder, settings | {"ranker.trees": 5}, logs, items=items)
    return build_at(lake, 24 * site.spec.days)


def only_own(build, **more):
    others = {f"sources.{name}": 0 for name in build.source_counts}
    return changed(build, others | {"sources.own": 20, "scoring.scorer": "weighted"} | more)


def test_a_source_proposes_its_first_items(extended):
    rows = fallback_list(only_own(extended))
    assert sorted(rows["item_id"]) == [f"i{n:06d}" for n in range(280, 300)]
    assert set(rows["source"]) == {"own"}


def test_a_filter_binds_every_source_and_exploration(extended):
    build = changed(extended, {"exploration.share": 0.5, "scoring.scorer": "weighted"})
    assert recommend(build, build.active_users)["item_id"].min() == "i000060"
    assert build.eligibility.removed["own"] == 60 * len(build.active_users)


def test_rows_that_name_a_user_apply_to_that_user_alone(extended):
    users = np.array([extended.audience["user_id"].index_of(u) for u in ("u000001", "u000002")])
    own = {"plugins.sources": ["team:for_one_user"], "lists.size": 1}
    found = find_candidates(only_own(extended, **own), users)
    assert (found.users[found.items == 250] == users[:1]).all() and 250 in found.items
    filtered = changed(extended, {"plugins.filters": ["team:for_one_user"]})
    assert filtered.eligibility.allows(users, np.array([250, 250])).tolist() == [False, True]


def test_a_feature_is_made_from_the_logs_before_each_slate(extended, logs):
    assert "own:times_shown" in extended.ranker.features
    for row in extended.ranker_features.gather_every(997).iter_rows(named=True):
        earlier = logs.filter(pl.col("shown_at") < row["features_as_of"], item_id=row["item_id"])
        assert row["feature:own:times_shown"] == pytest.approx(np.log1p(len(earlier)))


@pytest.mark.parametrize(
    ("name", "message"), [("team:absent", "cannot be loaded"), ("team:wordless", "must return")]
)
def test_a_broken_plug_in_is_named(extended, name, message):
    with pytest.raises(UserError, match=f"{name} {message}"):
        changed(extended, {"plugins.filters": [name]}).eligibility  # noqa: B018
