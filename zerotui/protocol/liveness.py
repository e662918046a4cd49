"""This module tells a server that is busy with a long call from one that has stopped answering.

A client that hears nothing for a while sends an empty line on a second connection, which a working server
of any version answers at once. Every CLI call imports this module, so it loads nothing until then.
"""

import os
import sys
import time

from zerotui.errors import TimedOutError
from zerotui.platform import server_address
from zerotui.platform.server_address import Connection

TICK_SECONDS = 1.0
# Silence is counted in ticks, so that time in which the client itself was suspended does not count.
_TICKS_BETWEEN_PROBES = 4
_SHORT_TICKS = 2  # without an answer, for a server that is suspended or a caller whose time is up
_LONG_TICKS = 30
_SEND_BYTES = 1 << 20
NEVER = float("inf")


class UnresponsiveError(TimedOutError):
    """The server is running, and does not answer."""


class Probe:
    """A probe checks on a silent server, and never blocks.

    A caller with a ``timeout`` gives up soon after it.
    """

    def __init__(self, timeout: float | None = None) -> None:
        self._deadline = NEVER if timeout is None else time.monotonic() + timeout
        self._connection: Connection | None = None
        self._unanswered = self._rest = 0

    @property
    def is_answered(self) -> bool:
        return self._connection is None and self._rest > 0

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def tick(self) -> None:
        """Count one more ``TICK_SECONDS`` of silence. Raises ``UnresponsiveError``."""
        is_late = time.monotonic() >= self._deadline
        if self._connection is None:
            self._rest -= 1
            if self._rest < 0 or is_late:
                self._ask()
        elif _has_answer(self._connection):
            self.close()
            self._rest = _TICKS_BETWEEN_PROBES
        else:
            self._unanswered += 1
            if self._unanswered >= _SHORT_TICKS and (
                is_late or self._unanswered >= _LONG_TICKS or is_suspended()
            ):
                raise unresponsive()

    def _ask(self) -> None:
        self._connection, self._unanswered = server_address.connect(), 0
        if self._connection:
            try:
                self._connection.sendall(b"\n")
                self._connection.settimeout(0)
            except OSError:
                self.close()
        elif is_suspended():  # as it was shutting down
            raise unresponsive()


def _has_answer(connection: Connection) -> bool:
    try:
        connection.recv(1)
    except (BlockingIOError, TimeoutError):
        return False
    except OSError:
        pass  # it has gone, which the caller's own connection will show
    return True


def send(connection: Connection, data: bytes) -> None:
    connection.settimeout(_LONG_TICKS * TICK_SECONDS)
    try:
        for start in range(0, len(data), _SEND_BYTES):
            connection.sendall(data[start : start + _SEND_BYTES])
    except TimeoutError:
        raise unresponsive() from None


def receive(connection: Connection, probe: Probe | None = None, *, patience: float = NEVER) -> bytes:
    """Wait for the server's next bytes for as long as it works, or for at most ``patience`` seconds."""
    probe, waited = probe or Probe(), 0.0
    connection.settimeout(TICK_SECONDS)
    try:
        while waited < patience:
            try:
                return connection.recv(1 << 20)
            except TimeoutError:
                waited += TICK_SECONDS
            probe.tick()
    finally:
        probe.close()
    raise unresponsive()


def _server_process() -> tuple[int, bool] | None:
    """Return the id in the lock file, if that is a server's, and whether it is suspended."""
    import psutil

    try:
        with open(os.path.join(server_address.run_folder(), server_address.LOCK_NAME)) as lock:
            process = psutil.Process(int(lock.read()))
        is_stopped = process.status() in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
        return (process.pid, is_stopped) if "zerotui.server" in process.cmdline() else None
    except (OSError, ValueError, psutil.Error):
        return None


def is_suspended() -> bool:
    found = _server_process()
    return found is not None and found[1]


def unresponsive() -> UnresponsiveError:
    """Make the error for a silent server, with the cause and remedy as far as they can be seen."""
    match _server_process():
        case (pid, True) if sys.platform != "win32":
            advice = f"Its process, {pid}, is suspended (stopped). Resume it with `kill -CONT {pid}`."
        case (pid, _) if sys.platform != "win32":
            advice = (
                f"Its process, {pid}, is busy or stuck. Try again, or replace it with `kill -9 {pid}`, "
                "which ends no program."
            )
        case _:
            advice = "It is busy or stuck. Try again, or end its process."
    return UnresponsiveError(
        f"The server is not answering. {advice} A request that it had already begun may still take effect."
    )
