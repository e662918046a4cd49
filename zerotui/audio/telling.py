"""Telling the person about the audio devices, and about what has gone wrong with them."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from zerotui.core.bus import Bus
from zerotui.core.callers import Caller
from zerotui.core.errors import ZerotuiError, from_status
from zerotui.core.events import Event

log = logging.getLogger(__name__)

MUTED = "The microphone is muted. Run `zerotui voice unmute`."
_OVER_SSH = "Over SSH, the microphone and speakers are the server's, not those of the machine you sit at."


@dataclass(frozen=True)
class AudioFailed(Event):
    message: str


class Trouble:
    """One part's latest failure. It is told once, however often it recurs."""

    def __init__(self, bus: Bus) -> None:
        self.message = ""
        self._bus = bus

    def tell(self, message: str, *, is_known: bool = False) -> None:
        """``is_known`` means that a caller gets it as an error."""
        if message != self.message:
            self.message = message
            log.warning("%s", message)
            if not is_known:
                self._bus.publish(AudioFailed(message))

    def clear(self) -> None:
        self.message = ""


@contextmanager
def whose_devices(caller: Caller, tell: Callable[[str], None]) -> Iterator[str]:
    """Give a caller over SSH one note on that: as progress, or as part of the error."""
    note = _OVER_SSH * any(caller.environment.get(name) for name in ("SSH_CONNECTION", "SSH_TTY"))
    try:
        yield note
    except ZerotuiError as error:
        raise from_status(error.status, f"{error} {note}".strip()) from None
    if note:
        tell(note)
