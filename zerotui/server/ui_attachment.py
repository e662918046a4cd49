"""Attaching turns a connection into a viewer, which then gets the events that a UI shows."""

from collections.abc import Sequence
from typing import Any, Protocol

import trio

from zerotui import __version__
from zerotui.agents import schema as agent_events
from zerotui.agents.approvals.inbox import Inbox
from zerotui.agents.launch.launcher import Launcher
from zerotui.audio.schema import AudioFailed
from zerotui.config.config_file import Config, SettingsChanged
from zerotui.errors import RefusedError, UsageError, ZerotuiError
from zerotui.features.assistant.schema import AssistantPhase
from zerotui.features.automations.schema import AutomationTried
from zerotui.features.costs.schema import BudgetChanged
from zerotui.features.desktop.schema import ScrapGrew
from zerotui.features.music.schema import MusicChanged, MusicHeard, MusicSpectrum
from zerotui.features.notes.schema import NoteChanged
from zerotui.features.plans.schema import PlanChanged, PlanProgress
from zerotui.features.task_graphs.schema import GraphChanged
from zerotui.features.voice.schema import VoiceChanged, VoiceHeard, VoiceLevel
from zerotui.features.worktrees.schema import OverlapFound
from zerotui.mux import schema as events
from zerotui.mux.pane import Pane
from zerotui.mux.pane_tree import Workspace
from zerotui.mux.schema import CallFinished, ChatMessage, Logged
from zerotui.mux.service import Mux
from zerotui.mux.viewer import Viewer
from zerotui.mux.viewers import Viewers, clamp_size
from zerotui.protocol.events import Event
from zerotui.protocol.transport import Channel
from zerotui.protocol.wire import Message
from zerotui.remote.events import HostEvent
from zerotui.remote.schema import HostChanged
from zerotui.remote.service import Hosts
from zerotui.runtime.approvals import ApprovalRequested
from zerotui.runtime.bus import Bus, EventsDropped
from zerotui.runtime.callers import Caller, Role
from zerotui.runtime.faults import FaultFound, Faults
from zerotui.runtime.supervisor import TaskFailed
from zerotui.server.verb_catalog import AT_START
from zerotui.server.verbs.settings import describe_config

__all__ = ["AutomationTried", "BudgetChanged", "GraphChanged", "NoteChanged", "OverlapFound"]

_FIRST_PANE = "z1"  # ids are never reused, so it is this home's first
_SHOWN = (
    events.BellRang,
    events.Notified,
    events.ClipboardSet,
    ChatMessage,
    CallFinished,
    Logged,
    TaskFailed,
    FaultFound,
    ApprovalRequested,
    AudioFailed,
    VoiceHeard,
    agent_events.StateChanged,
    agent_events.MessageQueued,
    agent_events.MessageUndelivered,
    agent_events.AutoApprovalStarted,
    OverlapFound,
    GraphChanged,
    AutomationTried,
    NoteChanged,
    ScrapGrew,
    PlanChanged,
    HostChanged,
)
_HOSTS_OWN = (CallFinished, Logged, TaskFailed, AudioFailed, VoiceHeard, HostChanged)
_SHOWN_FROM_HOSTS = (*(kind for kind in _SHOWN if kind not in _HOSTS_OWN), PlanProgress)
# These come many times a second, and each outdates the last of its kind.
_LIVE = (
    *(AssistantPhase, VoiceChanged, VoiceLevel, MusicChanged, MusicHeard, MusicSpectrum),
    BudgetChanged,
    PlanProgress,
)


class Lasting(Protocol):
    """A feature whose state a UI must know from the start, and may never lose."""

    @property
    def current(self) -> Event: ...


