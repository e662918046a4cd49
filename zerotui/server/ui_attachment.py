"""Attaching turns a connection into a viewer, which then gets the events that a UI shows."""

from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import trio

from zerotui import __version__
from zerotui.agents.inbox import Inbox
from zerotui.agents.launch.launcher import Launcher
from zerotui.config.config_file import Config, SettingsChanged
from zerotui.errors import RefusedError, UsageError, ZerotuiError
from zerotui.mux.pane import Pane
from zerotui.mux.pane_tree import Workspace
from zerotui.mux.schema import ClipboardSet
from zerotui.mux.service import Mux
from zerotui.mux.viewer import Viewer
from zerotui.mux.viewers import Viewers, clamp_size
from zerotui.protocol.events import Event, LiveEvent, UiEvent
from zerotui.protocol.transport import Channel
from zerotui.protocol.wire import Message
from zerotui.remote.events import HostEvent
from zerotui.remote.service import Hosts
from zerotui.runtime.bus import Bus, EventsDropped
from zerotui.runtime.callers import Caller, Role
from zerotui.runtime.faults import Faults
from zerotui.runtime.features import installed_features
from zerotui.runtime.schema import FaultFound
from zerotui.server.verbs.settings import describe_config

_FIRST_PANE = "z1"  # ids are never reused, so it is this home's first


@dataclass(eq=False)
class Attachments:
    """This service attaches UIs, and sends them settings and events."""

    _mux: Mux
    _viewers: Viewers
    _config: Config
    _bus: Bus
    _faults: Faults
    _launcher: Launcher
    _inbox: Inbox
    _hosts: Hosts
    _last_folder: str | None = None

    def __post_init__(self) -> None:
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
        tree = self._mux.tree
        resuming = bool(request.get("resume"))
        failure = None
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
        tree = self._mux.tree
        folder = caller.path(".")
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
        titles = {verb: title for each in installed_features() for verb, title in each.palette.items()}
        titles["config reload"] = "Reload settings"
        palette = [{"verb": verb, "title": title} for verb, title in titles.items()]
        return {
            "type": "settings",
            "version": __version__,
            **describe_config(self._config),
            "palette": palette,
        }

    async def _forward_events(self, viewer: Viewer) -> None:
        with self._bus.subscribe(SettingsChanged, HostEvent, UiEvent, size=256) as subscription:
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
        with self._bus.subscribe(LiveEvent, size=16) as subscription:
            subscription.put(EventsDropped(0))
            async for event in subscription:
                is_gap = isinstance(event, EventsDropped)
                for each in list(self._bus.states.values()) if is_gap else [event]:
                    await viewer.channel.send({"type": "event", **each.as_data()})

    async def _is_for(self, viewer: Viewer, event: Event | None) -> bool:
        if isinstance(event, HostEvent):
            remote_view = self._hosts.remote_views.get(viewer)
            is_in_sight = remote_view and remote_view.shown and remote_view.shown.name == event.host
            event = event.unwrap(_kinds_from_hosts())
            if isinstance(event, ClipboardSet) and not is_in_sight:
                return False
        if not isinstance(event, ClipboardSet):
            return event is not None
        if event.by_program and not self._config.settings.program_clipboard:
            return False
        if event.pane is None:  # `zerotui copy`
            return viewer is self._viewers.leader
        await viewer.send_state()
        # Of several UIs that show the pane, the one last typed in is where the person sits.
        leader = self._viewers.leader or viewer
        return viewer.has_in_sight(event.pane) and (viewer is leader or not leader.has_in_sight(event.pane))


@cache
def _kinds_from_hosts() -> set[type[Event]]:
    """Return the kinds of event that a UI gets from other hosts, those of features not in use here too.

    The declarations cannot tell, since they leave out the events that only an open screen takes.
    """
    for feature in installed_features():
        if find_spec(schema := feature.locate("schema")):
            import_module(schema)
    kinds = [Event]
    for kind in kinds:
        kinds += kind.__subclasses__()
    return {kind for kind in kinds if kind.from_hosts and kind is not UiEvent}
