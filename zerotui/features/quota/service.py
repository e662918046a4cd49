"""This module reads the meters as turns end, and warns of those that are near their end."""

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import trio

from zerotui.agents.detection.agent import Agent
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.limits.account_holds import AccountHolds
from zerotui.agents.limits.accounts import Account
from zerotui.agents.limits.quotas import Quotas
from zerotui.agents.schema import StateChanged
from zerotui.config.config_file import Config, SettingsChanged
from zerotui.features.costs import context_windows
from zerotui.features.costs.schema import ContextRow
from zerotui.features.quota.schema import MeterNearEnd, MetersChanged
from zerotui.features.quota.settings import QuotaSettings
from zerotui.mux.service import Mux
from zerotui.runtime.bus import Bus
from zerotui.runtime.services import BackgroundService
from zerotui.runtime.store import Store, StoreError
from zerotui.text.strings import iso_time

_DOCUMENT = "meter warnings"
_LAG_SECONDS = 1.0  # a record can be written after its turn has ended
_CLOCK_SECONDS = 60.0  # a timer does not count the time for which the machine sleeps
_CONTEXT_SECONDS = 30 * 86_400  # for which a warning about a context is remembered


@dataclass(frozen=True)
class _Reading:
    key: str  # the same for as long as one warning should do
    ends_at: float
    warning: MeterNearEnd


