"""The slate protocol against values computed elsewhere from the public logs."""

import subprocess
import sys
from datetime import datetime

import pytest

from slatehouse.evaluation.baselines import baseline_settings
from slatehouse.evaluation.period import Period
from slatehouse.evaluation.scorecard import Scorecard
from slatehouse.ingest.run import ingest
from slatehouse.lake.cutoff import Known
from slatehouse.project import Project
from slatehouse.recommend.build import Build
from tests.evaluation.support import value


@pytest.mark.parametrize(
    ("name", "layout", "as_of", "slates", "most_clicked"),
    [
        ("ranklens", "metarank", "2021-11-15T16:45:00Z", 731, 0.704),
        ("kuairand", "kuairand", "2022-04-29T00:00:00Z", 3538, 0.525),
    ],
)
def test_popularity_within_slates(public_data, tmp_path, name, layout, as_of, slates, most_clicked):
    command = ["-m", "slatehouse", "init", tmp_path, "--format", layout, public_data / name]
    subprocess.run([sys.executable, *command], check=True, capture_output=True)
    project = Project.load(tmp_path, ["evaluation.horizon_days=2"])
    ingest(project)
    cutoff = datetime.fromisoformat(as_of)
    build = Build(Known(project.lake, cutoff), baseline_settings(project.settings, "popularity"))
    card = Scorecard(build, Period(project.lake, cutoff))
    card.add_scorer("popularity", build)
    metrics = card.results([]).metrics
    # We count an item once in a slate, and popularity in users rather than clicks.
    assert value(metrics, "auc", protocol="slate", column="n") == pytest.approx(slates, rel=0.001)
    assert value(metrics, "auc", protocol="slate") == pytest.approx(most_clicked, abs=0.003)
