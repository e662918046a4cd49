"""This module reloads a view in the background."""

import asyncio
from collections.abc import Awaitable, Callable

from zerotui.ui.context import UiContext


class Reloader:
    """A reloader runs one reload at a time, however often it is asked, and keys do not wait for it."""

    def __init__(self, ui: UiContext, reload: Callable[[], Awaitable[None]]) -> None:
        self.is_current = asyncio.Event()
        self.is_current.set()
        self._ui = ui
        self._reload = reload
        self._is_stale = False

    def request(self) -> None:
        self._is_stale = True
        if self.is_current.is_set() and self._ui.server.is_attached:
            self.is_current.clear()
            self._ui.jobs.run(self._catch_up, holds_input=False)

    async def _catch_up(self) -> None:
        try:
            while self._is_stale and self._ui.server.is_attached:
                self._is_stale = False
                await self._reload()
        finally:
            self.is_current.set()
