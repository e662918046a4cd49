"""This service stores the automations and fires them."""

import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar

import trio

from zerotui.agents.delivery.message_router import MessageRouter, SendOptions
from zerotui.agents.delivery.queue import DeliveryQueue
from zerotui.agents.delivery.turn_delays import TurnDelays
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.schema import HandedOver
from zerotui.errors import ZerotuiError
from zerotui.features.assistant.ai_mode.service import AiModeQueue
from zerotui.features.automations.schedule import Schedule, parse
from zerotui.features.automations.schema import AutomationTried
from zerotui.mux.service import Mux
from zerotui.platform.deadlines import deadline
from zerotui.runtime.bus import Bus
from zerotui.runtime.callers import Caller
from zerotui.runtime.record_table import Record, RecordTable
from zerotui.runtime.services import BackgroundService, ServerEnvironment
from zerotui.runtime.store import Store, StoreError

log = logging.getLogger(__name__)

ASSISTANT = "AI"
_RETRY_SECONDS = 2.0
# Timers stand still while the machine sleeps, so the clock is read this often.
_CLOCK_SECONDS = deadline("clock_check", 30.0)
_CORRECTION_SECONDS = 3 * 3600
_TELL_AFTER_SECONDS = 30.0  # after a restart, panes take a while to come back


@dataclass(eq=False, kw_only=True)
class Automation(Record):
    """An automation is a stored prompt with a schedule and a target."""

    table: ClassVar[str] = "automations"
    name: str
    schedule: str
    zone: str
    text: str
    folder: str
    target: str  # WORKSPACE/NAME, which finds a successor once the pane has closed, or ASSISTANT
    pane: str | None = None
    is_for_agent: bool = True  # so that a prompt never runs in a shell that has taken the agent's place
    created: float
    due: float
    is_paused: bool = False
    fired: float | None = None
    firings: int = 0
    outcome: str = ""

    @property
    def timing(self) -> Schedule:
        return parse(self.schedule, self.zone)

    @property
    def sender(self) -> str:
        return f"automation {self.id}"


