"""These are the requests that the voice workers serve."""

from typing import Never, TypedDict

from zerotui.audio.schema import AudioDevice
from zerotui.runtime.worker_operations import Operation


class RecordRequest(TypedDict):
    """This request asks for frames of sound, until it is cancelled."""

    device: str | None  # None is what the machine plays


class RecordedFrame(TypedDict):
    """A frame is 32 ms of sound."""

    at: float  # when it was heard, by time.monotonic
    speech: float  # the chance that it holds any
    decibels: float
    pcm: str  # 16-bit mono, in base64


class PlayRequest(TypedDict):
    """This request plays a sound file. Its last two fields may be amended meanwhile."""

    path: str
    device: str
    gain: float
    is_paused: bool


class RecognizerChoice(TypedDict):
    """A choice says how speech is to be recognised."""

    model: list[str]  # the engine, the model's path, and the setting voice_compute
    language: str
    names: list[str]  # words to expect


class HearRequest(RecognizerChoice):
    """This request asks for the text of an utterance. Vosk takes one in pieces, and Whisper whole."""

    pcm: str
    is_first: bool
    is_last: bool


class TranscribeRequest(RecognizerChoice):
    """This request asks for the text of a sound file."""

    path: str


class SplitRequest(TypedDict):
    """This request cuts a sound file into files in ``folder`` that an endpoint will take."""

    path: str
    folder: str


class SynthesizeRequest(TypedDict):
    """This request puts a spoken sentence in the sound file at ``path``."""

    model: list[str]  # the engine, and the model's path
    voice: str
    text: str
    path: str


class JoinRequest(TypedDict):
    """This request joins sound files into the one at ``path``."""

    files: list[str]
    path: str


# The sound worker's
WARM_UP = Operation[dict[str, Never], None, None]("warm up")
LIST_DEVICES = Operation[dict[str, Never], None, list[AudioDevice]]("list devices")
RECORD = Operation[RecordRequest, RecordedFrame, None]("record")
PLAY = Operation[PlayRequest, None, None]("play")
# The recognition worker's
LOAD = Operation[RecognizerChoice, None, None]("load")
HEAR = Operation[HearRequest, None, str]("hear")
TRANSCRIBE = Operation[TranscribeRequest, None, str]("transcribe")
SPLIT = Operation[SplitRequest, None, list[str]]("split")
# The synthesis worker's
SYNTHESIZE = Operation[SynthesizeRequest, None, None]("synthesize")
JOIN = Operation[JoinRequest, None, None]("join")
