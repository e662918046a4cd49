import pytest

from tests.support.plans import Desk


@pytest.fixture
def driver(tmp_path):
    return Desk(tmp_path.resolve())
