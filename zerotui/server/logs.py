"""The server's log goes to a file and to the dock's Log tab."""

import logging
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path

import trio

from zerotui.mux import events
from zerotui.mux.dock_feed import DockFeed
from zerotui.mux.schema import Logged
from zerotui.runtime.bus import Bus
from zerotui.text.redaction import redact

log = logging.getLogger("zerotui")

MAX_BYTES = 1 << 20


class _DockHandler(logging.Handler):
    def __init__(self, dock: DockFeed) -> None:
        super().__init__()
        self._dock = dock
        self._loop = trio.lowlevel.current_trio_token()

    def emit(self, record: logging.LogRecord) -> None:
        cause = f": {record.exc_info[1]!r}" if record.exc_info else ""
        line = Logged(record.created, record.levelname.lower(), record.getMessage() + cause)
        self._loop.run_sync_soon(self._dock.record_log, line)  # a thread may be logging


class _FileHandler(RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        Path(self.baseFilename).touch(mode=0o600)
        return super()._open()

    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))

    def handleError(self, record: logging.LogRecord) -> None:  # noqa: N802
        """Ignore a failed write. The disk is full, most likely, and the dock has the line all the same."""


def start(path: Path) -> None:
    to_file = _FileHandler(
        path, "a", MAX_BYTES, backupCount=1, encoding="utf-8", delay=True, errors="replace"
    )
    to_file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    log.setLevel(logging.INFO)
    log.handlers = [to_file]


def show_in(dock: DockFeed) -> None:
    log.addHandler(_DockHandler(dock))


async def record_lifecycles(bus: Bus) -> None:
    kinds = (
        events.WorkspaceAdded,
        events.WorkspaceRemoved,
        events.PaneOpened,
        events.PaneExited,
        events.PaneRestarted,
        events.PaneClosed,
    )
    with bus.subscribe(*kinds) as subscription:
        async for event in subscription:
            data = event.as_data()
            happened = data.pop("event").replace("-", " ").capitalize()
            details = ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in data.items())
            log.info("%s: %s", happened, details)
