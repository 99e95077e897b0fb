from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from benchmarks.feedback.off_policy import World
from slatehouse.cli.main import app
from slatehouse.config.loading import with_overrides
from slatehouse.config.settings import Settings
from slatehouse.errors import UserError
from slatehouse.feedback.click_model import ClickModel
from slatehouse.feedback.off_policy import WEIGHTED, Estimator
from slatehouse.feedback.position_bias import PositionBias
from slatehouse.feedback.summary import estimate_cells
from slatehouse.feedback.supplied import estimate_policy
from slatehouse.project import Project
from tests.lakes import shown, write_lake

CURVE = PositionBias(
    pl.DataFrame({"position": [1, 2], "examination": [1.0, 0.5]}).with_columns(
        surface=pl.lit(None, pl.String), is_used=True
    ),
    "",
)


def logs_of(rows):
    """From (user, item, position, propensity, clicked)."""
    schema = {
        "user_id": pl.String,
        "item_id": pl.String,
        "position": pl.Int32,
        "propensity": pl.Float64,
        "clicked": pl.Boolean,
    }
    return pl.DataFrame(rows, schema, orient="row").with_columns(
        cluster=pl.col("user_id").rank("dense"),
        surface=pl.lit(None, pl.String),
        last_position=pl.max("position").over("user_id"),
        is_random=False,
        appeal=1.0,
    )


def estimates(logs, policy, **settings):
    """`policy` has (owner, position, item, probability)."""
    schema = {"owner": pl.String, "position": pl.Int32, "item_id": pl.String, "probability": float}
    table = pl.DataFrame(policy, schema, orient="row").with_columns(appeal=1.0)
    changed = with_overrides(Settings(), {"evaluation.off_policy": settings})
    rows = Estimator(logs, CURVE, changed).estimates(table)
    return rows.rows_by_key("estimator", named=True, unique=True, include_key=True)


def test_weighted_estimators_match_a_sum_by_hand():
    logs = logs_of(
        [
            ("a", "x", 1, 0.5, True),
            ("b", "x", 1, 0.5, False),
            ("c", "y", 1, 0.1, True),
            ("d", "z", 1, 0.4, True),
        ]
    )
    # The weights are 1, 1, 5 and 0.
    found = estimates(logs, [(None, 1, "x", 0.5), (None, 1, "y", 0.5)], max_weight=2)
    assert found["ips"]["value"] == pytest.approx(6 / 4)
    assert found["capped_ips"]["value"] == pytest.approx(3 / 4)
    assert found["snips"]["value"] == pytest.approx(6 / 7)
    assert found["replay"]["value"] == pytest.approx(2 / 3)
    assert found["ips"]["effective_sample_size"] == pytest.approx(49 / 27)
    assert found["ips"]["verdict"] == "too little support"
    assert estimate_cells(found["ips"])[1:3] == ["", ""]


def test_own_lists_come_before_the_shared_one_and_unlogged_items_are_unsupported():
    logs = logs_of([("a", "x", 1, 0.5, True), ("b", "x", 1, 0.5, True)])
    found = estimates(logs, [("a", 1, "never", 1), (None, 1, "x", 1)])["ips"]
    assert (found["value"], found["unsupported_share"]) == (1, 0.5)


def test_position_based_estimator_moves_clicks_without_propensities():
    rows = [
        (f"u{n}", item, position, None, is_clicked)
        for n in range(400)
        for item, position, is_clicked in (("x", 1, n % 10 == 0), ("y", 2, n % 5 == 0))
    ]
    found = estimates(logs_of(rows), [(None, 1, "y", 1), (None, 2, "x", 1)])
    # When looked at, x is clicked 10% of the time and y 40%.
    assert found["position_based"]["value"] == pytest.approx((0.4 + 0.5 * 0.1) / 2)
    assert found["position_based"]["verdict"] == "supported"
    assert {found[name]["verdict"] for name in WEIGHTED} == {"no propensities"}
    other = estimates(logs_of(rows), [(None, 1, "y", 1), (None, 2, "new", 1)])["position_based"]
    assert other["unsupported_share"] == pytest.approx(1 / 3)
    assert other["verdict"] == "too little support"