@dataclass(eq=False)
class Meters(BackgroundService):
    """This service tells once of each window or context that nears its end. At rest it does nothing."""

    _config: Config
    _bus: Bus
    _mux: Mux
    _monitors: PaneMonitors
    _quotas: Quotas
    _holds: AccountHolds
    _store: Store

    def __post_init__(self) -> None:
        self._due = trio.Event()
        self._unread: set[str] = set()  # the panes whose turns have ended
        self._contexts: dict[str, tuple[str, ContextRow]] = {}  # by pane, with the key of its conversation
        self._told: dict[str, float] = {}  # until when, by the key of a reading
        self._is_any_near = False
        self._shown = MetersChanged()

    @property
    def _threshold(self) -> float:
        return self._config.of(QuotaSettings).quota_warning_percent or math.inf

    def is_near_end(self, percent: float | None) -> bool:
        return percent is not None and percent >= self._threshold

    def running(self) -> list[tuple[PaneMonitor, Agent, Account]]:
        """Return each running agent, with its monitor and its account."""
        monitors = (each for each in self._monitors.by_pane.values() if each.pane.alive)
        return [(monitor, agent, agent.account) for monitor in monitors if (agent := monitor.agent)]

    async def read_contexts(self, monitors: Iterable[PaneMonitor]) -> list[ContextRow]:
        """Measure these agents' contexts, and take note of them."""
        keys = {monitor: _conversation_key(monitor) for monitor in monitors}
        by_pane = {monitor.pane.id: key for monitor, key in keys.items()}
        rows = await context_windows.rows(keys)
        self._contexts |= {row["id"]: (by_pane[row["id"]], row) for row in rows}
        self._due.set()
        return rows

    async def run(self) -> None:
        with self._bus.subscribe(StateChanged, SettingsChanged) as events:
            self._quotas.changed.listeners.add(self._look_again)
            self._mux.changed.listeners.add(self._follow_panes)
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._keep_up)
                async for event in events:
                    if not isinstance(event, StateChanged):
                        self._look_again()
                    elif event.agent and event.previous == "working":
                        self._unread.add(event.pane)
                        self._look_again()

    def _look_again(self) -> None:
        self._due.set()

    def _follow_panes(self) -> None:
        """An agent that comes, goes or starts afresh matters only while something is near its end."""
        if self._is_any_near:
            self._look_again()

    async def _keep_up(self) -> None:
        with suppress(StoreError):
            await self._quotas.load()
            self._told = await self._store.load(_DOCUMENT) or {}
        warned = (
            pane
            for pane, monitor in self._monitors.by_pane.items()
            if _conversation_key(monitor) in self._told
        )
        self._unread.update(warned)  # so that their signs come back after a restart
        while True:
            self._due = trio.Event()
            unread, self._unread = self._unread, set()
            await trio.sleep(_LAG_SECONDS)
            await self._read_after_turns(unread)
            next_end = await self._warn()
            left = max(next_end - time.time(), 0)
            with trio.move_on_after(min(left, _CLOCK_SECONDS) if left < math.inf else math.inf):
                await self._due.wait()

    async def _read_after_turns(self, unread: set[str]) -> None:
        if not unread or self._threshold == math.inf:
            return
        ended = [each for each in self.running() if each[0].pane.id in unread]
        for _, agent, account in ended:
            await self._quotas.refresh(account, agent.profile, agent.pid, agent.hooks.transcript)
        await self.read_contexts(monitor for monitor, _, _ in ended)

    async def _warn(self) -> float:
        """Publish what is newly near its end, and the fullest of all. Return such windows' next reset."""
        now = time.time()
        windows = [
            (account, each) for account in self._quotas.accounts() for each in self._windows(account, now)
        ]
        contexts = list(self._present_contexts(now))
        readings = [*(each for _, each in windows), *contexts]
        low = {each.key for each in readings if not self.is_near_end(each.warning.used_percent)}
        self._is_any_near = len(low) < len(readings)

        in_use = {account for _, _, account in self.running()} if self._is_any_near else set()
        in_use = {account for account in in_use if not self._holds.on(account)}  # the inbox tells of a limit
        near_windows = [each for account, each in windows if account in in_use and each.key not in low]
        near = [*near_windows, *(each for each in contexts if each.key not in low)]
        self._show([each.warning for each in near])

        told = {key: until for key, until in self._told.items() if until > now and key not in low}
        for each in near:
            if each.key not in told:
                told[each.key] = each.ends_at
                self._bus.publish(each.warning)
        if told != self._told:
            self._told = told
            with suppress(StoreError):  # at worst, the next server warns again
                await self._store.save(_DOCUMENT, told)
        return min((each.ends_at for each in near_windows), default=math.inf)

    def _windows(self, account: Account, now: float) -> Iterator[_Reading]:
        for each in self._quotas.windows_of(account):
            if each.ends_at > now:
                warning = MeterNearEnd(
                    account.label,
                    each.window_minutes,
                    each.used_percent,
                    iso_time(each.resets_at) if each.resets_at else None,
                )
                yield _Reading(f"{account.key} {each.window_minutes}", each.ends_at, warning)

    def _present_contexts(self, now: float) -> Iterator[_Reading]:
        """Yield the contexts that are known, and forget those of conversations that are over."""
        for pane, (key, row) in list(self._contexts.items()):
            monitor = self._monitors.by_pane.get(pane)
            if monitor is None or key != _conversation_key(monitor):
                del self._contexts[pane]
            elif row["percent"] is not None or row["tokens"] is None:  # with no count, it is new or compacted
                warning = MeterNearEnd(monitor.pane.name, None, row["percent"] or 0, None)
                yield _Reading(key, now + _CONTEXT_SECONDS, warning)

    def _show(self, near: list[MeterNearEnd]) -> None:
        shown = MetersChanged()
        if fullest := max(near, key=lambda each: each.used_percent, default=None):
            shown = MetersChanged(fullest.name, fullest.window_minutes, fullest.used_percent, len(near) - 1)
        if shown != self._shown:
            self._shown = shown
            self._bus.publish(shown)


def _conversation_key(monitor: PaneMonitor) -> str:
    """Return what tells the pane's conversation from any other, or nothing if no agent runs there."""
    if monitor.agent is None or not monitor.pane.alive:
        return ""
    return f"{monitor.pane.id} {context_windows.session_of(monitor.pane, monitor.agent)}"
