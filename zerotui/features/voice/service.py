"""This service joins the parts of voice, and publishes the state that UIs show."""

from contextlib import suppress
from dataclasses import dataclass

from zerotui.agents.schema import StateChanged
from zerotui.audio.device_problems import MUTED
from zerotui.audio.microphone_use import MicrophoneUse
from zerotui.config.config_file import Config, SettingsChanged
from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.assistant.ai_mode.service import AiModeQueue
from zerotui.features.voice import recognizers
from zerotui.features.voice.dictation import Dictation
from zerotui.features.voice.listener import ListeningMode, MicrophoneBorrower, VoiceListener
from zerotui.features.voice.narration import Narration
from zerotui.features.voice.schema import MicrophoneState, VoiceChanged, VoiceStatus
from zerotui.features.voice.settings import VoiceSettings
from zerotui.features.voice.speaker import Speaker
from zerotui.mux.events import PaneClosed, PaneOpened, PaneRenamed
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.runtime.bus import Bus
from zerotui.runtime.callers import Caller
from zerotui.runtime.services import BackgroundService
from zerotui.runtime.supervisor import Supervisor
from zerotui.runtime.workers import Worker

_FILE_KEEP = 60.0  # seconds


@dataclass(eq=False)
class Voice(BackgroundService):
    """The voice service joins the listener, the speaker, dictation and narration.

    Ask for this rather than for one of them, since alone they follow no setting and show in no UI.
    """

    speaker: Speaker
    listener: VoiceListener
    dictation: Dictation
    _microphone_use: MicrophoneUse
    _narration: Narration
    _request_queue: AiModeQueue
    _mux: Mux
    _viewers: Viewers
    _config: Config
    _bus: Bus
    _supervisor: Supervisor

    def __post_init__(self) -> None:
        self.current = VoiceChanged()
        # Its own, so that a long file holds up no dictation.
        self._for_files = Worker("the recogniser", recognizers.WORKER, self._supervisor, lambda: _FILE_KEEP)
        self._needs_a_ui = False
        self._request_queue.narrator = self._narration
        self.speaker.changed.listeners.add(self.publish)
        self.listener.changed.listeners.add(self.publish)
        self._mux.changed.listeners.add(self._follow_viewers)

    async def open(self, caller: Caller, mode: ListeningMode) -> None:
        self._needs_a_ui = self._viewers.own(caller) is not None
        self.dictation.serve(caller)
        await self.listener.open(mode)

    async def lend(self, borrower: MicrophoneBorrower) -> None:
        """Lend the microphone if it is free. Were it shared, a note would be typed into a pane too."""
        if self._config.settings.voice_muted:
            raise RefusedError(MUTED)
        if self.listener.mode != "off":
            user = self.listener.borrower.name if self.listener.borrower else "Dictation"
            raise RefusedError(f"{user} has the microphone. Stop that, or run `zerotui voice off`.")
        self._needs_a_ui = False
        await self.listener.open("on", borrower)

    def _target(self) -> str:
        return borrower.name if (borrower := self.listener.served) else self.dictation.label()

    async def file_recognizer(self) -> recognizers.Recognizer:
        return await self.listener.choose(self._for_files)

    async def run(self) -> None:
        kinds = SettingsChanged, StateChanged, PaneOpened, PaneRenamed, PaneClosed
        with self._bus.subscribe(*kinds) as events:
            self.dictation.note_target()
            async for event in events:
                if isinstance(event, StateChanged):
                    self._narration.announce(event)
                    continue
                if isinstance(event, PaneRenamed):
                    with suppress(ZerotuiError):
                        await self.dictation.follow_rename(event.pane)
                elif not isinstance(event, PaneOpened | PaneClosed):
                    self.follow_settings()
                self.dictation.note_target()

    def follow_settings(self) -> None:
        self.listener.follow_settings()
        self.speaker.follow_settings()

    def _follow_viewers(self) -> None:
        """Close a microphone that a UI opened, once no UI is left to show that it is open."""
        if self.listener.mode != "off" and self._needs_a_ui and not self._viewers:
            self.listener.close()
        elif self.listener.mode != "off":
            self.publish()

    def _microphone(self) -> MicrophoneState:
        listener = self.listener
        if listener.has_sound and listener.is_deaf:
            return "paused"
        if listener.has_sound:
            return "hearing" if listener.is_hearing else "listening"
        if listener.mode == "off" and not listener.is_open:
            return "closed"
        return "muted" if self._config.settings.voice_muted and not listener.is_open else "opening"

    def status(self) -> VoiceStatus:
        current = self.current
        voice = self._config.of(VoiceSettings)
        is_open_for_music = self._microphone_use.is_open_for_music and current.microphone == "closed"
        return {
            "mode": current.mode,
            "microphone": "open for music" if is_open_for_music else current.microphone,
            "target": self._target(),
            "recognizing": current.recognizing,
            "partial": current.partial,
            "speaking": current.speaking,
            "muted": self._config.settings.voice_muted,
            "recognizer": voice.voice_recognizer,
            "engine": voice.speech_engine,
            "problem": self.listener.problems.message or self.speaker.problems.message or None,
        }

    def publish(self) -> None:
        listener = self.listener
        state = VoiceChanged(
            listener.mode,
            self._microphone(),
            self._target() if listener.mode != "off" or listener.is_recognizing else "",
            listener.is_recognizing,
            listener.partial,
            self.speaker.is_speaking,
        )
        if state != self.current:
            self.current = state
            self._bus.publish(state)
