"""Telling who is at the other end of a connection, from its process and not from its words."""

import os
from collections.abc import Iterator
from contextlib import suppress

import psutil

from zerotui.core.callers import Caller, Role
from zerotui.core.errors import UsageError
from zerotui.core.wire import Message
from zerotui.mux.pane import Pane
from zerotui.mux.tree import Tree


def identify(hello: Message, pid: int | None, tree: Tree) -> Caller:
    match hello:
        case {"type": "hello", "cwd": str(folder), "env": dict(environment)} if os.path.isabs(folder) and all(
            isinstance(value, str) for value in environment.values()
        ):
            pane = _enclosing_pane(pid, tree) if pid else None
            role = Role.AGENT if pane and pane.record.agent else Role.PERSON
            return Caller(role, folder, environment, pid, pane.id if pane else None)
    raise UsageError('The first message must be a "hello" with "protocol", an absolute "cwd" and "env".')


def _enclosing_pane(pid: int, tree: Tree) -> Pane | None:
    """Ancestry finds a process that left its session; the session finds one whose parent has gone."""
    panes = [pane for pane in tree.panes.values() if pane.alive]
    by_pid = {pane.pty.pid: pane for pane in panes}
    under = (
        next((by_pid[ancestor] for ancestor in _lineage(pid) if ancestor in by_pid), None) if panes else None
    )
    return under or next((pane for pane in panes if pane.pty.holds(pid)), None)


def _lineage(pid: int) -> Iterator[int]:
    with suppress(psutil.Error):
        while pid > 1:
            yield pid
            pid = psutil.Process(pid).ppid()
