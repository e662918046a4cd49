"""These functions stop and resume the shells above a program, so that they read none of its message."""

import os
import sys
from contextlib import ExitStack, closing, suppress

import psutil
import trio

from zerotui.agents import processes
from zerotui.mux.pane import Pane

_STOP_SECONDS = 2.0
_LOOK_SECONDS = 0.001


async def stop_shells(shells: list[psutil.Process], afterwards: ExitStack) -> None:
    """Stop the shells from the outside in, and have them resumed in reverse.

    A shell that saw its child stop would take the terminal.
    """
    with suppress(psutil.Error), trio.move_on_after(_STOP_SECONDS):
        for shell in reversed(shells):
            shell.suspend()
            afterwards.callback(_resume, shell)
            while shell is not shells[0] and shell.status() != psutil.STATUS_STOPPED:  # noqa: ASYNC110
                await trio.sleep(_LOOK_SECONDS)


def shells_above(pane: Pane, reader: int) -> list[psutil.Process]:
    """Return the processes that wait for the reader and may then read its terminal, the nearest first."""
    if sys.platform == "win32":
        return []
    found = []
    root = pane.pty.pid
    with suppress(psutil.Error, OSError):
        job = pane.pty.foreground_pid() or root
        start = reader if pane.pty.holds(reader) else processes.member_of(job, root)
        for pid in processes.with_ancestors(start):
            if not pane.pty.holds(pid):
                break
            # Any other member of the job may be what passes the input on.
            if pid != reader and (os.getpgid(pid) != job or processes.is_shell(pid)):
                found.append(psutil.Process(pid))
    # A later server knows by the pane's own process that there are some to let go.
    return found if found and found[-1].pid == root else []


def discard_unread(pane: Pane) -> None:
    if queue := pane.pty.open_input():
        with closing(queue):
            queue.take_back()


def release_stopped_shells(pane: Pane) -> None:
    """Finish for a server that was killed while it guarded a message."""
    if sys.platform == "win32" or not processes.is_suspended(pane.pty.pid):
        return
    discard_unread(pane)
    job = pane.pty.foreground_pid() or pane.pty.pid
    waiting = set(processes.with_ancestors(processes.member_of(job, pane.pty.pid)))
    for process in reversed(processes.with_descendants(pane.pty.pid)):
        if process.pid in waiting or process.pid == pane.pty.pid or processes.is_shell(process.pid):
            _resume(process)


def _resume(process: psutil.Process) -> None:
    with suppress(psutil.Error):
        process.resume()
