"""AI mode: one short cycle for each request, and one for each piece of news from a peer, in turn."""

from collections import deque
from collections.abc import Awaitable, Callable
from functools import partial

import trio

from zerotui.agents.events import CalledBack
from zerotui.assistant import directory, pane_tools, relay, routes
from zerotui.assistant.desk import Desk
from zerotui.assistant.guards import Stop
from zerotui.assistant.history import History, call_id
from zerotui.assistant.loop import Loop, Outcome
from zerotui.assistant.narrating import Narrated, Narrator
from zerotui.assistant.office import Office
from zerotui.assistant.peers import Peers, last_output
from zerotui.assistant.relay import Relay
from zerotui.assistant.requests import News, Request, quoted
from zerotui.assistant.showing import NAME, Unseen
from zerotui.assistant.toolbox import Toolbox
from zerotui.core.callers import Caller
from zerotui.core.errors import RefusedError, UsageError, ZerotuiError
from zerotui.core.text import abridge, one_line, without_controls
from zerotui.llm.chat import Call, Message
from zerotui.llm.grammar import to_json
from zerotui.mux.dock import Dock
from zerotui.mux.pane import Pane

MAX_WAITING = 20
_REMINDER = 400  # characters of the request that a woken cycle is shown again
_GLIMPSE = 100  # characters of a reply that the dock shows before the model's account of it
_SNAPSHOT = 8000  # characters of a pane that a summary is made from, if the model has room
_FENCE = 300  # characters of a result that are kept for what surrounds a pane's text


