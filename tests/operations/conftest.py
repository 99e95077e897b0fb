import polars as pl
import pytest

from tests.gates import support


def publish_night(folder, cutoff, *overrides):
    night = support.materialise(support.night_of(folder, *overrides, cutoff=cutoff))
    assert support.failures(night) == {}
    assert night.publish()
    return night


@pytest.fixture(scope="session")
def served_project(tmp_path_factory):
    """One night is live, and the logs stop at its cutoff."""
    tables = support.site_tables()
    tables["impressions"] = tables["impressions"].filter(pl.col("shown_at") < support.CUTOFF)
    folder = support.write_project(tmp_path_factory.mktemp("served"), tables)
    publish_night(folder, support.CUTOFF)
    return folder


@pytest.fixture
def folder(served_project, tmp_path):
    return support.copy_project(served_project, tmp_path)
