"""This module sets the system's clipboard, through whichever of the usual programs fits the desktop."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress

_PROGRAMS = (
    ("WAYLAND_DISPLAY", ["wl-copy"]),
    ("DISPLAY", ["xclip", "-selection", "clipboard"]),
    ("DISPLAY", ["xsel", "--clipboard", "--input"]),
)
# With no UTF-8 locale, as under launchd, they take text for Mac Roman.
PBCOPY, PBPASTE = (["env", "LC_ALL=en_US.UTF-8", name] for name in ("pbcopy", "pbpaste"))


def describe_method() -> str | None:
    """Name what reaches the clipboard here, besides OSC 52."""
    if sys.platform == "win32":
        return None if "SSH_CONNECTION" in os.environ else "the Windows clipboard"
    if command := copy_command():
        return "pbcopy" if command == PBCOPY else command[0]
    return None


def copy_command() -> list[str] | None:
    if sys.platform == "darwin" and "SSH_CONNECTION" not in os.environ:
        return PBCOPY
    return next((argv for needs, argv in _PROGRAMS if os.environ.get(needs) and shutil.which(argv[0])), None)


def copy(text: str) -> None:
    """Set the clipboard. This call blocks briefly, and fails quietly since the caller also sends OSC 52."""
    if sys.platform == "win32":
        from zerotui.platform.windows import clipboard

        if describe_method():
            clipboard.copy(text)
    elif command := copy_command():
        put(command, text.encode(errors="replace"))


def put(command: list[str], data: bytes) -> None:
    with suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(
            command,
            input=data,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # these programs stay behind to serve the selection
            timeout=5,
            check=False,
        )
