"""This is memory in the server: its database, its part of the inbox, and its background work."""

import logging
import math
import os
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import apsw
import trio

from zerotui.agents.inbox import Inbox
from zerotui.config.config_file import Config, SettingsChanged
from zerotui.errors import RefusedError, TimedOutError, ZerotuiError
from zerotui.features.memory import policies
from zerotui.features.memory.cypher_graph.client import GraphClient
from zerotui.features.memory.learning import reviews, upkeep
from zerotui.features.memory.markdown import basic_memory
from zerotui.features.memory.markdown.operations import READ_MARKDOWN, MarkdownFile, MarkdownReadRequest
from zerotui.features.memory.schema import IndexReport, NoteKind, QueryResult, ReviewData, ReviewOpened
from zerotui.features.memory.scope_lookup import ProjectPlace, place_of
from zerotui.features.memory.settings import MemorySettings
from zerotui.features.memory.storage import recalled_texts
from zerotui.features.memory.storage.rows import GLOBAL, MIGRATIONS, Memory
from zerotui.features.memory.storage.transaction import DAY, Transaction
from zerotui.mux.service import Mux
from zerotui.platform import expiry_clock
from zerotui.platform.paths import Paths
from zerotui.protocol.wire import InboxItem
from zerotui.runtime.bus import Bus
from zerotui.runtime.callers import Caller
from zerotui.runtime.faults import Faults
from zerotui.runtime.services import BackgroundService
from zerotui.runtime.store import Store
from zerotui.runtime.supervisor import Supervisor
from zerotui.runtime.workers import Worker
from zerotui.text.redaction import secrets_in

log = logging.getLogger(__name__)

T = TypeVar("T")

_WITHOUT_STORE = "nothing new is remembered"
_READER = "zerotui.features.memory.markdown.worker"
_IDLE_SECONDS, _VAULT_SECONDS = 5, 60


