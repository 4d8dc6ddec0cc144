import pytest

from tests.people.made_up import Cast


@pytest.fixture
def cast():
    return Cast()
