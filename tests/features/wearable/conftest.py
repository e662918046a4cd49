from collections.abc import Iterator

import pytest

from tests.features.wearable.simulated_watch import SimulatedWatches, simulating
from tests.support.home import Home


@pytest.fixture
def world(home: Home) -> Iterator[SimulatedWatches]:
    with simulating(home) as simulated:
        yield simulated
