import pytest

from tests.gates import support


@pytest.fixture(scope="session")
def ingested_project(tmp_path_factory):
    return support.write_project(tmp_path_factory.mktemp("ingested"), support.site_tables())


@pytest.fixture(scope="session")
def staged_project(ingested_project, tmp_path_factory):
    """A healthy release that has passed every gate and awaits publishing."""
    folder = support.copy_project(ingested_project, tmp_path_factory.mktemp("staged"))
    night = support.materialise(support.night_of(folder))
    assert night.build.uses_ranker
    assert support.failures(night) == {}
    return folder


@pytest.fixture
def night(staged_project, tmp_path):
    return support.night_of(support.copy_project(staged_project, tmp_path))


@pytest.fixture
def project_folder(ingested_project, tmp_path):
    return support.copy_project(ingested_project, tmp_path)
