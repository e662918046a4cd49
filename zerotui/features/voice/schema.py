"""These are the results and events of voice."""

from typing import ClassVar, Literal, TypedDict

from zerotui.audio.schema import DeviceNote
from zerotui.protocol.calls import Call
from zerotui.protocol.events import LiveEvent, LocalUiEvent, StateEvent

# While it is "paused" the microphone is open, but ignored for zerotui's own speech.
MicrophoneState = Literal["closed", "muted", "opening", "listening", "hearing", "paused"]


class VoiceChanged(StateEvent):
    """The state of listening or speaking has changed."""

    mode: str = "off"
    microphone: MicrophoneState = "closed"
    target: str = ""
    recognizing: bool = False
    partial: str = ""
    speaking: bool = False


class VoiceLevel(LiveEvent):
    """The microphone's loudness has changed."""

    public: ClassVar[bool] = False
    level: float  # 0 to 1


class VoiceHeard(LocalUiEvent):
    """An utterance has been delivered, or run as a command."""

    text: str
    command: str | None
    target: str


class VoiceStatus(TypedDict):
    """The status holds the state of voice, its settings, and what last went wrong."""

    mode: str
    microphone: MicrophoneState | Literal["open for music"]
    target: str
    recognizing: bool
    partial: str
    speaking: bool
    muted: bool
    recognizer: str
    engine: str
    problem: str | None


class VoiceOpened(VoiceStatus, DeviceNote):
    """This is the result of `voice on`."""


class VoiceTarget(TypedDict):
    """The target is where speech goes."""

    target: str


class SpeechOutcome(TypedDict):
    """This is the result of `voice say`."""

    finished: bool
    path: str | None


class SpeechStopped(TypedDict):
    """This result tells whether there was any speech to stop."""

    stopped: bool


class VoiceTranscript(TypedDict):
    """A transcript is the speech in a sound file."""

    text: str


VOICE_ON = Call[VoiceOpened]("voice on")
VOICE_OFF = Call[None]("voice off")
VOICE_TOGGLE = Call[DeviceNote]("voice toggle")
VOICE_MUTE = Call[None]("voice mute")
VOICE_UNMUTE = Call[None]("voice unmute")
VOICE_TARGET = Call[VoiceTarget]("voice target")
VOICE_STOP = Call[SpeechStopped]("voice stop")
