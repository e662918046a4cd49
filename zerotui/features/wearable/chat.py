"""The watch's Chat gives AI mode one question at a time, and shows what comes of it later."""

import logging
import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import trio

from zerotui.config.config_file import Config
from zerotui.errors import ZerotuiError
from zerotui.features.assistant.ai_mode.service import AiModeQueue
from zerotui.features.assistant.display import NAME
from zerotui.features.assistant.loop import CycleOutcome
from zerotui.features.assistant.loop_limits import StopReason
from zerotui.features.assistant.requests import Request
from zerotui.features.voice.settings import VoiceSettings
from zerotui.features.wearable import protocol
from zerotui.features.wearable.protocol import UNASKED, WatchRequest
from zerotui.features.wearable.speech import WatchSpeech
from zerotui.features.wearable.watch_link import WatchLink
from zerotui.runtime.bus import Signal
from zerotui.runtime.callers import Caller
from zerotui.runtime.supervisor import first_cause
from zerotui.text.strings import one_line

log = logging.getLogger(__name__)

_MAX_NEWS = 10
_WAITING = "Waiting for your approval on the computer, to {}"


@dataclass(eq=False)
class _Turn:
    """A turn has the watch's one screen and one speaker to itself."""

    asked: WatchRequest
    ended: trio.Event = field(default_factory=trio.Event)  # the button has been let go
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    request: Request | None = None
    awaits: str = ""  # the act that a person must approve


@dataclass(eq=False)
class WatchChat:
    """The watch chat outlives a connection, so that an agent's late reply waits for the watch to return."""

    _config: Config
    _request_queue: AiModeQueue
    _speech: WatchSpeech

    def __post_init__(self) -> None:
        self.caller = Caller(os.path.expanduser("~"), os.environ)  # its environment may name the model
        self.problem = ""  # of the last question, in full
        self._conversation = 1
        self._turn: _Turn | None = None
        self._last_asked = WatchRequest()
        self._news: deque[str] = deque(maxlen=_MAX_NEWS)
        self._changed = Signal()

    async def greet(self, link: WatchLink) -> None:
        hears = not await self._speech.why_cannot_hear()
        speaks = not await self._speech.why_cannot_speak()
        recognizer = self._config.of(VoiceSettings).voice_recognizer
        await link.write(protocol.greeting(recognizer, self._conversation, hears=hears, speaks=speaks))

    async def run(self, link: WatchLink) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._pass_on_news, link)
            async for said, problem in link.said:
                is_current = self._turn and self._turn.asked.id == said.id
                match said.t:
                    case "hello":
                        link.hello = said  # another greeting would get another hello, for ever
                    case "ping":
                        await link.write(protocol.stage(said.id, "pong"))
                    case "voice" | "text":
                        self._last_asked = said
                        nursery.start_soon(self._answer, link, self._take_turn(said), problem)
                    case "end" if self._turn and is_current:
                        self._turn.ended.set()
                    case "cancel":
                        if is_current or (self._turn and self._turn.asked.id == UNASKED):
                            self._stop()
                        await link.write(protocol.stage(said.id, "idle"))
                    case "newsession":
                        self._start_afresh()
                        await link.write(protocol.stage(said.id, "session", n=self._conversation))

    async def tell(self, link: WatchLink, text: str, *, aloud: bool) -> None:
        """Show a text that answers no question, once no question is open."""
        await self._changed.until(lambda: not self._turn)
        with self._during(self._take_turn(WatchRequest(id=UNASKED))):
            await link.write(*protocol.reply(UNASKED, text))
            if aloud:
                await self._speech.say(link, UNASKED, text, self._last_asked.voice)

    # What the request queue tells of the watch's requests

    def reported(self, request: Request, event: str, text: str) -> None:
        if self._turn and self._turn.request is request and not request.outcomes:
            if event in ("ask", "answered"):
                self._turn.awaits = text
        elif event == "ask":
            self._news.append(_WAITING.format(text))
        self._changed.fire()

    def concluded(self, request: Request, sender: str, outcome: CycleOutcome) -> None:
        if len(request.outcomes) > 1 and outcome.text and outcome.reason is not StopReason.CANCELLED:
            text = request.redact(outcome.text)
            self._news.append(text if sender == NAME else f"{sender}: {text}")
            self._changed.fire()

    # Turns

    def _stop(self) -> None:
        if self._turn:
            self._turn.scope.cancel()

    def _take_turn(self, asked: WatchRequest) -> _Turn:
        self._stop()
        self._turn = _Turn(asked)
        return self._turn

    @contextmanager
    def _during(self, turn: _Turn) -> Iterator[None]:
        try:
            with turn.scope:
                yield
        finally:
            if self._turn is turn:
                self._turn = None
                self._changed.fire()

    def _start_afresh(self) -> None:
        self._stop()
        self._request_queue.start_afresh()
        self._request_queue.display.say("", "The watch has started a new conversation.")
        self._news.clear()
        self._conversation += 1

    def _record_problem(self, error: BaseException) -> str:
        self.problem = one_line(str(first_cause(error)))
        log.info("The watch got no full answer: %s", self.problem)
        return self.problem

    async def _pass_on_news(self, link: WatchLink) -> None:
        while True:
            await self._changed.until(lambda: self._news and not self._turn)
            news = list(self._news)
            with self._during(self._take_turn(WatchRequest(id=UNASKED))):
                text = "\n\n".join(news)
                await link.write(*protocol.reply(UNASKED, text))
                # Only now, or a lost link would lose it.
                self._news = deque((each for each in self._news if each not in news), _MAX_NEWS)
                await self._speak(link, UNASKED, text)

    async def _answer(self, link: WatchLink, turn: _Turn, problem: str) -> None:
        self.problem = ""
        asked = turn.asked
        with self._during(turn):
            try:
                if problem:
                    raise ZerotuiError(problem)
                text = asked.text if asked.t == "text" else await self._speech.hear(link, asked, turn.ended)
                answer = await self._ask_assistant(link, turn, text)
                await link.write(*protocol.reply(asked.id, answer))
                await self._speak(link, asked.id, answer)
            except* ZerotuiError as errors:
                await link.write(protocol.stage(asked.id, "err", self._record_problem(errors)))

    async def _speak(self, link: WatchLink, question: int, text: str) -> None:
        """Speak a text, if the watch last asked for speech."""
        try:
            if self._last_asked.tts:
                await self._speech.say(link, question, text, self._last_asked.voice)
        except ZerotuiError as error:  # as `err`, it would take the reply's place
            await link.write(protocol.stage(question, "speak_end", self._record_problem(error)))

    async def _ask_assistant(self, link: WatchLink, turn: _Turn, text: str) -> str:
        await link.write(protocol.stage(turn.asked.id, "think"))
        turn.request = request = await self._request_queue.submit(self.caller, text, remote=self)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._show_approvals, link, turn)
            await self._request_queue.follow(request, lambda line: None, to_the_end=False)
            nursery.cancel_scope.cancel()
        outcome = request.outcomes[0]
        if outcome.reason not in (StopReason.FINAL, StopReason.QUESTION):
            raise ZerotuiError(request.redact(outcome.text))
        return request.redact(outcome.text)

    async def _show_approvals(self, link: WatchLink, turn: _Turn) -> None:
        shown = ""
        while True:
            while turn.awaits == shown:
                await self._changed.wait()
            if shown := turn.awaits:
                await link.write(*protocol.reply(turn.asked.id, _WAITING.format(shown), is_final=False))
            else:
                await link.write(protocol.stage(turn.asked.id, "think"))
