"""This service joins the parts of voice, and publishes the state that UIs show."""

from contextlib import suppress

from zerotui.agents.schema import StateChanged
from zerotui.audio.device_problems import MUTED
from zerotui.audio.microphone_use import MicrophoneUse
from zerotui.config.config_file import SettingsChanged
from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.assistant.ai_mode.service import AiModeQueue
from zerotui.features.assistant.office import Office
from zerotui.features.voice import recognizers
from zerotui.features.voice.dictation import Dictation
from zerotui.features.voice.listener import ListeningMode, MicrophoneBorrower, VoiceListener
from zerotui.features.voice.narration import Narration
from zerotui.features.voice.schema import MicrophoneState, VoiceChanged
from zerotui.features.voice.speaker import Speaker
from zerotui.mux.dock_feed import DockFeed
from zerotui.mux.events import PaneRenamed
from zerotui.runtime.callers import Caller
from zerotui.runtime.services import BackgroundService
from zerotui.runtime.workers import Worker

_FILE_KEEP_SECONDS = 60.0


class Voice(BackgroundService):
    """The voice service owns the listener, the speaker, dictation and narration."""

    def __init__(
        self,
        office: Office,
        request_queue: AiModeQueue,
        dock: DockFeed,
        microphone: MicrophoneUse,
    ) -> None:
        parts = office.config, office.mux.paths, office.supervisor, office.bus
        self.current = VoiceChanged()
        self.speaker = Speaker(*parts, self.publish)
        self.dictation = Dictation(office, request_queue, dock, self.speaker.stop)
        self.listener = VoiceListener(*parts, self.speaker, self.dictation, self.publish)
        self.microphone_use = microphone
        self._office = office
        self._narration = request_queue.narrator = Narration(office.config, self.speaker)
        # Its own, so that a long file holds up no dictation.
        self._for_files = Worker(
            "the recogniser", recognizers.WORKER, office.supervisor, lambda: _FILE_KEEP_SECONDS
        )
        self._needs_a_ui = False
        office.mux.changed.listeners.add(self._follow_viewers)

    async def open(self, caller: Caller, mode: ListeningMode) -> None:
        self._needs_a_ui = self._office.viewers.own(caller) is not None
        self.dictation.serve(caller)
        await self.listener.open(mode)

    async def lend(self, borrower: MicrophoneBorrower) -> None:
        """Lend the microphone if it is free. Were it shared, a note would be typed into a pane too."""
        if self._office.config.settings.voice_muted:
            raise RefusedError(MUTED)
        if self.listener.mode != "off":
            user = self.listener.borrower.name if self.listener.borrower else "Dictation"
            raise RefusedError(f"{user} has the microphone. Stop that, or run `zerotui voice off`.")
        self._needs_a_ui = False
        await self.listener.open("on", borrower)

    def target(self) -> str:
        return borrower.name if (borrower := self.listener.served) else self.dictation.label()

    async def file_recognizer(self) -> recognizers.Recognizer:
        return await self.listener.choose(self._for_files)

    async def run(self) -> None:
        with self._office.bus.subscribe(SettingsChanged, PaneRenamed, StateChanged) as events:
            async for event in events:
                if isinstance(event, StateChanged):
                    self._narration.announce(event)
                elif isinstance(event, PaneRenamed):
                    with suppress(ZerotuiError):
                        await self.dictation.follow_rename(event.pane)
                else:
                    self.follow_settings()

    def follow_settings(self) -> None:
        self.listener.follow_settings()
        self.speaker.follow_settings()

    def _follow_viewers(self) -> None:
        """Close a microphone that a UI opened, once no UI is left to show that it is open."""
        if self.listener.mode != "off" and self._needs_a_ui and not self._office.viewers:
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
        return "muted" if self._office.config.settings.voice_muted and not listener.is_open else "opening"

    def publish(self) -> None:
        listener = self.listener
        state = VoiceChanged(
            listener.mode,
            self._microphone(),
            self.target() if listener.mode != "off" or listener.is_recognizing else "",
            listener.is_recognizing,
            listener.partial,
            self.speaker.is_speaking,
        )
        if state != self.current:
            self.current = state
            self._office.bus.publish(state)
