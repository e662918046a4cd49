"""The server starts, serves, and shuts down in this order."""

import gc
import logging
import os
import signal
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial

import trio

from zerotui import __version__
from zerotui.agents.delivery.queue import DeliveryQueue
from zerotui.mux.save_and_restore import LayoutArchive
from zerotui.mux.service import Mux
from zerotui.platform.paths import Paths
from zerotui.runtime.bus import Bus
from zerotui.runtime.faults import Faults
from zerotui.runtime.features import installed_features
from zerotui.runtime.services import ServerEnvironment, Services
from zerotui.runtime.store import Store
from zerotui.runtime.supervisor import Supervisor
from zerotui.server import launcher_scripts, logs
from zerotui.server.final_save import DiskReserve, FinalSave, tell_of_unsaved_messages
from zerotui.server.socket_server import SocketServer
from zerotui.server.verbs.status import Lifetime
from zerotui.server.wiring import assemble

log = logging.getLogger(__name__)


async def serve(paths: Paths, environment: Mapping[str, str], ready: Callable[[list[str]], None]) -> None:
    """Run until told to stop. The caller holds the server lock."""
    logs.start(paths.log)
    bus = Bus()
    lifetime = Lifetime()
    faults = Faults(bus)
    try:
        launcher_scripts.install(paths)
    except OSError as error:
        faults.cannot_write(paths.state_folder, error)
    tell_of_unsaved_messages(paths.state_folder, faults)
    with closing(Store(paths.database, faults, features=installed_features())) as store:
        async with trio.open_nursery() as nursery:
            supervisor = Supervisor(nursery, bus)
            supervisor.start("signals", partial(_stop_on_signal, lifetime))
            services = Services(paths, store, bus, faults, supervisor, lifetime)
            await assemble(services, ServerEnvironment(environment))
            archive = services.get(LayoutArchive)
            reserve = services.get(DiskReserve)
            saving = supervisor.start("saving", archive.keep_saved)
            reserve.take()  # here, so that whoever started the server hears of a full disk
            reserving = supervisor.start("reserve", reserve.keep)
            socket_server = services.get(SocketServer)
            await socket_server.open()
            log.info("zerotui %s started as process %d", __version__, os.getpid())
            gc.freeze()
            gc.enable()
            ready(faults.current())
            await lifetime.ending.wait()
            await socket_server.close()

            log.info("Restarting" if lifetime.keep_programs else "Stopping")
            await socket_server.disconnect("restart" if lifetime.keep_programs else "stop")
            for service in services.background:
                await service.stop()
            await services.get(DeliveryQueue).stop()
            await saving.stop()
            await reserving.stop()
            await services.get(FinalSave).save_at_last()
            mux = services.get(Mux)
            if not lifetime.by_signal:
                mux.grace.settle_all()
            await archive.hand_over(keep_programs=lifetime.keep_programs)
            if not lifetime.keep_programs:
                await mux.end_programs(mux.tree.panes.values())
            await mux.pty_backend.stop()
            nursery.cancel_scope.cancel()
        for service in services.background:
            service.close()


async def _stop_on_signal(lifetime: Lifetime) -> None:
    with trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as received:
        async for _ in received:
            lifetime.end(keep_programs=False, by_signal=True)
