"""The server's life: start, serve, and shut down in order."""

import gc
import logging
import os
import re
import shlex
import signal
import sys
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial

import trio

from zerotui import __version__
from zerotui.core import address
from zerotui.core.bus import Bus
from zerotui.core.faults import Faults
from zerotui.core.paths import Paths
from zerotui.core.store import Store
from zerotui.core.supervisor import Supervisor
from zerotui.core.userfiles import write_whole
from zerotui.server import logs
from zerotui.server.door import Door
from zerotui.server.verbs import Lifetime
from zerotui.server.wiring import assemble

log = logging.getLogger(__name__)


async def serve(paths: Paths, environment: Mapping[str, str], ready: Callable[[list[str]], None]) -> None:
    """Run until told to stop. The caller holds the server lock."""
    logs.start(paths.log)
    bus, lifetime = Bus(), Lifetime()
    faults = Faults(bus)
    try:
        _install_launchers(paths)
    except OSError as error:
        faults.cannot_write(paths.state_folder, error)
    with closing(Store(paths.database, faults)) as store:
        async with trio.open_nursery() as nursery:
            supervisor = Supervisor(nursery, bus)
            supervisor.start("signals", partial(_stop_on_signal, lifetime))
            parts = await assemble(paths, store, bus, faults, supervisor, lifetime, environment)
            mux, archive = parts.mux, parts.archive
            saving = supervisor.start("saving", archive.keep_saved)
            door = Door(paths, parts.fronts, mux.host, supervisor, faults)
            await door.open()
            log.info("zerotui %s started as process %d", __version__, os.getpid())
            gc.freeze()
            gc.enable()
            ready(faults.current())
            await lifetime.ending.wait()
            await door.close()

            log.info("Restarting" if lifetime.keep_programs else "Stopping")
            await door.disconnect("restart" if lifetime.keep_programs else "stop")
            await parts.workbench.stop()
            await parts.post.stop()
            await saving.stop()
            if not lifetime.by_signal:
                mux.grace.settle_all()
            await archive.hand_over(keep_programs=lifetime.keep_programs)
            if not lifetime.keep_programs:
                await mux.end_programs(mux.tree.panes.values())
            await mux.host.stop()
            nursery.cancel_scope.cancel()


async def _stop_on_signal(lifetime: Lifetime) -> None:
    with trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as received:
        async for _ in received:
            lifetime.end(keep_programs=False, by_signal=True)


def _install_launchers(paths: Paths) -> None:
    """Give panes and agents this very zerotui, without the rest of its virtual environment."""
    paths.programs.mkdir(exist_ok=True)
    launcher = paths.programs / "zerotui"
    if launcher.is_symlink():
        launcher.unlink()
    # Not the installer's script, which may import `re` and so take half as long again.
    if re.fullmatch(r"[!-~]{1,120}", sys.executable):  # what a #! line can hold
        script = f"#!{sys.executable} -P\nfrom zerotui.cli.entry import main\nmain()\n"
    else:
        script = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m zerotui "$@"\n'
    write_whole(launcher, os.fsencode(script), mode=0o700)
    home = address.home_override()
    setting = f"export ZEROTUI_HOME={shlex.quote(home)}\n" if home else ""
    connector = f'#!/bin/sh\n{setting}exec {shlex.quote(str(launcher))} "$@"\n'
    write_whole(paths.connector, os.fsencode(connector), mode=0o700)
