"""On Windows the server detaches and takes its lock in this way."""

import ctypes
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

assert sys.platform == "win32"

import msvcrt

from zerotui.platform.windows.shared_files import open_to_append
from zerotui.protocol.client import SERVER_COMMAND

_DETACHED = "--detached"
_READY = b"\0"  # the pipe does not close, since a virtual environment's launcher holds it too
_LOCKED_BYTE = 1 << 10  # past the holder's pid, since nobody else can read a locked byte


def detach() -> None:
    """Start the server, pass on what it says, and exit, since there is no fork."""
    if _DETACHED in sys.argv:
        # Panes would inherit a starter's choice to ignore Ctrl+C.
        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
        return
    try:
        server = _start(subprocess.CREATE_BREAKAWAY_FROM_JOB)  # or it would end with an SSH login
    except PermissionError:
        server = _start(0)
    while server.stderr and (data := os.read(server.stderr.fileno(), 4096)):
        said, is_ready, _ = data.partition(_READY)
        sys.stderr.buffer.write(said)
        if is_ready:
            break
    sys.stderr.flush()
    os._exit(0)


def _start(flags: int) -> "subprocess.Popen[bytes]":
    # It gets a hidden console, which its workers and git share. With none, each would open a window.
    return subprocess.Popen(
        [*SERVER_COMMAND, _DETACHED],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        creationflags=flags | subprocess.CREATE_NO_WINDOW,
    )


def try_lock(descriptor: int) -> bool:
    os.lseek(descriptor, _LOCKED_BYTE, os.SEEK_SET)
    with suppress(OSError):  # Wine gives no error number
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        return True
    return False


def release_starter(log: Path) -> None:
    with suppress(OSError):
        os.write(sys.stderr.fileno(), _READY)
    try:
        descriptor = open_to_append(log)  # so that the log can still be rotated
    except OSError:
        descriptor = os.open(os.devnull, os.O_WRONLY)
    os.dup2(descriptor, sys.stderr.fileno())
    os.close(descriptor)
