from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.windows.home import Home


@pytest.fixture
def home(tmp_path: Path) -> Iterator[Home]:
    scratch = Home(tmp_path.resolve())
    yield scratch
    scratch.tear_down()
