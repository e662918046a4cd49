"""A feature's service starts unasked only if the feature is in use, as its ``Autostart`` says."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import apsw
import trio

from zerotui.config.config_file import Config, SettingsChanged
from zerotui.mux.service import Mux
from zerotui.platform.paths import Paths
from zerotui.runtime.bus import Bus
from zerotui.runtime.faults import Faults
from zerotui.runtime.features import Autostart, installed_features, load
from zerotui.runtime.services import Services
from zerotui.runtime.store import Store, StoreError
from zerotui.runtime.supervisor import Supervisor


@dataclass(eq=False)
class Autostarter:
    """This service starts the features that a setting, stored work or a running agent calls for."""

    services: Services
    config: Config
    store: Store
    paths: Paths
    bus: Bus
    faults: Faults
    mux: Mux
    supervisor: Supervisor

    def __post_init__(self) -> None:
        self._waiting = {
            feature.locate(rule.service): rule
            for feature in installed_features()
            for rule in feature.autostart
        }
        self.supervisor.start("features for agents", self._start_with_first_agent)

    async def catch_up(self) -> None:
        """Start what has stored work, and let it take that up. Call it again after the database fails."""
        for service, rule in list(self._waiting.items()):
            with self._contained(service):
                if rule.once and await self.store.load(rule.once):
                    del self._waiting[service]
                elif await self._has_stored_work(rule):
                    self._start(service)
                elif rule.once:  # or what is stored from now on would be taken for an earlier version's
                    await self.store.save(rule.once, True)
        for started in self.services.background:
            with self._contained(type(started).__name__):
                await started.catch_up()

    @contextmanager
    def _contained(self, name: str) -> Iterator[None]:
        """Keep one feature's failure from stopping the server's start, or another feature's."""
        try:
            with suppress(StoreError):
                yield
        except Exception as error:
            self.faults.tell(f"{name} could not start: {error!r}. The server's log has details.", error)

    async def follow_settings(self) -> None:
        with self.bus.subscribe(SettingsChanged) as changes:
            while True:
                for service, rule in list(self._waiting.items()):
                    if not all(map(self.config.settings.is_default, rule.settings)):
                        with self._contained(service):
                            self._start(service)
                await anext(changes)

    async def _start_with_first_agent(self) -> None:
        await self.mux.changed.until(lambda: any(pane.status.agent for pane in self.mux.tree.panes.values()))
        for service, rule in list(self._waiting.items()):
            if rule.with_agents:
                with self._contained(service):
                    self._start(service)

    def _start(self, service: str) -> None:
        self._waiting.pop(service, None)
        self.services.get(load(service))

    async def _has_stored_work(self, rule: Autostart) -> bool:
        folder = self.paths.state_folder
        if rule.database:
            return await trio.to_thread.run_sync(_finds_a_row, folder / rule.database, rule.query)
        has_file = any((folder / name).exists() for name in rule.files)
        return has_file or bool(rule.query and await self.store.execute(f"{rule.query} LIMIT 1"))


def _finds_a_row(path: Path, query: str) -> bool:
    try:
        with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE)) as database:
            return bool(database.execute(f"{query} LIMIT 1").fetchall())
    except apsw.Error as error:
        return not isinstance(error, apsw.CantOpenError)  # the feature's store knows what to say of any other
