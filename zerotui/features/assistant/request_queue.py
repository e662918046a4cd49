"""The request queue runs one short cycle for each request and each piece of news, in turn."""

import logging
from collections import deque
from collections.abc import Awaitable, Callable
from functools import partial

import trio

from zerotui.agents.events import CalledBack
from zerotui.errors import RefusedError, UsageError, ZerotuiError
from zerotui.features.assistant import relay
from zerotui.features.assistant.ai_mode.mode import pane_of
from zerotui.features.assistant.conversation import Conversation
from zerotui.features.assistant.display import NAME, Display
from zerotui.features.assistant.guards import StopReason
from zerotui.features.assistant.history import ChatHistory, tool_exchange
from zerotui.features.assistant.loop import CycleOutcome
from zerotui.features.assistant.narrator import NarratingListener, Narrator
from zerotui.features.assistant.office import Office
from zerotui.features.assistant.peers import Peers, last_output
from zerotui.features.assistant.relay import Relay
from zerotui.features.assistant.requests import PaneNews, RemoteDevice, Request
from zerotui.features.assistant.settings import CycleSettings
from zerotui.features.assistant.tools import pane_tools, photos
from zerotui.features.assistant.tools.context import panes_for
from zerotui.features.assistant.turn_runner import REMINDER_LENGTH, TurnRunner
from zerotui.llm.chat_types import PromptMessage
from zerotui.mux.dock_feed import DockFeed
from zerotui.mux.pane import Pane
from zerotui.runtime.callers import Caller
from zerotui.text.redaction import redact, remember, secrets_found
from zerotui.text.strings import abridge, one_line, quoted, replace_surrogates, without_controls

log = logging.getLogger(__name__)

MAX_WAITING = 20
_GLIMPSE = 100  # characters of a reply that the dock shows before the model's account of it
_SNAPSHOT = 8000  # characters of a pane that a summary is made from, if the model has room


def checked_text(given: str) -> str:
    text = replace_surrogates(without_controls(given)).strip()
    if not text:
        raise UsageError("Say what you want, as in: run the tests")
    DockFeed.check_length(text)
    remember(secrets_found(text))  # the model may repeat one without its label
    return text


def plain_ask(office: Office, request: Request) -> Relay | None:
    plain = relay.parse(request.text, panes_for(office, request), is_spoken=request.is_spoken)
    request.text = request.text.removeprefix("@") if request.text.startswith("@@") else request.text
    return plain


def _is_command(plain: Relay) -> bool:
    return plain.text.startswith(("/", "!")) or not all(entry.is_agent for entry in plain.targets)


def needs_no_model(conversation: Conversation, text: str) -> bool:
    return photos.parse(text, conversation.last_answer) is not None


def _log_cycle(request: Request, outcome: CycleOutcome, seconds: float) -> None:
    """Log how a cycle ended, with none of the person's or the model's words."""
    model = request.choice.label if request.choice else "no model"
    how = "passed on" if outcome.is_relay else model
    tools = ", ".join(step.tool.name for step in outcome.steps) or "none"
    log.info("assistant: %s after %.1f s; %s; tools: %s", outcome.reason.value, seconds, how, tools)


