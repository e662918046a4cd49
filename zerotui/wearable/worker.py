"""The worker that holds bleak. Its asyncio loop has a thread of its own. A call lasts for one connection."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Generator
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from zerotui.core.errors import ZerotuiError
from zerotui.core.working import serve
from zerotui.wearable.radio import Radio, explained
from zerotui.wearable.session import Session, Tell

OpenRadio = Callable[[], Coroutine[Any, Any, Radio]]

_LOST = "The link to the watch was lost. Check that it is on and near."


class _Station:
    def __init__(self, open_radio: OpenRadio) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._open_radio = open_radio
        self._items: SimpleQueue[object] = SimpleQueue()  # None only wakes the handler
        self._session: Session | None = None
        self._turn = asyncio.Lock()  # a cancelled call may still be disconnecting

    def handle(self, request: dict[str, Any]) -> Generator[object, None, object]:
        if not self._thread.is_alive():  # only now, so that it inherits the worker's low priority
            self._thread.start()
        self._items = items = SimpleQueue[object]()
        yield None  # a cancel may have gone to the queue before this one
        work = asyncio.run_coroutine_threadsafe(self._work(request, items.put), self._loop)
        work.add_done_callback(lambda _: items.put(None))
        try:
            while not (work.done() and items.empty()):
                yield items.get()
        finally:
            if work.cancel():  # the server ends this process next, and the watch should be told first
                asyncio.run_coroutine_threadsafe(self._settle(), self._loop).result()
        return work.result()

    def take_note(self, order: dict[str, Any] | None) -> None:
        if order is None:
            self._items.put(None)
        else:
            self._loop.call_soon_threadsafe(self._pass_on, order)

    def _pass_on(self, order: dict[str, Any]) -> None:
        if self._session:
            self._session.take_order(order)

    async def _settle(self) -> None:
        async with self._turn:
            pass

    async def _work(self, request: dict[str, Any], tell: Tell) -> object:
        async with self._turn:
            with explained():
                radio, seconds = await self._open_radio(), request["seconds"]
                if request["do"] == "scan":
                    return await radio.scan(seconds)
                raise ZerotuiError(await self._stay_connected(radio, request["address"], seconds, tell))

    async def _stay_connected(self, radio: Radio, address: str, seconds: float, tell: Tell) -> str:
        """Return why it ended."""
        ending: asyncio.Future[str] = self._loop.create_future()

        def end(why: str = _LOST) -> None:
            with suppress(asyncio.InvalidStateError):
                ending.set_result(why)

        async with radio.connect(address, seconds, end) as port:
            self._session = session = Session(port, tell, end)
            try:
                await port.listen(session.take_packet)
                tell({"kind": "connected", "packet_size": port.packet_size})
                return await ending
            finally:
                self._session = None
                session.close()


async def _the_systems() -> Radio:
    return Radio()


def main(open_radio: OpenRadio = _the_systems) -> None:
    station = _Station(open_radio)
    serve(station.handle, take_note=station.take_note)


if __name__ == "__main__":
    main()
