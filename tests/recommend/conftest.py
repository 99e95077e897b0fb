import polars as pl
import pytest

from slatehouse.simulation.site import Site, SiteSpec
from slatehouse.simulation.traffic import logged_day
from tests.lakes import build_at, write_lake


@pytest.fixture(scope="session")
def site():
    return Site(SiteSpec(users=400, items=300, days=6, topics=8, slates_per_user=14, seed=5))


@pytest.fixture(scope="session")
def logs(site):
    days = pl.concat(logged_day(site, day) for day in range(site.spec.days))
    return days.with_columns(clicked_at=pl.when("clicked").then("shown_at"), dismissed=False)


@pytest.fixture(scope="session")
def build(site, logs, tmp_path_factory):
    """A trained build on the whole of a small simulated site."""
    folder = tmp_path_factory.mktemp("site")
    lake = write_lake(folder, {"ranker.trees": 30}, logs, items=site.catalogue())
    trained = build_at(lake, 24 * site.spec.days)
    assert trained.uses_ranker
    return trained
