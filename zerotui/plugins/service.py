"""Installed plugins, and the pages that are open. What fetches and serves them loads at its first use."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

import trio

from zerotui.assistant.office import Office
from zerotui.core.callers import Caller
from zerotui.core.errors import ZerotuiError
from zerotui.core.verbs import Progress
from zerotui.music.service import Music
from zerotui.plugins.grants import GRANTS, Grant, Grants
from zerotui.plugins.shelf import FILES, Plugin, Shelf
from zerotui.voice.service import Voice

if TYPE_CHECKING:
    from zerotui.plugins.hosting import Host


class Plugins:
    def __init__(self, office: Office, voice: Voice, music: Music) -> None:
        self._office = office
        self._voice = voice
        self._music = music
        self._shelf = Shelf(office.mux.paths.plugins)
        self._hosts: dict[str, Host] = {}
        self._lock = trio.Lock()
        self._has_recovered = False

    @asynccontextmanager
    async def _alone(self) -> AsyncIterator[None]:
        """One change at a time, and each to its end, even if its caller leaves."""
        async with self._lock:
            with trio.CancelScope(shield=True):
                try:
                    if not self._has_recovered:
                        await trio.to_thread.run_sync(self._shelf.recover)
                        self._has_recovered = True
                    yield
                except OSError as error:
                    raise _worded(error) from None

    async def find(self, name: str) -> Plugin:
        async with self._alone():
            return await trio.to_thread.run_sync(self._shelf.get, name)

    def describe(self, plugin: Plugin) -> dict[str, Any]:
        """With no token, since agents may see it."""
        host, grants = self._hosts.get(plugin.id), Grants(self._office.approvals, plugin)
        return asdict(plugin.manifest) | {
            "source": plugin.source,
            "folder": str(self._shelf.files_of(plugin)),
            "origin": f"http://127.0.0.1:{plugin.port}",
            "state": host.state if host else "closed",
            "pages": len(host.pages) if host else 0,
            "grants": {grant: grants.state(grant) for grant in GRANTS},
        }

    async def listing(self) -> list[dict[str, Any]]:
        async with self._alone():
            shelf = self._shelf
            found = await trio.to_thread.run_sync(lambda: {n: shelf.get_if_whole(n) for n in shelf.ids()})
        return [
            self.describe(plugin) if plugin else {"id": name, "name": name, "state": "damaged", "grants": {}}
            for name, plugin in found.items()
        ]

    async def install(
        self,
        given: str,
        caller: Caller,
        progress: Progress,
        *,
        replaces: bool = False,
        keeps_data: bool = False,
    ) -> tuple[Plugin | None, Plugin]:
        """Return what had its id before, and the plugin."""
        from zerotui.plugins import fetching
        from zerotui.plugins.contents import Stage

        draft = None
        try:
            async with self._alone():
                draft = await trio.to_thread.run_sync(self._shelf.new_draft)
                stage = await trio.to_thread.run_sync(Stage, draft / FILES)
            source = await fetching.fill(stage, given, caller, progress)
            manifest = await trio.to_thread.run_sync(fetching.check, stage)
            async with self._alone():
                old = await trio.to_thread.run_sync(self._shelf.get_if_whole, manifest.id)
                # First, or the old one's address and grants would serve the new one's files.
                if old is None or (old.source != source and (replaces or keeps_data)):
                    await self._retire(manifest.id, old)
                put = partial(self._shelf.put, replaces=replaces, keeps_data=keeps_data)
                return old, await trio.to_thread.run_sync(put, draft, manifest, source)
        except OSError as error:
            raise _worded(error) from None
        finally:
            if draft:
                with trio.CancelScope(shield=True):
                    await trio.to_thread.run_sync(self._shelf.discard, draft)

    async def remove(self, name: str) -> str:
        async with self._alone():
            plugin_id = await trio.to_thread.run_sync(self._shelf.known, name)
            await self._retire(plugin_id, await trio.to_thread.run_sync(self._shelf.get_if_whole, plugin_id))
            await trio.to_thread.run_sync(self._shelf.remove, plugin_id)
        return plugin_id

    async def _retire(self, plugin_id: str, plugin: Plugin | None) -> None:
        await self._close(plugin_id)
        if plugin:
            grants = Grants(self._office.approvals, plugin)
            await self._revoke(plugin, [grant for grant in GRANTS if grants.has(grant)])

    async def open(self, name: str, caller: Caller, *, moves: bool) -> tuple[Plugin, str]:
        """Return the address of its first page too."""
        from zerotui.plugins.hosting import Host

        async with self._alone():
            plugin = await trio.to_thread.run_sync(self._shelf.get, name)
            if moves:
                await self._close(plugin.id)
                plugin = await trio.to_thread.run_sync(self._shelf.move, plugin)
            if (host := self._hosts.get(plugin.id)) is None or host.state == "closed":
                host = self._hosts[plugin.id] = Host(self._office, self._voice, self._music, plugin, caller)
                host.start(self._shelf.files_of(plugin))
            host.chat.caller = caller
        return plugin, await host.address_of(plugin.manifest.entry)

    async def close(self, name: str) -> None:
        async with self._alone():
            await self._close(await trio.to_thread.run_sync(self._shelf.known, name))

    async def _close(self, plugin_id: str) -> None:
        if host := self._hosts.pop(plugin_id, None):
            await host.stop()

    async def grant(self, plugin: Plugin, grants: Iterable[Grant]) -> None:
        for grant in grants:
            await Grants(self._office.approvals, plugin).decide(grant, True)

    async def revoke(self, plugin: Plugin, grants: Iterable[Grant]) -> None:
        async with self._alone():
            await self._revoke(plugin, grants)

    async def _revoke(self, plugin: Plugin, grants: Iterable[Grant]) -> None:
        own, post = Grants(self._office.approvals, plugin), self._office.post
        for grant in grants:
            if host := self._hosts.get(plugin.id):  # first, since saving the decision may take a while
                host.lose(grant)
            await own.decide(grant, False)
            if grant == "panes":
                for message in list(post.waiting()):
                    if message.author == own.agent and message.status == "queued":
                        await post.withdraw(message)


def _worded(error: OSError) -> ZerotuiError:
    place = error.filename or "the plugin's files"
    return ZerotuiError(f"Cannot use {place}: {error.strerror}. Check permissions and free space.")
