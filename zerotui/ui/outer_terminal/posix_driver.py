"""This module drives a POSIX terminal."""

import os
import select
import signal
import sys
from contextlib import suppress
from typing import Any

from zerotui.ui.outer_terminal.raw_driver import INPUT, OUTPUT, RawDriver

assert sys.platform != "win32"

import termios  # noqa: E402
import tty  # noqa: E402

_ENDING = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)


class PosixDriver(RawDriver):
    """The POSIX driver reads and writes on the event loop, with no threads and no polling."""

    _saved_modes: list[Any] | None = None

    def _write_through(self, text: str) -> None:
        data = memoryview(text.encode(errors="replace"))
        while data:
            try:
                data = data[os.write(OUTPUT, data) :]
            except BlockingIOError:
                select.select([], [OUTPUT], [])
            except OSError:
                return  # the terminal has gone, as reading will find

    def start_application_mode(self) -> None:
        for number in _ENDING:
            self._loop.add_signal_handler(number, self._ui_app.leave, "detached", 128 + number)
        self._loop.add_signal_handler(signal.SIGWINCH, self._resize_soon)
        self._loop.add_signal_handler(signal.SIGTSTP, self._suspend)
        self._saved_modes = termios.tcgetattr(INPUT)
        tty.setraw(INPUT, termios.TCSANOW)  # keeps what was typed ahead
        self._ui_app.outer.enter(self._write_through)
        self._loop.add_reader(INPUT, self._read)
        self._report_size()

    def disable_input(self) -> None:
        self._loop.remove_reader(INPUT)

    def stop_application_mode(self) -> None:
        self.disable_input()
        self._ui_app.outer.leave()
        if self._saved_modes:
            with suppress(termios.error):
                termios.tcsetattr(INPUT, termios.TCSAFLUSH, self._saved_modes)  # drops late mouse reports
            self._saved_modes = None

    def _suspend(self) -> None:
        self.stop_application_mode()
        os.kill(os.getpid(), signal.SIGSTOP)
        self.start_application_mode()
        self._ui_app.redraw()

    def _read(self) -> None:
        try:
            data = os.read(INPUT, 1 << 16)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if data:
            self._ui_app.receive_input(data)
        else:
            self.disable_input()
            self._ui_app.leave("detached", 128 + signal.SIGHUP)
