"""This module chooses the desktop editor."""

import os
import shlex
import shutil
from collections.abc import Mapping

from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.desktop import display_server

# With what keeps each from handing the file to a window that the person already has open.
_KNOWN = {"mousepad": ["--disable-server"], "gedit": ["--standalone"]}


def command(given: str, environment: Mapping[str, str]) -> list[str]:
    """Return the editor's command. This call blocks.

    It has the program's whole path, so that a plan shows what it will run.
    """
    if display_server.kind_of(environment) != "x11":
        raise ZerotuiError("The editor workflow needs X11, where it can tell when you step in.")
    try:
        words = shlex.split(given)
    except ValueError as error:
        raise UsageError(f"--editor is not a command: {error}.") from None
    for name in words[:1] or _KNOWN:
        if program := shutil.which(name, path=environment.get("PATH")):
            return [program, *(words[1:] or _KNOWN.get(os.path.basename(name), []))]
    raise ZerotuiError(
        f"{words[0] if words else 'A desktop editor'} was not found. "
        f"Install one of {', '.join(_KNOWN)}, or name yours with --editor."
    )
