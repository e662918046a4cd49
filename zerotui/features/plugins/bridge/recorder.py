"""``zero.note`` lets a page borrow the microphone from dictation, and get what is said as text."""

from typing import Annotated, Literal

import trio
from pydantic import Field

from zerotui.audio.device_problems import MUTED
from zerotui.config.config_file import Config
from zerotui.errors import RefusedError
from zerotui.features.plugins.bridge.declaration import Source, bridge_operation, named
from zerotui.features.plugins.bridge.page_connection import PageConnection, StoppableCalls
from zerotui.features.plugins.bridge.schema import RecorderSensitivity, RecorderState, RecorderStatus
from zerotui.features.voice.service import Voice
from zerotui.features.voice.settings import VoiceSettings
from zerotui.features.voice.utterance_segmenter import speech_threshold

_FINITE = Field(allow_inf_nan=False)
_Sensitivity = Annotated[float | None, named("sensitivity"), _FINITE]
_FRAMES_A_LEVEL = 3
_TAKEN = "The microphone was closed or taken back in zerotui."


class RecorderApi:
    """The recorder API borrows the microphone for one page. A pause closes the device, as a stop does."""

    def __init__(self, connection: PageConnection, voice: Voice, config: Config) -> None:
        self.name = connection.grants.name
        self.sensitivity = config.of(VoiceSettings).voice_sensitivity
        self.hears_system = False
        self._connection = connection
        self._voice = voice
        self._listener = voice.listener
        self._config = config
        self._phase: Literal["stopped", "recording", "paused"] = "stopped"
        self._openings = StoppableCalls()
        self._lock = trio.StrictFIFOLock()
        self._levels: list[float] = []
        self._is_hearing = self._is_speaking = False
        self._problem = ""
        self._told = self._state()

    @property
    def has_microphone(self) -> bool:
        return self._listener.borrower is self

    @property
    def threshold(self) -> float:
        """Return the RMS that speech must reach to begin: from -20 dBFS at no sensitivity, to -60."""
        return float(10 ** (-1 - self.sensitivity / 50))

    def _state(self) -> RecorderState:
        return {
            "capturing": self._phase != "stopped",
            "paused": self._phase == "paused",
            "muted": self._config.settings.voice_muted,
            "source": "SystemLoopback" if self.hears_system else "Microphone",
        }

    def _tune(self, sensitivity: float | None) -> RecorderSensitivity:
        if sensitivity is not None:
            self.sensitivity = min(max(round(sensitivity), 0), 100)
        return {"sensitivity": self.sensitivity, "threshold": self.threshold}

    # For the page

    @bridge_operation("note.start")
    async def start(self, sensitivity: _Sensitivity = None, source: Source = "Microphone") -> RecorderStatus:
        self._tune(sensitivity)
        await self._borrow(source)
        return await self.status()

    @bridge_operation("note.resume")
    async def resume(self) -> RecorderState:
        if self._phase == "paused":
            await self._borrow(None)
        return self._state()

    @bridge_operation("note.pause")
    async def pause(self) -> RecorderState:
        self._let_go("stopped" if self._phase == "stopped" else "paused")
        return self._state()

    @bridge_operation("note.stop")
    async def stop(self) -> dict[str, bool]:
        """Stop, and return after the last transcript, since pages then stop attending to them."""
        self._let_go("stopped")
        await self._listener.deliver_to(self)
        return {"ok": True}

    @bridge_operation("note.set-sensitivity")
    async def set_sensitivity(self, value: Annotated[float, named("value"), _FINITE]) -> RecorderSensitivity:
        return self._tune(value)

    @bridge_operation("note.status")
    async def status(self) -> RecorderStatus:
        return {**self._state(), **self._tune(None)}

    async def _borrow(self, source: Source | None) -> None:
        with self._openings.track():
            async with self._lock:
                await self._connection.require("microphone")
                if self._phase == "recording":
                    return
                self.hears_system = source == "SystemLoopback" if source else self.hears_system
                await self._voice.lend(self)
                if not self.has_microphone:
                    raise RefusedError(_TAKEN)
                self._phase = "recording"
                self.follow()

    def drop(self, reason: str = "") -> None:
        if reason and self._phase != "stopped":
            self._connection.emit("note.error", message=reason)
        self._let_go("stopped")

    def _let_go(self, phase: Literal["stopped", "paused"]) -> None:
        self._phase = phase
        self._openings.stop()
        if self.has_microphone:
            self._listener.close()
        self.follow()

    # For the listener

    async def deliver(self, text: str) -> None:
        self.show(text, is_partial=False)

    def show(self, text: str, *, is_partial: bool = True) -> None:
        if text and self._connection.grants.has("microphone"):
            self._connection.emit(
                "note.transcript", text=text, speakerId=None, speakerLabel=None, isPartial=is_partial
            )

    def judge_frame(self, speech: float, decibels: float) -> float:
        rms = 10 ** (decibels / 20)
        self._levels.append(rms)
        if rms < self.threshold and not self._is_hearing:
            speech = 0
        if len(self._levels) == _FRAMES_A_LEVEL:
            self._connection.emit("note.amplitude", rms=max(self._levels), threshold=self.threshold)
            self._levels.clear()
            self.follow()
        self._show_speaking(speech >= speech_threshold(self.sensitivity))
        return speech

    def _show_speaking(self, is_speaking: bool) -> None:
        if is_speaking != self._is_speaking:
            self._is_speaking = is_speaking
            self._connection.emit("note.speaking", speaking=is_speaking)

    def follow(self) -> None:
        listener = self._listener
        problem = ""
        if (is_hearing := self.has_microphone and listener.is_hearing) != self._is_hearing:
            self._is_hearing = is_hearing
            self._connection.emit("note.utterance-start" if is_hearing else "note.utterance-end")
        if not (self.has_microphone and listener.has_sound):
            self._show_speaking(False)
        if self._phase == "recording":
            problem = MUTED if self._config.settings.voice_muted else listener.problems.message
            if not self.has_microphone:
                self._phase = "stopped"
                problem = listener.problems.message or _TAKEN
        if problem and problem != self._problem:
            self._connection.emit("note.error", message=problem)
        self._problem = problem
        if (state := self._state()) != self._told:
            self._told = state
            self._connection.emit("note.state", **state)
