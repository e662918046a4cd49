import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from tests.support import needs
from tests.support.endpoint import Endpoint, serving
from tests.support.home import Home
from tests.support.outer import Outer
from tests.support.repo import Repo
from tests.support.room import Room

# See docs/architecture.md.
OPT_IN = {"real": "ZEROTUI_AGENT_CLIS", "soak": "ZEROTUI_SOAK_MINUTES", "large": "ZEROTUI_LARGE_MODELS"}
collect_ignore = [folder for folder, variable in OPT_IN.items() if not os.environ.get(variable)]

# A shell ignores SIGINT in its background jobs, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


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


@pytest.fixture
def repo(home: Home) -> Repo:
    """The home's folder as a git repository with one commit."""
    return Repo.create(home)


@pytest.fixture
def endpoint(home: Home) -> Iterator[Endpoint]:
    """A scripted model, which the home is set up to use."""
    scripted = Endpoint()
    with serving(scripted.handler) as scripted.url:
        home.env |= {"LLM_BASE_URL": f"{scripted.url}/v1", "LLM_MODEL_NAME": "scripted"}
        yield scripted


@pytest.fixture
def room(home: Home) -> Iterator[Room]:
    """A sound server of the test's own, which the home is set up to use."""
    with Room(home.root / "room") as opened:
        home.env |= opened.env
        yield opened


@pytest.fixture
def display() -> Iterator[str]:
    """An X server of the test's own."""
    read, write = os.pipe()
    # Without -noreset, one client's leaving can cut off another that is just connecting.
    arguments = [needs.program("Xvfb"), "-displayfd", str(write), "-nolisten", "tcp", "-noreset"]
    with (
        subprocess.Popen(arguments, pass_fds=[write], stderr=subprocess.DEVNULL) as server,
        open(read) as number,
    ):
        os.close(write)
        yield ":" + number.readline().strip()
        server.terminate()
