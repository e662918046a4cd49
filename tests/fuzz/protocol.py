"""Any messages on the socket get answers or errors, and never an unexpected failure.

The server's parts are the real ones, in a thread. Its terminals only echo, so that no fuzzed command runs.
"""

import inspect
import json
import logging
import os
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from queue import Queue
from unittest import mock

import trio
import trio.testing

from tests.fuzz.choices import Choices
from zerotui.mux.program_launch import Program
from zerotui.mux.service import Mux, SplitPlace
from zerotui.platform.paths import Paths
from zerotui.platform.server_address import PROTOCOL
from zerotui.protocol import wire
from zerotui.runtime.bus import Bus, Signal
from zerotui.runtime.faults import Faults
from zerotui.runtime.features import installed_features
from zerotui.runtime.services import Services
from zerotui.runtime.store import Store
from zerotui.runtime.supervisor import Supervisor
from zerotui.server import verb_catalog, wiring
from zerotui.server.connection import Connection, Fronts
from zerotui.server.verbs.status import Lifetime
from zerotui.terminal.pty import NoPty

WRITE_ELSEWHERE = (
    "integrate install",
    "integrate uninstall",
    "skills import",
    "note-save",
    "config path",
    "plan apply",
    "plan undo",
    "plan resume",
)
USE_DEVICES = ("voice on", "voice toggle", "voice say", "voice devices", "music listen", "music-tab")
VERBS = [
    verb for verb in verb_catalog.every_verb().values() if verb.name not in WRITE_ELSEWHERE + USE_DEVICES
]
TEXTS = [
    "a",
    "b",
    "a",
    "b",
    "c",
    "",
    " ",
    ".",
    "..",
    "~",
    "m1",
    "r1",
    "right",
    "down",
    "left",
    "on",
    "idle",
    "sh",
]
TEXTS += [
    "enter",
    "ctrl+c",
    "hex:1b",
    "hex:z",
    "2x1",
    "80x24",
    "theme",
    "keys.zoom",
    "a.b",
    "claude",
    "[[",
    "(",
]
TEXTS += [
    "\0",
    "\ud800",
    "\udcff",
    "한",
    "\n",
    "x" * 300,
    "\x1b]7501;state=idle\a",
    "\x1b[?1003h",
    "#ffffff",
    "-",
]
TEXTS += ['{"hook_event_name": "Stop"}', "\x1b[97;5u", "0", "-1", "1e999", "nan", "9" * 5000, "²"]
NUMBERS = [0, 0, 1, 1, 2, -1, 5, 80, 1 << 31, -(1 << 70), 10**400, 0.001, 1e308, float("nan"), float("inf")]
VIEWER_FIELDS = {
    "attach": ("size", "resume", "focus"),
    "size": ("size",),
    "keys": ("pane", "keys"),
    "paste": ("pane", "text"),
    "mouse": ("pane", "event"),
    "colors": ("colors",),
    "outer-focus": ("focused",),
    "ai-mode": ("shown",),
    **dict.fromkeys(("ack", "redraw", "settings", "stdin", "hello"), ()),
}


class EchoPty(NoPty):
    pid = 1 << 30  # of no process
    has_hung_up = False

    def __init__(self) -> None:
        super().__init__()
        self._unread, self._written = b"", Signal()

    async def wait_readable(self):
        while not self._unread:
            await self._written.wait()

    def read_now(self, *, linger):
        data, self._unread = self._unread, b""
        return data

    async def write_some(self, data):
        self._unread += data
        self._written.fire()
        return len(data)

    async def wait_for_exit(self):
        await trio.sleep_forever()


class EchoBackend:
    pid = None

    async def start(self):
        return {}

    async def spawn(self, name, launch):
        return EchoPty()


def text(choices: Choices) -> str:
    return choices.pick(TEXTS) if choices.below(8) else choices.take(choices.below(9)).decode("latin-1")


def anything(choices: Choices, depth: int = 0) -> object:
    kind = choices.below(6 if depth < 2 else 4)
    if kind < 4:
        return (text(choices), choices.pick(NUMBERS), bool(choices.below(2)), None)[kind]
    items = [anything(choices, depth + 1) for _ in range(choices.below(5))]
    return items if kind == 4 else {text(choices): item for item in items}


def argument(choices: Choices, kind: object) -> object:
    """Mostly of the right type, or few calls would get past their check."""
    name = str(kind)
    if not choices.below(10):
        return anything(choices)
    if "list" in name:
        return [text(choices) for _ in range(choices.below(4))]
    if "bool" in name:
        return bool(choices.below(2))
    return choices.pick(NUMBERS) if "int" in name or "float" in name else text(choices)


def call(choices: Choices) -> dict:
    verb = choices.pick(VERBS)
    given = [
        p for p in verb.parameters.values() if p.default is inspect.Parameter.empty or not choices.below(3)
    ]
    arguments = {
        p.name: choices.pick("ab") if p.name == "target" and choices.below(8) else argument(choices, p.kind)
        for p in given
    }
    return {"type": "call", "id": anything(choices), "verb": verb.name, "args": arguments}


