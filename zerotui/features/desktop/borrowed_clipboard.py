"""This module uses the system's clipboard for a moment, and puts back what it held."""

import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from zerotui.errors import RefusedError, ZerotuiError
from zerotui.platform.clipboard import PBCOPY, PBPASTE, put
from zerotui.text.strings import listing

_XCLIP = ["xclip", "-selection", "clipboard"]
_SECONDS = 5
_SECRET_MARK = "x-kde-passwordManagerHint"  # it keeps a password out of clipboard histories
_WOULD_LOSE = (
    "This window's text can only be copied, and the clipboard would lose {}. "
    "Paste what it holds first, and then use --method clipboard."
)


def _output(command: list[str]) -> bytes:
    try:
        return subprocess.run(command, capture_output=True, timeout=_SECONDS, check=False).stdout
    except subprocess.TimeoutExpired:
        raise ZerotuiError(
            "The program that holds the clipboard does not answer. Copy something else."
        ) from None


def _commands(*, may_lose: bool) -> tuple[list[str], list[str], list[str]]:
    """Return the commands that read and write the clipboard, and the option for its present format."""
    if sys.platform == "darwin":
        if not may_lose:  # pbpaste sees only text
            raise RefusedError(_WOULD_LOSE.format("anything but plain text"))
        return PBPASTE, PBCOPY, []
    if sys.platform == "win32":
        raise ZerotuiError("Copying a window's text does not work on Windows. Capture it another way.")
    if not shutil.which("xclip"):
        raise ZerotuiError(
            "Copying a window's text needs xclip, which can restore the clipboard. Install it."
        )
    formats = _output([*_XCLIP, "-o", "-t", "TARGETS"]).decode(errors="replace").split()
    other = [each for each in sorted(formats, key=lambda each: each != "image/png") if "/" in each]
    kept = other[:1] if "UTF8_STRING" not in formats else []
    is_picture = any(each.startswith("image/") for each in kept)  # then other pictures are copies of it
    same = ("text/plain", "image/") if is_picture else ("text/plain",)
    lost = [each for each in other if each not in kept and not each.startswith(same)]
    lost += [each for each in formats if each == _SECRET_MARK]
    if lost and not may_lose:
        raise RefusedError(_WOULD_LOSE.format(listing(lost)))
    return [*_XCLIP, "-o"], _XCLIP, ["-t", *kept] if kept else []


@contextmanager
def borrow(*, may_lose: bool) -> Iterator[Callable[[], str]]:
    """Borrow the clipboard, and yield a function that gives what has been copied since, if anything.

    Only one format can be put back. Unless ``may_lose``, a clipboard that holds more is refused.
    """
    read, write, in_its_format = _commands(may_lose=may_lose)
    held = _output([*read, *in_its_format])
    marker = secrets.token_hex().encode()
    try:
        put(write, marker)
        # xclip returns before it owns the clipboard, and a late marker would replace what has been copied.
        deadline = time.monotonic() + _SECONDS
        while _output(read) != marker and time.monotonic() < deadline:
            time.sleep(0.01)
        yield lambda: _output(read).replace(marker, b"").decode(errors="replace")
    finally:
        put([*write, *in_its_format], held)
