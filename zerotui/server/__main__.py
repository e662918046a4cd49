"""This program becomes a home's one server. A running keeper starts it by this module's name.

Standard error stays open, for the starter to read, until it listens.
"""

import gc
import os
import sys
import time
from contextlib import suppress

from zerotui.errors import ZerotuiError
from zerotui.platform import client_traits, process_marks, process_traits, server_address
from zerotui.platform.paths import Paths

if sys.platform == "win32":
    from zerotui.server import windows_start as system
else:
    from zerotui.server import posix_start as system

_LOCK_SECONDS = 30


def _take_lock(paths: Paths) -> bool:
    """Take the lock, or return False if a rival serves. One that is starting or stopping is waited for."""
    lock = os.open(paths.lock, os.O_RDWR | os.O_CREAT, 0o600)  # held until the process ends
    deadline = time.monotonic() + _LOCK_SECONDS
    while time.monotonic() < deadline:
        if system.try_lock(lock):
            with suppress(OSError):  # a full disk
                os.lseek(lock, 0, os.SEEK_SET)
                os.write(lock, b"%-10d\n" % os.getpid())
            return True
        if rival := server_address.connect():
            rival.close()
            return False
        time.sleep(0.02)
    holder = paths.lock.read_text().strip()
    raise ZerotuiError(f"Process {holder} holds {paths.lock} but does not answer. End it and try again.")


def main() -> None:
    system.detach()
    os.environ.pop(process_marks.VARIABLE, None)  # an agent's call may have started it
    environment = process_traits.Environment(
        os.environ, process_traits.of_process(os.getpid(), client_traits.statement())
    )
    if sys.platform != "win32":
        system.settle()
    paths = Paths.from_environment()

    def ready(faults: list[str]) -> None:
        with suppress(OSError):
            os.write(sys.stderr.fileno(), os.fsencode("".join(f"zerotui: {fault}\n" for fault in faults)))
        system.release_starter(paths.log)

    try:
        paths.create()
        if _take_lock(paths):
            gc.disable()  # until it serves: what is loaded now all stays
            import trio

            from zerotui.server.lifecycle import serve

            trio.run(serve, paths, environment, ready)
    except* ZerotuiError as failures:
        sys.exit(str(failures.exceptions[0]))


main()