class Attachments:
    """This service attaches UIs, and sends them settings and events."""

    def __init__(
        self,
        mux: Mux,
        viewers: Viewers,
        config: Config,
        bus: Bus,
        faults: Faults,
        launcher: Launcher,
        inbox: Inbox,
        lasting: Sequence[Lasting],
        hosts: Hosts,
    ) -> None:
        self._hosts = hosts
        self._mux = mux
        self._viewers = viewers
        self._config = config
        self._bus = bus
        self._faults = faults
        self._launcher = launcher
        self._inbox = inbox
        self._lasting = lasting
        self._last_folder: str | None = None
        self._opening = trio.Lock()  # two UIs that start together open one shell

    def check(self, caller: Caller) -> None:
        if caller.pid and any(p.alive and p.pty.holds(caller.pid) for p in self._mux.tree.panes.values()):
            raise RefusedError(
                "This terminal is a pane of the zerotui that it would show. "
                "Use `zerotui new --focus`, or set another ZEROTUI_HOME to nest one."
            )
        if caller.role is Role.AGENT:
            raise RefusedError("Agents may not attach a UI. Use `zerotui ls`, `read`, `send` and `wait`.")

    async def attach(self, caller: Caller, channel: Channel, request: Message, nursery: trio.Nursery) -> None:
        match request:
            case {"size": [int(columns), int(lines)]}:
                viewer = Viewer(
                    self._mux.tree, channel, caller, clamp_size(columns, lines), self._inbox.items
                )
            case _:
                raise UsageError('"attach" needs a "size" of [columns, rows].')
        self.check(caller)
        failure, resuming, tree = None, bool(request.get("resume")), self._mux.tree
        is_first_launch = False
        async with self._opening:
            if focus := tree.panes.get(str(request.get("focus"))):
                viewer.look_at(tree.tab_of(focus).workspace, focus)
            else:
                viewer.workspace = self._starting_workspace(caller, resuming=resuming)
            if viewer.workspace and not viewer.workspace.tabs and not resuming:
                try:
                    pane = await self._open_first_pane(caller, viewer, viewer.workspace)
                    is_first_launch = pane.id == _FIRST_PANE
                except ZerotuiError as error:
                    failure = error
        self._viewers.add(caller, viewer, resuming=resuming)
        remote_view = self._hosts.open_remote_view(viewer)
        if (there := self._hosts.split(str(request.get("focus")))) and not there[0].is_visitor:
            remote_view.show_when_up(there[0], target=there[1])
        nursery.start_soon(viewer.keep_painted)
        nursery.start_soon(self._forward_events, viewer)
        nursery.start_soon(self._forward_live_events, viewer)
        if is_first_launch:
            await channel.send({"type": "welcome"})
        if failure:
            await channel.send({"type": "error", "status": failure.status, "message": str(failure)})

    def _starting_workspace(self, caller: Caller, *, resuming: bool) -> Workspace | None:
        """Pick the folder's workspace or, if the folder is the same as last time, where the UI was left."""
        tree, folder = self._mux.tree, caller.path(".")
        returning = resuming or (self._last_folder in (None, folder) and tree.workspace_at(folder))
        self._last_folder = folder
        if returning and tree.recent:
            return tree.tab_of(tree.panes[tree.recent[0]]).workspace
        return tree.workspace_at(folder) if resuming else self._mux.workspace_for(folder)

    async def _open_first_pane(self, caller: Caller, viewer: Viewer, workspace: Workspace) -> Pane:
        program = self._launcher.choose(caller.environment, None, [])
        return await self._mux.open(
            program, workspace.folder, caller.environment, place=workspace.folder, size=viewer.size
        )

    def settings_message(self) -> dict[str, Any]:
        palette = [{"verb": verb.name, "title": verb.palette} for verb in AT_START.values() if verb.palette]
        return {
            "type": "settings",
            "version": __version__,
            **describe_config(self._config),
            "palette": palette,
        }

    async def _forward_events(self, viewer: Viewer) -> None:
        with self._bus.subscribe(SettingsChanged, HostEvent, *_SHOWN, size=256) as subscription:
            for fault in self._faults.current():
                subscription.put(FaultFound(fault))
            async for event in subscription:
                if isinstance(event, FaultFound):
                    self._faults.unseen.clear()
                if isinstance(event, SettingsChanged):
                    await viewer.channel.send(self.settings_message())
                elif await self._is_for(viewer, event):
                    await viewer.channel.send({"type": "event", **event.as_data()})

    async def _forward_live_events(self, viewer: Viewer) -> None:
        """Send frequent events by a queue of their own, so that they crowd out no message."""
        with self._bus.subscribe(*_LIVE, size=16) as subscription:
            subscription.put(EventsDropped(0))
            async for event in subscription:
                is_gap = isinstance(event, EventsDropped)
                for each in [feature.current for feature in self._lasting] if is_gap else [event]:
                    await viewer.channel.send({"type": "event", **each.as_data()})

    async def _is_for(self, viewer: Viewer, event: Event | None) -> bool:
        if isinstance(event, HostEvent):
            remote_view = self._hosts.remote_views.get(viewer)
            is_in_sight = remote_view and remote_view.shown and remote_view.shown.name == event.host
            event = event.unwrap(_SHOWN_FROM_HOSTS)
            if isinstance(event, events.ClipboardSet) and not is_in_sight:
                return False
        if not isinstance(event, events.ClipboardSet):
            return event is not None
        if event.by_program and not self._config.settings.program_clipboard:
            return False
        if event.pane is None:  # `zerotui copy`
            return viewer is self._viewers.leader
        await viewer.send_state()
        # Of several UIs that show the pane, the one last typed in is where the person sits.
        leader = self._viewers.leader or viewer
        return viewer.has_in_sight(event.pane) and (viewer is leader or not leader.has_in_sight(event.pane))