@dataclass(eq=False)
class AutomationScheduler(BackgroundService):
    """The scheduler fires automations. One that is due stays due until it can fire, and then fires once."""

    _mux: Mux
    _monitors: PaneMonitors
    _router: MessageRouter
    _delivery: DeliveryQueue
    _delays: TurnDelays
    _assistant: AiModeQueue
    _store: Store
    _bus: Bus
    _environment: ServerEnvironment

    def __post_init__(self) -> None:
        self.automations = RecordTable(self._store, Automation)
        self.waiting: dict[Automation, str] = {}  # those that are due, and why they cannot fire
        self.environments: dict[Automation, Mapping[str, str]] = {}  # their makers', which are never stored
        self._changed = trio.Event()
        self._waiting_since: dict[Automation, float] = {}

    def reconsider(self) -> None:
        self._changed.set()

    async def stop(self) -> None:
        await self.task.stop()

    async def run(self) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._follow_hand_overs)
            await self._fire_in_time()

    async def _follow_hand_overs(self) -> None:
        """Give an agent's automations to its successor, which keeps them when the first pane closes."""
        with self._bus.subscribe(HandedOver) as events:
            async for event in events:
                with suppress(StoreError):
                    for automation in await self.automations.all():
                        if isinstance(event, HandedOver) and automation.pane == event.pane:
                            automation.pane = event.successor
                            automation.target = f"{event.workspace}/{event.successor_name}"
                            await self.automations.save(automation)

    async def _fire_in_time(self) -> None:
        while True:
            self._changed = trio.Event()
            pause = _RETRY_SECONDS
            with suppress(StoreError):
                pause = await self._fire_those_due()
            with trio.move_on_after(pause):
                await self._changed.wait()

    async def _fire_those_due(self) -> float:
        """Fire those that are due, and return how long to wait."""
        active = [each for each in await self.automations.all() if not each.is_paused]
        waiting = {}
        for automation in active:
            await self._correct_for_clock(automation)
        for automation in (each for each in active if each.due <= time.time()):
            try:
                monitor = await self._ready_target(automation)
            except ZerotuiError as error:
                waiting[automation] = str(error)
            else:
                await self._schedule_next(automation)
                await self._send(automation, monitor)
        self._note_waiting(waiting)
        pauses = (_RETRY_SECONDS if each in waiting else each.due - time.time() for each in active)
        return max(min(_CLOCK_SECONDS, *pauses), 0) if active else float("inf")

    async def _correct_for_clock(self, automation: Automation) -> None:
        """Bring its next time forward, which after the clock was set back may be many firings away."""
        now = time.time()
        timing = automation.timing
        soonest = timing.after(now, automation.created)
        if automation.due <= soonest:
            return
        # As in cron, a small correction does not repeat a time of day.
        if not (timing.cron and automation.fired and 0 <= automation.fired - now < _CORRECTION_SECONDS):
            automation.due = soonest
            await self.automations.save(automation)

    def _note_waiting(self, waiting: dict[Automation, str]) -> None:
        """Tell a person, once, of one that has lost its pane. A busy pane is no news."""
        now = trio.current_time()
        self.waiting = waiting
        self._waiting_since = {each: self._waiting_since.get(each, now) for each in waiting}
        for automation, reason in waiting.items():
            is_overdue = now > self._waiting_since[automation] + _TELL_AFTER_SECONDS
            if is_overdue and not reason.startswith("it is busy"):
                self._waiting_since[automation] = float("inf")
                self._bus.publish(AutomationTried(automation.id, automation.name, False, reason, True))

    async def _schedule_next(self, automation: Automation) -> None:
        """Store its next time before it is sent, so that a crash can lose a firing but never repeat one."""
        before = automation.due
        automation.due = automation.timing.after(time.time(), automation.created)
        try:
            await self.automations.save(automation)
        except StoreError:
            automation.due = before
            raise

    async def fire_now(self, automation: Automation) -> None:
        try:
            monitor = await self._ready_target(automation)
        except ZerotuiError as error:
            raise ZerotuiError(f"{automation.id} cannot reach {automation.target}: {error}.") from None
        if not await self._send(automation, monitor):
            raise ZerotuiError(automation.outcome)

    async def _ready_target(self, automation: Automation) -> PaneMonitor | None:
        """Return its pane's monitor, or None for the assistant. An error says why it must wait."""
        if automation.pane is None:
            return None
        try:
            pane = self._mux.tree.panes.get(automation.pane) or self._mux.tree.find(automation.target)
        except ZerotuiError:
            raise ZerotuiError("its pane has closed") from None
        monitor = self._monitors.by_pane[pane.id]
        await monitor.search()
        if not pane.alive:
            raise ZerotuiError("its pane's program is not running")
        if automation.is_for_agent != (monitor.agent is not None):
            raise ZerotuiError(f"its pane {'no longer' if automation.is_for_agent else 'now'} holds an agent")
        if any(each.sender == automation.sender for each in self._delivery.queues.get(pane.id, ())):
            raise ZerotuiError("it is busy, and the last prompt is still queued")
        if automation.is_for_agent and (held := self._delays.for_limit(monitor)):
            raise ZerotuiError(f"it is busy: {held.reason}")
        if not automation.is_for_agent:
            if pane.record.is_shell and not monitor.shell:
                raise ZerotuiError("it is busy with a command")
            if delay := self._router.delay_for_line(monitor, automation.text):
                raise ZerotuiError(f"it is busy: {delay.reason}")
        return monitor

    async def _send(self, automation: Automation, monitor: PaneMonitor | None) -> bool:
        caller = Caller(automation.folder, self.environments.get(automation, self._environment))
        before = automation.outcome
        try:
            if monitor is None:
                await self._assistant.submit(caller, automation.text)
            else:
                options = SendOptions(sender=automation.sender, is_for_shell=not automation.is_for_agent)
                await self._router.send(caller, monitor, automation.text, options)
            automation.outcome = "sent"
            automation.firings += 1
        except ZerotuiError as error:
            automation.outcome = str(error)
            log.warning("The automation %s failed: %s", automation.id, error)
        automation.fired = time.time()
        is_sent = automation.outcome == "sent"
        is_news = automation.outcome != before
        tried = AutomationTried(automation.id, automation.name, is_sent, automation.outcome, is_news)
        self._bus.publish(tried)
        await self.automations.save(automation)
        return is_sent
