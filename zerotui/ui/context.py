"""The context is all that commands, screens and features see of the running UI."""

from collections.abc import Callable
from functools import partial
from inspect import isawaitable
from typing import TYPE_CHECKING, Any, TypeVar, cast

from zerotui.config.keymap import ACTIONS_BY_ID, Keymap
from zerotui.errors import ZerotuiError
from zerotui.mux import schema
from zerotui.protocol.calls import Call, Result
from zerotui.protocol.wire import PaneState, UiSettings, WorkspaceState, host_of
from zerotui.runtime.features import load
from zerotui.ui.appearance import Appearance
from zerotui.ui.dock.panel import Dock
from zerotui.ui.jobs import JobRunner
from zerotui.ui.main_screen import MainScreen
from zerotui.ui.pane_labels import activity
from zerotui.ui.panes.copy_mode_controller import CopyModeController
from zerotui.ui.panes.scene import Scene, panes_in
from zerotui.ui.preferences import Preferences
from zerotui.ui.server_connection import ServerConnection
from zerotui.ui.widgets.dialogs import Choice

if TYPE_CHECKING:
    from zerotui.audio.schema import DeviceNote

Part = TypeVar("Part")
Noted = TypeVar("Noted", bound="DeviceNote")

_ANNOUNCEMENT_SECONDS = 15


class UiContext:
    """The UI's context offers the state, the server, dialogs, notices and the other actions."""

    def __init__(self, preferences: Preferences, appearance: Appearance) -> None:
        self.scene = Scene(appearance.theme)  # the server's state: hosts, workspaces and panes
        self.server = ServerConnection()
        self.call = self.server.call
        self.call_on = self.server.call_on
        self.dock = Dock(self.scene, lambda name: self.part(load(name)))
        # These three are for the base's own commands. Features use what follows.
        self.main = main = MainScreen(self.scene, preferences, self.server, self.dock)
        self.appearance = appearance
        self.history = CopyModeController(self.scene, self.server, main.update_all, main.copy)

        self.jobs = JobRunner(main)  # runs work, and shows dialogs
        self.typed_at = 0.0  # when a key was last pressed, on the monotonic clock
        self.has_outer_focus = True
        self.notify = partial(main.notify, markup=False)
        self.complain = main.complain
        self.flash = main.flash
        self.copy = main.copy
        self.focus_pane = main.focus_pane
        self.open_dock = main.open_dock
        self.add_sign = main.tab_bar.signs.append
        self.update_signs = main.tab_bar.update_signs
        self.update_chrome = main.update_chrome
        self.after_refresh = main.after_refresh
        self._parts: dict[object, object] = {}
        self._notes: set[str] = set()

    @property
    def settings(self) -> UiSettings:
        return self.main.preferences.settings

    @property
    def keymap(self) -> Keymap:
        return self.main.preferences.keymap

    @property
    def pane(self) -> PaneState:
        if self.scene.pane is None:
            raise ZerotuiError(f"No pane is open here. Press {self.keymap.chord('new-tab')} for one.")
        return self.scene.pane

    def part(self, kind: Callable[["UiContext"], Part]) -> Part:
        """Return this UI's one object of a class, which is made at its first use."""
        if kind not in self._parts:
            self._parts[kind] = kind(self)
        return cast(Part, self._parts[kind])

    def handler(self, reference: str) -> Callable[..., Any]:
        """Return ``module:function`` bound to this context, or ``module:Class.method`` to that part."""
        module, _, name = reference.partition(":")
        owner, _, method = name.partition(".")
        if method:
            return cast(Callable[..., Any], getattr(self.part(load(f"{module}:{owner}")), method))
        return partial(load(reference), self)

    def has_action(self, action_id: str) -> bool:
        return action_id in ACTIONS_BY_ID

    async def run_action(self, action_id: str, *arguments: object) -> None:
        """Await an action's handler. One that is a screen's class makes that screen, which is then opened."""
        action = ACTIONS_BY_ID[action_id]
        started = self.handler(action.handler)(*action.arguments, *arguments)
        await (started if isawaitable(started) else started.open())

    def leave(self, farewell: str, status: int = 0) -> None:
        """End the UI."""
        self.server.is_attached = False
        self.server.close()
        self.main.app.exit(farewell, return_code=status)

    def announce(self, title: str, text: str, action_id: str, host: str | None = None) -> None:
        """Show a toast that ends with the keys of the action that tells more."""
        chord = self.keymap.chord(action_id)
        title = f"{title}, on {host}" if host else title
        self.notify(f"{text} See {chord}." if chord else text, title=title, timeout=_ANNOUNCEMENT_SECONDS)

    async def call_there(self, verb: Call[Result], /, **arguments: object) -> Result:
        """Call a verb on the host that is shown."""
        return await self.call_on(self.scene.host, verb, **arguments)

    def start_call(self, verb: Call[Result], /, **arguments: object) -> None:
        """Call a verb without holding up typing."""
        self.jobs.run(lambda: self.call(verb, **arguments), holds_input=False)

    def start_device_call(self, verb: Call[Noted], /, **arguments: object) -> None:
        """Start a call that may open an audio device, and show any note about that, but only once."""

        async def call() -> None:
            result: DeviceNote = await self.call(verb, **arguments)
            if result and (note := result.get("note")) and note not in self._notes:
                self._notes.add(note)
                self.notify(note)

        self.jobs.run(call, holds_input=False)

    async def go_to(self, target: str) -> None:
        """Show a pane or a workspace, by id, or ``HOST:``."""
        self.focus_pane()
        names = {workspace["id"]: workspace["name"] for workspace in self.scene.state["workspaces"]}
        if target in names or target.endswith(":"):
            await self.call(schema.FOCUS_WORKSPACE, workspace=names.get(target, target))
        elif target:
            await self.call(schema.FOCUS_PANE, target=target)

    async def open_folder(self, folder: str) -> None:
        added = await self.call(schema.ADD_WORKSPACE, folder=folder)
        self.focus_pane()
        await self.call(schema.FOCUS_WORKSPACE, workspace=added["name"])
        await self.scene.wait_until(lambda: self.scene.host == added.get("host"))
        if not added["panes"]:
            await self.run_action("new-tab")

    def pane_choices(
        self, *, agents_only: bool = False, same_host: bool = False, first: WorkspaceState | None = None
    ) -> list[Choice[str]]:
        """Return the running panes' ids. The active one leads, and then the rest of its workspace.

        What is on another host can go only to that host's panes.
        """
        state, host = self.scene.state, self.scene.host
        first = first or self.scene.workspace
        within = (w for w in state["workspaces"] if host_of(w["id"]) == host or not (host or same_host))
        found = [(w, pane) for w in within for pane in panes_in(w)]
        found.sort(key=lambda each: (each[0] is not first, each[1]["id"] != state["pane"]))
        return [
            Choice(f"{w['name']}/{pane['name']}", activity(pane), pane["id"])
            for w, pane in found
            if pane["alive"] and (pane["agent"] or not agents_only)
        ]
