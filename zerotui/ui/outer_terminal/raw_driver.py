"""This module holds what the two Textual drivers share."""

import asyncio
import os
from contextlib import suppress
from typing import Protocol, cast

from textual import events
from textual.driver import Driver
from textual.geometry import Size

from zerotui.ui.outer_terminal.output import OuterTerminal

INPUT, OUTPUT = 0, 1
_RESIZE_SECONDS = 0.04  # a window being dragged reports every step


class DrivenApp(Protocol):
    """This is what a driver needs of the app."""

    outer: OuterTerminal

    def receive_input(self, data: bytes) -> None: ...

    def redraw(self) -> None: ...

    def leave(self, farewell: str, status: int = 0) -> None: ...


class RawDriver(Driver):
    """A raw driver hands over input as it came, since Textual's key events lose information."""

    _resize: asyncio.TimerHandle | None = None
    _unwritten = ""

    @property
    def _ui_app(self) -> DrivenApp:
        return cast(DrivenApp, self._app)

    def write(self, data: str) -> None:
        if not self._unwritten:
            self._loop.call_soon(self.flush)
        self._unwritten += data

    def flush(self) -> None:
        body, self._unwritten = self._unwritten, ""
        if body:
            self._ui_app.outer.paint(body, at_once=True)

    def close(self) -> None:
        self.stop_application_mode()  # Textual skips that call if it fails while starting

    def _resize_soon(self) -> None:
        if self._resize:
            self._resize.cancel()
        self._resize = self._loop.call_later(_RESIZE_SECONDS, self._resized)

    def _resized(self) -> None:
        self._report_size()
        self._ui_app.redraw()  # a terminal that shrank and grew back has lost cells

    def _report_size(self) -> None:
        with suppress(OSError):
            columns, lines = os.get_terminal_size(OUTPUT)
            size = Size(columns or 80, lines or 24)
            self._app.post_message(events.Resize(size, size))
