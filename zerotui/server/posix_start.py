"""On POSIX the server detaches and takes its lock in this way."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from zerotui.platform import process_marks

assert sys.platform != "win32"

import fcntl
import resource

_DETACHED = "--detached"
_OPEN_FILES = 2048  # enough for every pane, journal and connection; macOS starts at 256


def detach() -> None:
    if _DETACHED not in sys.argv:
        if os.fork():  # so that the server is no child of whoever happened to start it
            os._exit(0)
        # Its frameworks, which watch files and find proxies, crash in a mere fork.
        if sys.platform == "darwin":
            os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:], _DETACHED])


def settle() -> None:
    """Undo what the server should not inherit from whoever happened to start it."""
    os.umask(os.umask(0o077) & 0o077 | 0o022)  # the user can use all that it makes, and nobody else can write
    process_marks.put(os.getpid(), None)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        if 0 <= soft < _OPEN_FILES:
            raised = _OPEN_FILES if hard < 0 else min(_OPEN_FILES, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))


def try_lock(descriptor: int) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def release_starter(log: Path) -> None:
    with open(log if os.access(log, os.W_OK) else os.devnull, "ab") as file:
        os.dup2(file.fileno(), sys.stderr.fileno())
