"""The socket server owns the server's socket, and starts a task for each connection."""

import errno
import os
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import trio

from zerotui.errors import RefusedError
from zerotui.platform import file_watcher, open_file_limit, server_address
from zerotui.platform.paths import Paths
from zerotui.protocol import transport
from zerotui.runtime.faults import Faults
from zerotui.runtime.supervisor import Supervisor, Task
from zerotui.server.connection import MAX_CONNECTIONS, Connection, Fronts
from zerotui.terminal.pty import PtyBackend

_GOODBYE_SECONDS = 1.0
_RETRY_SECONDS = 0.02
_SPARE_FILES = 4


@dataclass(eq=False)
class SocketServer:
    """This object accepts connections, refuses those over a limit, and keeps the socket in place."""

    _paths: Paths
    _fronts: Fronts
    _backend: PtyBackend
    _supervisor: Supervisor
    _faults: Faults
    _connections: dict[Connection, Task] = field(default_factory=dict)
    _spares: list[int] = field(default_factory=list)  # files to give up, to answer a caller when none is left

    async def open(self) -> None:
        await self._listen()
        self._guarding = self._supervisor.start("sockets", self._guard)

    async def close(self) -> None:
        await self._guarding.stop()
        await self._stop_listening()

    async def disconnect(self, reason: str) -> None:
        with trio.move_on_after(_GOODBYE_SECONDS):
            async with trio.open_nursery() as farewells:
                for connection in self._connections:
                    farewells.start_soon(connection.say_goodbye, reason)
        for task in list(self._connections.values()):
            await task.stop()

    async def _listen(self) -> None:
        self._listener = await transport.listen(server_address.socket_path())
        self._accepting = self._supervisor.start("listener", self._accept)

    async def _stop_listening(self) -> None:
        with closing(self._listener):
            await self._accepting.stop()

    async def _accept(self) -> None:
        while True:
            stream, pid = await self._next_caller()
            connection = Connection(stream, pid, self._fronts, await self._admit())
            work = partial(self._serve, connection)
            self._connections[connection] = self._supervisor.start("connection", work, restart=False)

    async def _next_caller(self) -> tuple[trio.abc.Stream, int | None]:
        if not self._spares and open_file_limit.are_free(open_file_limit.FOR_A_CONNECTION):
            with suppress(OSError):
                self._spares.extend(os.open(os.devnull, os.O_RDONLY) for _ in range(_SPARE_FILES))
        while True:
            try:
                return await self._listener.accept()
            except OSError as error:
                if error.errno not in (errno.EMFILE, errno.ENFILE):
                    raise
            self._release_spares()
            await trio.sleep(_RETRY_SECONDS)

    def _release_spares(self) -> None:
        while self._spares:
            os.close(self._spares.pop())

    async def _admit(self) -> RefusedError | None:
        """Make room for one more connection, or return the refusal to send it."""
        if len(self._connections) >= MAX_CONNECTIONS:
            return RefusedError(
                f"The server has {MAX_CONNECTIONS} connections, its limit. End some waits or UIs."
            )
        if open_file_limit.are_free(open_file_limit.FOR_A_CONNECTION):
            return None
        for other in list(self._connections):
            if await other.is_in_use():
                return open_file_limit.refusal("End some waits or UIs")
        self._release_spares()  # the only caller gets all that is left, or nobody could close a pane
        return None

    async def _serve(self, connection: Connection) -> None:
        try:
            await connection.serve()
        finally:
            del self._connections[connection]

    async def _guard(self) -> None:
        """Make the sockets again if a cleaner of temporary files deletes them, cutting off the programs."""
        sockets = [Path(server_address.socket_path(name)) for name in ("server", "keeper")]
        try:
            await file_watcher.follow(sockets, self._repair)
        except OSError as error:
            self._faults.tell(f"Cannot watch {self._paths.run_folder}: {error}. Take care not to delete it.")

    async def _repair(self) -> None:
        if not os.path.lexists(server_address.socket_path()):  # noqa: ASYNC240
            with trio.CancelScope(shield=True):
                self._paths.create()
                await self._stop_listening()
                await self._listen()
            self._faults.tell(f"{server_address.socket_path()} was deleted, and has been made again.")
        await self._backend.repair()
