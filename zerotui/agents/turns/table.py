"""This module stores turns: the open ones for the next server, and the ended ones as the timeline."""

import json
import logging
from collections import OrderedDict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial

import apsw
import pydantic
import trio

from zerotui.agents.turns.record import Turn
from zerotui.config.config_file import Config, SettingsChanged
from zerotui.platform import expiry_clock
from zerotui.runtime.bus import Bus, Signal
from zerotui.runtime.record_table import NumberedRows
from zerotui.runtime.services import BackgroundService
from zerotui.runtime.store import Store, StoreError

log = logging.getLogger(__name__)

_KEPT_IN_MEMORY = 500
_DAY = 86_400
_PRUNE_SECONDS = 3600
_PAGE = """
    SELECT number, body FROM timeline WHERE ended >= ?1 AND (?2 IS NULL OR pane = ?2)
    ORDER BY number DESC LIMIT ?3
"""
_UNMEASURED = """
    SELECT number, body FROM (SELECT number, body FROM timeline ORDER BY ended DESC LIMIT 64)
    WHERE json_valid(body) AND NOT body ->> 'is_measured'
"""


class TurnTable(BackgroundService):
    """This service writes turns in the background, as far as the settings allow, and deletes old ones.

    An open turn that a message began holds that message whole, as the queue did. All else is redacted.
    """

    def __init__(self, store: Store, config: Config, bus: Bus) -> None:
        self._store = store
        self._config = config
        self._bus = bus
        self._open = NumberedRows(store, "open_turns", Turn, "Turn %d is damaged, and is not continued: %s")
        self._last = 0
        self._unsaved: dict[int, Turn | None] = {}  # None for one that is to leave no record
        self._unstored: OrderedDict[int, Turn] = OrderedDict()  # those that the settings keep off the disk
        self._due = Signal()
        self._writing = trio.Lock()

    async def load(self) -> list[Turn]:
        """Return the turns that an earlier server left open."""
        ((last_ended,),) = await self._store.execute("SELECT max(number) FROM timeline")
        self._last = max(last_ended or 0, await self._open.last_number())
        return await self._open.read()

    async def unmeasured(self) -> list[Turn]:
        """Return those of the latest turns whose files and tokens an earlier server did not get to."""
        rows = await self._store.execute(_UNMEASURED)
        return _parse(rows) if rows else []

    def next_number(self) -> int:
        self._last += 1
        return self._last

    def save(self, turn: Turn) -> None:
        self._unsaved[turn.number] = turn
        self._due.fire()

    def drop(self, turn: Turn) -> None:
        self._unsaved[turn.number] = None
        self._due.fire()

    async def catch_up(self) -> None:
        """Write all that is unsaved, or raise ``StoreError``."""
        async with self._writing:
            while self._unsaved:
                number = next(iter(self._unsaved))
                turn = self._unsaved.pop(number)
                try:
                    await self._write(number, turn)
                except (StoreError, trio.Cancelled):
                    self._unsaved.setdefault(number, turn)
                    raise

    async def ended_since(self, moment: float, pane: str | None, most: int) -> list[Turn]:
        """Return the latest turns that have ended since then, of one pane or all, in no order."""
        await self.catch_up()
        moment = max(moment, self._oldest_kept() if self._is_storing else 0)
        found = await self._store.transact(partial(_read_page, moment, pane, most))
        unstored = (each for each in self._unstored.values() if pane in (None, each.pane))
        return found + [each for each in unstored if (each.ended or 0) >= moment]

    async def run(self) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._keep_pruned)
            while True:
                with suppress(StoreError):  # the server calls `catch_up` when the database works again
                    await self.catch_up()
                await self._due.wait()

    @property
    def _is_storing(self) -> bool:
        return self._config.settings.stores_timeline

    def _oldest_kept(self) -> float:
        return expiry_clock.now() - self._config.settings.timeline_kept_days * _DAY

    async def _write(self, number: int, turn: Turn | None) -> None:
        if turn is None:
            await self._open.delete(number)
        elif turn.ended is not None:
            await self._write_ended(await trio.to_thread.run_sync(turn.redacted))
        elif turn.message:
            await self._open.write(number, turn)
        elif self._is_storing:
            await self._open.write(number, await trio.to_thread.run_sync(turn.redacted))
        else:
            await self._open.write(number, replace(turn, prompt="", continuation="", is_exact=False))

    async def _write_ended(self, turn: Turn) -> None:
        is_storing = self._is_storing

        def move(database: apsw.Connection) -> None:
            database.execute("DELETE FROM open_turns WHERE number = ?", (turn.number,))
            if is_storing:
                row = turn.number, turn.pane, turn.ended, json.dumps(asdict(turn))
                database.execute("INSERT OR REPLACE INTO timeline VALUES (?, ?, ?, ?)", row)

        await self._store.transact(move)
        if not is_storing:
            self._unstored[turn.number] = turn
            if len(self._unstored) > _KEPT_IN_MEMORY:
                self._unstored.popitem(last=False)

    async def _keep_pruned(self) -> None:
        with self._bus.subscribe(SettingsChanged, size=1) as changes:
            while True:
                with suppress(StoreError):
                    # Read first, since a write would wait for a database that another program has locked.
                    too_old = "FROM timeline WHERE ended < ?"
                    moment = self._oldest_kept() if self._config.settings.timeline_kept_days else float("inf")
                    if await self._store.execute(f"SELECT 1 {too_old} LIMIT 1", moment):
                        await self._store.execute(f"DELETE {too_old}", moment)
                with trio.move_on_after(_PRUNE_SECONDS):
                    await anext(changes)


def _read_page(moment: float, pane: str | None, most: int, database: apsw.Connection) -> list[Turn]:
    return _parse(database.execute(_PAGE, (moment, pane, most)))


def _parse(rows: Iterable[tuple[object, ...]]) -> list[Turn]:
    adapter = pydantic.TypeAdapter(Turn)
    found = []
    for number, body in rows:
        try:
            found.append(adapter.validate_python(json.loads(str(body))))
        except ValueError as error:
            log.error("Turn %s is damaged, and is left out: %s", number, error)
    return found
