"""Two nights of a small site, and what the second does when its lists collapse."""

import shutil
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr

from slatehouse.assets import feedback
from slatehouse.errors import GateError
from slatehouse.expectations.collapse import NO_COLLAPSE
from slatehouse.expectations.evidence import ReleaseEvidence
from slatehouse.expectations.lists import RECOMMENDATIONS_SUITE
from slatehouse.feedback.monitors import update_monitors
from slatehouse.lake.tables.release import RECOMMENDATIONS
from slatehouse.simulation.site import Site
from slatehouse.simulation.traffic import logged_day
from tests.gates import support

SETTINGS = support.SETTINGS.replace('users.path = "users.parquet"', 'scoring.scorer = "weighted"')
# The weighted scorer needs no ranker, so none is fitted.
SETTINGS = SETTINGS.replace("min_slates = 20", "min_slates = 1000000")
ONE_LIST = ["sources = {als=0, content=0, interests=0, taste=0, co_engagement=0, trending=0}"]
ONE_LIST += ["sources.popular=0", "sources.recent=5", "filters.allow_repeats=true"]


def staged(folder, *overrides, days_back=0):
    cutoff = support.CUTOFF - timedelta(days=days_back)
    return support.materialise(support.night_of(folder, *overrides, cutoff=cutoff))


def published(night):
    assert support.failures(night) == {}
    night.publish()
    return night


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    site = Site(replace(support.SPEC, users=100, items=200))
    logs = pl.concat(logged_day(site, day) for day in range(4))
    tables = {"impressions": logs, "items": site.catalogue()}
    folder = support.write_project(tmp_path_factory.mktemp("nights"), tables, SETTINGS)
    return [published(staged(folder, days_back=back)) for back in (1, 0)]


def test_our_lists_are_monitored(nights):
    lake, build = nights[1].project.lake, nights[1].build
    assert update_monitors(lake) == 4 + 2
    assert update_monitors(lake) == 0
    found = lake.open(["monitor_days"]).select(
        "from monitor_days where stream = 'recommended' order by day"
    )
    before, tonight = (pl.read_parquet(n.release.files(RECOMMENDATIONS)) for n in nights)
    returning = tonight.join(before, on="user_id", how="semi")
    kept = returning.join(before, on=["user_id", "item_id"], how="semi")
    engaged = np.bincount(build.engagements.items, minlength=len(build.catalogue))
    lengths = build.als_lengths.round(5)[engaged > 0]
    expected = {
        "list_overlap": len(kept) / len(returning),
        "coverage": tonight["item_id"].n_unique() / len(build.eligibility.items),
        "exploration_share": tonight["is_random"].mean(),
        "fill_rate": 1,
        "length_popularity": spearmanr(lengths, engaged[engaged > 0]).statistic,
    }
    assert found.select(*expected).row(1, named=True) == pytest.approx(expected)
    assert found["list_overlap"][0] is None
    assert found["item_overlap"][1] > found["list_overlap"][1]


def test_a_collapse_blocks_until_it_is_accepted_on_the_record(nights, tmp_path):
    folder = shutil.copytree(nights[1].project.root, tmp_path / "project")
    night = staged(folder, *ONE_LIST)
    assert set(support.failures(night, RECOMMENDATIONS_SUITE.stage)) == {NO_COLLAPSE.name}
    with pytest.raises(GateError):
        night.publish()
    lake = night.project.lake
    assert lake.live_release_id() == nights[1].release.release_id

    night = published(staged(folder, *ONE_LIST, "alerts.accept_collapse=launch week"))
    assert lake.live_release_id() == night.release.release_id
    for asset in (feedback.monitors, feedback.alerts):
        asset.work(night)
    assert "launch week" in lake.open(["alerts"]).select("select message from alerts").item()


def test_a_backfill_is_not_compared_with_later_lists(nights, tmp_path):
    folder = shutil.copytree(nights[1].project.root, tmp_path / "project")
    night = staged(folder, *ONE_LIST, days_back=1)
    evidence = ReleaseEvidence(night.release)
    with evidence.showing(RECOMMENDATIONS_SUITE):
        assert NO_COLLAPSE.find(evidence).count == 0
