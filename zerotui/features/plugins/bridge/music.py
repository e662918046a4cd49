"""``zero.music`` makes a page one more holder of the music service."""

from dataclasses import dataclass, field
from typing import Annotated

from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.music.schema import MusicChanged, MusicRanked, MusicSpectrum
from zerotui.features.music.service import MOST_RANKED, Music
from zerotui.features.plugins.bridge.declaration import Source, bridge_operation, named
from zerotui.features.plugins.bridge.page_connection import PageConnection, StoppableCalls
from zerotui.features.plugins.bridge.schema import MusicStatus, SoundSource
from zerotui.protocol.wire import CEILING_DBFS, FLOOR_DBFS
from zerotui.runtime.bus import Bus

_Top = Annotated[int, named("topK")]

_SOURCES: dict[SoundSource, str] = {"Microphone": "microphone", "SystemLoopback": "system"}
_CADENCE_MS, _FRAMES_A_SECOND = 1500, 100
_STOPPED = "Listening was stopped in zerotui."


def _bars(bands: list[int]) -> list[float]:
    """Return half as many bars as there are bands, each from 0 to 1."""
    peaks = map(max, bands[::2], bands[1::2])
    return [round((peak - FLOOR_DBFS) / (CEILING_DBFS - FLOOR_DBFS), 3) for peak in peaks]


@dataclass(eq=False)
class MusicApi:
    """The music API sends one page the spectrum and the labels of what is playing."""

    _connection: PageConnection
    _music: Music
    _bus: Bus
    _openings: StoppableCalls = field(default_factory=StoppableCalls)
    _source: SoundSource = "SystemLoopback"
    _top: int = 5
    is_on: bool = False

    @bridge_operation("music.status")
    async def status(self) -> MusicStatus:
        return {"capturing": self.is_on, "source": self._source, "topK": self._top, "cadenceMs": _CADENCE_MS}

    @bridge_operation("music.start")
    async def start(self, source: Source = "SystemLoopback", top: _Top = 5) -> MusicStatus:
        with self._openings.track():
            await self._connection.require("microphone")
            if not self.is_on:
                await self._listen(source, min(max(top, 0), MOST_RANKED))
        return await self.status()

    @bridge_operation("music.stop")
    async def stop(self) -> dict[str, bool]:
        self.drop()
        return {"ok": True}

    async def _listen(self, source: SoundSource, top: int) -> None:
        """Start listening. With no labels asked for, this needs no model."""
        try:
            await self._music.hold(self, _SOURCES[source])
            if self not in self._music.holders:
                raise RefusedError(_STOPPED)
            if top and self._music.current.problem:
                raise ZerotuiError(self._music.current.problem)
            self.is_on = True
            self._source, self._top = source, top
        finally:
            if not self.is_on:
                self._music.release(self)
        self._show(self._music.spectrum)

    def drop(self, reason: str = "") -> None:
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
                if self not in self._music.holders or (problem and self._top):
                    self.drop(problem or _STOPPED)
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
