"""This module holds the connection to one page, and the calls of that page that can be broken off."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import trio

from zerotui.errors import CancelledError
from zerotui.features.plugins.grants import PluginGrants
from zerotui.features.plugins.schema import PluginGrant


class PageConnection:
    """A page connection sends replies and events to one page, and asks for the grants that it needs."""

    def __init__(self, grants: PluginGrants, send: Callable[[object], None]) -> None:
        self.grants = grants
        self.send = send

    def emit(self, channel: str, **data: object) -> None:
        self.send({"op": "event", "channel": channel, "data": data})

    async def require(self, grant: PluginGrant) -> None:
        await self.grants.require(grant, lambda name, text: self.emit("grant.wait", grant=name, message=text))


class StoppableCalls:
    """Stoppable calls are those under way that are broken off together, with one reason."""

    def __init__(self) -> None:
        self._scopes: set[trio.CancelScope] = set()
        self._reason = ""

    @contextmanager
    def track(self) -> Iterator[None]:
        with trio.CancelScope() as scope:
            self._scopes.add(scope)
            try:
                yield
                return
            finally:
                self._scopes.remove(scope)
        raise CancelledError(self._reason)

    def stop(self, reason: str = "It was stopped.") -> None:
        self._reason = reason
        for scope in self._scopes:
            scope.cancel()