class Secretary:
    def __init__(self, office: Office, display: Unseen) -> None:
        self.display = display
        self.narrator: Narrator | None = None
        self._office = office
        self._peers = Peers(office)
        self._history = History()
        self._waiting: deque[tuple[Request, Relay | None]] = deque()
        self._serving: Request | None = None
        self._wakes = 0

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
    ) -> Request:
        """Raises, and says nothing in the dock, if it cannot be served. ``about`` asks for a summary."""
        office, text = self._office, without_controls(text).encode(errors="replace").decode().strip()
        if not text:
            raise UsageError("Say what you want, as in: tell codex to run the tests")
        Dock.check_length(text)
        if len(self._waiting) >= MAX_WAITING:
            raise RefusedError(
                f"{MAX_WAITING} requests are waiting. Let them finish, or cancel them with Esc."
            )
        focus = office.mux.tree.panes.get(caller.pane or "") or office.viewers.active_pane(caller)
        plain = relay.parse(text, directory.everyone(office.mux.tree, office.roster, focus))
        request = Request(
            text.removeprefix("@") if text.startswith("@@") else text,
            caller,
            focus.id if focus else None,
            None,
            yes,
            is_spoken,
            (about.name, last_output(office.roster.watches[about.id], _SNAPSHOT)) if about else None,
        )
        try:
            request.choice = await office.models.choose(caller, model, base_url)
        except ZerotuiError:
            if not plain:
                raise
        self.display.say("you", request.redact(text), (NAME,))
        if self._serving is None:
            self.display.thinking("")  # so that Esc cancels from now on
        self._waiting.append((request, plain))
        self._peers.changed.fire()
        return request

    async def follow(self, request: Request, tell: Callable[[str], None], *, to_the_end: bool) -> None:
        """Wait for its cycle, or also for all that it leads to. A caller that leaves cancels it."""
        request.tell, is_over = tell, False
        try:
            while not request.outcomes or (
                to_the_end and (self._serving is request or self._peers.owe(request))
            ):
                await self._peers.changed.wait()
            is_over = True
        finally:
            request.tell = lambda line: None
            if not is_over and (self._serving is request or not request.outcomes):
                request.scope.cancel()

    def cancel(self) -> bool:
        """Stop the cycle under way and all that wait. Return whether there was one."""
        while self._peers.news:
            self._pass_on(self._peers.news.popleft())
        requests = [*filter(None, [self._serving]), *(request for request, _ in self._waiting)]
        for request in requests:
            request.scope.cancel()
        self._peers.changed.fire()
        return bool(requests)

    def start_afresh(self) -> None:
        self.cancel()
        self._peers.forget()
        self._history = History()

    # Its own task

    async def run(self) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._hear_call_backs)
            while True:
                if self._waiting:
                    request, plain = self._waiting.popleft()
                    self._wakes = 0
                    await self._serve(request, partial(self._relay, plain) if plain else self._think)
                elif self._peers.news:
                    await self._take_news(self._peers.news.popleft())
                else:
                    self.display.show("idle")
                    await self._peers.changed.wait()

    async def _hear_call_backs(self) -> None:
        with self._office.bus.subscribe(CalledBack) as calls:
            async for call in calls:
                if isinstance(call, CalledBack):
                    self._peers.hear(call)

    async def _serve(
        self, request: Request, cycle: Callable[[Request, list[Outcome]], Awaitable[None]]
    ) -> Outcome:
        """``cycle`` puts its outcome in the list as soon as it has one to keep up to date."""
        self._serving, outcomes = request, [Outcome()]
        try:
            with request.scope:
                await trio.lowlevel.checkpoint()
                await cycle(request, outcomes)
        except Exception:
            outcomes.append(
                Outcome(Stop.PROVIDER_ERROR, "AI mode failed unexpectedly. The server's log has details.")
            )
            raise
        finally:
            self._serving, request.scope = None, trio.CancelScope()
            if outcomes[-1].reason is Stop.CANCELLED:
                self._peers.stop_waiting(request)
            self._conclude(request, outcomes[-1])
        return outcomes[-1]

    def _conclude(self, request: Request, outcome: Outcome, sender: str = NAME) -> None:
        is_note = outcome.reason is (Stop.FINAL if outcome.is_relay else Stop.CANCELLED)
        if outcome.text:
            self.display.say("" if is_note else sender, request.redact(outcome.text))
        if self.narrator:
            self.narrator.answered(request, sender, "" if is_note else outcome.text)
        request.outcomes.append(outcome)
        self._peers.changed.fire()

    async def _relay(self, plain: Relay, request: Request, outcomes: list[Outcome]) -> None:
        self.display.acting(f"send {', '.join(entry.label for entry in plain.targets)}")
        results = [
            await relay.send(self._office, self._peers, request, entry, plain.text) for entry in plain.targets
        ]
        reason = Stop.FINAL if all(is_sent for is_sent, _ in results) else Stop.FAILED
        outcomes.append(Outcome(reason, "\n".join(line for _, line in results), is_relay=True))
        # Remembered as the calls that a model would have made, or it would learn to claim without calling.
        cycle = [Message("user", request.redact(abridge(request.text, _REMINDER)))]
        for entry, (is_sent, line) in zip(plain.targets, results, strict=True):
            arguments = {"pane": entry.label, "text": request.redact(abridge(plain.text, _REMINDER))}
            calls = (Call("send", to_json(arguments), call_id()),)
            cycle += [
                Message("assistant", calls=calls),
                Message("tool", pane_tools.SENT if is_sent else request.redact(line), calls=calls),
            ]
        self._history.add([*cycle, Message("assistant", "I have passed it on.")])

    async def _think(self, request: Request, outcomes: list[Outcome], news: News | None = None) -> None:
        assert request.choice
        self.display.thinking("")
        office, focus = self._office, self._office.mux.tree.panes.get(request.focus or "")
        model = await office.models.open(
            request.choice, focus.record.folder if focus else request.caller.folder
        )
        room = model.room - _FENCE
        desk = Desk(office, self._peers, self.display, request, room, is_woken=news is not None)
        toolbox = Toolbox(request.caller, {Desk: desk}, lambda: [entry.label for entry in desk.look_around()])
        onlooker = Narrated(self.display, self.narrator, request) if self.narrator else self.display
        loop = Loop(model, toolbox, self._history, office.config.settings, onlooker)
        outcomes.append(loop.outcome)
        if news:
            ask = routes.for_news(_wake_up(news, room), desk.look_around())
        elif request.snapshot:
            name, screen = request.snapshot
            desk.note(f"read {name}")
            ask = routes.for_summary(request.text, name, screen[-room:])
        else:
            ask = routes.for_request(request.text, desk.look_around())
        await loop.run(ask)
        if left_out := desk.left_out():
            desk.note(f"Nothing was sent to {', '.join(left_out)}.")

    async def _take_news(self, news: News) -> None:
        most = self._office.config.settings.assistant_wakes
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
                self.display.say("", f"← {news.name}: {one_line(news.origin.redact(news.text), _GLIMPSE)}")
            outcome = await self._serve(news.origin, partial(self._think, news=news))
            if outcome.reason is not Stop.FINAL and news.kind != "call-back":
                self.display.say(news.name, news.origin.redact(news.text))  # so that it is not lost

    def _pass_on(self, news: News) -> None:
        """With no model. The dock already shows a call-back."""
        outcome = Outcome(Stop.FAILED if news.kind == "failure" else Stop.FINAL, news.text)
        if news.kind == "call-back":
            news.origin.outcomes.append(outcome)
            if self.narrator:
                self.narrator.answered(news.origin, news.name, news.text)
        else:
            self._conclude(news.origin, outcome, NAME if news.kind == "failure" else news.name)
        if news.kind != "failure":
            said = Message("user", quoted(news.name, abridge(news.origin.redact(news.text), _REMINDER)))
            self._history.add([said, Message("assistant", f"{news.name} has answered.")])
        self._peers.changed.fire()


def _wake_up(news: News, room: int) -> str:
    return (
        f"{news.name} has answered.\n{quoted(news.name, abridge(news.origin.redact(news.text), room))}\n"
        f"I had asked: {abridge(news.origin.text, _REMINDER)}\nTell me what it says, unless I asked for more."
    )
