"""This module tells a server that is busy with a long call from one that has stopped answering.

A client that hears nothing for a while sends an empty line on a second connection, which a working server
of any version answers at once. Every CLI call imports this module, so it loads nothing until then.
"""

import time

from zerotui.platform import server_address
from zerotui.platform.server_address import Connection, is_suspended, unresponsive

TICK_SECONDS = 1.0
# Silence is counted in ticks, so that time in which the client itself was suspended does not count.
_TICKS_BETWEEN_PROBES = 4
_SHORT_TICKS = 2  # without an answer, for a server that is suspended or a caller whose time is up
_LONG_TICKS = 30
_SEND_BYTES = 1 << 20
NEVER = float("inf")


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
        self._connection = server_address.connect()
        self._unanswered = 0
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
    probe = probe or Probe()
    waited = 0.0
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
