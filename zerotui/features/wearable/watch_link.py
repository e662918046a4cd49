"""This module is the server's side of the watch's worker."""

import itertools
import math
import re
from contextlib import suppress

import trio

from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.wearable.operations import CONNECT, ConnectRequest, WatchNews, WatchOrder
from zerotui.features.wearable.protocol import WatchRequest
from zerotui.platform import pip_extras
from zerotui.platform.deadlines import deadline
from zerotui.runtime.bus import Signal
from zerotui.runtime.supervisor import Supervisor
from zerotui.runtime.workers import Worker
from zerotui.text.strings import one_line

WORKER = "zerotui.features.wearable.worker"
SEARCH_SECONDS = deadline("watch_search", 8.0)
_MAX_UNREAD = 64
# macOS hides a device's address, and gives it a UUID instead.
_is_address = re.compile(r"[0-9A-F]{2}(:[0-9A-F]{2}){5}|[0-9A-F]{8}(-[0-9A-F]{4}){3}-[0-9A-F]{12}").fullmatch


def checked_address(given: str) -> str:
    if not _is_address(address := given.strip().upper()):
        raise UsageError(
            f"{one_line(given, 60)!r} is not a Bluetooth address, such as F0:12:34:56:78:9A, "
            "and a name would fit any watch. Take the address from `zerotui watch scan`."
        )
    return address


async def require_bleak() -> None:
    """Raise unless bleak is installed. Text needs nothing else of the extra."""
    await trio.to_thread.run_sync(pip_extras.require, "wearable", "bleak")


def new_worker(supervisor: Supervisor, idle_seconds: float) -> Worker:
    return Worker("the watch", WORKER, supervisor, lambda: idle_seconds)


class WatchLink:
    """A watch link is one connection, as the server sees it."""

    def __init__(self, worker: Worker) -> None:
        self.packet_size = 0
        self.hello: WatchRequest | None = None  # its answer to the greeting
        self.opened = trio.Event()
        self.opened_at = math.inf
        self._worker = worker
        # What the watch says, each with what is wrong with it. In a flood, the newest are lost.
        self._add_said, self.said = trio.open_memory_channel[tuple[WatchRequest, str]](_MAX_UNREAD)
        self._numbers = itertools.count()
        self._problems: dict[int, str | None] = {}  # of the orders that are awaited
        self._changed = Signal()
        self._is_over = False

    async def stay_connected(self, address: str) -> None:
        """Connect, and raise when the watch cannot be reached or is lost."""
        request = ConnectRequest(address=address, seconds=SEARCH_SECONDS)
        try:
            await self._worker.run(CONNECT, request, self._take)
        finally:
            self._is_over = True
            self._changed.fire()

    def _take(self, item: WatchNews) -> None:
        if item["kind"] == "connected":
            self.packet_size = item["packet_size"]
            self.opened_at = trio.current_time()
            self.opened.set()
        elif item["kind"] == "said":
            with suppress(trio.WouldBlock):
                self._add_said.send_nowait((WatchRequest(*item["said"]), item["problem"]))
        elif item["number"] in self._problems:
            self._problems[item["number"]] = item["problem"]
            self._changed.fire()

    async def _order(self, order: WatchOrder) -> None:
        await trio.lowlevel.checkpoint_if_cancelled()
        number = next(self._numbers)
        self._problems[number] = None
        self._post(number, order)
        try:
            await self._changed.until(lambda: self._problems[number] is not None or self._is_over)
        finally:
            if (problem := self._problems.pop(number)) is None:
                self._post(number, None)
        if problem is None:
            raise ZerotuiError("The link to the watch was lost. Try again once it is back.")
        if problem:
            raise ZerotuiError(problem)

    def _post(self, number: int, order: WatchOrder | None) -> None:
        if not self._is_over:  # or it would go to the next connection
            self._worker.post((number, order))

    async def write(self, *lines: str) -> None:
        await self._order({"do": "write", "lines": lines})

    async def save_capture(self, question: int, path: str) -> None:
        """Save a question's sound as WAV, or raise if it holds only silence."""
        await self._order({"do": "save", "question": question, "path": path})

    async def speak(self, question: int, files: list[str]) -> None:
        await self._order({"do": "speak", "question": question, "files": files})
