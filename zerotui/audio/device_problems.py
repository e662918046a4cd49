"""This module tells the person whose audio devices are in use, and what has gone wrong with them."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from zerotui.audio.schema import AudioFailed
from zerotui.errors import ZerotuiError, from_status
from zerotui.runtime.bus import Bus
from zerotui.runtime.callers import Caller

log = logging.getLogger(__name__)

MUTED = "The microphone is muted. Run `zerotui voice unmute`."
_OVER_SSH = "Over SSH, the microphone and speakers are the server's, not those of the machine you sit at."


class ProblemReporter:
    """A problem reporter keeps one part's latest failure, and tells it once however often it recurs."""

    def __init__(self, bus: Bus) -> None:
        self.message = ""
        self._bus = bus

    def tell(self, message: str, *, is_known: bool = False) -> None:
        """Log a new failure and publish it, unless ``is_known`` says that a caller gets it as an error."""
        if message != self.message:
            self.message = message
            log.warning("%s", message)
            if not is_known:
                self._bus.publish(AudioFailed(message))

    def clear(self) -> None:
        self.message = ""


@contextmanager
def ssh_device_note(caller: Caller, tell: Callable[[str], None]) -> Iterator[str]:
    """Tell a caller over SSH, once, that the devices are the server's: as progress, or in the error."""
    note = _OVER_SSH if any(map(caller.environment.get, ("SSH_CONNECTION", "SSH_TTY"))) else ""
    try:
        yield note
    except ZerotuiError as error:
        raise from_status(error.status, f"{error} {note}".strip()) from None
    if note:
        tell(note)
