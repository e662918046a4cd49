"""These are the results of ``window.zero``, with the keys that AgentZero gives them.

The page adds ``ok`` to those of the operations that resolve even when they fail.
"""

from typing import Literal, TypedDict

SoundSource = Literal["Microphone", "SystemLoopback"]


class SpeakResult(TypedDict):
    """This is the result of ``tts.speak``."""

    provider: str
    finished: bool


class ChatStatus(TypedDict):
    """This status names the model that a chat would use, or says why there is none."""

    available: bool
    backend: str
    model: str
    detail: str


class ChatResult(TypedDict, total=False):
    """A chat's result has a reply and its turn, or else an error."""

    streamId: str  # only from chat.stream
    ok: bool
    reply: str
    turn: int
    error: str


class SummaryResult(TypedDict):
    """This is the result of ``summarize``."""

    summary: str
    inputChars: int
    chunks: int


class MusicStatus(TypedDict):
    """This status tells whether a page listens to music, and how."""

    capturing: bool
    source: SoundSource
    topK: int
    cadenceMs: int


class RecorderState(TypedDict):
    """This state tells whether a page has the microphone."""

    capturing: bool
    paused: bool
    muted: bool
    source: SoundSource


class RecorderSensitivity(TypedDict):
    """The sensitivity goes from 0 to 100, and sets the RMS that speech must reach."""

    sensitivity: int
    threshold: float


class RecorderStatus(RecorderState, RecorderSensitivity):
    """This is the result of ``note.start`` and ``note.status``."""


class PaneAskResult(TypedDict):
    """This is the result of ``panes.ask``."""

    id: str
    reply: str
    exitCode: int | None
