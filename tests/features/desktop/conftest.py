from collections.abc import Iterator

import pytest

from tests.support.home import Home
from tests.support.x11_desktop import Screen


@pytest.fixture
def screen(home: Home, display: str) -> Iterator[Screen]:
    with Screen(home, display) as opened:
        yield opened
