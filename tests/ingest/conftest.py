import pytest

from tests.ingest.support import Folder


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
