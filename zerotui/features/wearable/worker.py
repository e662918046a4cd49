"""This worker holds bleak, on an asyncio loop in a thread of its own. A call lasts for one connection."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Generator
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import TypeVar

from zerotui.errors import ZerotuiError
from zerotui.features.wearable.bluetooth import BluetoothAdapter, explained_errors
from zerotui.features.wearable.operations import CONNECT, SCAN, ConnectRequest, WatchNews, WatchOrder
from zerotui.features.wearable.worker_connection import TellServer, WatchConnection
from zerotui.runtime.worker_main import serve

T = TypeVar("T")
Job = Callable[[BluetoothAdapter, TellServer], Awaitable[T]]
OpenAdapter = Callable[[], Awaitable[BluetoothAdapter]]

_LOST = "The link to the watch was lost. Check that it is on and near."


class _BluetoothLoop:
    def __init__(self, open_adapter: OpenAdapter) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._open_adapter = open_adapter
        self._items: SimpleQueue[WatchNews | None] = SimpleQueue()  # None only wakes the handler
        self._connection: WatchConnection | None = None
        self._lock = asyncio.Lock()  # a cancelled call may still be disconnecting

    def run(self, job: Job[T]) -> Generator[WatchNews | None, None, T]:
        """Run a job on the asyncio loop, and yield what it tells."""
        if not self._thread.is_alive():  # only now, so that it inherits the worker's low priority
            self._thread.start()
        self._items = items = SimpleQueue[WatchNews | None]()
        yield None  # a cancel may have gone to the queue before this one
        work = asyncio.run_coroutine_threadsafe(self._work(job, items.put), self._loop)
        work.add_done_callback(lambda _: items.put(None))
        try:
            while not (work.done() and items.empty()):
                yield items.get()
        finally:
            if work.cancel():  # the server ends this process next, and the watch should be told first
                asyncio.run_coroutine_threadsafe(self._settle(), self._loop).result()
        return work.result()

    def take_note(self, note: tuple[int, WatchOrder | None] | None) -> None:
        if note is None:
            self._items.put(None)
        else:
            self._loop.call_soon_threadsafe(self._pass_on, *note)

    def _pass_on(self, number: int, order: WatchOrder | None) -> None:
        if self._connection:
            self._connection.take_order(number, order)

    async def _settle(self) -> None:
        async with self._lock:
            pass

    async def _work(self, job: Job[T], tell: TellServer) -> T:
        async with self._lock:
            with explained_errors():
                return await job(await self._open_adapter(), tell)

    async def connect(self, request: ConnectRequest, adapter: BluetoothAdapter, tell: TellServer) -> None:
        """Stay connected until the link ends, and then raise the reason."""
        ending: asyncio.Future[str] = self._loop.create_future()

        def end(why: str = _LOST) -> None:
            with suppress(asyncio.InvalidStateError):
                ending.set_result(why)

        async with adapter.connect(request["address"], request["seconds"], end) as port:
            self._connection = connection = WatchConnection(port, tell, end)
            try:
                await port.listen(connection.take_packet)
                tell({"kind": "connected", "packet_size": port.packet_size})
                raise ZerotuiError(await ending)
            finally:
                self._connection = None
                connection.close()


async def _system_adapter() -> BluetoothAdapter:
    return BluetoothAdapter()


def main(open_adapter: OpenAdapter = _system_adapter) -> None:
    loop = _BluetoothLoop(open_adapter)
    serve(
        SCAN.streamed_by(lambda request: loop.run(lambda adapter, _: adapter.scan(request["seconds"]))),
        CONNECT.streamed_by(lambda request: loop.run(partial(loop.connect, request))),
        take_note=loop.take_note,
    )


if __name__ == "__main__":
    main()
