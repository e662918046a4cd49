"""This module follows the month's cost against its cap."""

import datetime
import logging
import math
from contextlib import suppress
from dataclasses import dataclass, field

import trio

from zerotui.agents.schema import StateChanged
from zerotui.config.config_file import Config, SettingsChanged
from zerotui.errors import ZerotuiError
from zerotui.features.costs import report
from zerotui.features.costs.schema import BudgetChanged, BudgetLevel
from zerotui.features.costs.service import UsageReader
from zerotui.features.costs.settings import BudgetSettings
from zerotui.llm.service import ModelService
from zerotui.runtime.bus import Bus
from zerotui.runtime.services import BackgroundService
from zerotui.runtime.store import Store, StoreError

log = logging.getLogger(__name__)

_LAG_SECONDS = 1.0  # a record can be written after its turn has ended
_LONGEST_REST = 30.0
_REST_FACTOR = 20  # so that reading takes at most a twentieth of the time
_ELSEWHERE_SECONDS = 300.0  # for long turns, CLIs outside zerotui, and the turn of the month


@dataclass(eq=False)
class Budget(BackgroundService):
    """The budget publishes the month's cost as it changes. With no cap, nothing is read unasked."""

    _config: Config
    _bus: Bus
    _reader: UsageReader
    _store: Store
    _models: ModelService
    current: BudgetChanged = field(default_factory=BudgetChanged)
    _due: trio.Event = field(default_factory=trio.Event)

    async def lines_since(self, day: datetime.date | None) -> list[report.CostLine]:
        """Return the priced lines that have been read so far: from the start of a day on, or else all."""
        began = datetime.datetime.combine(day, datetime.time()).timestamp() if day else 0
        return await report.lines_since(self._store, began, self._config.of(BudgetSettings).prices)

    async def update(self, all_lines: list[report.CostLine] | None = None) -> BudgetChanged:
        """Work out the month's cost from what has been read so far, and publish any change.

        A caller that has the lines of all time may give them, which saves adding them up again.
        """
        settings = self._config.of(BudgetSettings)
        first = datetime.date.today().replace(day=1)
        lines = await self.lines_since(first) if all_lines is None else all_lines
        first_day = first.isoformat()
        month = report.total([line for line in lines if line.day >= first_day])
        spent = month["usd"] or 0
        cap = settings.monthly_cap_usd
        share = 100 * spent / cap if cap else 0
        level: BudgetLevel = "near" if share >= settings.monthly_warning_percent else "under"
        state = BudgetChanged(spent, cap, "over" if share >= 100 else level, month["unpriced"])
        if state != self.current:
            self.current = state
            self._bus.publish(state)
        return state

    async def today(self) -> list[report.CostLine]:
        """Read the newest records, and return today's lines."""
        await self._reader.read(None)
        return await self.lines_since(datetime.date.today())

    async def run(self) -> None:
        self._models.ledger.recorded.listeners.add(lambda: self._due.set())
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._keep_up)
            with self._bus.subscribe(SettingsChanged, StateChanged) as events:
                async for event in events:
                    is_turn = isinstance(event, StateChanged) and event.agent and event.previous == "working"
                    if is_turn or isinstance(event, SettingsChanged):
                        self._due.set()
                    if isinstance(event, SettingsChanged) and self.current.cap:
                        with suppress(StoreError):
                            await self.update()  # at once, since it needs nothing read

    async def _keep_up(self) -> None:
        while True:
            self._due = trio.Event()
            began = trio.current_time()
            has_cap = self._config.of(BudgetSettings).monthly_cap_usd is not None
            if has_cap:
                try:
                    if not self.current.cap:
                        await self.update()  # since the first reading may take a while
                    await self._reader.read(None)
                    await self.update()
                except ZerotuiError as error:
                    log.warning("The month's cost is out of date: %s", error)
                await trio.sleep(min(_REST_FACTOR * (trio.current_time() - began), _LONGEST_REST))
            with trio.move_on_after(_ELSEWHERE_SECONDS if has_cap else math.inf):
                await self._due.wait()
            await trio.sleep(_LAG_SECONDS if has_cap else 0)
