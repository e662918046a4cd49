"""This loads memory's code at its first use, and not at start-up."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import apsw
import trio

from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.profile_loader import Profiles
from zerotui.config.config_file import SettingsChanged
from zerotui.mux.service import Mux
from zerotui.protocol.wire import InboxItem
from zerotui.runtime.bus import Bus
from zerotui.runtime.faults import Faults
from zerotui.runtime.supervisor import Supervisor

if TYPE_CHECKING:
    from zerotui.features.memory.runs.agent_hooks import MemoryHooks
    from zerotui.features.memory.runs.run_lifecycle import RunLifecycle
    from zerotui.features.memory.service import MemoryService


@dataclass
class LateMemory:
    """This stands for memory in the rest of the server, and loads it when it is needed."""

    mux: Mux
    pane_monitors: PaneMonitors
    profiles: Profiles
    faults: Faults
    bus: Bus
    supervisor: Supervisor
    environment: Mapping[str, str]

    @property
    def is_on(self) -> bool:
        return self.mux.config.settings.memory

    @cached_property
    def memories(self) -> "MemoryService":
        from zerotui.features.memory.service import MemoryService

        mux = self.mux
        return MemoryService(mux.paths, mux.config, self.faults, self.bus, self.supervisor, mux.changed)

    @cached_property
    def flights(self) -> "RunLifecycle":
        from zerotui.features.memory.runs.run_lifecycle import RunLifecycle

        return RunLifecycle(self.memories, self.environment)

    @cached_property
    def hosts(self) -> "MemoryHooks":
        from zerotui.features.memory.runs.agent_hooks import MemoryHooks

        return MemoryHooks(self.flights, self.pane_monitors, self.profiles)

    def services(self) -> tuple[object, ...]:
        return self.memories, self.flights, self.hosts

    def items(self) -> list[InboxItem]:
        return self.memories.items() if self.is_on and "memories" in vars(self) else []

    async def answer(self, item: str, is_yes: bool, expect: str | None) -> None:
        await self.memories.answer(item, is_yes, expect)

    def _has_reviews(self) -> bool:
        try:
            with closing(
                apsw.Connection(str(self.mux.paths.memory), flags=apsw.SQLITE_OPEN_READWRITE)
            ) as database:
                return bool(database.execute("SELECT 1 FROM reviews LIMIT 1").fetchall())
        except apsw.Error as error:
            return not isinstance(error, apsw.CantOpenError)  # the store knows what to say of any other

    async def run(self) -> None:
        if await trio.to_thread.run_sync(self._has_reviews):
            await self.memories.fill_inbox()
        with self.bus.subscribe(SettingsChanged) as changes:
            async for _ in changes:
                self.mux.changed()  # memory may have been turned on or off

    def close(self) -> None:
        if "memories" in vars(self):
            self.memories.close()