class RequestQueue:
    """A request queue takes one conversation's requests and its peers' news, one at a time."""

    def __init__(self, runner: TurnRunner, display: Display) -> None:
        self.runner = runner
        self.display = display
        self.narrator: Narrator | None = None
        self._office = runner.office
        self.peers = Peers(runner.office)
        self._waiting: deque[tuple[Request, Relay | None]] = deque()
        self._serving: Request | None = None
        self._wakes = 0

    @property
    def is_busy(self) -> bool:
        return bool(self._serving or self._waiting)

    # For those who ask

    async def submit(
        self,
        caller: Caller,
        text: str,
        model: str | None = None,
        base_url: str | None = None,
        *,
        yes: bool = False,
        is_spoken: bool = False,
        about: Pane | None = None,
        remote: RemoteDevice | None = None,
    ) -> Request:
        """Queue a request to AI mode. ``about`` asks for a summary of that pane.

        If it cannot be served, this raises, and says nothing in the dock.
        """
        office = self._office
        text = checked_text(text)
        focus = pane_of(office, caller)
        if len(self._waiting) >= MAX_WAITING:
            raise RefusedError(
                f"{MAX_WAITING} requests are waiting. Let them finish, or cancel them with Esc."
            )
        request = Request(
            text, caller, caller, focus.id if focus else None, None, yes, is_spoken, remote=remote
        )
        if about:
            request.snapshot = about.name, last_output(office.pane_monitors.by_pane[about.id], _SNAPSHOT)
        plain = plain_ask(office, request)
        if remote and plain and _is_command(plain):  # it would run as the person, and so could approve
            raise RefusedError("Commands can be typed only at the computer. From here, write to an agent.")
        try:
            request.choice = await self.runner.choose(caller, model, base_url)
        except ZerotuiError:
            if not (plain or needs_no_model(self.runner.conversation, text)):
                raise
        self.display.say("you", request.redact(text), (NAME,))
        self.take(request, plain)
        return request

    def take(self, request: Request, plain: Relay | None) -> None:
        if self._serving is None:
            self.display.thinking("")  # so that Esc cancels from now on
        self._waiting.append((request, plain))
        self.peers.changed.fire()

    async def follow(self, request: Request, tell: Callable[[str], None], *, to_the_end: bool) -> None:
        """Wait for its cycle, or also for all that it leads to. A caller that leaves cancels it."""
        request.tell = tell
        is_over = False
        try:
            while not request.outcomes or (
                to_the_end and (self._serving is request or self.peers.owe(request))
            ):
                await self.peers.changed.wait()
            is_over = True
        finally:
            request.tell = lambda line: None
            if not is_over and (self._serving is request or not request.outcomes):
                request.scope.cancel()

    def cancel(self) -> bool:
        """Stop the cycle under way and all that wait. Return whether there was one."""
        while self.peers.news:
            self._pass_on(self.peers.news.popleft())
        requests = [*filter(None, [self._serving]), *(request for request, _ in self._waiting)]
        for request in requests:
            request.scope.cancel()
        self.peers.changed.fire()
        return bool(requests)

    def start_afresh(self) -> None:
        self.cancel()
        self.peers.forget()
        self.runner.conversation = Conversation("", "", ChatHistory())

    # Its own task

    async def run(self) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._hear_call_backs)
            while True:
                if self._waiting:
                    request, plain = self._waiting.popleft()
                    self._wakes = 0
                    await self._serve(request, partial(self._begin, plain))
                elif self.peers.news:
                    await self._take_news(self.peers.news.popleft())
                    await self.runner.conversation.end_cycle()
                else:
                    self.display.show("idle")
                    await self.peers.changed.wait()

    async def _hear_call_backs(self) -> None:
        with self._office.bus.subscribe(CalledBack) as calls:
            async for call in calls:
                if isinstance(call, CalledBack):
                    self.peers.hear(call)

    async def _serve(
        self, request: Request, cycle: Callable[[Request, list[CycleOutcome]], Awaitable[None]]
    ) -> CycleOutcome:
        """Run a cycle and conclude it.

        ``cycle`` puts its outcome in the list as soon as it has one to keep up to date.
        """
        self._serving = request
        outcomes = [CycleOutcome()]
        began = trio.current_time()
        try:
            with request.scope:
                await trio.lowlevel.checkpoint()
                await cycle(request, outcomes)
        except Exception:
            failure = "The assistant failed unexpectedly. The server's log has details."
            outcomes.append(CycleOutcome(StopReason.PROVIDER_ERROR, failure))
            raise
        finally:
            await self.runner.conversation.end_cycle()
            self._serving = None
            request.scope = trio.CancelScope()
            if outcomes[-1].reason is StopReason.CANCELLED:
                self.peers.stop_waiting(request)
            self._conclude(request, outcomes[-1])
            _log_cycle(request, outcomes[-1], trio.current_time() - began)
        return outcomes[-1]

    def _conclude(self, request: Request, outcome: CycleOutcome, sender: str = NAME) -> None:
        is_note = outcome.reason is (StopReason.FINAL if outcome.is_relay else StopReason.CANCELLED)
        if outcome.text:
            self.display.say("" if is_note else sender, request.redact(outcome.text))
        if self.narrator:
            self.narrator.answered(request, sender, "" if is_note else outcome.text)
        request.conclude(sender, outcome)
        self.peers.changed.fire()

    async def _relay(self, plain: Relay, request: Request, outcomes: list[CycleOutcome]) -> None:
        self.display.acting(f"send {', '.join(entry.label for entry in plain.targets)}")
        results = [
            await relay.send(self._office, self.peers, request, entry, plain.text) for entry in plain.targets
        ]
        reason = StopReason.FINAL if all(is_sent for is_sent, _ in results) else StopReason.FAILED
        outcomes.append(CycleOutcome(reason, "\n".join(line for _, line in results), is_relay=True))
        # Remembered as the calls that a model would have made, or it would learn to claim without calling.
        cycle = [PromptMessage("user", request.redact(abridge(request.text, REMINDER_LENGTH)))]
        for entry, (is_sent, line) in zip(plain.targets, results, strict=True):
            arguments = {"pane": entry.label, "text": request.redact(abridge(plain.text, REMINDER_LENGTH))}
            cycle += tool_exchange("send", arguments, pane_tools.SENT if is_sent else request.redact(line))
        self.runner.conversation.history.add([*cycle, PromptMessage("assistant", "I have passed it on.")])

    async def _begin(self, plain: Relay | None, request: Request, outcomes: list[CycleOutcome]) -> None:
        conversation = self.runner.conversation
        await conversation.begin_turn(request.redact(request.text))
        if plain:
            await self._relay(plain, request, outcomes)
            return
        await self.runner.enter_workspace(request.caller, request.focus)
        if not request.caller.agent:
            conversation.note_sites(request.text)
        if found := photos.parse(request.text, conversation.last_answer):
            outcomes.append(await self.runner.organise_photos(*found, self.peers, self.display, request))
        else:
            await self._run_cycle(request, outcomes)

    async def _run_cycle(
        self, request: Request, outcomes: list[CycleOutcome], news: PaneNews | None = None
    ) -> None:
        onlooker = NarratingListener(self.display, self.narrator, request) if self.narrator else self.display
        try:
            await self.runner.run_cycle(self.peers, self.display, onlooker, request, outcomes, news)
        except ZerotuiError as error:
            outcomes.append(CycleOutcome(StopReason.PROVIDER_ERROR, str(error)))

    async def _take_news(self, news: PaneNews) -> None:
        most = self._office.config.of(CycleSettings).assistant_wakes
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
            outcome = await self._serve(news.origin, partial(self._run_cycle, news=news))
            if not outcome.reason.is_answer and news.kind != "call-back":
                self.display.say(news.name, news.origin.redact(news.text))  # so that it is not lost

    def _pass_on(self, news: PaneNews) -> None:
        """Give news to the person with no model. The dock already shows a call-back."""
        outcome = CycleOutcome(StopReason.FAILED if news.kind == "failure" else StopReason.FINAL, news.text)
        if news.kind == "call-back":
            news.origin.conclude(news.name, outcome)
            if self.narrator:
                self.narrator.answered(news.origin, news.name, news.text)
        else:
            self._conclude(news.origin, outcome, NAME if news.kind == "failure" else news.name)
        if news.kind != "failure":
            said = PromptMessage("user", quoted(news.name, abridge(redact(news.text), REMINDER_LENGTH)))
            self.runner.conversation.history.add(
                [said, PromptMessage("assistant", f"{news.name} has answered.")]
            )
        self.peers.changed.fire()
