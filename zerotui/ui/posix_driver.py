"""A Textual driver that hands over raw input, since Textual's own key events lose information.

It reads and writes on the event loop, with no threads and no polling.
"""

import asyncio
import os
import select
import signal
import sys
from contextlib import suppress
from typing import Any, Protocol, cast

from textual import events
from textual.driver import Driver
from textual.geometry import Size

from zerotui.ui.outer import Outer

assert sys.platform != "win32"

import termios  # noqa: E402
import tty  # noqa: E402

_INPUT, _OUTPUT = 0, 1
_RESIZE_SECONDS = 0.04  # a window being dragged reports every step
_ENDING = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)


class Host(Protocol):
    """What the driver needs of the app."""

    outer: Outer

    def receive_input(self, data: bytes) -> None: ...

    def redraw(self) -> None: ...

    def leave(self, farewell: str, status: int = 0) -> None: ...


class PosixDriver(Driver):
    _saved_modes: list[Any] | None = None
    _resize: asyncio.TimerHandle | None = None
    _unwritten = ""

    @property
    def _host(self) -> Host:
        return cast(Host, self._app)

    def write(self, data: str) -> None:
        if not self._unwritten:
            self._loop.call_soon(self.flush)
        self._unwritten += data

    def flush(self) -> None:
        body, self._unwritten = self._unwritten, ""
        if body:
            self._host.outer.paint(body, at_once=True)

    def _write_through(self, text: str) -> None:
        data = memoryview(text.encode(errors="replace"))
        while data:
            try:
                data = data[os.write(_OUTPUT, data) :]
            except BlockingIOError:
                select.select([], [_OUTPUT], [])
            except OSError:
                return  # the terminal has gone, as reading will find

    def start_application_mode(self) -> None:
        for number in _ENDING:
            self._loop.add_signal_handler(number, self._host.leave, "detached", 128 + number)
        self._loop.add_signal_handler(signal.SIGWINCH, self._resize_soon)
        self._loop.add_signal_handler(signal.SIGTSTP, self._suspend)
        self._saved_modes = termios.tcgetattr(_INPUT)
        tty.setraw(_INPUT, termios.TCSANOW)  # keeps what was typed ahead
        self._host.outer.enter(self._write_through)
        self._loop.add_reader(_INPUT, self._read)
        self._report_size()

    def disable_input(self) -> None:
        self._loop.remove_reader(_INPUT)

    def stop_application_mode(self) -> None:
        self.disable_input()
        self._host.outer.leave()
        if self._saved_modes:
            with suppress(termios.error):
                termios.tcsetattr(_INPUT, termios.TCSAFLUSH, self._saved_modes)  # drops late mouse reports
            self._saved_modes = None

    def close(self) -> None:
        self.stop_application_mode()  # Textual skips that call if it fails while starting

    def _suspend(self) -> None:
        self.stop_application_mode()
        os.kill(os.getpid(), signal.SIGSTOP)
        self.start_application_mode()
        self._host.redraw()

    def _read(self) -> None:
        try:
            data = os.read(_INPUT, 1 << 16)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if data:
            self._host.receive_input(data)
        else:
            self.disable_input()
            self._host.leave("detached", 128 + signal.SIGHUP)

    def _resize_soon(self) -> None:
        if self._resize:
            self._resize.cancel()
        self._resize = self._loop.call_later(_RESIZE_SECONDS, self._resized)

    def _resized(self) -> None:
        self._report_size()
        self._host.redraw()  # a terminal that shrank and grew back has lost cells

    def _report_size(self) -> None:
        with suppress(OSError):
            columns, lines = os.get_terminal_size(_OUTPUT)
            size = Size(columns or 80, lines or 24)
            self._app.post_message(events.Resize(size, size))
