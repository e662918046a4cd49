"""What voice publishes on the bus."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from zerotui.core.events import Event

# While it is "paused" the microphone is open, but ignored for zerotui's own speech.
Microphone = Literal["closed", "muted", "opening", "listening", "hearing", "paused"]


@dataclass(frozen=True)
class VoiceChanged(Event):
    mode: str = "off"
    microphone: Microphone = "closed"
    target: str = ""
    recognizing: bool = False
    partial: str = ""
    speaking: bool = False


@dataclass(frozen=True)
class VoiceLevel(Event):
    public: ClassVar[bool] = False
    level: float  # 0 to 1


@dataclass(frozen=True)
class VoiceHeard(Event):
    text: str
    command: str | None
    target: str
