"""This module makes the base's services, and brings back what an earlier server left."""

from contextlib import suppress
from functools import partial

import trio

from zerotui.agents import cli_folders
from zerotui.agents.approvals.auto_approval import AutoApproval
from zerotui.agents.approvals.desktop_notifications import notify_desktop
from zerotui.agents.delivery.limit_waiter import LimitWaiter
from zerotui.agents.delivery.queue import DeliveryQueue
from zerotui.agents.delivery.unfinished_prompts import UnfinishedPrompts
from zerotui.agents.launch import resume_plan
from zerotui.agents.launch.launcher import Launcher
from zerotui.agents.profile_loader import Profiles
from zerotui.config.config_file import Config
from zerotui.mux.dock_feed import DockFeed
from zerotui.mux.git_status_monitor import GitStatusMonitor
from zerotui.mux.program_launch import AgentSessionVariables
from zerotui.mux.relaunch import Relauncher
from zerotui.mux.save_and_restore import LayoutArchive
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.platform.paths import Paths
from zerotui.protocol.client import SERVER_COMMAND
from zerotui.remote.desktop_notifications import notify_desktop_of_hosts
from zerotui.remote.service import Hosts
from zerotui.runtime.approvals import Approvals
from zerotui.runtime.bus import Bus
from zerotui.runtime.faults import Faults
from zerotui.runtime.services import ServerEnvironment, Services
from zerotui.runtime.store import Store, StoreError
from zerotui.runtime.supervisor import Supervisor
from zerotui.server import logs
from zerotui.server.autostart import Autostarter
from zerotui.server.config_reloader import ConfigReloader
from zerotui.server.dispatch import Dispatcher
from zerotui.server.edit_approvals import EditApprovals
from zerotui.server.final_save import FinalSave
from zerotui.terminal.pty import PtyBackend
from zerotui.terminal.pty_backend_choice import platform_backend

_RETRY_SECONDS = 2.0


async def assemble(services: Services, environment: ServerEnvironment) -> None:
    """Start the base on the given paths, store, bus, faults and supervisor. Features start when used."""
    get = services.get
    paths, bus, faults, supervisor = get(Paths), get(Bus), get(Faults), get(Supervisor)
    services.add(environment, ServerEnvironment)
    services.add(cli_folders.private_pattern("session_variables"), AgentSessionVariables)
    config = services.add(Config(paths.config, bus, paths.last_settings))
    profiles = services.add(Profiles(paths.profiles, config.holds))
    logs.show_in(get(DockFeed))
    await get(Launcher).reload()
    with suppress(StoreError):
        await get(Approvals).load()

    services.add(platform_backend(supervisor, faults, SERVER_COMMAND), PtyBackend)
    mux = get(Mux)
    plan = partial(resume_plan.plan_relaunch, get(Launcher), profiles)
    services.add(Relauncher(mux, plan, supervisor, faults))
    get(AutoApproval)  # it must see each pane open
    get(LimitWaiter)
    get(UnfinishedPrompts)
    viewers, hosts = get(Viewers), get(Hosts)
    supervisor.start("log", partial(logs.record_lifecycles, bus))
    supervisor.start("resizes", viewers.finish_resizes)
    supervisor.start("desktop notifications", partial(notify_desktop, bus, mux, viewers, config))
    supervisor.start("hosts' notifications", partial(notify_desktop_of_hosts, bus, hosts, config))
    supervisor.start("grace", mux.grace.run)
    git_status = get(GitStatusMonitor)

    await get(LayoutArchive).restore(environment)
    await hosts.start(get(Dispatcher))
    with suppress(StoreError):
        await get(DeliveryQueue).resume()
        await hosts.outbox.resume()
    await get(Autostarter).catch_up()
    supervisor.start("features", get(Autostarter).follow_settings)
    supervisor.start("stored data", partial(_make_up_for_failures, services))
    supervisor.start("settings", get(ConfigReloader).run)
    supervisor.start("held edits", get(EditApprovals).run)
    supervisor.start("git status", git_status.run)


async def _make_up_for_failures(services: Services) -> None:
    """Load and save what a locked or full database has missed."""
    store = services.get(Store)
    while True:
        await store.has_missed.wait()
        await trio.sleep(_RETRY_SECONDS)
        store.has_missed = trio.Event()
        with suppress(StoreError):
            await services.get(FinalSave).save_missed()
            await services.get(Hosts).outbox.resume()
            await services.get(Autostarter).catch_up()