@dataclass(eq=False)
class MemoryService(BackgroundService):
    """The memory service runs transactions, and keeps the inbox, graph and notes in step with them."""

    paths: Paths
    config: Config
    _faults: Faults
    _bus: Bus
    _supervisor: Supervisor
    _mux: Mux
    _inbox: Inbox
    _graph: GraphClient

    def __post_init__(self) -> None:
        self._inbox.review_sources.append(self)
        self.path = self.paths.memory
        self.policies = policies.PolicyFiles(self.paths.config_folder)
        self.vault_problems: list[str] = []
        self._store = Store(self.path, self._faults, MIGRATIONS, "the memory database", _WITHOUT_STORE)
        self._reader = Worker("Markdown", _READER, self._supervisor, lambda: _IDLE_SECONDS)
        self._waiting: list[ReviewData] = []
        self._indexing = trio.Lock()
        self._publishing = trio.StrictFIFOLock()
        self._last_upkeep = -math.inf
        self._vault_read: tuple[str | None, float] = None, -math.inf

    @property
    def _settings(self) -> MemorySettings:
        return self.config.of(MemorySettings)

    @property
    def is_on(self) -> bool:
        return self._settings.memory

    def require_on(self) -> None:
        if not self.is_on:
            raise RefusedError("Memory is off. `zerotui config set memory true` turns it on.")

    async def fill_inbox(self) -> None:
        """Fill the inbox with what an earlier server has left, which is no news."""
        with suppress(ZerotuiError):
            self._waiting = await self.use(reviews.for_inbox)
            self._mux.changed.fire()

    async def run(self) -> None:
        with self._bus.subscribe(SettingsChanged) as changes:
            async for _ in changes:
                self._mux.changed.fire()  # memory may have been turned on or off

    def close(self) -> None:
        self._store.close()

    async def use(self, work: Callable[[Transaction], T], caller: Caller | None = None) -> T:
        """Run the work in one transaction, which an error takes back.

        The caller's own secrets are redacted too.
        """

        def transact(database: apsw.Connection) -> tuple[T, Transaction, list[ReviewData] | None]:
            secrets = secrets_in(caller.environment if caller else {})
            db = Transaction(database, self.policies.current(), time.time(), secrets)
            before = database.total_changes()
            result = work(db)
            return result, db, reviews.for_inbox(db) if database.total_changes() != before else None

        await trio.lowlevel.checkpoint_if_cancelled()
        with trio.CancelScope(shield=True):
            result, db, waiting = await self._store.transact(transact)
            if waiting is not None:
                self._graph.revision += 1
                self._update_inbox(waiting)
            if db.decided and self._settings.basic_memory_publish:
                await self._publish(list(db.decided.values()), db.policies["external_write"])
            if db.has_erased:
                await self.purge()
        return result

    async def purge(self) -> None:
        """Leave no copy of what has been deleted in the database's file or its log."""
        await self._store.purge()

    async def place(self, folder: str, session: str = "") -> ProjectPlace:
        return await trio.to_thread.run_sync(place_of, folder, session, abandon_on_cancel=True)

    def in_background(self, name: str, work: Callable[[], Awaitable[object]]) -> trio.Event:
        """Start the work in the background, and return the event of its end.

        An error is only logged, since the store has told of its own failures.
        """

        async def run() -> None:
            try:
                await work()
            except ZerotuiError as error:
                log.warning("Memory: %s: %s", name, error)

        return self._supervisor.start(f"memory: {name}", run, restart=False).finished

    async def finish_by(self, deadline: float, work: Callable[[], Awaitable[T]]) -> T:
        """Return the work's result, or raise at the deadline.

        A statement cannot be cancelled, so one that is late runs on without its caller.
        """
        outcome: T | ZerotuiError = TimedOutError("memory did not answer in time")

        async def run() -> None:
            nonlocal outcome
            try:
                outcome = await work()
            except ZerotuiError as error:
                outcome = error

        with trio.move_on_at(deadline):
            await self.in_background("a prompt", run).wait()
        if isinstance(outcome, ZerotuiError):
            raise outcome
        return outcome

    async def ask_graph(self, query: str) -> QueryResult:
        await self.use(lambda db: None)  # which creates the database
        return await self._graph.ask(query)

    # The inbox

    def _update_inbox(self, waiting: list[ReviewData]) -> None:
        newest = max((review["review_id"] for review in self._waiting), default=0)
        if waiting != self._waiting:
            for review in waiting if len(self._waiting) < reviews.MAX_IN_INBOX else ():
                if review["review_id"] > newest:
                    self._bus.publish(ReviewOpened(review["id"], review["kind"], review["source"]))
            self._waiting = waiting
            self._mux.changed.fire()

    def items(self) -> list[InboxItem]:
        return [
            InboxItem(
                id=review["id"],
                kind="memory",
                pane=None,
                name=review["source"],
                since=review["opened"],
                summary=f"{review['kind']}: {review['title']}",
                question=review["question"],
                options=[],
                approves_at=None,
                review=review["kind"],
            )
            for review in (self._waiting if self.is_on else ())
        ]

    async def answer(self, item: str, is_yes: bool, expect: str | None) -> None:
        answered = await self.use(lambda db: reviews.answer(db, reviews.find(db, item, expect), is_yes))
        if answered["result"] == "stale":
            raise RefusedError(answered["text"])

    # Upkeep

    def start_upkeep(self) -> None:
        """Start whatever upkeep is due. A prompt calls this, so that an idle server does nothing."""
        now = time.monotonic()
        if now > self._last_upkeep + DAY:
            self._last_upkeep = now
            self.in_background("upkeep", self._age)
        folder, when = self._vault_read
        if folder != self.vault or now > when + _VAULT_SECONDS:
            self._vault_read = self.vault, now
            if self.vault:
                self.in_background("reading basic-memory", self.read_vault)

    async def _age(self) -> None:
        after: int | None = 0
        while after is not None:
            after = await self._use_steadily(partial(upkeep.age, after=after))
        while await self._use_steadily(partial(upkeep.drop_turns, days=self._settings.memory_days)):
            pass

    async def _use_steadily(self, work: Callable[[Transaction], T]) -> T:
        """Do as :meth:`use` does, at a time that leaves out any jump of the clock ahead."""
        return await self.use(lambda db: work(replace(db, now=expiry_clock.now())))

    # Markdown

    async def index(
        self, kind: NoteKind, scope: str, root: str, names: list[str] | None, caller: Caller | None = None
    ) -> IndexReport:
        """Bring the notes into line with the folder's files, or with those named."""
        async with self._indexing:
            known, rules = await self.use(lambda db: (recalled_texts.digests(db, kind, scope), db.policies))
            marker = rules["external_write"]["marker"].lower() if kind == "external" else None
            files: list[MarkdownFile] = []
            request = MarkdownReadRequest(root=root, names=names, known=known, marker=marker)
            problems = await self._reader.run(READ_MARKDOWN, request, files.append)
            changed = {f["name"]: f for f in files if f["parts"] or (f["parts"] == [] and f["name"] in known)}
            gone = known.keys() - {file["name"] for file in files}
            for file in (*changed.values(), *(MarkdownFile(name=name, digest="", parts=[]) for name in gone)):
                await self.use(partial(recalled_texts.replace, kind=kind, scope=scope, **file), caller)
        return {"files": len(files), "changed": list(changed), "removed": len(gone), "problems": problems}

    @property
    def vault(self) -> str | None:
        given = self._settings.basic_memory_folder
        return Caller(str(self.paths.config_folder), os.environ).path(given) if given else None

    async def read_vault(self) -> None:
        if vault := self.vault:
            is_there = await trio.Path(vault).is_dir()
            problems = (await self.index("external", GLOBAL, vault, None))["problems"]
            missing = f"{vault} is not a folder. Check basic_memory_folder."
            self.vault_problems = problems if is_there else [missing]

    async def _publish(self, memories: list[Memory], rules: dict[str, Any]) -> None:
        """Write the lessons to basic-memory. The decision stands, whatever becomes of this."""
        async with self._publishing:
            try:
                for memory in memories if rules["enabled"] and self.vault else ():
                    await trio.to_thread.run_sync(basic_memory.publish, Path(self.vault or ""), memory, rules)
            except ZerotuiError as error:
                self._faults.tell(f"A lesson was not published to basic-memory: {error}")


@dataclass(eq=False)
class StoredReviews(BackgroundService):
    """This service starts with the server, to put the reviews that an earlier one left in the inbox."""

    _memories: MemoryService

    async def run(self) -> None:
        await self._memories.fill_inbox()