def command_line(choices: Choices) -> list[str]:
    verb = choices.pick(VERBS)
    flags = ["--json", "--no-wait", "--", *filter(None, (p.flag for p in verb.parameters.values()))]
    words = (text(choices) if choices.below(3) else choices.pick(flags) for _ in range(choices.below(6)))
    return [*verb.name.split(), *words]


def viewer_message(choices: Choices, panes: list[str]) -> dict:
    def numbers(count):
        return [choices.pick(NUMBERS[:10]) for _ in range(count)]

    likely = {
        "size": lambda: numbers(2),
        "event": lambda: [*numbers(3), bool(choices.below(2))],
        "keys": lambda: [text(choices), text(choices)],
        "colors": lambda: [text(choices), "#000000"],
        **dict.fromkeys(("pane", "focus"), lambda: choices.pick(panes)),
        **dict.fromkeys(("resume", "focused", "shown"), lambda: bool(choices.below(2))),
        "text": lambda: text(choices),
    }
    kind = choices.pick(list(VIEWER_FIELDS))
    fields = {name: likely[name]() if choices.below(8) else anything(choices) for name in VIEWER_FIELDS[kind]}
    return {"type": kind, **fields}


def lines(choices: Choices, home: str, panes: list[str]) -> Iterator[bytes]:
    hello = {"type": "hello", "protocol": PROTOCOL, "cwd": home, "env": {"HOME": home, "PATH": os.defpath}}
    manner = choices.below(8)
    if manner == 0:
        hello[choices.pick(["protocol", "cwd", "env", "argv", "mcp"])] = anything(choices)
    elif manner < 3:
        hello["argv"] = command_line(choices)
    yield wire.encode(hello)
    if manner in (1, 2):
        yield wire.encode({"type": "stdin", "text": anything(choices)})
        return
    if manner < 6:
        yield wire.encode({"type": "attach", "size": [40, 12]})
    while choices:
        kind = choices.below(24)
        if kind == 0:
            yield choices.take(choices.below(40)) + b"\n"
        else:
            yield wire.encode(viewer_message(choices, panes) if manner < 6 and kind < 10 else call(choices))


class Failures(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[BaseException] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info:
            self.found.append(record.exc_info[1])


async def converse(services: Services, home: str, data: bytes) -> None:
    mux, cat = services.get(Mux), Program(["cat"], "cat")
    for workspace in mux.tree.workspaces[:]:
        await mux.remove_workspace(workspace)
    mux.paths.config.unlink(missing_ok=True)
    first = await mux.open(cat, home, {}, place=home, name="a", size=(40, 12))
    agent = Program(["cat"], "cat", agent="generic")
    second = await mux.open(agent, home, {}, place=SplitPlace(first, side_by_side=True), name="b")
    ours, theirs = map(trio.SocketStream, trio.socket.socketpair())
    sent = list(lines(Choices(data), home, [first.id, second.id]))
    answer = bytearray()

    async def listen() -> None:
        with suppress(trio.ClosedResourceError, trio.BrokenResourceError):
            async for part in ours:
                answer.extend(part)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(listen)
        nursery.start_soon(Connection(theirs, None, services.get(Fronts)).serve)
        with suppress(trio.BrokenResourceError):
            for line in sent:
                await ours.send_all(line)
            await trio.testing.wait_all_tasks_blocked()
            await trio.testing.wait_all_threads_completed()
            await trio.testing.wait_all_tasks_blocked()
        await ours.aclose()
    if b'"argv"' not in sent[0]:
        assert all("type" in json.loads(line) for line in answer.split(b"\n")[:-1])


@contextmanager
def target() -> Iterator[Callable[[bytes], None]]:
    started, failures, log = Queue(), Failures(), logging.getLogger("zerotui")

    async def serve(home: str) -> None:
        paths, bus = Paths(Path(home), Path(home), Path(home)), Bus()
        with closing(Store(paths.database, faults := Faults(bus), features=installed_features())) as store:
            async with trio.open_nursery() as nursery:
                supervisor = Supervisor(nursery, bus)
                services = Services(paths, store, bus, faults, supervisor, Lifetime())
                await wiring.assemble(services, {})
                started.put((services, trio.lowlevel.current_trio_token(), nursery.cancel_scope))
                await trio.sleep_forever()

    def check(data: bytes) -> None:
        trio.from_thread.run(converse, services, home, data, trio_token=token)
        if failures.found:
            raise failures.found.pop()

    with (
        tempfile.TemporaryDirectory() as home,
        mock.patch.dict(os.environ, {"HOME": home, "PATH": ""}, clear=True),
        mock.patch.object(wiring, "platform_backend", return_value=EchoBackend()),
        mock.patch.multiple(log, handlers=[failures], propagate=False),
    ):
        server = threading.Thread(target=trio.run, args=(serve, home), daemon=True)
        server.start()
        services, token, scope = started.get(timeout=30)
        try:
            yield check
        finally:
            trio.from_thread.run_sync(scope.cancel, trio_token=token)
            server.join()
