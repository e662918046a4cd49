"""ssh runs ``zerotui host serve`` for another host, and it joins its standard streams to the server."""

import os
import subprocess
import sys
import threading
from contextlib import suppress

from zerotui import __version__
from zerotui.errors import UsageError
from zerotui.platform.server_address import LINK_MARK, PROTOCOL
from zerotui.protocol import client, wire

_LOGIN_SECONDS = 5
_CHUNK = 1 << 16


def _login_path() -> list[str]:
    """Return a login's PATH. ssh gives a command a bare one, which lacks the agent CLIs."""
    if sys.platform != "win32" and (shell := os.environ.get("SHELL")):
        with suppress(OSError, subprocess.TimeoutExpired):
            printed = subprocess.run(
                [shell, "-l", "-i", "-c", "env"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
                timeout=_LOGIN_SECONDS,
                check=False,
            ).stdout
            found = [line for line in printed.splitlines() if line.startswith(b"PATH=")]
            return os.fsdecode(found[-1][5:]).split(os.pathsep) if found else []
    return []


def serve() -> int:
    if sys.stdin.isatty():
        raise UsageError("`zerotui host serve` is for another zerotui to run. See `zerotui host add --help`.")
    folders = [*_login_path(), *os.environ.get("PATH", os.defpath).split(os.pathsep)]
    os.environ["PATH"] = os.pathsep.join(dict.fromkeys(folders))
    with suppress(OSError):
        os.chdir(os.path.expanduser("~"))  # other hosts' relative paths start here
    connection = client.connect_or_start()
    output = sys.stdout.buffer

    def pass_on_input() -> None:
        with suppress(OSError):
            while data := os.read(0, _CHUNK):
                connection.sendall(data)
        os._exit(0)

    with suppress(OSError):
        connection.sendall(wire.encode(wire.hello()))
        threading.Thread(target=pass_on_input, daemon=True).start()
        data = f"\n{LINK_MARK} {PROTOCOL} {__version__}\n".encode()
        while data:
            output.write(data)
            output.flush()
            data = connection.recv(_CHUNK)
    os._exit(0)
