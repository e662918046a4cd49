"""``zero.music`` makes a page one more holder of the music service."""

from typing import Annotated

from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.music.schema import MusicChanged, MusicRanked, MusicSpectrum
from zerotui.features.music.service import MOST_RANKED, Music
from zerotui.features.plugins.bridge.declaration import bridge_operation, named
from zerotui.features.plugins.bridge.page_connection import PageConnection, StoppableCalls
from zerotui.features.plugins.bridge.schema import MusicStarted, MusicStatus, SoundSource
from zerotui.protocol.wire import CEILING_DBFS, FLOOR_DBFS
from zerotui.runtime.bus import Bus

_SOURCES: dict[SoundSource, str] = {"Microphone": "microphone", "SystemLoopback": "system"}
_CADENCE_MS, _FRAMES_A_SECOND = 1500, 100
_STOPPED = "Listening was stopped in zerotui."


def _bars(bands: list[int]) -> list[float]:
    """Return half as many bars as there are bands, each from 0 to 1."""
    peaks = map(max, bands[::2], bands[1::2])
    return [round((peak - FLOOR_DBFS) / (CEILING_DBFS - FLOOR_DBFS), 3) for peak in peaks]


class MusicApi:
    """The music API sends one page the spectrum and the labels of what is playing."""

    def __init__(self, connection: PageConnection, music: Music, bus: Bus) -> None:
        self.is_on = False
        self._connection = connection
        self._music = music
        self._bus = bus
        self._source: SoundSource = "SystemLoopback"
        self._top = 5
        self._openings = StoppableCalls()

    def status(self) -> MusicStatus:
        return {"capturing": self.is_on, "source": self._source, "topK": self._top, "cadenceMs": _CADENCE_MS}

    async def start(self, source: SoundSource, top: int) -> None:
        """Start listening. With no labels asked for, this needs no model."""
        with self._openings.track():
            await self._connection.require("microphone")
            if self.is_on:
                return
            try:
                await self._music.hold(self, _SOURCES[source])
                if not self._music.is_held_by(self):
                    raise RefusedError(_STOPPED)
                if top and self._music.current.problem:
                    raise ZerotuiError(self._music.current.problem)
                self.is_on, self._source, self._top = True, source, top
            finally:
                if not self.is_on:
                    self._music.release(self)
            self._show(self._music.spectrum)

    def stop(self, reason: str = "") -> None:
        if reason and self.is_on:
            self._connection.emit("music.error", message=reason)
        self.is_on = False
        self._openings.stop()
        self._music.release(self)

    async def report(self) -> None:
        with self._bus.subscribe(MusicChanged, MusicRanked, MusicSpectrum, size=32) as events:
            async for event in events:
                problem = self._music.current.problem
                if not self.is_on:
                    continue
                if not self._music.is_held_by(self) or (problem and self._top):
                    self.stop(problem or _STOPPED)
                elif isinstance(event, MusicSpectrum):
                    self._show(event)
                elif isinstance(event, MusicRanked):
                    self._tick(event)

    def _show(self, spectrum: MusicSpectrum) -> None:
        self._connection.emit("music.spectrum", spectrum=_bars(spectrum.bands))
        self._connection.emit("music.amplitude", rms=spectrum.rms)

    def _tick(self, heard: MusicRanked) -> None:
        ranked = zip(heard.labels[: self._top], heard.classes, strict=False)
        bars = _bars(self._music.spectrum.bands)
        self._connection.emit(
            "music.tick",
            labels=[{"name": each["label"], "score": each["score"], "index": n} for each, n in ranked],
            spectrum=bars,
            frames=round(heard.sound_seconds * _FRAMES_A_SECOND),
            bins=len(bars),
            inferMs=round(heard.pass_seconds * 1000),
        )


@bridge_operation("music.start")
async def start(
    music: MusicApi,
    /,
    source: Annotated[SoundSource, named("source")] = "SystemLoopback",
    top: Annotated[int, named("topK")] = 5,
) -> MusicStarted:
    await music.start(source, min(max(top, 0), MOST_RANKED))
    return {"ok": True, **music.status()}


@bridge_operation("music.stop")
async def stop(music: MusicApi, /) -> dict[str, bool]:
    music.stop()
    return {"ok": True}


@bridge_operation("music.status")
async def status(music: MusicApi, /) -> MusicStatus:
    return music.status()
