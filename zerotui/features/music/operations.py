"""These are the requests that the music worker serves."""

from typing import TypedDict

from zerotui.features.music.schema import MusicLabel
from zerotui.runtime.worker_operations import Operation


class ClassifierChoice(TypedDict):
    """A choice names a classifier, the path of its model, and how many labels it should give."""

    classifier: str
    model: str  # empty for only a spectrum
    top: int


class ClassifyFileRequest(ClassifierChoice):
    """This request asks for the labels of a sound file."""

    path: str


class ListenToMusicRequest(ClassifierChoice):
    """This request asks for the spectrum and labels of live sound, until it is cancelled."""

    source: str
    device: str


class MusicNews(TypedDict, total=False):
    """An item of news has one of these keys."""

    spectrum: tuple[list[int], float]  # the fields of a MusicSpectrum
    ranked: tuple[list[MusicLabel], list[int], float, float]  # those of a MusicRanked
    problem: str  # why the classifier has stopped


CLASSIFY = Operation[ClassifyFileRequest, None, list[MusicLabel]]("classify")
LISTEN = Operation[ListenToMusicRequest, MusicNews, None]("listen")
