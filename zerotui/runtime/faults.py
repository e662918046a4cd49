"""A fault is something that has gone wrong in the server while the rest runs on."""

import errno
import logging
import time
from collections import deque
from pathlib import Path

from zerotui.runtime.bus import Bus
from zerotui.runtime.schema import FaultFound

log = logging.getLogger(__name__)

_MAX_UNSEEN = 5
_DISK = "the disk"
_HEALED_SECONDS = 6.0


class Faults:
    """This service tells people of each fault once, and remembers those that last or went unseen."""

    def __init__(self, bus: Bus) -> None:
        self.unseen: deque[str] = deque(maxlen=_MAX_UNSEEN)  # past events that no UI has shown
        self._standing: dict[str, str] = {}
        self._bus = bus
        self._write_failed_at = 0.0

    def current(self) -> list[str]:
        return [*self._standing.values(), *self.unseen]

    def tell(self, message: str, cause: BaseException | None = None) -> None:
        """Report a fault that is over."""
        self.unseen.append(message)
        self._announce(message, cause)

    def begin(self, subject: str, message: str, cause: BaseException | None = None) -> None:
        """Report a fault that lasts until :meth:`end`. Every UI that attaches meanwhile shows it."""
        if subject not in self._standing:
            self._standing[subject] = message
            self._announce(message, cause)

    def cannot_write(self, folder: Path, error: OSError | None = None) -> None:
        """Report a failed write, in one message for all that a full disk stops. No error means it is full."""
        is_full = error is None or error.errno in (errno.ENOSPC, errno.EDQUOT)
        cause = "the disk is full. Make room" if is_full else f"{error and error.strerror}. Check the folder"
        consequence = "Everything runs on, but a crash or reboot would lose screens and recent changes."
        self._write_failed_at = time.monotonic()
        self.begin(_DISK, f"Cannot write in {folder}: {cause}. {consequence}")

    def can_write(self) -> bool:
        """Return whether that fault is over. On a disk that is nearly full, writes work now and then."""
        if time.monotonic() > self._write_failed_at + _HEALED_SECONDS:
            self.end(_DISK)
        return _DISK not in self._standing

    def end(self, subject: str) -> None:
        if self._standing.pop(subject, None):
            log.info("Working again: %s", subject)

    def _announce(self, message: str, cause: BaseException | None) -> None:
        log.error("%s", message, exc_info=cause)
        self._bus.publish(FaultFound(message))
