"""This service keeps track of every agent's turns, whoever began them."""

import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial

import trio

from zerotui.agents import processes
from zerotui.agents.detection.agent import Agent
from zerotui.agents.detection.monitor_registry import PaneMonitors, workspace_names
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.limits.account_holds import AccountHolds
from zerotui.agents.limits.quotas import Quotas
from zerotui.agents.schema import TurnOutcome
from zerotui.agents.turns import refusals, typed_turn
from zerotui.agents.turns.follower import Ending, TurnFollower
from zerotui.agents.turns.measurements import TurnMeasurements
from zerotui.agents.turns.record import Turn
from zerotui.agents.turns.table import TurnTable
from zerotui.mux.service import Mux
from zerotui.runtime.services import BackgroundService
from zerotui.runtime.store import StoreError
from zerotui.runtime.supervisor import Supervisor
from zerotui.text.redaction import remember, secrets_in

_RECENT = 64
_CLOSE_SECONDS = 1.0


class Turns(BackgroundService):
    """This service opens a turn at each prompt, pauses it at a limit, and ends it when its agent has."""

    def __init__(
        self,
        monitors: PaneMonitors,
        mux: Mux,
        table: TurnTable,
        measurements: TurnMeasurements,
        holds: AccountHolds,
        quotas: Quotas,
        supervisor: Supervisor,
    ) -> None:
        self.current: dict[str, TurnFollower] = {}  # by pane
        self.paused: list[Turn] = []  # at a limit, the oldest first
        # What an earlier server left half typed is finished by the code that types.
        self.finish_typing: Callable[[TurnFollower], Awaitable[bool]] | None = None
        self.on_end: list[Callable[[Turn], None]] = []
        self._monitors = monitors
        self._mux = mux
        self._table = table
        self._measurements = measurements
        self._holds = holds
        self._quotas = quotas
        self._supervisor = supervisor
        self._recent: deque[Turn] = deque(maxlen=_RECENT)  # whole, for a sender who comes for the reply
        self._awaited: list[int] = []  # messages whose replies somebody takes
        self._is_running = False
        self._is_loaded = False
        monitors.observers.append(self._notice_work)

    async def resume(self) -> None:
        """Take up the turns that an earlier server left open. It raises ``StoreError``."""
        if self._is_loaded:
            return
        await self._quotas.load()
        turns = await self._table.load()
        await self._measurements.resume()
        self._is_loaded = True
        for turn in turns:
            if monitor := self._monitors.by_pane.get(turn.pane):
                await monitor.search()
            agent = monitor.agent if monitor and monitor.pane.alive else None
            limit = monitor and monitor.pane.record.limit
            if monitor and agent and agent.pid == turn.pid and not turn.is_paused:
                self.recall(monitor, agent, turn)
            elif turn.is_paused or (limit and not limit.is_lifted and limit.since >= turn.sent_at):
                if not turn.is_paused:
                    turn.note_try(None)
                    turn.close_try(time.time())
                turn.refusals = turn.refusals or 1
                self._pause(turn)
            else:
                self.end(turn, "exited")
        self._is_running = True
        await self._recall_unseen_replies()
        self._monitors.look_at_all()

    async def _recall_unseen_replies(self) -> None:
        for monitor in list(self._monitors.by_pane.values()):
            if (agent := monitor.agent) and monitor.pane.record.unseen:
                for turn in await self._table.ended_since(0, monitor.pane.id, 1):
                    if not agent.is_in_turn and turn.source in ("hook", "transcript"):
                        agent.last_reply = turn.reply

    async def stop(self) -> None:
        self._is_running = False
        for follower in self.current.values():
            follower.close()

    # Finding turns

    def open(self) -> list[Turn]:
        return [*self.paused, *(follower.turn for follower in self.current.values())]

    def paused_in(self, pane: str) -> list[Turn]:
        return [turn for turn in self.paused if turn.pane == pane]

    def paused_numbered(self, number: int) -> Turn | None:
        return next((turn for turn in self.paused if turn.number == number), None)

    def open_in(self, pane: str) -> list[Turn]:
        """Return a pane's open turns, the oldest first."""
        follower = self.current.get(pane)
        return [*self.paused_in(pane), *([follower.turn] if follower else [])]

    def is_carrying_on(self, pane: str) -> bool:
        """Return whether a pane's agent is at work on a turn that a limit had paused."""
        return pane in self.current and self.current[pane].turn.refusals > 0

    def of_message(self, number: int) -> Turn | None:
        """Return the turn that a message began, if that is open or has just ended."""
        return next((turn for turn in (*self.open(), *self._recent) if turn.message == number), None)

    async def of_latest_prompt(self, monitor: PaneMonitor) -> Turn | None:
        """Return the turn of the prompt that a hook has just told of, once the turn before has closed."""
        if (follower := self.current.get(monitor.pane.id)) and follower.next_prompt:
            await monitor.until(lambda: self.current.get(monitor.pane.id) is not follower, _CLOSE_SECONDS)
        follower = self.current.get(monitor.pane.id)
        return follower.turn if follower else None

    def tagged(self, tag: str) -> Turn | None:
        """Return the latest turn with a sender's tag, if that is open or has just ended."""
        return next((turn for turn in (*self.open(), *reversed(self._recent)) if turn.tag == tag), None)

    @contextmanager
    def awaiting(self, message: int) -> Iterator[None]:
        """Say that somebody takes the reply to a message, so that no person need look at it."""
        self._awaited.append(message)
        self._mark_awaited()
        try:
            yield
        finally:
            self._awaited.remove(message)
            self._mark_awaited()

    def _mark_awaited(self) -> None:
        for follower in self.current.values():
            follower.agent.is_awaited = follower.turn.message in self._awaited

    # Starting

    def new(self, monitor: PaneMonitor, agent: Agent) -> Turn:
        """Make the record of a turn that starts now."""
        pane = monitor.pane
        conversation = pane.record.conversation
        now = time.time()
        return Turn(
            pane=pane.id,
            name=pane.name,
            workspace=workspace_names(self._mux.tree).get(pane.id, ""),
            folder=conversation.folder if conversation else pane.record.folder,
            agent=agent.kind,
            pid=agent.pid,
            started=now,
            sent_at=now,
            number=self._table.next_number(),
        )

    @asynccontextmanager
    async def sending(self, monitor: PaneMonitor, agent: Agent, turn: Turn) -> AsyncIterator[TurnFollower]:
        """Hold a pane for a new or paused turn while its text goes in, and follow it if that works."""
        follower = TurnFollower(monitor, agent, turn)
        follower.capture_output()
        was_paused, was_sent_at = turn.is_paused, turn.sent_at
        self._make_current(follower)
        turn.sent_at = time.time()
        try:
            if was_paused:  # stored first, so that a crash can leave doubt but no second copy
                turn.is_unconfirmed = True
                self._table.save(turn)
                await self._table.catch_up()
            yield follower
        except BaseException as error:
            self._release(follower)
            if was_paused and not isinstance(error, trio.Cancelled):
                turn.sent_at, turn.is_unconfirmed = was_sent_at, False
                self._pause(turn)
            raise
        turn.is_unconfirmed = False
        self._follow(follower)
        with trio.CancelScope(shield=True), suppress(StoreError):
            await self._table.catch_up()  # before the queue lets go of the message

    def recall(self, monitor: PaneMonitor, agent: Agent, turn: Turn) -> None:
        """Follow a turn whose text went in earlier, perhaps under another server."""
        follower = TurnFollower(monitor, agent, turn)
        follower.is_recalled = True
        self._make_current(follower)
        self._follow(follower)

    def take_up(self, monitor: PaneMonitor, agent: Agent, turn: Turn) -> TurnFollower:
        """Return a follower for reading a paused turn's records, and have that turn measured."""
        follower = TurnFollower(monitor, agent, turn)
        self._measurements.follow(follower)
        return follower

    def _notice_work(self, monitor: PaneMonitor) -> None:
        """Open a turn for work that no message began."""
        agent, pane = monitor.agent, monitor.pane
        if not (self._is_running and agent and pane.alive):
            return
        if follower := self.current.get(pane.id):
            if follower.take_prompt_from_hook():
                self._table.save(follower.turn)
            return
        sign = agent.limit_sign
        if sign and sign.response != "stops" and (paused := self.paused_in(pane.id)):
            self.recall(monitor, agent, paused[-1])  # the CLI will go on with it by itself after all
            return
        if typed_turn.has_unrecorded_work(monitor, agent):
            follower = typed_turn.follow_typed(monitor, agent, self.new(monitor, agent))
            follower.turn.goes_on = self._mux.config.settings.continue_at_reset
            self._make_current(follower)
            self._follow(follower)

    def _make_current(self, follower: TurnFollower) -> None:
        turn = follower.turn
        remember(secrets_in(processes.environment_of(follower.agent.pid)))  # or its reply would keep them
        if earlier := self.current.get(turn.pane):
            self._release(earlier)
        if turn in self.paused:
            self.paused.remove(turn)
        turn.is_paused = False
        if turn.pid != follower.agent.pid:  # it may have resumed into another file
            turn.pid, turn.transcript = follower.agent.pid, ""
        self.current[turn.pane] = follower
        follower.agent.is_in_turn = True
        follower.agent.is_awaited = turn.message in self._awaited
        follower.agent.last_reply = None
        if earlier and follower.is_recalled and not earlier.turn.message:
            self._forget(earlier.turn)  # that is this very turn, of which nothing was known
        elif earlier:  # its end could not be told, and a message was pushed in
            self.end(earlier.turn, "unanswered")

    def _follow(self, follower: TurnFollower) -> None:
        self._table.save(follower.turn)
        self._measurements.follow(follower)
        self._supervisor.start(
            f"turn {follower.turn.id}", partial(self._see_through, follower), restart=False
        )

    # Ending

    async def _see_through(self, follower: TurnFollower) -> None:
        turn = follower.turn
        try:
            with follower.scope:
                if turn.is_unconfirmed and self.finish_typing and not await self.finish_typing(follower):
                    self._give_up_on_typing(follower)
                    return
                turn.is_unconfirmed = False
                await self._conclude(follower, await follower.wait())
        except Exception:
            self.end(turn, "error", "zerotui failed as it followed the turn")  # or its queue would never move
            raise

    def _give_up_on_typing(self, follower: TurnFollower) -> None:
        turn = follower.turn
        turn.is_unconfirmed = False
        if not turn.refusals:
            self.end(turn, "error", f"the server stopped as it went in, and {turn.name} shows no sign of it")
            return
        # Only a transcript proves that it never went in. Without one, the next try warns against repeats.
        turn.has_acted |= not turn.transcript
        self._release(follower)
        self._pause(turn)

    async def _conclude(self, follower: TurnFollower, ending: Ending) -> None:
        turn, agent, limits = follower.turn, follower.agent, follower.monitor.limits
        if sign := refusals.refusal_in(follower, ending):
            await self._quotas.refresh(agent.account, agent.profile, agent.pid, turn.transcript)
            limits.note(agent, sign, tried_at=turn.sent_at, said_at=refusals.time_of_refusal(follower))
        limit = follower.monitor.pane.record.limit
        has_record = ending.source in ("hook", "transcript")
        is_answered = ending.outcome == "done" and (has_record or not turn.is_command)
        is_refused = limit is not None and (sign is not None or refusals.is_cut_short(follower, ending))
        is_new_error = ending.outcome == "error" and (is_refused or not agent.limit_sign)
        if not (turn.prompt or turn.refusals or has_record or is_new_error):
            self._forget(turn)  # such as the work of starting up
            return
        self._tell_paused_turns(follower, is_answered=is_answered, is_refused=is_refused)
        if follower.is_being_stopped and not has_record:
            self._pause_current(follower)
        elif limit and is_refused and limit.kind == "credit" and turn.is_ask and not turn.tag:
            self.end(turn, "error", limit.message)  # no end is in sight for its sender
        elif limit and (is_refused or (turn.refusals and ending.outcome == "error" and agent.limit_sign)):
            limit.is_dismissed &= turn.refusals > 0
            turn.refusals += 1
            self._pause_current(follower)
        else:
            if is_answered:
                limits.clear()
                self._holds.note_headroom(agent.account, turn.sent_at)
            self.end(turn, ending.outcome, ending.text, ending.source)

    def _tell_paused_turns(self, follower: TurnFollower, *, is_answered: bool, is_refused: bool) -> None:
        """Draw what follows for a pane's paused turns from another turn, in which the model read them too."""
        turn = follower.turn
        if turn.is_command and not (is_answered or is_refused):
            return
        for other in self.paused_in(turn.pane):
            are_both_typed = not (other.message or turn.message)
            if other.number < turn.number and are_both_typed and (is_answered or is_refused):
                turn.goes_on |= other.goes_on
                turn.has_acted |= other.has_acted
                self.end(other, "given-up")  # the person has moved on
            elif is_answered and not other.goes_on and not turn.refusals:
                self.end(other, "unanswered", "a limit stopped it, and the queue has gone on without it")
            elif is_answered or follower.has_acted is not False:
                other.has_acted = True
                self._table.save(other)

    def _pause_current(self, follower: TurnFollower) -> None:
        follower.turn.note_try(follower.has_acted)
        follower.turn.close_try(time.time())
        self._release(follower)
        self._pause(follower.turn)

    def _pause(self, turn: Turn) -> None:
        turn.is_paused = True
        self.paused = sorted({*self.paused, turn}, key=lambda each: each.number)
        self.save(turn)

    def save(self, turn: Turn) -> None:
        """Store a turn that has changed, and let all look at its pane again."""
        self._table.save(turn)
        self._tell_of(turn)

    def end(self, turn: Turn, outcome: TurnOutcome, text: str = "", source: str = "") -> None:
        if turn.over.is_set():
            return
        turn.outcome, turn.reply, turn.source = outcome, text, source
        turn.ended = max(time.time(), turn.started)
        if not turn.is_paused:
            turn.close_try(turn.ended)
        turn.is_paused = False
        if (follower := self.current.get(turn.pane)) and follower.turn is turn and outcome == "done":
            follower.agent.last_reply = "" if source == "screen" else text
            if follower.was_unnoticed and source != "screen" and not follower.agent.is_awaited:
                follower.monitor.pane.record.unseen = True
        self._recent.append(turn)
        self._measurements.note_end(turn)
        self._close(turn)
        for listener in (*turn.listeners, *self.on_end):
            listener(turn)
        self.save(turn)

    def hand_over(self, turn: Turn, message: int, name: str, pane: str) -> None:
        """End a turn that a message to another pane carries on."""
        turn.successor = message
        self.end(turn, "handed-over", f"to {name} ({pane})")

    def abandon(self, tag: str) -> None:
        """Have a sender's turn not go on after a limit, since nobody waits for it any more."""
        if (turn := self.tagged(tag)) and not turn.over.is_set():
            turn.goes_on = False
            if turn.is_paused:
                self.end(turn, "given-up")
            else:
                self.save(turn)

    def _forget(self, turn: Turn) -> None:
        self._close(turn)
        for listener in turn.listeners:
            listener(turn)
        self._table.drop(turn)
        self._tell_of(turn)

    def _close(self, turn: Turn) -> None:
        with suppress(ValueError):
            self.paused.remove(turn)
        if (follower := self.current.get(turn.pane)) and follower.turn is turn:
            self._release(follower)
        turn.over.set()

    def _release(self, follower: TurnFollower) -> None:
        follower.close()
        if self.current.get(follower.turn.pane) is follower:
            del self.current[follower.turn.pane]
            agent = follower.agent
            next_prompt = follower.next_prompt
            agent.recorded_until = next_prompt.at if next_prompt else trio.current_time()
            agent.recorded_turns = agent.progress.turns
            agent.is_in_turn = agent.is_awaited = False

    def _tell_of(self, turn: Turn) -> None:
        if monitor := self._monitors.by_pane.get(turn.pane):
            monitor.look()
        self._mux.changed.fire()
