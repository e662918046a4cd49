"""This module counts each day's requests and dollars, and refuses to go past their limits."""

import datetime
import time
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field

import apsw

from zerotui.config.config_file import Config
from zerotui.config.settings import Settings
from zerotui.errors import RefusedError
from zerotui.llm.chat_types import TokenUsage
from zerotui.runtime.bus import Signal
from zerotui.runtime.store import Store, StoreError
from zerotui.text.strings import replace_surrogates

_ADD = (
    "INSERT INTO spending VALUES (?1, ?2, ?3) "
    "ON CONFLICT (day) DO UPDATE SET requests = requests + ?2, usd = usd + ?3"
)
_RECORD = "INSERT INTO usage VALUES ('assistant', hex(randomblob(8)), ?, ?, ?, ?, ?, 0, 0, ?, ?)"
_MAX_TOKENS = 10**12


def _today() -> str:
    return datetime.date.today().isoformat()


def _spent(database: apsw.Connection) -> tuple[int, float]:
    found = database.execute("SELECT requests, usd FROM spending WHERE day = ?", (_today(),)).fetchall()
    return (found[0][0], found[0][1]) if found else (0, 0.0)  # type: ignore[return-value]


def _check(settings: Settings, requests: int, usd: float, *, is_paid: bool) -> None:
    remedy = "Raise it, or wait until midnight."
    if (most := settings.llm_daily_requests) is not None and requests >= most:
        raise RefusedError(f"Today's {most} requests to a model are used up (llm_daily_requests). {remedy}")
    if is_paid and (budget := settings.llm_daily_usd) is not None:
        if settings.llm_input_usd is None or settings.llm_output_usd is None:
            raise RefusedError(
                "llm_daily_usd needs the endpoint's prices. Set llm_input_usd and llm_output_usd."
            )
        if usd >= budget:
            raise RefusedError(f"Today's ${budget:g} for models is spent (llm_daily_usd). {remedy}")


@dataclass(eq=False)
class SpendingLedger:
    """The spending ledger stores what models were asked and what they cost."""

    _store: Store
    _config: Config
    _unsaved_usd: float = 0.0
    recorded: Signal = field(default_factory=Signal)

    async def today(self) -> tuple[int, float]:
        return await self._store.transact(_spent)

    async def admit(self, *, is_paid: bool) -> None:
        """Count a request before it is made. With a limit set, one that cannot be counted is refused."""
        settings = self._config.settings

        def count(database: apsw.Connection) -> None:
            requests, usd = _spent(database)
            _check(settings, requests, usd + self._unsaved_usd, is_paid=is_paid)
            database.execute(_ADD, (_today(), 1, 0.0))

        has_budget = is_paid and settings.llm_daily_usd is not None
        has_limit = has_budget or settings.llm_daily_requests is not None
        with nullcontext() if has_limit else suppress(StoreError):
            await self._store.transact(count)

    def _price(self, usage: TokenUsage) -> float | None:
        settings = self._config.settings
        if usage.usd or settings.llm_input_usd is None or settings.llm_output_usd is None:
            return usage.usd
        return (usage.input * settings.llm_input_usd + usage.output * settings.llm_output_usd) / 1e6

    async def record(self, usage: TokenUsage, model: str, folder: str, *, is_paid: bool) -> None:
        """Store a request's usage for `zerotui cost`.

        A model on this machine is free, and an endpoint with no prices is unpriced.
        """
        usd = self._price(usage) if is_paid else 0.0
        cached = min(usage.cached, usage.input)
        names = map(replace_surrogates, (model, folder))
        tokens = (min(number, _MAX_TOKENS) for number in (usage.input - cached, cached, usage.output))
        values = time.time(), *names, *tokens, usd
        await self._store.write_when_possible(lambda database: database.execute(_RECORD, values))
        self.recorded.fire()

    async def charge(self, usage: TokenUsage) -> None:
        """Add a request's price to today's dollars. What cannot be stored is added the next time."""
        owed = self._unsaved_usd + (self._price(usage) or 0)
        self._unsaved_usd = 0.0
        try:
            if owed:
                await self._store.execute(_ADD, _today(), 0, owed)
        except StoreError:
            self._unsaved_usd += owed
