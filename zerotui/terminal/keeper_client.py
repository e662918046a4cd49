"""On POSIX, the server gets its terminals from the keeper through this client."""

import array
import errno
import json
import math
import os
import socket
import subprocess
import sys
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial

import psutil
import trio

from zerotui.errors import ZerotuiError
from zerotui.platform import open_file_limit, process_traits, server_address
from zerotui.platform.deadlines import deadline
from zerotui.platform.python_command import PYTHON
from zerotui.protocol import wire
from zerotui.runtime.bus import Signal
from zerotui.runtime.faults import Faults
from zerotui.runtime.supervisor import Supervisor, Task
from zerotui.terminal.pty import Pty, PtyLaunch

assert sys.platform != "win32"

from zerotui.terminal import posix_traits  # noqa: E402
from zerotui.terminal.posix_pty import PosixPty  # noqa: E402

_ANSWER_SECONDS = deadline("keeper_answer", 20)
_FULL_SECONDS = _EXEC_SECONDS = 0.005
_REPLACE_SECONDS = 0.5  # so that a keeper that cannot live is not started in a tight loop
_SUCCESSOR_SECONDS = 15  # whoever asked for a restart starts the next server, which may be newer code


class KeeperClient:
    """This PTY back end starts the keeper, asks it for terminals, and replaces it if it dies."""

    def __init__(self, supervisor: Supervisor, faults: Faults, server_command: Sequence[str]) -> None:
        self.pid: int | None = None
        self._supervisor = supervisor
        self._faults = faults
        self._server_command = server_command
        self._stream: trio.SocketStream | None = None
        self._task: Task | None = None
        self._ptys: dict[str, PosixPty] = {}
        self._failures: dict[str, str] = {}
        self._abandoned: set[str] = set()  # spawns that were given up on
        self._replaced_at = -math.inf
        self._applies_traits = True  # a keeper from before an upgrade may not
        self._heard = Signal()
        self._send_lock = trio.Lock()

    async def start(self) -> dict[str, Pty]:
        """Take over from a keeper that is already running. Otherwise the first spawn starts one."""
        await self._connect()
        # Each also needs a journal. One that did not arrive would have its program started a second time.
        needed = len(self._ptys) + open_file_limit.FOR_A_START
        if self._failures or (self._ptys and not open_file_limit.are_free(needed)):
            raise open_file_limit.refusal(
                "The running panes need more. Wait for the keeper to start a server"
            )
        return dict(self._ptys)

    async def stop(self) -> None:
        async with self._send_lock:
            await self._say_how_to_revive(_SUCCESSOR_SECONDS)
        if self._task:
            await self._task.stop()

    async def repair(self) -> None:
        """Send away empty-handed a keeper whose socket has been deleted, so a new one takes its place."""
        async with self._send_lock:
            if self._stream and not await trio.Path(server_address.socket_path("keeper")).exists():
                for name in list(self._ptys):
                    await self._send({"type": "release", "name": name})
                await self._stream.send_eof()

    async def spawn(self, name: str, launch: PtyLaunch) -> Pty:
        async with self._send_lock:
            if not open_file_limit.are_free(open_file_limit.FOR_A_PANE):
                raise open_file_limit.refusal("Close some panes")
            if not self._stream:
                await self._start_keeper()
            self._abandoned.discard(name)
            await self._send({"type": "spawn", "name": name, **asdict(self._for_keeper(launch))})
            with trio.move_on_after(_ANSWER_SECONDS):
                while self._stream and name not in self._ptys and name not in self._failures:
                    await self._heard.wait()
        if pty := self._ptys.get(name):
            if not self._applies_traits:
                await _await_program(pty.pid)
            pty.environment = launch.environment
            return pty
        if name not in self._failures:
            self._abandoned.add(name)
        else:
            await self._release(name)  # the keeper holds it, if only its descriptor was lost
        cause = self._failures.pop(name, "the keeper process did not answer; try again")
        if cause.startswith(f"[Errno {errno.EMFILE}]"):
            cause = "the keeper process is at its limit of open files. Close some panes"
        raise ZerotuiError(f"Cannot start {launch.argv[0]}: {cause}.")

    def _for_keeper(self, launch: PtyLaunch) -> PtyLaunch:
        wanted = launch.traits.copy()
        inherited = process_traits.of_process(self.pid or os.getpid())
        # Setting these two delays the program, so they are left out if it would inherit them.
        if wanted.get("io_priority") == inherited.get("io_priority"):
            wanted.pop("io_priority", None)
        if wanted.get("personality") == inherited.get("personality"):
            wanted.pop("personality", None)
        if self._applies_traits:
            return replace(launch, traits=wanted)
        return replace(launch, argv=[*PYTHON, "-E", posix_traits.__file__, json.dumps(wanted), *launch.argv])

    async def _release(self, name: str) -> None:
        self._ptys.pop(name, None)
        async with self._send_lock:
            await self._send({"type": "release", "name": name})

    async def _send(self, request: wire.Message) -> None:
        if self._stream:
            with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
                await self._stream.send_all(wire.encode(request))

    async def _say_how_to_revive(self, seconds: float) -> None:
        how = {"argv": self._server_command, "environment": dict(os.environ), "seconds": seconds}
        await self._send({"type": "revive", **how})

    async def _replace_keeper(self) -> None:
        await trio.sleep_until(self._replaced_at + _REPLACE_SECONDS)
        self._replaced_at = trio.current_time()
        async with self._send_lock:
            if self._ptys and not self._stream:
                await self._start_keeper()

    async def _hand_over(self, stream: trio.SocketStream) -> None:
        for name, pty in list(self._ptys.items()):
            about = {"pid": pty.pid, "status": pty.status, "environment": pty.environment}
            line = wire.encode({"type": "adopt", "name": name, **about})
            rights = (socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", [pty.descriptor]))
            while name in self._ptys:  # it has not closed meanwhile
                try:
                    await stream.send_all(line[await stream.socket.sendmsg([line], [rights]) :])
                except (OSError, trio.BrokenResourceError, trio.ClosedResourceError) as error:
                    if getattr(error, "errno", None) == errno.EMSGSIZE:  # macOS does not wait for room
                        await trio.sleep(_FULL_SECONDS)
                        continue
                break

    async def _start_keeper(self) -> None:
        await trio.run_process(
            [*PYTHON, "-m", "zerotui.terminal.keeper", server_address.socket_path("keeper")],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,  # during a restore, ours is still a pipe whose end the starter awaits
            start_new_session=True,
            check=False,
        )
        await self._connect()
        if self._stream:
            await self._hand_over(self._stream)

    async def _connect(self) -> None:
        connection = server_address.connect("keeper")
        if connection is None:
            return
        self._stream = stream = trio.SocketStream(trio.socket.socket(fileno=connection.detach()))
        self._task = self._supervisor.start("keeper link", lambda: self._listen(stream), restart=False)
        with trio.move_on_after(_ANSWER_SECONDS):
            while self._stream and self.pid is None:
                await self._heard.wait()
        await self._say_how_to_revive(0)

    async def _listen(self, stream: trio.SocketStream) -> None:
        received = b""
        descriptors = deque[int]()
        try:
            with suppress(OSError):
                while True:
                    data, extras, _, _ = await stream.socket.recvmsg(1 << 16, socket.CMSG_SPACE(256))
                    if not data:
                        break
                    for _, _, packed in extras:
                        descriptors.extend(array.array("i", packed))
                    *lines, received = (received + data).split(b"\n")
                    for line in lines:
                        self._handle(wire.decode(line), descriptors)
                    self._heard.fire()
            if self._ptys:
                self._faults.tell(
                    "The keeper has gone. A new one adopts its panes, whose exit codes will be unknown."
                )
                self._supervisor.start("new keeper", self._replace_keeper)
            for pty in self._ptys.values():
                pty.lose_parent()
        finally:
            stream.socket.close()
            self._stream = self.pid = None
            self._heard.fire()

    def _handle(self, message: wire.Message, descriptors: deque[int]) -> None:
        name = message.get("name", "")
        match message["type"]:
            case "ready":
                self.pid = message["pid"]
                self._applies_traits = bool(message.get("traits"))
            case "held" if not descriptors:  # the system drops one for which this process has no room
                self._failures[name] = "the server has too many open files"
            case "held":
                descriptor = descriptors.popleft()
                os.set_inheritable(descriptor, False)
                environment = message.get("environment") or _environment_of(message["pid"])
                release = partial(self._release, name)
                pty = self._ptys[name] = PosixPty(descriptor, message["pid"], environment, release)
                if message.get("adopted"):
                    pty.lose_parent()
                if name in self._abandoned:
                    self._supervisor.start(f"late {name}", partial(pty.close, end_processes=True))
            case "failed":
                self._failures[name] = message["error"]
            case "exited" if name in self._ptys:
                self._ptys[name].set_exit_status(message["status"])


def _environment_of(pid: int) -> dict[str, str]:
    with suppress(psutil.Error, OSError):
        return psutil.Process(pid).environ()
    return {}


async def _await_program(pid: int) -> None:
    """Wait until the script that applies the traits has become the program, which a pane is known by."""
    with trio.move_on_after(_ANSWER_SECONDS), suppress(psutil.Error, OSError):
        while posix_traits.__file__ in psutil.Process(pid).cmdline():  # noqa: ASYNC110
            await trio.sleep(_EXEC_SECONDS)
