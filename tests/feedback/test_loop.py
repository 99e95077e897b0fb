import csv
import io

import polars as pl
import pytest
from typer.testing import CliRunner

from slatehouse.cli.main import app
from slatehouse.config.loading import with_overrides
from slatehouse.config.settings import Settings
from slatehouse.errors import UserError
from slatehouse.simulation.scenarios import simulate


def test_the_textbook_collapse_and_its_cure_outside_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    policies = ["--policy", "click-rate", "--policy", "click-rate-exploring"]
    result = CliRunner().invoke(app, ["simulate", "--csv", *policies], catch_exceptions=False)
    stuck, exploring = (r for r in csv.DictReader(io.StringIO(result.stdout)) if r["round"] == "12")
    assert float(stuck["coverage_so_far"]) < 0.01
    # 600 random draws from 1,990 items, and the first 10.
    assert float(exploring["coverage_so_far"]) == pytest.approx(0.264, abs=0.03)
    assert float(exploring["true_quality"]) > float(stuck["true_quality"]) + 0.1
    assert [path.name for path in tmp_path.iterdir()] == ["simulation.svg"]
    assert "click-rate-exploring" in (tmp_path / "simulation.svg").read_text()


def test_the_pipeline_learns_from_its_own_lists_and_keeps_them_varied():
    quick = {"content.dimensions": 8, "scoring.scorer": "weighted", "als.factors": 8}
    rows = simulate("textbook", ["main"], with_overrides(Settings(), quick), rounds=4, slates=400)
    assert rows["true_quality"][-1] > rows["true_quality"][0] + 0.05
    assert rows.filter(pl.col("round") > 1)["coverage"].min() > 0.01


def test_only_an_svg_file_is_written(tmp_path):
    with pytest.raises(UserError, match=r"\.svg"):
        CliRunner().invoke(app, ["simulate", "--out", "slatehouse.toml"], catch_exceptions=False)
