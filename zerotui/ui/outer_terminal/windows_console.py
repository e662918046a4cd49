"""This module makes the Windows console that the UI runs in act as a terminal."""

import codecs
import ctypes
import sys
from collections.abc import Iterable
from ctypes import wintypes
from typing import Any, NamedTuple

assert sys.platform == "win32"

import _winapi
import msvcrt

from textual.drivers import win32

from zerotui.ui.outer_terminal.raw_driver import INPUT, OUTPUT

# Extended flags without quick edit let the mouse through. Ctrl+C is a key, as input is not "processed".
_RAW_INPUT = win32.ENABLE_VIRTUAL_TERMINAL_INPUT | win32.ENABLE_WINDOW_INPUT | win32.ENABLE_EXTENDED_FLAGS
_RAW_OUTPUT = (
    win32.ENABLE_PROCESSED_OUTPUT
    | win32.ENABLE_VIRTUAL_TERMINAL_PROCESSING
    | win32.DISABLE_NEWLINE_AUTO_RETURN
)
_KEY, _RESIZE = 1, 4
_ALT_KEY, _NUL_KEYS = 0x12, (ord(" "), ord("2"))
_ALT_HELD, _CTRL_HELD = 0x1 | 0x2, 0x4 | 0x8
_MAX_RECORDS = 4096

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)


class ConsoleInput(NamedTuple):
    """This is what one read of the console has found."""

    data: bytes
    has_resized: bool


class WindowsConsole:
    """The Windows console offers raw modes, and input as UTF-8."""

    def __init__(self) -> None:
        self._input, self._output = (wintypes.HANDLE(msvcrt.get_osfhandle(each)) for each in (INPUT, OUTPUT))
        self._saved = [(handle, _mode_of(handle)) for handle in (self._input, self._output)]
        self._stopping = _kernel.CreateEventW(None, True, False, None)
        self._records = (win32.INPUT_RECORD * _MAX_RECORDS)()
        self._decode = codecs.getincrementaldecoder("utf-16-le")("replace").decode

    def make_raw(self) -> None:
        _kernel.SetConsoleMode(self._input, _RAW_INPUT)
        _kernel.SetConsoleMode(self._output, self._saved[1][1] | _RAW_OUTPUT)

    def restore(self) -> None:
        _kernel.FlushConsoleInputBuffer(self._input)  # late mouse reports
        for handle, mode in self._saved:
            _kernel.SetConsoleMode(handle, mode)

    def stop_reading(self) -> None:
        _kernel.SetEvent(wintypes.HANDLE(self._stopping))

    def read(self) -> ConsoleInput | None:
        """Block until there is input, or return None once stopped. A console that has gone raises."""
        handles = [self._stopping, self._input.value or 0]
        if not _winapi.WaitForMultipleObjects(handles, False, _winapi.INFINITE):
            return None
        count = wintypes.DWORD()
        if not _kernel.ReadConsoleInputW(self._input, self._records, _MAX_RECORDS, ctypes.byref(count)):
            raise ctypes.WinError(ctypes.get_last_error())
        records = self._records[: count.value]
        halves = _text_of(record.Event.KeyEvent for record in records if record.EventType == _KEY)
        text = self._decode(halves.encode("utf-16-le", "surrogatepass"))  # a pair may span two reads
        return ConsoleInput(text.encode(), any(record.EventType == _RESIZE for record in records))


def _mode_of(handle: wintypes.HANDLE) -> int:
    mode = wintypes.DWORD()
    _kernel.GetConsoleMode(handle, ctypes.byref(mode))
    return mode.value


def _text_of(keys: Iterable[Any]) -> str:
    """Join key events' characters. The console has turned keys and the mouse into escape sequences."""
    parts = []
    for key in keys:
        character, code, held = key.uChar.UnicodeChar, key.wVirtualKeyCode, key.dwControlKeyState
        if character == "\0":  # as for Shift alone, and also for Ctrl+Space
            is_typed = key.bKeyDown and (not code or (code in _NUL_KEYS and held & _CTRL_HELD))
        else:
            is_typed = key.bKeyDown or code == _ALT_KEY  # Alt with a number gives its character on release
        # Wine reads the ESC of a sequence that it does not know as Alt. Alt with Ctrl is AltGr.
        if key.bKeyDown and code and held & _ALT_HELD and not held & _CTRL_HELD:
            character = "\x1b" + character
        if is_typed:
            parts.append(character * max(key.wRepeatCount, 1))
    return "".join(parts)
