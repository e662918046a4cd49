"""Building the server's services and the fronts that serve them."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import trio

from zerotui.agents import resuming
from zerotui.agents.auto_approval import AutoApproval
from zerotui.agents.catalog import Profiles
from zerotui.agents.desktop import notify_desktop
from zerotui.agents.inbox import Inbox
from zerotui.agents.launcher import Launcher
from zerotui.agents.limits import Permissions
from zerotui.agents.post import DeliveryQueue
from zerotui.agents.roster import PaneMonitors
from zerotui.agents.switchboard import MessageRouter
from zerotui.assistant.delegates import ToolProcesses
from zerotui.assistant.office import Office
from zerotui.assistant.secretary import RequestQueue
from zerotui.assistant.showing import DockDisplay
from zerotui.assistant.talks.scrubbing import redact_earlier_data
from zerotui.assistant.talks.service import Conversations
from zerotui.core.approvals import Approvals
from zerotui.core.bus import Bus
from zerotui.core.client import SERVER_COMMAND
from zerotui.core.faults import Faults
from zerotui.core.paths import Paths
from zerotui.core.settings import Config
from zerotui.core.store import Store, StoreError
from zerotui.core.supervisor import Supervisor
from zerotui.core.workers import Worker
from zerotui.llm.service import ModelService
from zerotui.memory.late import LateMemory
from zerotui.music.service import Music
from zerotui.mux.dock import DockFeed
from zerotui.mux.relaunch import Relauncher
from zerotui.mux.restore import LayoutArchive
from zerotui.mux.saved import LayoutCopies
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.plans.service import PlanService
from zerotui.remote.notifying import notify_desktop_of_hosts
from zerotui.remote.routing import HostRouter
from zerotui.remote.service import Hosts
from zerotui.server import logs
from zerotui.server.attachment import Attachments
from zerotui.server.command_line import CommandLine
from zerotui.server.connection import Fronts
from zerotui.server.dispatch import Dispatcher
from zerotui.server.extras import Extras
from zerotui.server.held_edits import EditApprovals
from zerotui.server.identity import CallerIdentifier
from zerotui.server.reloading import ConfigReloader
from zerotui.server.verbs import Lifetime
from zerotui.terminal.pty import platform_backend
from zerotui.voice.service import Voice
from zerotui.workbench.service import Workbench

_RETRY_SECONDS = 2.0
_FILE_WORKER_IDLE_SECONDS = 300


@dataclass(frozen=True)
class Parts:
    """Those that take part in shutting down."""

    mux: Mux
    archive: LayoutArchive
    post: DeliveryQueue
    workbench: Workbench
    memory: LateMemory
    fronts: Fronts
    catch_up: Callable[[], Awaitable[None]]


async def assemble(
    paths: Paths,
    store: Store,
    bus: Bus,
    faults: Faults,
    supervisor: Supervisor,
    lifetime: Lifetime,
    environment: Mapping[str, str],
) -> Parts:
    """Build everything, and bring back what an earlier server left, in this environment."""
    config = Config(paths.config, bus, paths.last_settings)
    profiles, dock = Profiles(paths.profiles, config.holds), DockFeed(store, bus)
    logs.show_in(dock)
    launcher, approvals = Launcher(config, profiles, paths), Approvals(store, bus)
    await launcher.reload()
    with suppress(StoreError):
        await approvals.load()

    mux = Mux(platform_backend(supervisor, faults, SERVER_COMMAND), supervisor, bus, faults, config, paths)
    pane_monitors = PaneMonitors(mux, profiles, supervisor, bus)
    auto = AutoApproval(pane_monitors, mux, config, supervisor, bus)
    relauncher = Relauncher(mux, partial(resuming.plan_relaunch, launcher, profiles), supervisor, faults)
    viewers = Viewers(mux, relauncher)
    archive = LayoutArchive(mux, LayoutCopies(paths.layout, store, faults), relauncher, faults)
    reloader = ConfigReloader(config, profiles, pane_monitors, mux, bus, faults)
    post, limits = (
        DeliveryQueue(pane_monitors, mux, store, config, supervisor, bus),
        Permissions(pane_monitors, approvals, viewers, config),
    )
    memory = LateMemory(mux, pane_monitors, profiles, faults, bus, supervisor, environment)
    inbox, message_router = (
        Inbox(pane_monitors, post, approvals, memory, mux),
        MessageRouter(pane_monitors, post, limits),
    )
    hosts = Hosts(
        mux, viewers, pane_monitors, limits, inbox, post, store, config, bus, supervisor, environment
    )
    models = ModelService(config, paths, store, supervisor)
    plans, delegates = PlanService(paths.plans, config, approvals, supervisor, bus, faults), ToolProcesses()
    file_worker = Worker(
        "files", "zerotui.assistant.tools.worker", supervisor, lambda: _FILE_WORKER_IDLE_SECONDS
    )
    office = Office(
        mux,
        pane_monitors,
        message_router,
        post,
        hosts,
        viewers,
        approvals,
        models,
        plans,
        memory,
        store,
        delegates,
        file_worker,
        config,
        bus,
        supervisor,
    )
    in_dock = DockDisplay(dock, bus, supervisor)
    request_queue, talks = RequestQueue.of_ai_mode(office, in_dock), Conversations(office, environment)
    music = Music(config, mux, viewers, supervisor, bus)
    voice = Voice(office, request_queue, dock, lambda: music.current.source == "microphone")
    workbench = Workbench(office, launcher, request_queue, store, environment)

    services = (
        *(approvals, bus, config, faults, lifetime, paths, reloader, store, supervisor),
        *(dock, mux, relauncher, viewers),
        *(auto, inbox, launcher, limits, post, profiles, pane_monitors, message_router),
        *(models, office, request_queue, talks, voice, music, plans, memory, hosts),
        *workbench.services,
    )
    identities = CallerIdentifier(pane_monitors, profiles, delegates, environment)
    extras = Extras(office, request_queue, voice, music, workbench, limits)
    router = HostRouter(hosts, viewers, limits, dock, bus)
    dispatcher = Dispatcher(services, extras.service, identities, mux.tree, dock, archive, router)
    lasting = in_dock, voice, music, workbench.budget
    attachments = Attachments(mux, viewers, config, bus, faults, launcher, inbox, lasting, hosts)
    command_line = CommandLine(dispatcher, supervisor)
    fronts = Fronts(identities, viewers, config, dispatcher, command_line, attachments, hosts)

    supervisor.start("log", partial(logs.record_lifecycles, bus))
    supervisor.start("resizes", viewers.finish_resizes)
    supervisor.start("desktop notifications", partial(notify_desktop, bus, mux, viewers, config))
    supervisor.start("hosts' notifications", partial(notify_desktop_of_hosts, bus, hosts, config))
    supervisor.start("AI mode", request_queue.run)
    supervisor.start("voice", voice.run)
    supervisor.start("grace", mux.grace.run)
    await archive.restore(environment)
    await hosts.start(dispatcher)
    with suppress(StoreError):
        await post.resume()
        await hosts.outbox.resume()
        await workbench.catch_up()
    supervisor.start("stored data", partial(_tend_stored_data, office, workbench, environment))
    supervisor.start("settings", reloader.run)
    supervisor.start(
        "held edits", EditApprovals(config, reloader, pane_monitors, mux, approvals, supervisor).run
    )
    supervisor.start("plans", plans.keep_up)
    supervisor.start("memory", memory.run)
    supervisor.start("watch", extras.attend_to_watch)
    workbench.start()
    return Parts(mux, archive, post, workbench, memory, fronts, partial(_save_missed, office))


async def _tend_stored_data(office: Office, workbench: Workbench, environment: Mapping[str, str]) -> None:
    """Redact what a release left unredacted. Then load and save what a locked or full database has missed."""
    store = office.store
    await redact_earlier_data(store, office.mux.paths, environment)
    while True:
        await store.has_missed.wait()
        await trio.sleep(_RETRY_SECONDS)
        store.has_missed = trio.Event()
        with suppress(StoreError):
            await _save_missed(office)
            await office.hosts.outbox.resume()
            await workbench.catch_up()


async def _save_missed(office: Office) -> None:
    """Raises ``StoreError`` while anything is unsaved."""
    await office.post.catch_up()
    await office.approvals.save()
    await office.store.catch_up()
