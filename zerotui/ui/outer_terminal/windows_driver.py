"""This module drives a Windows console."""

import contextvars
import signal
import sys
import threading
from contextlib import suppress

assert sys.platform == "win32"

from zerotui.ui.outer_terminal.raw_driver import RawDriver
from zerotui.ui.outer_terminal.windows_console import ConsoleInput, WindowsConsole

_HUNG_UP = 129


class WindowsDriver(RawDriver):
    """The Windows driver reads the console in a thread, since asyncio cannot wait for one."""

    _console: WindowsConsole | None = None
    _reader: threading.Thread | None = None
    _context: contextvars.Context | None = None  # Textual finds the running app there

    def start_application_mode(self) -> None:
        self._context = contextvars.copy_context()
        for number in (signal.SIGINT, signal.SIGBREAK, signal.SIGTERM):
            signal.signal(number, lambda received, _: self._leave_soon(128 + received))
        self._console = console = WindowsConsole()
        console.make_raw()
        self._ui_app.outer.enter(_write_through)
        self._reader = threading.Thread(target=self._read, args=(console,), daemon=True)
        self._reader.start()
        self._report_size()

    def disable_input(self) -> None:
        if self._console and self._reader:
            self._console.stop_reading()
            self._reader.join()
            self._reader = None

    def stop_application_mode(self) -> None:
        self.disable_input()
        self._ui_app.outer.leave()
        if self._console:
            self._console.restore()
            self._console = None

    def _leave_soon(self, status: int) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._ui_app.leave, "detached", status, context=self._context)

    def _read(self, console: WindowsConsole) -> None:
        try:
            while arrived := console.read():
                self._loop.call_soon_threadsafe(self._take, arrived, context=self._context)
        except OSError:
            self._leave_soon(_HUNG_UP)

    def _take(self, arrived: ConsoleInput) -> None:
        if arrived.has_resized:
            self._resize_soon()
        if arrived.data and self._reader:
            self._ui_app.receive_input(arrived.data)


def _write_through(text: str) -> None:
    """Write by Python's own stream, which gives a console Unicode whatever the code page."""
    assert sys.__stdout__
    with suppress(OSError):  # the console has gone, as reading will find
        sys.__stdout__.buffer.write(text.encode(errors="replace"))
        sys.__stdout__.buffer.flush()
