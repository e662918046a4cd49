"""The server's life: wire the services together, serve, and shut down in order."""

import gc
import logging
import os
import shlex
import signal
import sys
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import trio

from zerotui import __version__
from zerotui.core import address, transport
from zerotui.core.bus import Bus
from zerotui.core.paths import Paths
from zerotui.core.settings import Config
from zerotui.core.store import Store
from zerotui.core.supervisor import Supervisor, Task
from zerotui.mux.dock import Dock
from zerotui.mux.restore import Archive
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.server import logs
from zerotui.server.attachment import Attachments
from zerotui.server.command_line import CommandLine
from zerotui.server.connection import Connection, Fronts
from zerotui.server.dispatch import Dispatcher
from zerotui.server.verbs import Lifetime
from zerotui.terminal.pty import platform_host

log = logging.getLogger(__name__)

_GOODBYE_SECONDS = 1.0


async def serve(paths: Paths, ready: Callable[[], None]) -> None:
    """Run until told to stop. The caller holds the server lock."""
    _install_launcher(paths.programs)
    with closing(Store(paths.database)) as store:
        async with trio.open_nursery() as nursery:
            bus, lifetime = Bus(), Lifetime()
            supervisor, config, dock = Supervisor(nursery, bus), Config(paths.config, bus), Dock(store, bus)
            logs.start(paths.log, dock)
            await config.reload()
            mux = Mux(platform_host(supervisor), supervisor, bus, config, paths)
            viewers, archive = Viewers(mux), Archive(mux, store, bus, config)
            services = (bus, config, dock, lifetime, mux, paths, supervisor, viewers)
            dispatcher = Dispatcher({type(service): service for service in services}, mux.tree, dock)
            attachments = Attachments(mux, viewers, config, bus)
            fronts = Fronts(
                mux.tree, viewers, config, dispatcher, CommandLine(dispatcher, supervisor), attachments
            )

            supervisor.start("signals", partial(_stop_on_signal, lifetime))
            supervisor.start("log", partial(logs.record_lifecycles, bus))
            supervisor.start("resizes", viewers.finish_resizes)
            await archive.restore()
            saving = supervisor.start("saving", archive.keep_saved)
            connections: dict[Connection, Task] = {}
            with closing(await transport.listen(address.socket_path())) as listener:
                accepting = supervisor.start(
                    "listener", partial(_accept, listener, supervisor, fronts, connections)
                )
                log.info("zerotui %s started as process %d", __version__, os.getpid())
                gc.freeze()
                ready()
                await lifetime.ending.wait()
                await accepting.stop()

            log.info("Restarting" if lifetime.keep_programs else "Stopping")
            await _disconnect(connections, "restart" if lifetime.keep_programs else "stop")
            await saving.stop()
            if lifetime.keep_programs:
                await archive.hand_over()
            else:
                await mux.close(*mux.tree.panes.values())
                await archive.save()
            await mux.host.stop()
            nursery.cancel_scope.cancel()


async def _accept(
    listener: transport.Listener, supervisor: Supervisor, fronts: Fronts, connections: dict[Connection, Task]
) -> None:
    async def serve_one(connection: Connection) -> None:
        try:
            await connection.serve()
        finally:
            del connections[connection]

    while True:
        stream, pid = await listener.accept()
        connection = Connection(stream, pid, fronts)
        connections[connection] = supervisor.start(
            "connection", partial(serve_one, connection), restart=False
        )


async def _disconnect(connections: dict[Connection, Task], reason: str) -> None:
    with trio.move_on_after(_GOODBYE_SECONDS):
        async with trio.open_nursery() as farewells:
            for connection in connections:
                farewells.start_soon(connection.say_goodbye, reason)
    for task in list(connections.values()):
        await task.stop()


async def _stop_on_signal(lifetime: Lifetime) -> None:
    with trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as received:
        async for _ in received:
            lifetime.end(keep_programs=False)


def _install_launcher(folder: Path) -> None:
    """Give panes this very zerotui, without the rest of its virtual environment."""
    folder.mkdir(exist_ok=True)
    launcher, script = folder / "zerotui", Path(sys.executable).with_name("zerotui")
    launcher.unlink(missing_ok=True)
    if script.is_file():
        launcher.symlink_to(script)
    else:
        launcher.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m zerotui "$@"\n')
        launcher.chmod(0o700)
