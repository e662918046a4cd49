"""This worker computes the spectrum and runs the classifier. It serves one call, and ends."""

import math
import threading
import time
from collections import deque
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import numpy as np

from zerotui.audio import devices, native_models, samples, system_output
from zerotui.audio.samples import RATE, Samples
from zerotui.errors import ZerotuiError
from zerotui.features.music import classifiers, operations, spectrum
from zerotui.features.music.classifiers import SoundClassifier
from zerotui.features.music.operations import ClassifyFileRequest, ListenToMusicRequest, MusicNews
from zerotui.features.music.schema import MusicLabel
from zerotui.runtime.worker_main import serve
from zerotui.text.strings import one_line

_FRAMES_A_SECOND = 30
_WINDOW_SECONDS, _EVERY_SECONDS = 10, 1.5
_MAX_WINDOWS = 12  # of a file, spread over its length


def _top(classifier: SoundClassifier, scores: Samples, count: int) -> tuple[list[MusicLabel], list[int]]:
    """Return the best labels, and each one's number in the model."""
    names = classifier.labels
    if len(scores) != len(names):
        counts = f"{len(scores)} classes, and {len(names)} are named"
        raise ZerotuiError(f"The model has {counts}. {classifiers.ADVICE}")
    best = [int(n) for n in np.argsort(-scores, kind="stable")[:count]]
    return [{"label": one_line(names[n]), "score": round(float(scores[n]), 3)} for n in best], best


def _scores(classifier: SoundClassifier, sound: Samples) -> Samples:
    with native_models.explained_errors("the model", classifiers.ADVICE):
        return classifier.scores(sound)


def _keep_labelling(request: ListenToMusicRequest, window: deque[Samples], news: deque[MusicNews]) -> None:
    """Classify the window as it is at each pass, so that a slow model is late but never behind."""
    try:
        due = time.monotonic() + _EVERY_SECONDS
        classifier = classifiers.load(request["classifier"], Path(request["model"]))
        while True:
            time.sleep(max(due - time.monotonic(), 0))
            started = time.monotonic()
            due = started + _EVERY_SECONDS
            sound = samples.resampled(np.concatenate(window.copy()), spectrum.RATE, RATE)
            labels, classes = _top(classifier, _scores(classifier, sound), request["top"])
            news.append({"ranked": (labels, classes, len(sound) / RATE, time.monotonic() - started)})
    except ZerotuiError as error:
        news.append({"problem": str(error)})


def _listen(request: ListenToMusicRequest) -> Generator[MusicNews | None, None, None]:
    rate, size = spectrum.RATE, spectrum.RATE // _FRAMES_A_SECOND
    is_system = request["source"] == "system"
    source = system_output.record(rate, size) if is_system else devices.record(request["device"], rate, size)
    window: deque[Samples] = deque(maxlen=_WINDOW_SECONDS * _FRAMES_A_SECOND)
    news: deque[MusicNews] = deque(maxlen=1)
    latest = np.zeros(spectrum.SIZE, np.float32)
    shown = None
    with closing(source) as frames:
        for _, frame in frames:
            window.append(frame)
            if shown is None and request["model"]:
                threading.Thread(target=_keep_labelling, args=(request, window, news), daemon=True).start()
            latest = np.concatenate([latest[size:], frame])
            bands = spectrum.bands(latest)
            yield {"spectrum": (bands, float(np.sqrt(np.mean(latest**2))))} if bands != shown else None
            shown = bands
            if news:
                yield news.pop()


def _classify(request: ClassifyFileRequest) -> Generator[None, None, list[MusicLabel]]:
    sound = samples.read(request["path"])
    size = _WINDOW_SECONDS * RATE
    if not len(sound):
        raise ZerotuiError(f"{request['path']} holds no sound. Name another file.")
    classifier = classifiers.load(request["classifier"], Path(request["model"]))
    found = []
    count = min(math.ceil(len(sound) / size), _MAX_WINDOWS)
    for start in np.linspace(0, max(len(sound) - size, 0), count, dtype=int):
        found.append(_scores(classifier, sound[start : start + size]))
        yield None
    return _top(classifier, np.mean(found, axis=0), request["top"])[0]


if __name__ == "__main__":
    native_models.stay_offline()
    serve(operations.CLASSIFY.streamed_by(_classify), operations.LISTEN.streamed_by(_listen))
