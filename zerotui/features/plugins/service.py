"""This service manages plugins. What fetches and serves them loads at its first use."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import trio

from zerotui.agents.delivery.queue import DeliveryQueue
from zerotui.errors import ZerotuiError
from zerotui.features.plugins.grants import GRANTS, PluginGrants
from zerotui.features.plugins.schema import DamagedPluginRow, InstalledPlugin, PluginGrant, PluginRow
from zerotui.features.plugins.staging_folder import StagingFolder
from zerotui.features.plugins.store import FILES, Plugin, PluginStore
from zerotui.platform.paths import Paths
from zerotui.runtime.approvals import Approvals
from zerotui.runtime.callers import Caller
from zerotui.runtime.services import Services
from zerotui.runtime.verbs import Progress

if TYPE_CHECKING:
    from zerotui.features.plugins.plugin_site import PluginSite


@dataclass(eq=False)
class Plugins:
    """The plugin service installs, opens and removes plugins, and changes their grants."""

    _paths: Paths
    _approvals: Approvals
    _deliveries: DeliveryQueue
    _services: Services  # for what only an open plugin needs

    def __post_init__(self) -> None:
        self._store = PluginStore(self._paths.plugins)
        self._sites: dict[str, PluginSite] = {}
        self._lock = trio.Lock()
        self._has_recovered = False

    @asynccontextmanager
    async def _exclusively(self) -> AsyncIterator[None]:
        """Allow one change at a time, and run each to its end, even if its caller leaves."""
        async with self._lock:
            with trio.CancelScope(shield=True):
                try:
                    if not self._has_recovered:
                        await trio.to_thread.run_sync(self._store.recover)
                        self._has_recovered = True
                    yield
                except OSError as error:
                    raise _as_user_error(error) from None

    async def find(self, name: str) -> Plugin:
        async with self._exclusively():
            return await trio.to_thread.run_sync(self._store.get, name)

    def _describe(self, plugin: Plugin) -> PluginRow:
        """Describe a plugin, with no token, since agents may see this."""
        site = self._sites.get(plugin.id)
        grants = PluginGrants(self._approvals, plugin)
        return {
            **plugin.manifest,
            "source": plugin.source,
            "folder": str(self._store.files_of(plugin)),
            "origin": f"http://127.0.0.1:{plugin.port}",
            "state": site.state if site else "closed",
            "pages": len(site.pages) if site else 0,
            "grants": {grant: grants.state(grant) for grant in GRANTS},
        }

    async def listing(self) -> list[PluginRow | DamagedPluginRow]:
        async with self._exclusively():
            store = self._store
            found = await trio.to_thread.run_sync(lambda: {n: store.get_if_whole(n) for n in store.ids()})
        return [
            self._describe(plugin) if plugin else {"id": key, "name": key, "state": "damaged", "grants": {}}
            for key, plugin in found.items()
        ]

    async def install(
        self, given: str, caller: Caller, progress: Progress, *, replaces: bool, keeps_data: bool
    ) -> InstalledPlugin:
        from zerotui.features.plugins import install_sources

        async with self._exclusively():
            draft = await trio.to_thread.run_sync(self._store.new_draft)
        try:
            staging = await trio.to_thread.run_sync(StagingFolder, draft / FILES)
            source = await install_sources.stage_plugin(staging, given, caller, progress)
            manifest = await trio.to_thread.run_sync(install_sources.check, staging)
            async with self._exclusively():
                old = await trio.to_thread.run_sync(self._store.get_if_whole, manifest["id"])
                # First, or the old one's address and grants would serve the new one's files.
                if old is None or (old.source != source and (replaces or keeps_data)):
                    await self._retire(manifest["id"], old)
                put = partial(self._store.put, replaces=replaces, keeps_data=keeps_data)
                new = await trio.to_thread.run_sync(put, draft, manifest, source)
        except OSError as error:
            raise _as_user_error(error) from None
        finally:
            with trio.CancelScope(shield=True):
                await trio.to_thread.run_sync(self._store.discard, draft)
        if old is None:
            return {**self._describe(new), "change": "installed"}
        return {**self._describe(new), "change": "updated" if old.key == new.key else "replaced"}

    async def remove(self, name: str) -> str:
        async with self._exclusively():
            plugin_id = await trio.to_thread.run_sync(self._store.known, name)
            await self._retire(plugin_id, await trio.to_thread.run_sync(self._store.get_if_whole, plugin_id))
            await trio.to_thread.run_sync(self._store.remove, plugin_id)
        return plugin_id

    async def _retire(self, plugin_id: str, plugin: Plugin | None) -> None:
        await self._close(plugin_id)
        if plugin:
            grants = PluginGrants(self._approvals, plugin)
            await self._revoke(plugin, [grant for grant in GRANTS if grants.has(grant)])

    async def open(self, name: str, caller: Caller, *, moves: bool) -> tuple[Plugin, str]:
        """Serve a plugin, and return it with the address of its first page."""
        from zerotui.features.plugins.plugin_site import PluginSite

        async with self._exclusively():
            plugin = await trio.to_thread.run_sync(self._store.get, name)
            if moves:
                await self._close(plugin.id)
                plugin = await trio.to_thread.run_sync(self._store.move, plugin)
            if (site := self._sites.get(plugin.id)) is None or site.state == "closed":
                folder = self._store.files_of(plugin)
                site = self._sites[plugin.id] = PluginSite(self._services, plugin, folder, caller)
            site.chat.caller = caller
        return plugin, await site.address_of(plugin.manifest["entry"])

    async def close(self, name: str) -> None:
        async with self._exclusively():
            await self._close(await trio.to_thread.run_sync(self._store.known, name))

    async def _close(self, plugin_id: str) -> None:
        if site := self._sites.pop(plugin_id, None):
            await site.stop()

    async def grant(self, plugin: Plugin, grant: PluginGrant) -> None:
        await PluginGrants(self._approvals, plugin).decide(grant, True)

    async def revoke(self, plugin: Plugin, grants: Iterable[PluginGrant]) -> None:
        async with self._exclusively():
            await self._revoke(plugin, grants)

    async def _revoke(self, plugin: Plugin, grants: Iterable[PluginGrant]) -> None:
        own = PluginGrants(self._approvals, plugin)
        for grant in grants:
            if site := self._sites.get(plugin.id):  # first, since saving the decision may take a while
                site.lose(grant)
            await own.decide(grant, False)
            if grant == "panes":
                for message in list(self._deliveries.waiting()):
                    if message.author == own.agent and message.status == "queued":
                        await self._deliveries.withdraw(message)


def _as_user_error(error: OSError) -> ZerotuiError:
    place = error.filename or "the plugin's files"
    return ZerotuiError(f"Cannot use {place}: {error.strerror}. Check permissions and free space.")
