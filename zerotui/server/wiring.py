"""Building the server's services and the fronts that serve them."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import trio

from zerotui.agents.approvals.auto_approval import AutoApproval
from zerotui.agents.approvals.desktop_notifications import notify_desktop
from zerotui.agents.approvals.inbox import Inbox
from zerotui.agents.approvals.permissions import Permissions
from zerotui.agents.delivery.message_router import MessageRouter
from zerotui.agents.delivery.queue import DeliveryQueue
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.launch import resume_plan
from zerotui.agents.launch.launcher import Launcher
from zerotui.agents.profile_loader import Profiles
from zerotui.agents.tool_processes import ToolProcesses
from zerotui.config.config_file import Config
from zerotui.features.assistant.ai_mode.dock_display import DockDisplay
from zerotui.features.assistant.coder.redaction_migration import redact_earlier_data
from zerotui.features.assistant.coder.service import Conversations
from zerotui.features.assistant.office import Office
from zerotui.features.assistant.request_queue import RequestQueue
from zerotui.features.memory.late import LateMemory
from zerotui.features.music.service import Music
from zerotui.features.plans.service import PlanService
from zerotui.features.voice.service import Voice
from zerotui.llm.service import ModelService
from zerotui.mux.dock_feed import DockFeed
from zerotui.mux.relaunch import Relauncher
from zerotui.mux.save_and_restore import LayoutArchive
from zerotui.mux.saved_layout import LayoutCopies
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.platform.paths import Paths
from zerotui.protocol.client import SERVER_COMMAND
from zerotui.remote.desktop_notifications import notify_desktop_of_hosts
from zerotui.remote.service import Hosts
from zerotui.remote.verb_router import HostRouter
from zerotui.runtime.approvals import Approvals
from zerotui.runtime.bus import Bus
from zerotui.runtime.faults import Faults
from zerotui.runtime.store import Store, StoreError
from zerotui.runtime.supervisor import Supervisor
from zerotui.runtime.workers import Worker
from zerotui.server import logs
from zerotui.server.caller_identity import CallerIdentifier
from zerotui.server.command_line import CommandLine
from zerotui.server.config_reloader import ConfigReloader
from zerotui.server.connection import Fronts
from zerotui.server.dispatch import Dispatcher
from zerotui.server.edit_approvals import EditApprovals
from zerotui.server.extras import Extras
from zerotui.server.ui_attachment import Attachments
from zerotui.server.verbs.status import Lifetime
from zerotui.server.workbench_services import Workbench
from zerotui.terminal.pty import platform_backend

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
    relauncher = Relauncher(mux, partial(resume_plan.plan_relaunch, launcher, profiles), supervisor, faults)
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
        "files", "zerotui.features.assistant.tools.file_worker", supervisor, lambda: _FILE_WORKER_IDLE_SECONDS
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
