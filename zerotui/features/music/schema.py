"""These are the results and events of music."""

from typing import ClassVar, TypedDict

from zerotui.audio.schema import DeviceNote
from zerotui.protocol.calls import Call
from zerotui.protocol.events import Event, LiveEvent, StateEvent

SWITCH_MUSIC_TAB = Call[DeviceNote]("music-tab")


class MusicLabel(TypedDict):
    """A label names a kind of sound, with a score from 0 to 1."""

    label: str
    score: float


class MusicUpdate(TypedDict, total=False):
    """An update is one item from `music listen`, and has one of these keys."""

    labels: list[MusicLabel]
    bands: list[int]


class MusicChanged(StateEvent):
    """Listening has started, stopped or met a problem."""

    source: str = ""  # empty while it does not listen
    problem: str = ""  # why it has stopped, or names nothing


class MusicHeard(LiveEvent):
    """A pass of the classifier has named what is playing."""

    labels: list[MusicLabel]


class MusicRanked(Event):
    """This event tells of the same pass as ``MusicHeard``, at length."""

    public: ClassVar[bool] = False
    labels: list[MusicLabel]
    classes: list[int]  # each label's number in the model
    sound_seconds: float
    pass_seconds: float


class MusicSpectrum(LiveEvent):
    """The spectrum has changed. Its bands are in dBFS."""

    public: ClassVar[bool] = False
    bands: list[int]
    rms: float = 0.0
