"""Following the month's cost against its cap. With no cap, nothing is read unasked."""

import datetime
import logging
import math
from contextlib import suppress

import trio

from zerotui.agents.events import StateChanged
from zerotui.assistant.office import Office
from zerotui.assistant.showing import AssistantPhase
from zerotui.core.errors import ZerotuiError
from zerotui.core.settings import SettingsChanged
from zerotui.core.store import Store, StoreError
from zerotui.workbench.costs import report
from zerotui.workbench.costs.meter import Meter
from zerotui.workbench.events import BudgetChanged

log = logging.getLogger(__name__)

_LAG_SECONDS = 1.0  # a record can be written after its turn has ended
_REST_FACTOR, _LONGEST_REST = 20, 30.0  # so that reading takes at most a twentieth of the time
_ELSEWHERE_SECONDS = 300.0  # for long turns, CLIs outside zerotui, and the turn of the month


def start_of(day: datetime.date) -> float:
    return datetime.datetime.combine(day, datetime.time()).timestamp()


class Budget:
    def __init__(self, office: Office, meter: Meter, store: Store) -> None:
        self.current = BudgetChanged()
        self._office = office
        self._meter = meter
        self._store = store
        self._due = trio.Event()

    async def update(self) -> BudgetChanged:
        """From what has been read so far."""
        settings, began = self._office.config.settings, start_of(datetime.date.today().replace(day=1))
        month = report.total(await report.lines_since(self._store, began, settings.prices))
        spent, cap = month["usd"] or 0, settings.monthly_cap_usd
        share = 100 * spent / cap if cap else 0
        is_near = share >= settings.monthly_warning_percent
        state = BudgetChanged(
            spent, cap, "over" if share >= 100 else "near" if is_near else "under", month["unpriced"]
        )
        if state != self.current:
            self.current = state
            self._office.bus.publish(state)
        return state

    async def today(self) -> list[report.Line]:
        """With the newest records read."""
        await self._meter.read(None)
        prices = self._office.config.settings.prices
        return await report.lines_since(self._store, start_of(datetime.date.today()), prices)

    async def run(self) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._keep_up)
            with self._office.bus.subscribe(SettingsChanged, StateChanged, AssistantPhase) as events:
                async for event in events:
                    is_turn = isinstance(event, StateChanged) and event.agent and event.previous == "working"
                    is_cycle = isinstance(event, AssistantPhase) and event.phase == "idle"
                    if is_turn or is_cycle or isinstance(event, SettingsChanged):
                        self._due.set()
                    if isinstance(event, SettingsChanged) and self.current.cap:
                        with suppress(StoreError):
                            await self.update()  # at once, since it needs nothing read

    async def _keep_up(self) -> None:
        while True:
            self._due, began = trio.Event(), trio.current_time()
            if has_cap := self._office.config.settings.monthly_cap_usd is not None:
                try:
                    if not self.current.cap:
                        await self.update()  # since the first reading may take a while
                    await self._meter.read(None)
                    await self.update()
                except ZerotuiError as error:
                    log.warning("The month's cost is out of date: %s", error)
                await trio.sleep(min(_REST_FACTOR * (trio.current_time() - began), _LONGEST_REST))
            with trio.move_on_after(_ELSEWHERE_SECONDS if has_cap else math.inf):
                await self._due.wait()
            await trio.sleep(_LAG_SECONDS * has_cap)
