"""The request queue runs one short cycle for each request and each piece of news, in turn."""

import logging
from collections import deque
from collections.abc import Callable

import trio

from zerotui.errors import UsageError
from zerotui.features.assistant.display import NAME, Display
from zerotui.features.assistant.history import said_and_answered
from zerotui.features.assistant.loop import CycleOutcome
from zerotui.features.assistant.loop_limits import StopReason
from zerotui.features.assistant.narrator import NarratingListener, Narrator
from zerotui.features.assistant.requests import PaneNews, Request
from zerotui.features.assistant.settings import CycleSettings
from zerotui.features.assistant.turn_runner import REMINDER_LENGTH, TurnRunner
from zerotui.mux.dock_feed import DockFeed
from zerotui.text.redaction import redact, remember, secrets_found
from zerotui.text.strings import abridge, one_line, quoted, replace_surrogates, without_controls

log = logging.getLogger(__name__)

_GLIMPSE = 100  # characters of a reply that the dock shows before the model's account of it


def checked_text(given: str) -> str:
    text = replace_surrogates(without_controls(given)).strip()
    if not text:
        raise UsageError("Say what you want, as in: run the tests")
    DockFeed.check_length(text)
    remember(secrets_found(text))  # the model may repeat one without its label
    return text


def _log_cycle(request: Request, seconds: float) -> None:
    """Log how a cycle ended, with none of the person's or the model's words."""
    outcome = request.outcome
    model = request.choice.label if request.choice else "no model"
    how = "passed on" if outcome.is_relay else model
    tools = ", ".join(step.tool.name for step in outcome.steps) or "none"
    log.info("assistant: %s after %.1f s; %s; tools: %s", outcome.reason.value, seconds, how, tools)


class RequestQueue:
    """A request queue takes one conversation's requests and the news from its agents, one at a time."""

    def __init__(self, runner: TurnRunner, display: Display) -> None:
        self.runner = runner
        self.display = display
        self.narrator: Narrator | None = None
        self.agent_replies = runner.agent_replies
        self._waiting: deque[Request] = deque()
        self._serving: Request | None = None
        self._wakes = 0

    # For those who ask

    def take(self, request: Request) -> None:
        request.display = self.display
        if self._serving is None:
            self.display.thinking("")  # so that Esc cancels from now on
        self._waiting.append(request)
        self.agent_replies.changed.fire()

    async def follow(self, request: Request, tell: Callable[[str], None], *, to_the_end: bool) -> None:
        """Wait for its cycle, or also for all that it leads to. A caller that leaves cancels it."""
        request.tell = tell
        replies = self.agent_replies
        try:
            await replies.changed.until(lambda: request.outcomes)
            if to_the_end:
                await replies.changed.until(lambda: self._serving is not request and not replies.owe(request))
        except trio.Cancelled:
            if self._serving is request or not request.outcomes:
                request.scope.cancel()
            raise
        finally:
            request.tell = lambda line: None

    # Its own task

    async def run(self) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self.agent_replies.hear_call_backs)
            while True:
                if self._waiting:
                    self._wakes = 0
                    await self._serve(self._waiting.popleft())
                elif self.agent_replies.news:
                    await self._take_news(self.agent_replies.news.popleft())
                    await self.runner.conversation.end_cycle()
                else:
                    self.display.show("idle")
                    await self.agent_replies.changed.wait()

    async def _serve(self, request: Request, news: PaneNews | None = None) -> None:
        """Run a request's own cycle, or one for its news, and conclude that."""
        self._serving = request
        request.outcome = CycleOutcome()
        began = trio.current_time()
        try:
            with request.scope:
                await trio.lowlevel.checkpoint()
                listener = NarratingListener(self.narrator, request) if self.narrator else self.display
                await self.runner.serve(request, listener, news)
        except Exception:
            failure = "The assistant failed unexpectedly. The server's log has details."
            request.outcome = CycleOutcome(StopReason.PROVIDER_ERROR, failure)
            raise
        finally:
            await self.runner.conversation.end_cycle()
            self._serving = None
            request.scope = trio.CancelScope()
            if request.outcome.reason is StopReason.CANCELLED:
                self.agent_replies.stop_waiting(request)
            self._conclude(request, request.outcome, NAME)
            _log_cycle(request, trio.current_time() - began)

    def _conclude(self, request: Request, outcome: CycleOutcome, sender: str, says: bool = True) -> None:
        is_note = outcome.reason is (StopReason.FINAL if outcome.is_relay else StopReason.CANCELLED)
        if says and outcome.text:
            self.display.say("" if is_note else sender, request.redact(outcome.text))
        if self.narrator:
            self.narrator.answered(request, sender, "" if is_note else outcome.text)
        request.outcomes.append(outcome)
        if request.remote:
            request.remote.concluded(request, sender, outcome)
        self.agent_replies.changed.fire()

    async def _take_news(self, news: PaneNews) -> None:
        most = self.runner.config.of(CycleSettings).assistant_wakes
        if news.kind == "failure" or news.is_relayed or news.origin.choice is None:
            self._pass_on(news)
        elif self._wakes >= most:
            self._pass_on(news)
            if self._wakes == most:
                self._wakes += 1
                self.display.say("", f"Paused after {most} wakes (assistant_wakes). Write to go on.")
        else:
            self._wakes += 1
            if news.kind != "call-back":  # a small model may credit it to another pane
                self.display.say("", f"← {news.name}: {one_line(redact(news.text), _GLIMPSE)}")
            await self._serve(news.origin, news)
            if not news.origin.outcome.reason.is_answer and news.kind != "call-back":
                self.display.say(news.name, news.origin.redact(news.text))  # so that it is not lost

    def _pass_on(self, news: PaneNews) -> None:
        """Give news to the person with no model. The dock already shows a call-back."""
        if news.kind == "failure":
            self._conclude(news.origin, CycleOutcome(StopReason.FAILED, news.text), NAME)
        else:
            outcome = CycleOutcome(StopReason.FINAL, news.text)
            self._conclude(news.origin, outcome, news.name, says=news.kind != "call-back")
            said = quoted(news.name, abridge(redact(news.text), REMINDER_LENGTH))
            self.runner.conversation.history.add(said_and_answered(said, f"{news.name} has answered."))
