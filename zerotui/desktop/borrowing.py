"""Using the system's clipboard for a moment, and putting back what it held."""

import secrets
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from zerotui.core.clipboard import PBCOPY, PBPASTE, put
from zerotui.core.errors import ZerotuiError

_XCLIP = ["xclip", "-selection", "clipboard"]
_SECONDS = 5


def _output(command: list[str]) -> bytes:
    try:
        return subprocess.run(command, capture_output=True, timeout=_SECONDS, check=False).stdout
    except subprocess.TimeoutExpired:
        raise ZerotuiError(
            "The program that holds the clipboard does not answer. Copy something else."
        ) from None


def _commands() -> tuple[list[str], list[str], list[str]]:
    """To read and to write it, and the option for the format that it holds now."""
    if sys.platform == "darwin":
        return PBPASTE, PBCOPY, []
    if sys.platform == "win32":
        raise ZerotuiError("Copying a window's text does not work on Windows. Capture it another way.")
    if not shutil.which("xclip"):
        raise ZerotuiError(
            "Copying a window's text needs xclip, which can restore the clipboard. Install it."
        )
    formats = _output([*_XCLIP, "-o", "-t", "TARGETS"]).decode(errors="replace").split()
    other = [each for each in sorted(formats, key=lambda each: each != "image/png") if "/" in each]
    return [*_XCLIP, "-o"], _XCLIP, ["-t", other[0]] if other and "UTF8_STRING" not in formats else []


@contextmanager
def clipboard() -> Iterator[Callable[[], str]]:
    """Yields a function that gives what has been copied since, if anything."""
    read, write, in_its_format = _commands()
    held, marker = _output([*read, *in_its_format]), secrets.token_hex().encode()
    try:
        put(write, marker)
        yield lambda: _output(read).replace(marker, b"").decode(errors="replace")
    finally:
        put([*write, *in_its_format], held)
