import pytest

from tests.support.plans import PlanDriver


@pytest.fixture
def driver(tmp_path):
    return PlanDriver(tmp_path.resolve())
