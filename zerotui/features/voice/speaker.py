"""This module speaks texts in turn. Each sentence is made while the one before it plays."""

import math
import os
import tempfile
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial

import trio

from zerotui.audio import engine_requirements
from zerotui.audio.device_problems import ProblemReporter
from zerotui.audio.lost_device_messages import DEVICE_LOST
from zerotui.config.config_file import Config
from zerotui.config.settings import Settings
from zerotui.errors import RefusedError, UsageError, ZerotuiError
from zerotui.features.voice import operations
from zerotui.features.voice.operations import JoinRequest, PlayRequest, SynthesizeRequest
from zerotui.features.voice.settings import VoiceSettings
from zerotui.features.voice.spoken_sentences import sentences
from zerotui.platform.paths import Paths
from zerotui.runtime.bus import Bus, Signal
from zerotui.runtime.supervisor import Supervisor, first_cause
from zerotui.runtime.workers import Worker
from zerotui.text.strings import shared_start

Synthesizer = Callable[[str, str], Awaitable[None]]  # it puts a sentence in the sound file at a path

SOUND_WORKER = "zerotui.features.voice.workers.sound_device"
_ENGINE_WORKER = "zerotui.features.voice.workers.synthesis"
KEEP_SECONDS = 600.0  # for which an unused worker stays
MAX_TEXT = 20_000
_MAX_WAITING = 20
_ECHO_SECONDS = 0.4  # for the room, and for sound that is still on its way
_BREATH_SECONDS = 0.4  # after the person has spoken, in case they go on
_REST = "The rest is in the dock."


@dataclass(eq=False)
class Speech:
    """A speech is a text to speak, which may still be growing."""

    text: str = ""
    is_whole: bool = False
    limit: float = math.inf  # in characters spoken
    is_awaited: bool = False
    failure: ZerotuiError | None = None
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    changed: Signal = field(default_factory=Signal)
    over: trio.Event = field(default_factory=trio.Event)

    def update(self, text: str, *, is_whole: bool) -> None:
        self.text = text[:MAX_TEXT]
        self.is_whole = is_whole
        self.changed.fire()


async def _checked_sentences(text: str) -> list[str]:
    if len(text) > MAX_TEXT:
        raise UsageError(f"A text to speak may have {MAX_TEXT:,} characters. Split it.")
    if not (found := await trio.to_thread.run_sync(sentences, text)):
        raise UsageError("There is nothing to say. Code, addresses and marks are not spoken.")
    return found


