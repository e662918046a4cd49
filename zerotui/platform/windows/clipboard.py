"""This module sets Windows' clipboard."""

import re
import sys
import time
from contextlib import suppress

assert sys.platform == "win32"

import pywintypes
import win32clipboard

_TRIES, _RETRY_SECONDS = 10, 0.05  # only one program can have it open


def copy(text: str) -> None:
    for _ in range(_TRIES):
        with suppress(pywintypes.error):
            win32clipboard.OpenClipboard()
            try:
                win32clipboard.EmptyClipboard()  # type: ignore[no-untyped-call]
                with_line_ends = re.sub(r"\r?\n", "\r\n", text)
                win32clipboard.SetClipboardText(with_line_ends, win32clipboard.CF_UNICODETEXT)  # type: ignore[no-untyped-call]
            finally:
                win32clipboard.CloseClipboard()  # type: ignore[no-untyped-call]
            return
        time.sleep(_RETRY_SECONDS)
