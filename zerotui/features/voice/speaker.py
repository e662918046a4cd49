"""This module speaks texts in turn. Each sentence is made while the one before it plays."""

import math
import os
import tempfile
import time
from collections import deque
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

import trio

from zerotui.audio import engine_requirements
from zerotui.audio.device_problems import ProblemReporter
from zerotui.audio.lost_device_messages import DEVICE_LOST
from zerotui.config.config_file import Config
from zerotui.errors import RefusedError, UsageError, ZerotuiError
from zerotui.features.voice import synthesizers
from zerotui.features.voice.operations import JOIN, PLAY, WARM_UP, JoinRequest, PlayRequest
from zerotui.features.voice.settings import VoiceSettings
from zerotui.features.voice.spoken_sentences import sentences
from zerotui.platform.paths import Paths
from zerotui.runtime.bus import Bus, Signal
from zerotui.runtime.supervisor import Supervisor, Task, first_cause
from zerotui.runtime.workers import Worker

SOUND_WORKER = "zerotui.features.voice.workers.sound_device"
KEEP_SECONDS = 600.0  # for which an unused worker stays
MAX_TEXT = 20_000
_MAX_WAITING = 20
_ECHO_SECONDS = 0.4  # for the room, and for sound that is still on its way
_BREATH_SECONDS = 0.4  # after the person has spoken, in case they go on
_REST = "The rest is in the dock."


class Speech:
    """A speech is a text to speak, which may still be growing."""

    def __init__(self, limit: float = math.inf, *, is_awaited: bool = False) -> None:
        self.text = ""
        self.is_whole = False
        self.limit = limit  # in characters spoken
        self.is_awaited = is_awaited
        self.failure: ZerotuiError | None = None
        self.scope = trio.CancelScope()
        self.changed = Signal()
        self.over = trio.Event()

    def update(self, text: str, *, is_whole: bool) -> None:
        self.text, self.is_whole = text[:MAX_TEXT], is_whole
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
        self._engine = Worker("speech", synthesizers.WORKER, self._supervisor, lambda: KEEP_SECONDS)
        self._player = Worker("the speaker", SOUND_WORKER, self._supervisor, lambda: KEEP_SECONDS)
        self._queue: deque[Speech] = deque()  # the first is being spoken
        self._added = Signal()
        self._task: Task | None = None
        self._is_paused = False
        self._resumed = Signal()
        self._audible = (math.inf, -math.inf)

    def add(self, speech: Speech) -> None:
        if len(self._queue) >= _MAX_WAITING:
            if speech.is_awaited:
                raise RefusedError(
                    f"{_MAX_WAITING} texts wait to be spoken. `zerotui voice stop` drops them."
                )
            return
        self._queue.append(speech)
        self._task = self._task or self._supervisor.start("speech", self._speak_all)
        self._added.fire()

    async def say(self, text: str) -> bool:
        """Speak a text, and return whether it was spoken to its end. A caller that leaves stops it."""
        await _checked_sentences(text)
        speech = Speech(is_awaited=True)
        speech.update(text, is_whole=True)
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
        with tempfile.TemporaryDirectory(prefix="zerotui-") as folder:
            files = [
                await self.make(each, folder, n) for n, each in enumerate(await _checked_sentences(text))
            ]
            await self._engine.run(JOIN, JoinRequest(files=files, path=path))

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
        settings = self._config.settings
        return settings.of(VoiceSettings).speech_volume / 100, self._is_paused and settings.of(
            VoiceSettings
        ).voice_headphones

    async def _speak_all(self) -> None:
        while True:
            while not self._queue:
                await self._added.wait()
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
                await self._player.run(WARM_UP, {})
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
                same = sum(takewhile(bool, map(str.__eq__, said, found)))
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

    async def synthesizer(self, voice: str = "") -> synthesizers.Synthesizer:
        """Return the engine, or raise if it or its model is missing. ``voice`` stands in for the setting."""
        settings = self._config.settings
        settings = settings.model_copy(update={"speech_voice": voice}) if voice else settings
        return await trio.to_thread.run_sync(synthesizers.choose, settings, self._paths, self._engine)

    async def make(self, sentence: str, folder: str, number: int, voice: str = "") -> str:
        """Put a sentence in a sound file, and return its path."""
        make = await self.synthesizer(voice)
        path = os.path.join(folder, f"{number}.wav")
        await make(sentence, path)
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
            await self._player.run(PLAY, request, when_stalled=DEVICE_LOST["speaker"])
        finally:
            self._audible = (self._audible[0], time.monotonic() + _ECHO_SECONDS)
        self.problems.clear()


def _as_user_error(error: BaseException) -> ZerotuiError:
    if isinstance(error, ZerotuiError):
        return error
    return ZerotuiError(f"Cannot write speech in {tempfile.gettempdir()}: {error}. Make room there.")
