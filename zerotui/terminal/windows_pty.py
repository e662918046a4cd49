"""On Windows, terminals come from ConPTY through pywinpty.

There is no keeper. A pseudoconsole belongs to the process that made it, so programs end with the server.
pywinpty's calls block, so each terminal has a thread to read and one to write.
"""

import codecs
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

import trio

from zerotui.errors import ZerotuiError
from zerotui.platform.windows import command_lines
from zerotui.runtime.bus import Signal
from zerotui.terminal.pty import READ_SIZE, Pty, PtyLaunch

assert sys.platform == "win32"

import winpty

from zerotui.platform.windows.job_object import Job
from zerotui.terminal.windows_foreground import ForegroundFinder

_END_SECONDS = 2.0
_EMPTY_READ_SECONDS = 0.01


class ConPtyBackend:
    """This PTY back end starts each program in a pseudoconsole and a job of its own."""

    pid: int | None = None

    async def start(self) -> dict[str, Pty]:
        return {}

    async def spawn(self, name: str, launch: PtyLaunch) -> Pty:
        return ConPty(*await trio.to_thread.run_sync(_start, launch), launch.environment)

    async def repair(self) -> None:
        """Do nothing, since no later server can find these terminals in any case."""

    async def stop(self) -> None:
        """Do nothing, since each job ends its programs when this process has gone."""


def _start(launch: PtyLaunch) -> tuple[winpty.PTY, int, Job]:
    program, arguments = command_lines.command_line(launch.argv, launch.environment)
    variables = {name.upper(): f"{name}={value}\0" for name, value in launch.environment.items()}
    block = "".join(variables[name] for name in sorted(variables))  # as CreateProcess wants it
    try:
        console = winpty.PTY(*launch.size, backend=winpty.Backend.ConPTY)
        console.spawn(program, cmdline=arguments or None, cwd=launch.folder, env=block)
    except winpty.WinptyError as error:
        cause = str(error).replace("%1", "it").strip().rstrip(".")
        raise ZerotuiError(f"Cannot start {launch.argv[0]}: {cause}.") from None
    assert console.pid
    return console, console.pid, Job(console.pid)


class ConPty(Pty):
    """This is one pseudoconsole, whose threads pass bytes to and from the server's loop."""

    def __init__(self, console: winpty.PTY, pid: int, job: Job, environment: Mapping[str, str]) -> None:
        self.pid = pid
        self.environment = environment
        self.has_hung_up = False
        self._console: winpty.PTY | None = console
        self._job = job
        self._foreground = ForegroundFinder(pid, job)
        self._loop = trio.lowlevel.current_trio_token()
        self._changed = Signal()
        self._shared = threading.Condition()  # guards what follows
        self._output, self._input = bytearray(), bytearray()
        self._is_drained = False
        for work in (self._read, self._write):
            threading.Thread(target=work, args=(console,), daemon=True).start()

    # In the threads

    def _read(self, console: winpty.PTY) -> None:
        with suppress(winpty.WinptyError):  # one of the ways in which the output ends
            while self._console:
                if text := console.read(blocking=True):
                    self._keep(text.encode(errors="replace"))
                elif console.iseof() or not console.isalive():
                    break
                else:
                    time.sleep(_EMPTY_READ_SECONDS)
        with self._shared:
            self._is_drained = True
        self._wake()
        # Dropping a PTY holds the GIL until its program has exited, so this thread keeps it until then.
        while console.isalive():
            time.sleep(_END_SECONDS)

    def _keep(self, data: bytes) -> None:
        with self._shared:
            self._shared.wait_for(lambda: len(self._output) < READ_SIZE or not self._console)
            self._output += data
        self._wake()

    def _write(self, console: winpty.PTY) -> None:
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        while True:
            with self._shared:
                self._shared.wait_for(lambda: self._input or not self._console)
                data, self._input = bytes(self._input), bytearray()
            if not self._console:
                return
            self._wake()
            with suppress(winpty.WinptyError):  # nobody is left to read it
                if text := decode(data):
                    console.write(text)

    def _wake(self) -> None:
        with suppress(trio.RunFinishedError):
            self._loop.run_sync_soon(self._changed.fire, idempotent=True)

    # In the server's loop

    async def _until(self, condition: Callable[[], object]) -> None:
        await trio.lowlevel.checkpoint()
        while not condition():
            await self._changed.wait()

    async def wait_readable(self) -> None:
        await self._until(lambda: self._output or self._is_drained)

    def read_now(self, *, linger: bool) -> bytes:
        with self._shared:
            data, self._output = bytes(self._output), bytearray()
            self.has_hung_up |= self._is_drained and not data
            self._shared.notify_all()
        return data

    def write_now(self, data: bytes) -> int:
        if self.has_hung_up:
            return len(data)
        with self._shared:
            taken = data[: READ_SIZE - len(self._input)]
            self._input += taken
            self._shared.notify_all()
        return len(taken)

    async def write_some(self, data: bytes) -> int:
        await self._until(lambda: len(self._input) < READ_SIZE or self.has_hung_up)
        return self.write_now(data)

    def resize(self, columns: int, lines: int) -> None:
        if self._console and self._console.isalive():  # pywinpty frees the pseudoconsole after the exit
            with suppress(winpty.WinptyError):
                self._console.set_size(columns, lines)

    async def wait_for_exit(self) -> int | None:
        if not ((console := self._console) and (process := console.fd)):
            return None
        await trio.lowlevel.WaitForSingleObject(process)
        status: int | None = console.get_exitstatus()
        return status

    def foreground_pid(self) -> int | None:
        return self._foreground.pid()

    def holds(self, pid: int) -> bool:
        return self._job.holds(pid)

    async def close(self, *, end_processes: bool) -> None:
        """End a program that still runs, with no warning, since pywinpty cannot hang up on one."""
        if not (console := self._console):
            return
        if end_processes or console.isalive():
            self._job.end()
            with trio.move_on_after(_END_SECONDS):
                await self.wait_for_exit()
        else:
            self._job.spare()
        with self._shared:
            self._console = None
            self.has_hung_up = True
            self._shared.notify_all()
        with suppress(winpty.WinptyError):  # no read was under way
            console.cancel_io()
