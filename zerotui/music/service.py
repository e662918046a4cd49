"""Listening to music, for as long as the Music tab or a command wants it."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import trio

from zerotui.audio import setup
from zerotui.audio.losses import LOST
from zerotui.audio.telling import MUTED, AudioFailed
from zerotui.core.bus import Bus, Signal
from zerotui.core.errors import RefusedError, ZerotuiError
from zerotui.core.events import Event
from zerotui.core.options import Settings
from zerotui.core.settings import Config, SettingsChanged
from zerotui.core.supervisor import Supervisor
from zerotui.core.workers import Worker
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers

TAB = "the Music tab"
_WORKER = "zerotui.music.worker"
_LIVE_LABELS = 5
MOST_RANKED = 20


@dataclass(frozen=True)
class MusicChanged(Event):
    source: str = ""  # empty while it does not listen
    problem: str = ""  # why it has stopped, or names nothing


@dataclass(frozen=True)
class MusicHeard(Event):
    labels: list[dict[str, Any]]


@dataclass(frozen=True)
class MusicRanked(Event):
    """The same pass as ``MusicHeard``, at length."""

    public: ClassVar[bool] = False
    labels: list[dict[str, Any]]
    classes: list[int]  # each label's number in the model
    sound_seconds: float
    pass_seconds: float


@dataclass(frozen=True)
class MusicSpectrum(Event):
    public: ClassVar[bool] = False
    bands: list[int]
    rms: float = 0.0


class Music:
    def __init__(self, config: Config, mux: Mux, viewers: Viewers, supervisor: Supervisor, bus: Bus) -> None:
        self.current = MusicChanged()
        self.spectrum = MusicSpectrum([])  # the latest, since a steady sound publishes no more
        self._config = config
        self._paths = mux.paths
        self._viewers = viewers
        self._supervisor = supervisor
        self._bus = bus
        self._holders: dict[object, str | None] = {}  # each may insist on a source
        self._scope: trio.CancelScope | None = None
        self._plan: object = None
        self._has_sound = False
        self._is_starting = False
        self._changed = Signal()
        mux.observers.add(self._follow_viewers)

    def _worker(self) -> Worker:
        """A process for each call, since a lost sound server cannot be found again from the same one."""
        return Worker("music", _WORKER, self._supervisor, lambda: 0)

    def _model(self, settings: Settings) -> dict[str, str]:
        setup.require_engine(name := settings.music_classifier)
        return {"classifier": name, "model": str(setup.find_model(name, settings, self._paths))}

    async def classify(self, path: str, top: int) -> Any:
        model = await trio.to_thread.run_sync(self._model, self._config.settings)
        return await self._worker().call({**model, "path": path, "top": top})

    async def hold(self, holder: object, source: str | None = None) -> None:
        """Return once it hears. It listens until every holder has let go."""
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
        self._follow_plan()
        self._changed.fire()

    def stop(self) -> None:
        for holder in list(self._holders):
            self.release(holder)

    def _follow_viewers(self) -> None:
        if TAB in self._holders and not self._viewers:
            self.release(TAB)

    def _source(self) -> str:
        return next(filter(None, self._holders.values()), self._config.settings.music_source)

    def _present_plan(self) -> object:
        settings, source = self._config.settings, self._source()
        device = (settings.audio_input, settings.voice_muted) if source == "microphone" else None
        return self._holders and (source, device, settings.music_classifier, settings.music_model)

    def _follow_plan(self) -> None:
        if self._scope and self._plan != self._present_plan():
            self._has_sound = False
            self._scope.cancel()

    def _show(self, state: MusicChanged) -> None:
        if state != self.current:
            self.current = state
            self._bus.publish(state)
        self._changed.fire()

    async def _run(self) -> None:
        problem = ""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._follow_settings)
            try:
                while self._holders:
                    self._plan, self._scope = self._present_plan(), trio.CancelScope()
                    with self._scope:
                        await self._listen(self._config.settings, self._source())
            except ZerotuiError as error:
                problem = str(error)
                if TAB in self._holders and not self._is_starting:
                    self._bus.publish(AudioFailed(problem))
            finally:
                self._holders.clear()
                self._scope, self._has_sound = None, False
                self._show(MusicChanged(problem=problem))
                nursery.cancel_scope.cancel()

    async def _follow_settings(self) -> None:
        with self._bus.subscribe(SettingsChanged) as changes:
            async for _ in changes:
                self._follow_plan()

    async def _listen(self, settings: Settings, source: str) -> None:
        if source == "microphone" and settings.voice_muted:
            raise RefusedError(MUTED)
        await trio.to_thread.run_sync(
            setup.require, "music", "soundcard" if source == "system" else "sounddevice"
        )
        try:
            model, problem = await trio.to_thread.run_sync(self._model, settings), ""
        except ZerotuiError as error:  # the spectrum needs none
            model, problem = {"model": ""}, str(error)
        self._show(MusicChanged(source, problem))
        request = {**model, "source": source, "device": settings.audio_input, "top": MOST_RANKED}
        await self._worker().call(request, self._take, LOST[source])

    def _take(self, item: dict[str, Any]) -> None:
        if "bands" in item:
            self._has_sound = True
            self._changed.fire()
            self.spectrum = MusicSpectrum(**item)
            self._bus.publish(self.spectrum)
        elif "labels" in item:
            self._bus.publish(MusicHeard(item["labels"][:_LIVE_LABELS]))
            self._bus.publish(MusicRanked(**item))
        else:
            self._show(replace(self.current, problem=item["problem"]))
