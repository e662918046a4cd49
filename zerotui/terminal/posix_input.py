"""This looks at the input that waits in a POSIX terminal, from the program's side."""

import ctypes
import os
import select
import sys
from contextlib import suppress

from zerotui.terminal.pty import READ_SIZE

assert sys.platform != "win32"

import termios  # noqa: E402

_ptsname = ctypes.CDLL(None, use_errno=True).ptsname  # `os` has it only from Python 3.13
_ptsname.restype = ctypes.c_char_p


class PosixInput:
    """This is a POSIX terminal's input queue. The terminal cannot hang up while it is open.

    So close it soon.
    """

    def __init__(self, master: int) -> None:
        if (path := _ptsname(master)) is None:
            number = ctypes.get_errno()
            raise OSError(number, os.strerror(number))
        self._descriptor = os.open(path, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)

    def has_unread(self) -> bool:
        # Unlike FIONREAD, this also sees what the kernel has taken and not yet passed on.
        poller = select.poll()
        poller.register(self._descriptor, select.POLLIN)
        return any(events == select.POLLIN for _, events in poller.poll(0))

    def take_back(self) -> bytes:
        taken = bytearray()
        with suppress(OSError):
            while part := os.read(self._descriptor, READ_SIZE):
                taken += part
        with suppress(termios.error):  # a line that has no end yet cannot be read
            termios.tcflush(self._descriptor, termios.TCIFLUSH)
        return bytes(taken)

    def close(self) -> None:
        os.close(self._descriptor)
