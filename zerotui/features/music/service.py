"""This service listens to music for as long as the Music tab, a command or a plugin wants it."""

import trio

from zerotui.audio import engine_requirements
from zerotui.audio.device_problems import MUTED
from zerotui.audio.lost_device_messages import DEVICE_LOST
from zerotui.audio.microphone_use import MicrophoneUse
from zerotui.audio.schema import AudioFailed
from zerotui.config.config_file import Config, SettingsChanged
from zerotui.config.settings import Settings
from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.music.operations import (
    CLASSIFY,
    LISTEN,
    ClassifierChoice,
    ClassifyFileRequest,
    ListenToMusicRequest,
)
from zerotui.features.music.schema import MusicChanged, MusicHeard, MusicLabel, MusicRanked, MusicSpectrum
from zerotui.features.music.settings import MusicSettings
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.protocol.wire import Message
from zerotui.runtime.bus import Bus, Signal
from zerotui.runtime.supervisor import Supervisor
from zerotui.runtime.workers import Worker

MUSIC_TAB = "the Music tab"
_WORKER = "zerotui.features.music.worker"
_LIVE_LABELS = 5
MOST_RANKED = 20


class Music:
    """The music service shares one listening worker among its holders, and classifies files."""

    def __init__(
        self,
        config: Config,
        mux: Mux,
        viewers: Viewers,
        supervisor: Supervisor,
        bus: Bus,
        microphone: MicrophoneUse,
    ) -> None:
        self._microphone = microphone
        self.current = MusicChanged()
        self.spectrum = MusicSpectrum([])  # the latest, since a steady sound publishes no more
        self._config = config
        self._paths = mux.paths
        self._viewers = viewers
        self._supervisor = supervisor
        self._bus = bus
        self._holders: dict[object, str | None] = {}  # each may insist on a source
        self._scope: trio.CancelScope | None = None
        self._configuration: object = None
        self._has_sound = False
        self._is_starting = False
        self._changed = Signal()
        mux.changed.listeners.add(self._follow_viewers)

    def _worker(self) -> Worker:
        """Return a new worker, since a lost sound server cannot be found again from the same process."""
        return Worker("music", _WORKER, self._supervisor, lambda: 0)

    def _choose(self, settings: Settings, top: int) -> ClassifierChoice:
        name = settings.of(MusicSettings).music_classifier
        engine_requirements.require_engine(name)
        return {
            "classifier": name,
            "model": str(engine_requirements.find_model(name, settings, self._paths)),
            "top": top,
        }

    async def classify(self, path: str, top: int) -> list[MusicLabel]:
        choice = await trio.to_thread.run_sync(self._choose, self._config.settings, top)
        return await self._worker().run(CLASSIFY, ClassifyFileRequest(**choice, path=path))

    async def hold(self, holder: object, source: str | None = None) -> None:
        """Start listening, and return once there is sound. It goes on until every holder has let go."""
        if self._holders and source not in (None, self._source()):
            raise RefusedError(f"Music already listens, with the source {self._source()}. Stop that first.")
        self._holders[holder] = source
        if self._scope is None:
            self._scope = trio.CancelScope()
            self._supervisor.start("music", self._run, restart=False)
        self._is_starting = True
        try:
            while holder in self._holders and not self._has_sound:
                await self._changed.wait()
        finally:
            self._is_starting = False
        if holder not in self._holders and not self.current.source and self.current.problem:
            raise ZerotuiError(self.current.problem)

    def is_held_by(self, holder: object) -> bool:
        return holder in self._holders

    def release(self, holder: object) -> None:
        self._holders.pop(holder, None)
        self._restart_if_outdated()
        self._changed.fire()

    def stop(self) -> None:
        for holder in list(self._holders):
            self.release(holder)

    def _follow_viewers(self) -> None:
        if MUSIC_TAB in self._holders and not self._viewers:
            self.release(MUSIC_TAB)

    def _source(self) -> str:
        return next(filter(None, self._holders.values()), self._config.of(MusicSettings).music_source)

    def _wanted_configuration(self) -> object:
        settings, source = self._config.settings, self._source()
        device = (settings.audio_input, settings.voice_muted) if source == "microphone" else None
        return self._holders and (
            source,
            device,
            settings.of(MusicSettings).music_classifier,
            settings.of(MusicSettings).music_model,
        )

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

    async def _run(self) -> None:
        problem = ""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._follow_settings)
            try:
                while self._holders:
                    self._configuration = self._wanted_configuration()
                    with trio.CancelScope() as self._scope:
                        await self._listen(self._config.settings, self._source())
            except ZerotuiError as error:
                problem = str(error)
                if MUSIC_TAB in self._holders and not self._is_starting:
                    self._bus.publish(AudioFailed(problem))
            finally:
                self._holders.clear()
                self._scope, self._has_sound = None, False
                self._show(MusicChanged(problem=problem))
                nursery.cancel_scope.cancel()

    async def _follow_settings(self) -> None:
        with self._bus.subscribe(SettingsChanged) as changes:
            async for _ in changes:
                self._restart_if_outdated()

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
        request = ListenToMusicRequest(**choice, source=source, device=settings.audio_input)
        await self._worker().run(LISTEN, request, self._take, DEVICE_LOST[source])

    def _take(self, item: Message) -> None:
        if item["event"] == MusicSpectrum.name_on_wire():
            self._has_sound = True
            self._changed.fire()
            self.spectrum = MusicSpectrum.from_data(item)
            self._bus.publish(self.spectrum)
        elif item["event"] == MusicRanked.name_on_wire():
            ranked = MusicRanked.from_data(item)
            self._bus.publish(MusicHeard(ranked.labels[:_LIVE_LABELS]))
            self._bus.publish(ranked)
        else:
            self._show(MusicChanged.from_data(item))