def test_weights_too_rare_to_be_met_are_not_taken_for_support():
    # The lottery could have shown anything, but half of the new lists never came up.
    logs = logs_of([(f"u{n}", "x", 1, 0.99, n % 4 == 0) for n in range(1000)])
    logs = logs.with_columns(is_random=pl.col("cluster") == 1)
    found = estimates(logs, [(None, 1, "x", 0.5), (None, 1, "rare", 0.5)])["ips"]
    assert (found["unsupported_share"], round(found["effective_sample_size"])) == (0, 1000)
    assert (found["verdict"], found["ci_low"]) == ("too little support", None)


def test_propensities_that_cannot_be_true_are_named():
    logs = logs_of([(f"u{n}", "x", 1, 0.2, n % 4 == 0) for n in range(1000)])
    assert estimates(logs, [(None, 1, "x", 1)])["ips"]["verdict"] == "inconsistent propensities"


def test_logs_without_positions_give_no_number():
    found = estimates(logs_of([("a", "x", None, 0.5, True)]), [(None, 1, "x", 1)])
    assert {(row["verdict"], row["value"]) for row in found.values()} == {("no positions", None)}


@given(st.lists(st.tuples(st.sampled_from("xyz"), st.booleans()), min_size=6, max_size=40))
def test_a_rows_own_click_never_reaches_its_prediction(cells):
    logs = logs_of([(f"u{n}", item, 1, 1, click) for n, (item, click) in enumerate(cells)])
    logs = logs.with_columns(fold=pl.col("cluster") % 5)
    flipped = logs.with_columns(pl.col("clicked") ^ (pl.col("fold") == 0))
    own = logs.filter(fold=0)
    np.testing.assert_array_equal(ClickModel(logs).predict(own), ClickModel(flipped).predict(own))


def test_intervals_cover_the_truth_and_replay_does_not():
    world = World(seed=0)
    rows = pl.concat(world.estimates(seed, visits=3000) for seed in range(40))
    covered = rows.group_by("estimator").agg(
        pl.lit(world.truth).is_between("ci_low", "ci_high").mean()
    )
    shares = dict(covered.iter_rows())
    assert min(shares["ips"], shares["doubly_robust"], shares["snips"]) >= 0.9
    assert shares["replay"] < 0.25
    assert (rows.filter(estimator="ips")["verdict"] == "supported").mean() >= 0.9


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("item_id,position\nx,1\ny,1\n", "add up to more than 1"),
        ("item_id,position,probability\nx,1,half\ny,2,1\n", "1 of 2 rows lack a probability"),
        ("item_id,position,probability\nx,1,-0.1\n", "lack a probability"),
        ("item_id,probability\nx,1\n", "or a position"),
        ("item,position\nx,1\n", "no column item_id"),
    ],
)
def test_a_table_that_is_no_policy_is_refused(tmp_path, text, complaint):
    lake = write_lake(tmp_path, impressions=[shown("a", "x", 1, position=1)])
    (tmp_path / "policy.csv").write_text(text)
    with pytest.raises(UserError, match=complaint):
        estimate_policy(lake, [tmp_path / "policy.csv"], "new", None, datetime.now(UTC))


def test_open_bandit_values(public_data, tmp_path):
    """Open Bandit Dataset, ZOZO (Saito et al. 2020)."""
    policy, project = tmp_path / "uniform.csv", tmp_path / "project"
    rows = [(item, position, 1 / 34) for item in range(34) for position in (1, 2, 3)]
    pl.DataFrame(rows, ["item_id", "position", "probability"], orient="row").write_csv(policy)
    for command in (
        ["init", project, "--format", "obd", public_data / "obd" / "bts"],
        ["estimate", policy, "--name", "uniform", "--project", project],
    ):
        result = CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False)
    assert "0.0030086" in result.stdout
    stored = Project.load(project).lake.open(["ope_estimates"]).select("from ope_estimates")
    found = stored.rows_by_key("estimator", named=True, unique=True)
    assert found["ips"]["value"] == pytest.approx(0.0030086, abs=5e-8)
    assert found["snips"]["value"] == pytest.approx(0.0031894, abs=5e-8)
    assert found["ips"]["effective_sample_size"] == pytest.approx(655.7, abs=0.05)
