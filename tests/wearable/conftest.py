from collections.abc import Iterator

import pytest

from tests.support.home import Home
from tests.wearable.firmware import SimulatedWatches, simulating


@pytest.fixture
def world(home: Home) -> Iterator[SimulatedWatches]:
    with simulating(home) as simulated:
        yield simulated
