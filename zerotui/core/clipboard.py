"""The system clipboard, through whichever of the usual programs fits this session."""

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


def copy_command() -> list[str] | None:
    if sys.platform == "darwin" and "SSH_CONNECTION" not in os.environ:
        return ["pbcopy"]
    return next((argv for needs, argv in _PROGRAMS if os.environ.get(needs) and shutil.which(argv[0])), None)


def copy(text: str) -> None:
    """Blocks briefly. A failure is quiet, since the caller also sends OSC 52."""
    if command := copy_command():
        with suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(
                command,
                input=text.encode(errors="replace"),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # these programs stay behind to serve the selection
                timeout=5,
                check=False,
            )
