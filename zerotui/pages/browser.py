"""This opens an address in the browser of whoever asked, and not in the server's."""

import subprocess
import sys
import threading
from collections.abc import Mapping

from zerotui.platform.subprocesses import OWN_SESSION

_OPEN = "import sys, webbrowser; sys.exit(not webbrowser.open(input()))"
_FAILURE_SECONDS = 2.0  # one that still runs by then is the browser itself


def _is_remote(environment: Mapping[str, str]) -> bool:
    return any(environment.get(name) for name in ("SSH_CONNECTION", "SSH_TTY"))


def show(url: str, environment: Mapping[str, str]) -> bool:
    """Open the address, and return whether a browser has opened. This call blocks briefly."""
    has_display = any(map(environment.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    has_screen = sys.platform in ("darwin", "win32") or has_display
    if not (environment.get("BROWSER") or (has_screen and not _is_remote(environment))):
        return False
    try:
        process = subprocess.Popen(
            [sys.executable, "-I", "-c", _OPEN],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={name: value for name, value in environment.items() if name != "TERM"},  # or it tries lynx
            **OWN_SESSION,
        )
    except OSError:
        return False
    waiting = threading.Thread(target=process.communicate, args=(url.encode(),), daemon=True)
    waiting.start()
    waiting.join(_FAILURE_SECONDS)
    return not process.returncode


def advice(port: int, environment: Mapping[str, str]) -> str:
    """Return what to tell a person when no browser has opened."""
    if _is_remote(environment):
        forward = f"ssh -N -L {port}:127.0.0.1:{port} HOST"
        return f"Over SSH, run `{forward}` on the machine you sit at, and open the address there."
    return "No browser was opened. Open the address in one on this machine."
