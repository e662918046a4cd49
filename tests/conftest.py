import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from tests.support import needs
from tests.support.endpoint import Endpoint, serving
from tests.support.git_repo import Repo
from tests.support.home import Home
from tests.support.machines import Machine
from tests.support.outer_terminal import Outer
from tests.support.sound_server import Room
from tests.support.waiting import PATIENCE

# See docs/architecture.md.
OPT_IN = {"real": "ZEROTUI_AGENT_CLIS", "soak": "ZEROTUI_SOAK_MINUTES", "large": "ZEROTUI_LARGE_MODELS"}
collect_ignore = [folder for folder, variable in OPT_IN.items() if not os.environ.get(variable)]
collect_ignore.append("windows")  # python -m tests.windows

# A shell ignores SIGINT in its background jobs, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# So it is with SIGQUIT, and SIGHUP under nohup. A handler, which they do not inherit, ignores for us alone.
for number in signal.Signals:
    if number.name in ("SIGHUP", "SIGQUIT") and signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: Any, call: Any) -> Any:
    report = yield
    if report.failed and call.when == "call" and isinstance(scratch := item.funcargs.get("home"), Home):
        report.sections.append(("The scratch home at the failure", scratch.describe()))
    return report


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
def screenshots(home: Home, snap_compare: Any, monkeypatch: Any, request: Any) -> Any:
    """The real app, drawn from the home's server and compared with this test's stored picture."""
    from tests.support.snapshots import Screenshots  # the UI is slow to import

    return Screenshots(home, snap_compare, monkeypatch, request)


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
def unhurried(home: Home) -> None:
    """For tests of what memory recalls. On a busy machine it would miss its deadline, and recall nothing."""
    home.set_deadlines(recall=PATIENCE, preflight=PATIENCE)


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


@pytest.fixture
def browser(tmp_path: Path) -> Iterator[Any]:
    """The system's Chromium, which can look up no name."""
    needs.module("playwright", "test-web")
    from playwright.sync_api import sync_playwright

    flags = [
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--no-proxy-server",
        "--disable-quic",
    ]
    with sync_playwright() as driver:
        environment = {"HOME": str(tmp_path), "PATH": os.defpath}
        with driver.chromium.launch(
            executable_path=needs.program("chromium"), args=flags, env=environment
        ) as opened:
            yield opened


@pytest.fixture
def machine(home: Home) -> Iterator[Callable[[str], Machine]]:
    """Make another machine, which the home can add."""
    home.configure('machine_name = "laptop"\n')
    with ExitStack() as stack:

        def make(name: str) -> Machine:
            root = Path(tempfile.mkdtemp(prefix="zt")).resolve()
            stack.callback(shutil.rmtree, root)
            made = Machine(root, name, home)
            stack.callback(made.tear_down)
            return made

        yield make


@pytest.fixture
def box(machine: Callable[[str], Machine]) -> Machine:
    """One that is not added yet, so that a test can first start its programs."""
    return machine("box")
