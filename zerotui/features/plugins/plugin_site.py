"""This module runs one open plugin: the worker that serves it, and the pages that have connected."""

from functools import partial
from pathlib import Path
from urllib.parse import quote

import trio

from zerotui.errors import ZerotuiError
from zerotui.features.plugins.bridge.chat import ChatApi
from zerotui.features.plugins.bridge.page import PluginPage
from zerotui.features.plugins.bridge.page_connection import PageConnection
from zerotui.features.plugins.grants import PluginGrants
from zerotui.features.plugins.operations import SERVE, PluginNews, ServePluginRequest
from zerotui.features.plugins.schema import PluginGrant, PluginState
from zerotui.features.plugins.store import Plugin
from zerotui.llm.service import ModelService
from zerotui.runtime.approvals import Approvals
from zerotui.runtime.callers import Caller
from zerotui.runtime.services import Services
from zerotui.runtime.supervisor import Supervisor
from zerotui.runtime.workers import Worker

_WORKER = "zerotui.features.plugins.worker"
_START_SECONDS, _STOP_SECONDS = 60.0, 3.0


class PluginSite:
    """A plugin site is one open plugin, as the server sees it."""

    def __init__(self, services: Services, plugin: Plugin, folder: Path, opener: Caller) -> None:
        self.pages: dict[int, PluginPage] = {}
        self.chat = ChatApi(services.get(ModelService), opener)
        self._services = services
        self._supervisor = services.get(Supervisor)
        self._plugin = plugin
        self._grants = PluginGrants(services.get(Approvals), plugin)
        self._worker = Worker(self._grants.name, _WORKER, self._supervisor, lambda: 0)
        self._url = ""
        self._failure = ZerotuiError(f"{plugin.id} was closed before it had opened. Open it again.")
        self._serving = trio.CancelScope(relative_deadline=_START_SECONDS)
        self._settled, self._ended = trio.Event(), trio.Event()
        self._is_stopping = False
        self._supervisor.start(self._grants.name, partial(self._serve, folder), restart=False)

    @property
    def state(self) -> PluginState:
        if self._ended.is_set():
            return "closed"
        return "listening" if any(page.is_listening for page in self.pages.values()) else "open"

    async def address_of(self, path: str) -> str:
        await self._settled.wait()
        if self._ended.is_set():
            raise self._failure
        return f"{self._url}{self._plugin.id}/{'' if path == 'index.html' else quote(path)}"

    async def stop(self) -> None:
        """Stop serving, and return once the port is free."""
        self._is_stopping = True
        self._end_pages()
        self._worker.post(None)
        self._serving.relative_deadline = _STOP_SECONDS
        await self._ended.wait()

    def lose(self, grant: PluginGrant) -> None:
        for page in self.pages.values():
            page.lose(grant)

    async def _serve(self, folder: Path) -> None:
        try:
            with self._serving:
                request = ServePluginRequest(folder=str(folder), id=self._plugin.id, port=self._plugin.port)
                await self._worker.run(SERVE, request, self._take)
        except ZerotuiError as error:
            self._failure = error
        finally:
            self._end_pages()
            self._ended.set()
            self._settled.set()

    def _end_pages(self) -> None:
        while self.pages:
            self.pages.popitem()[1].end()
        self._grants.withdraw_requests()

    def _take(self, item: PluginNews) -> None:
        match item:
            case _ if self._is_stopping:
                self._worker.post(None)  # it may not have been there to be told
            case {"url": url}:
                self._url = url
                self._serving.deadline = float("inf")
                self._settled.set()
            case {"came": number}:
                connection = PageConnection(self._grants, lambda sent: self._worker.post([number, sent]))
                page = self.pages[number] = PluginPage(connection, self.chat, self._services)
                self._supervisor.start(f"a page of {self._grants.name}", page.run, restart=False)
            case {"left": number}:
                self.pages.pop(number).end()
            case {"page": number, "call": call}:
                self.pages[number].take(call)
