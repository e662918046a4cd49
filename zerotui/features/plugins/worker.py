"""This worker serves one plugin, and carries messages between its pages and the server."""

import asyncio
import itertools
import json
import threading
from collections.abc import Generator
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue

from starlette.applications import Starlette
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from zerotui.errors import ZerotuiError
from zerotui.features.plugins import file_server
from zerotui.features.plugins.operations import SERVE, PageCall, PluginNews, ServePluginRequest
from zerotui.pages.loopback_site import LoopbackSite
from zerotui.runtime import worker_main

_MAX_PAGES, _MAX_UNSENT = 16, 10_000
_LOOK_SECONDS = 1.0
_UNFIT, _TOO_MANY = 1008, 1013  # WebSocket's codes for closing


class _PageRelay:
    def __init__(self) -> None:
        self.news: SimpleQueue[PluginNews | None] = SimpleQueue()  # for the server. None ends it
        self._pages: dict[int, tuple[asyncio.AbstractEventLoop, asyncio.Queue[object]]] = {}
        self._numbers = itertools.count()

    def take_note(self, note: tuple[int, object] | None) -> None:
        """Take a page's number and a message for it, in another thread. None is the word to stop."""
        if note is None:
            self.news.put(None)
        elif page := self._pages.get(note[0]):
            with suppress(RuntimeError):  # its loop has just closed
                page[0].call_soon_threadsafe(page[1].put_nowait, note[1])

    async def serve_page(self, socket: WebSocket) -> None:
        await socket.accept()
        if len(self._pages) == _MAX_PAGES:
            await socket.close(_TOO_MANY, f"A plugin may have {_MAX_PAGES} pages open. Close one.")
            return
        number = next(self._numbers)
        unsent = asyncio.Queue[object]()
        self._pages[number] = asyncio.get_running_loop(), unsent
        self.news.put({"came": number})
        tasks = [asyncio.create_task(each) for each in (self._read(socket, number), _write(socket, unsent))]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            del self._pages[number]
            self.news.put({"left": number})

    async def _read(self, socket: WebSocket, number: int) -> None:
        while (message := await socket.receive())["type"] == "websocket.receive":
            if (call := _parse_call(message.get("text") or "")) is None:
                await socket.close(_UNFIT, "A request is JSON with a whole number id, an op and args.")
                return
            self.news.put({"page": number, "call": call})


async def _write(socket: WebSocket, unsent: asyncio.Queue[object]) -> None:
    with suppress(WebSocketDisconnect):
        while unsent.qsize() < _MAX_UNSENT:  # or the page has stopped reading
            await socket.send_text(json.dumps(await unsent.get()))


def _parse_call(text: str) -> PageCall | None:
    """Parse a page's call. No operation takes a nested value, so the server is spared them."""
    with suppress(ValueError, RecursionError):
        match found := json.loads(text):
            case {"id": int(number), "op": str(op)} if isinstance(given := found.get("args") or {}, dict):
                nested = [name for name, each in given.items() if isinstance(each, list | dict)]
                return {"id": number, "op": op[:100], "args": given | {name: [] for name in nested}}
    return None


def _serve(relay: _PageRelay, request: ServePluginRequest) -> Generator[PluginNews, None, None]:
    files = partial(file_server.respond, Path(request["folder"]), request["id"])
    routes = [WebSocketRoute("/bridge", relay.serve_page), Route("/{path:path}", files)]
    remedy = (
        f"What {request['id']} has saved in the browser belongs to that port, so end the program that has "
        "it. Or add --new-port, to start afresh."
    )
    site = LoopbackSite(Starlette(routes=routes), [request["port"]], is_folder=True, remedy=remedy)
    server = threading.Thread(target=site.serve, daemon=True)
    server.start()
    try:
        yield {"url": site.url}
        while server.is_alive():
            with suppress(Empty):
                if (item := relay.news.get(timeout=_LOOK_SECONDS)) is None:  # also when the call is cancelled
                    return
                yield item
        raise ZerotuiError(f"The web server of {request['id']} has stopped. Open it again.")
    finally:
        site.stop()
        server.join()


if __name__ == "__main__":
    relay = _PageRelay()
    worker_main.serve(SERVE.streamed_by(partial(_serve, relay)), take_note=relay.take_note)
