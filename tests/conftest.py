import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from tests.support.home import Home
from tests.support.outer import Outer


@pytest.fixture
def home() -> Iterator[Home]:
    # Not tmp_path, whose long names would send every socket to the fallback folder.
    root = Path(tempfile.mkdtemp(prefix="zt")).resolve()
    scratch = Home(root)
    try:
        yield scratch
    finally:
        scratch.tear_down()
        shutil.rmtree(root)


@pytest.fixture
def attach(home: Home) -> Iterator[Callable[..., Outer]]:
    """Attach a UI through a real PTY, and wait until it shows some text."""
    opened: list[Outer] = []

    def open_one(showing: str = "$", *arguments: Any, **options: Any) -> Outer:
        opened.append(Outer(home, *arguments, **options))
        opened[-1].see(showing)
        opened[-1].miss("connecting")
        return opened[-1]

    yield open_one
    for outer in opened:
        outer.close()
        assert b"Traceback" not in outer.output, outer.text()
