import pytest

from tests.export.shelf import Shelf


@pytest.fixture
def shelf(tmp_path):
    return Shelf(tmp_path)
