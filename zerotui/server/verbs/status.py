"""These verbs are about the server as a whole: its status, its events and its end."""

import os
import sys
import time
from dataclasses import dataclass, field
from typing import Annotated

import trio

from zerotui import __version__
from zerotui.agents.verbs import agentzero
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.platform import server_address
from zerotui.platform.paths import Paths
from zerotui.protocol import server_schema
from zerotui.protocol.server_schema import ServerStatus, StoppingServer
from zerotui.runtime.bus import Bus
from zerotui.runtime.faults import Faults
from zerotui.runtime.supervisor import Supervisor
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Emit, Risk, verb
from zerotui.server.final_save import FinalSave
from zerotui.text.strings import table

SECTION = "Server and settings"


@dataclass
class Lifetime:
    """This service says when the server started, and whether and how it is to end."""

    started: float = field(default_factory=time.time)
    ending: trio.Event = field(default_factory=trio.Event)
    keep_programs: bool = False
    by_signal: bool = False  # as when the machine shuts down

    def end(self, *, keep_programs: bool, by_signal: bool = False) -> None:
        if not self.ending.is_set():
            self.keep_programs, self.by_signal = keep_programs, by_signal
            self.ending.set()


def show_status(status: ServerStatus) -> str:
    rows = [
        (name.replace("_", " "), value) for name, value in status.items() if name not in ("running", "faults")
    ]
    return table([*rows, *(("fault", fault) for fault in status["faults"])])


@verb(server_schema.STATUS, Risk.READS, EVERYONE, section=agentzero.SECTION, show=show_status)
async def status(
    mux: Mux, viewers: Viewers, supervisor: Supervisor, lifetime: Lifetime, paths: Paths, faults: Faults, /
) -> ServerStatus:
    """Describe the server, starting it if need be."""
    return {
        "running": True,
        "pid": os.getpid(),
        "version": __version__,
        "protocol": server_address.PROTOCOL,
        "keeper_pid": mux.pty_backend.pid,
        "uptime_seconds": round(time.time() - lifetime.started),
        "workspaces": len(mux.tree.workspaces),
        "panes": len(mux.tree.panes),
        "viewers": len(viewers),
        "tasks": len(supervisor.tasks),
        "socket": server_address.socket_path(),
        "log": str(paths.log),
        "python": sys.executable,
        "faults": faults.current(),
    }


# Not recorded, since that would wait for a save, and the connection would close before the answer.
@verb(server_schema.STOP_SERVER, Risk.WRITES, PEOPLE, section=None, recorded=False)
async def shut_down(
    lifetime: Lifetime,
    final_save: FinalSave,
    /,
    keep_programs: Annotated[bool, Arg("Leave them for the next server.")] = False,
    if_saved: Annotated[bool, Arg("Refuse if anything cannot be saved.")] = False,
) -> StoppingServer:
    """End the server. It has finished when its process has gone."""
    if if_saved:
        await final_save.save_or_refuse(keep_programs)
    lifetime.end(keep_programs=keep_programs)
    return {"pid": os.getpid()}


@verb("events", Risk.READS, EVERYONE, section=SECTION)
async def events(bus: Bus, emit: Emit, /) -> None:
    """Print what happens, as JSON lines, until interrupted."""
    with bus.subscribe() as subscription:
        async for event in subscription:
            if event.public:
                await emit.send({"time": time.time(), **event.as_data()})
