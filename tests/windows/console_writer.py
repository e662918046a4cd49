"""Puts each batch of records into this process's console, and reports what the driver reads of it."""

import ctypes
import json
import msvcrt
import os
import sys
from ctypes import wintypes

from textual.drivers import win32

from zerotui.ui.outer_terminal.windows_console import WindowsConsole

kernel = ctypes.WinDLL("kernel32")


def record(unit=0, is_down=False, key=0, held=0, repeats=1, resize=False):
    made = win32.INPUT_RECORD(4 if resize else 1)
    made.Event.KeyEvent = win32.KEY_EVENT_RECORD(is_down, repeats, key, 0, win32.uChar(), held)
    made.Event.KeyEvent.uChar.UnicodeChar = chr(unit)
    return made


def mode():
    found = wintypes.DWORD()
    assert kernel.GetConsoleMode(keyboard, ctypes.byref(found))
    return found.value


for descriptor, name in enumerate(("CONIN$", "CONOUT$")):
    os.dup2(os.open(name, os.O_RDWR), descriptor)
keyboard = wintypes.HANDLE(msvcrt.get_osfhandle(0))
console, modes, reads = WindowsConsole(), [mode()], []
console.make_raw()
modes.append(mode())
kernel.FlushConsoleInputBuffer(keyboard)
for batch in json.loads(sys.argv[1]):
    records = (win32.INPUT_RECORD * len(batch))(*(record(**each) for each in batch))
    assert kernel.WriteConsoleInputW(keyboard, records, len(batch), ctypes.byref(wintypes.DWORD()))
    data, has_resized = console.read()
    reads.append((data.decode(), has_resized))
console.stop_reading()
after_stopping = console.read()
console.restore()
json.dump({"reads": reads, "modes": [*modes, mode()], "after_stopping": after_stopping}, sys.stderr)