@dataclass(eq=False)
class Speaker:
    """The speaker keeps a queue of speeches, and plays each through the engine and the sound device."""

    _config: Config
    _paths: Paths
    _supervisor: Supervisor
    _bus: Bus

    def __post_init__(self) -> None:
        self.is_speaking = False
        self.changed = Signal()  # it has begun or ceased to speak
        self.problems = ProblemReporter(self._bus)
        self._engine = Worker("speech", _ENGINE_WORKER, self._supervisor, lambda: KEEP_SECONDS)
        self._player = Worker("the speaker", SOUND_WORKER, self._supervisor, lambda: KEEP_SECONDS)
        self._queue: deque[Speech] = deque()  # the first is being spoken
        self._added = Signal()
        self._is_paused = False
        self._resumed = Signal()
        self._audible = (math.inf, -math.inf)
        self._supervisor.start("speech", self._speak_all)

    def add(self, speech: Speech) -> None:
        if len(self._queue) < _MAX_WAITING:
            self._queue.append(speech)
            self._added.fire()
        elif speech.is_awaited:
            raise RefusedError(f"{_MAX_WAITING} texts wait to be spoken. `zerotui voice stop` drops them.")

    async def say(self, text: str) -> bool:
        """Speak a text, and return whether it was spoken to its end. A caller that leaves stops it."""
        await _checked_sentences(text)
        speech = Speech(text, is_whole=True, is_awaited=True)
        self.add(speech)
        try:
            await speech.over.wait()
        except trio.Cancelled:
            speech.scope.cancel()
            raise
        if speech.failure:
            raise speech.failure
        return not speech.scope.cancel_called

    async def save(self, text: str, path: str) -> None:
        found = await _checked_sentences(text)
        with tempfile.TemporaryDirectory(prefix="zerotui-") as folder:
            files = [await self.make(sentence, folder, number) for number, sentence in enumerate(found)]
            await self._engine.run(operations.JOIN, JoinRequest(files=files, path=path))

    def stop(self) -> bool:
        """Drop every speech, and return whether there was any."""
        for speech in self._queue:
            speech.scope.cancel()
        return bool(self._queue)

    def pause(self, is_paused: bool) -> None:
        """Pause while the person speaks, or go on."""
        if is_paused != self._is_paused:
            self._is_paused = is_paused
            self._resumed.fire()
            self.follow_settings()

    def follow_settings(self) -> None:
        gain, is_paused = self._controls()
        self._player.amend(gain=gain, is_paused=is_paused)

    def was_audible(self, at: float) -> bool:
        return self._audible[0] <= at <= self._audible[1]

    def _controls(self) -> tuple[float, bool]:
        """Return the player's gain, and whether it should pause in the middle of a sentence."""
        voice = self._config.of(VoiceSettings)
        return voice.speech_volume / 100, self._is_paused and voice.voice_headphones

    async def _speak_all(self) -> None:
        while True:
            await self._added.until(lambda: self._queue)
            speech = self._queue[0]
            try:
                with speech.scope:
                    await self._speak(speech)
            except* (ZerotuiError, OSError) as errors:
                speech.failure = _as_user_error(first_cause(errors))
                self.problems.tell(str(speech.failure), is_known=speech.is_awaited)
            finally:
                self._queue.popleft()
                speech.over.set()
                self.is_speaking = False
                self.changed.fire()

    async def _speak(self, speech: Speech) -> None:
        made, to_play = trio.open_memory_channel[str](0)
        with tempfile.TemporaryDirectory(prefix="zerotui-", ignore_cleanup_errors=True) as folder:
            async with trio.open_nursery() as nursery:
                await trio.to_thread.run_sync(engine_requirements.require, "voice", "sounddevice")
                nursery.start_soon(self._make_all, speech, folder, made)
                await self._player.run(operations.WARM_UP, {})
                async for path in to_play:
                    await self._play(path)

    async def _make_all(self, speech: Speech, folder: str, made: trio.MemorySendChannel[str]) -> None:
        said: list[str] = []
        number = 0
        with made:
            while True:
                text, is_whole = speech.text, speech.is_whole
                found = await trio.to_thread.run_sync(partial(sentences, text, is_whole=is_whole))
                # A reply that is tried again may start afresh. What it repeats is not spoken twice.
                same = shared_start(said, found)
                if same < len(found):
                    said = found[: same + 1]
                    number += 1
                    is_enough = same > 0 and sum(map(len, said)) > speech.limit
                    await made.send(await self.make(_REST if is_enough else said[-1], folder, number))
                    if is_enough:
                        return
                elif is_whole:
                    return
                elif (text, is_whole) == (speech.text, speech.is_whole):
                    await speech.changed.wait()

    async def synthesizer(self, voice: str = "") -> Synthesizer:
        """Return the engine, or raise if it or its model is missing. ``voice`` stands in for the setting."""
        voice = (voice or self._config.of(VoiceSettings).speech_voice).strip()
        return await trio.to_thread.run_sync(self._choose, self._config.settings, voice)

    def _choose(self, settings: Settings, voice: str) -> Synthesizer:
        own = settings.of(VoiceSettings)
        engine = own.speech_engine
        engine_requirements.require_engine(engine)
        if engine == "openai":
            from zerotui.features.voice.openai_endpoint import choose, speak  # slow to import

            choice = choose(self._paths, "speech_base_url", own.speech_base_url, own.speech_model, "tts-1")
            return partial(speak, choice, voice)
        file = "" if engine == "pyttsx3" else engine_requirements.find_model(engine, settings, self._paths)

        async def by_worker(text: str, path: str) -> None:
            request = SynthesizeRequest(model=[engine, str(file)], voice=voice, text=text, path=path)
            await self._engine.run(operations.SYNTHESIZE, request)

        return by_worker

    async def make(self, sentence: str, folder: str, number: int, voice: str = "") -> str:
        """Put a sentence in a sound file, and return its path."""
        synthesize = await self.synthesizer(voice)
        path = os.path.join(folder, f"{number}.wav")
        await synthesize(sentence, path)
        return path

    async def _play(self, path: str) -> None:
        while self._is_paused:
            await self._resumed.wait()
            await trio.sleep(_BREATH_SECONDS)
        now = time.monotonic()
        self.is_speaking = True
        self._audible = (self._audible[0] if self.was_audible(now) else now, math.inf)
        self.changed.fire()
        try:
            device = self._config.settings.audio_output
            gain, is_paused = self._controls()
            request = PlayRequest(path=path, device=device, gain=gain, is_paused=is_paused)
            await self._player.run(operations.PLAY, request, when_stalled=DEVICE_LOST["speaker"])
        finally:
            self._audible = (self._audible[0], time.monotonic() + _ECHO_SECONDS)
        self.problems.clear()


def _as_user_error(error: BaseException) -> ZerotuiError:
    if isinstance(error, ZerotuiError):
        return error
    return ZerotuiError(f"Cannot write speech in {tempfile.gettempdir()}: {error}. Make room there.")
