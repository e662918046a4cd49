"""This service listens to music for as long as the Music tab, a command or a plugin wants it."""

from dataclasses import dataclass

import trio

from zerotui.audio import engine_requirements
from zerotui.audio.device_problems import MUTED
from zerotui.audio.lost_device_messages import DEVICE_LOST
from zerotui.audio.microphone_use import MicrophoneUse
from zerotui.audio.schema import AudioFailed
from zerotui.config.config_file import Config, SettingsChanged
from zerotui.config.settings import Settings
from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.music import operations
from zerotui.features.music.operations import ClassifierChoice, ClassifyFileRequest, MusicNews
from zerotui.features.music.schema import MusicChanged, MusicHeard, MusicLabel, MusicRanked, MusicSpectrum
from zerotui.features.music.settings import MusicSettings
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.runtime.bus import Bus, Signal
from zerotui.runtime.services import BackgroundService
from zerotui.runtime.supervisor import Supervisor
from zerotui.runtime.workers import Worker

MUSIC_TAB = "the Music tab"
_WORKER = "zerotui.features.music.worker"
_LIVE_LABELS = 5
MOST_RANKED = 20


@dataclass(eq=False)
class Music(BackgroundService):
    """The music service shares one listening worker among its holders, and classifies files."""

    _config: Config
    _mux: Mux
    _viewers: Viewers
    _supervisor: Supervisor
    _bus: Bus
    _microphone: MicrophoneUse

    def __post_init__(self) -> None:
        self.current = MusicChanged()
        self.spectrum = MusicSpectrum([])  # the latest, since a steady sound publishes no more
        self.holders: dict[object, str | None] = {}  # each may insist on a source
        self._scope: trio.CancelScope | None = None
        self._configuration: object = None
        self._has_sound = False
        self._is_starting = False
        self._changed = Signal()
        self._mux.changed.listeners.add(self._follow_viewers)

    async def run(self) -> None:
        with self._bus.subscribe(SettingsChanged) as changes:
            async for _ in changes:
                self._restart_if_outdated()

    def _worker(self) -> Worker:
        """Return a new worker, since a lost sound server cannot be found again from the same process."""
        return Worker("music", _WORKER, self._supervisor, lambda: 0)

    def _choose(self, settings: Settings, top: int) -> ClassifierChoice:
        name = settings.of(MusicSettings).music_classifier
        engine_requirements.require_engine(name)
        model = engine_requirements.find_model(name, settings, self._mux.paths)
        return {"classifier": name, "model": str(model), "top": top}

    async def classify(self, path: str, top: int) -> list[MusicLabel]:
        choice = await trio.to_thread.run_sync(self._choose, self._config.settings, top)
        return await self._worker().run(operations.CLASSIFY, ClassifyFileRequest(**choice, path=path))

    async def hold(self, holder: object, source: str | None = None) -> None:
        """Start listening, and return once there is sound. It goes on until every holder has let go."""
        if self.holders and source not in (None, self._source()):
            raise RefusedError(f"Music already listens, with the source {self._source()}. Stop that first.")
        self.holders[holder] = source
        if self._scope is None:
            self._scope = trio.CancelScope()
            self._supervisor.start("music", self._serve_holders, restart=False)
        self._is_starting = True
        try:
            while holder in self.holders and not self._has_sound:
                await self._changed.wait()
        finally:
            self._is_starting = False
        if holder not in self.holders and not self.current.source and self.current.problem:
            raise ZerotuiError(self.current.problem)

    def release(self, holder: object) -> None:
        self.holders.pop(holder, None)
        self._restart_if_outdated()
        self._changed.fire()

    def release_all(self) -> None:
        for holder in list(self.holders):
            self.release(holder)

    def _follow_viewers(self) -> None:
        if MUSIC_TAB in self.holders and not self._viewers:
            self.release(MUSIC_TAB)

    def _source(self) -> str:
        return next(filter(None, self.holders.values()), self._config.of(MusicSettings).music_source)

    def _wanted_configuration(self) -> object:
        source = self._source()
        settings = self._config.settings
        music = settings.of(MusicSettings)
        device = (settings.audio_input, settings.voice_muted) if source == "microphone" else None
        return self.holders and (source, device, music.music_classifier, music.music_model)

    def _restart_if_outdated(self) -> None:
        if self._scope and self._configuration != self._wanted_configuration():
            self._has_sound = False
            self._scope.cancel()

    def _show(self, state: MusicChanged) -> None:
        if state != self.current:
            self.current = state
            self._microphone.is_open_for_music = state.source == "microphone"
            self._bus.publish(state)
        self._changed.fire()

    async def _serve_holders(self) -> None:
        problem = ""
        try:
            while self.holders:
                self._configuration = self._wanted_configuration()
                with trio.CancelScope() as self._scope:
                    await self._listen(self._config.settings, self._source())
        except ZerotuiError as error:
            problem = str(error)
            if MUSIC_TAB in self.holders and not self._is_starting:
                self._bus.publish(AudioFailed(problem))
        finally:
            self.holders.clear()
            self._scope = None
            self._has_sound = False
            self._show(MusicChanged(problem=problem))

    async def _listen(self, settings: Settings, source: str) -> None:
        if source == "microphone" and settings.voice_muted:
            raise RefusedError(MUTED)
        library = "soundcard" if source == "system" else "sounddevice"
        await trio.to_thread.run_sync(engine_requirements.require, "music", library)
        try:
            choice = await trio.to_thread.run_sync(self._choose, settings, MOST_RANKED)
            self._show(MusicChanged(source))
        except ZerotuiError as error:  # the spectrum needs no model
            choice = ClassifierChoice(classifier="", model="", top=0)
            self._show(MusicChanged(source, str(error)))
        request = operations.ListenToMusicRequest(**choice, source=source, device=settings.audio_input)
        await self._worker().run(operations.LISTEN, request, self._take, DEVICE_LOST[source])

    def _take(self, news: MusicNews) -> None:
        if "spectrum" in news:
            self._has_sound = True
            self._changed.fire()
            self.spectrum = MusicSpectrum(*news["spectrum"])
            self._bus.publish(self.spectrum)
        elif "ranked" in news:
            ranked = MusicRanked(*news["ranked"])
            self._bus.publish(MusicHeard(ranked.labels[:_LIVE_LABELS]))
            self._bus.publish(ranked)
        else:
            self._show(MusicChanged(self.current.source, news["problem"]))
