"""What each action in the key map does."""

import os
from contextlib import suppress
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from zerotui.core.errors import ZerotuiError
from zerotui.core.keymap import ACTIONS, Action
from zerotui.core.text import count, one_line
from zerotui.core.themes import AUTO
from zerotui.core.wire import PaneState, WorkspaceState, host_of
from zerotui.ui.assistant_commands import AssistantCommands
from zerotui.ui.audio_commands import AudioCommands
from zerotui.ui.chrome.key_help import Help
from zerotui.ui.commands.agents import AgentCommands
from zerotui.ui.dock import mentions
from zerotui.ui.jobs import Job
from zerotui.ui.pane_labels import activity, placed_name, short_path
from zerotui.ui.panes.scene import panes_in
from zerotui.ui.screens.path_prompts import FolderPrompt
from zerotui.ui.widgets.dialogs import Choice, Confirm, Picker, Prompt
from zerotui.ui.workbench.commands import WorkbenchCommands

if TYPE_CHECKING:
    from zerotui.ui.app import ZerotuiApp

_RESIZE_CELLS = {"left": 2, "right": 2, "up": 1, "down": 1}


class Commands:
    def __init__(self, app: "ZerotuiApp") -> None:
        self._app = app
        self._scene = app.scene
        self._call = app.link.call
        self._jobs = app.jobs
        self.agents = AgentCommands(app, self)
        self.assistant = AssistantCommands(app)
        self.audio = AudioCommands(app)
        self.workbench = WorkbenchCommands(app)

    def start(self, action: Action) -> None:
        self._jobs.run(self._job(action))

    def _job(self, action: Action) -> Job:
        return partial(attrgetter(action.method)(self), *action.arguments)

    async def call_there(self, verb: str, **arguments: object) -> Any:
        """On the host that is shown."""
        return await self._app.link.call_on(self._scene.host, verb, **arguments)

    def pane_choices(
        self, *, agents_only: bool = False, same_host: bool = False, first: WorkspaceState | None = None
    ) -> list[Choice[str]]:
        """The running panes' ids. The active one leads, and then the rest of its workspace.

        What is on another host can go only to that host's panes.
        """
        state, first, host = self._scene.state, first or self._scene.workspace, self._scene.host
        within = (w for w in state["workspaces"] if host_of(w["id"]) == host or not (host or same_host))
        found = [(w, pane) for w in within for pane in panes_in(w)]
        return [
            Choice(f"{w['name']}/{pane['name']}", activity(pane), pane["id"])
            for w, pane in sorted(
                found, key=lambda each: (each[0] is not first, each[1]["id"] != state["pane"])
            )
            if pane["alive"] and (pane["agent"] or not agents_only)
        ]

    @property
    def pane(self) -> PaneState:
        if self._scene.pane is None:
            raise ZerotuiError(f"No pane is open here. Press {self._app.keymap.chord('new-tab')} for one.")
        return self._scene.pane

    # Tabs and panes

    async def go_to(self, target: str) -> None:
        """Show a pane or a workspace, by id, or ``HOST:``."""
        self._app.focus_pane()
        if workspace := next((w for w in self._scene.state["workspaces"] if w["id"] == target), None):
            await self._call("workspace focus", workspace=workspace["name"])
        elif target.endswith(":"):
            await self._call("workspace focus", workspace=target)
        elif target:
            await self._call("focus", target=target)

    async def on_pane(self, verb: str) -> None:
        await self._call(verb, target=self.pane["id"])

    async def new_tab(self, kind: str | None = None) -> None:
        self._app.focus_pane()
        await self.call_there("new", agent=kind, focus=True)

    async def _definitions(self, wording: str) -> list[Choice[Job]]:
        return [
            Choice(
                wording.format(found["name"]),
                one_line(" ".join(found["command"])) if found["installed"] else "not installed",
                partial(self.agents.offer_install, found)
                if found["install"] and not found["installed"]
                else partial(self.new_tab, found["name"]),
            )
            for found in sorted(await self.call_there("clis"), key=lambda found: not found["installed"])
        ]

    async def new_tab_from(self) -> None:
        await self._jobs.pick("New tab", await self._definitions("{}"))

    async def step_tab(self, step: int) -> None:
        if tab := self._scene.tab:
            await self.go_to_tab((self._scene.tabs.index(tab) + step) % len(self._scene.tabs))

    async def go_to_tab(self, index: int) -> None:
        if index < len(self._scene.tabs):
            await self._call("focus", target=self._scene.tabs[index]["active"])

    async def split(self, direction: str) -> None:
        self._app.focus_pane()
        await self._call("new", split=direction, of=self.pane["id"], focus=True)

    async def focus_toward(self, direction: str) -> None:
        await self.call_there("focus-toward", direction=direction)

    async def resize(self, direction: str) -> None:
        await self._call(
            "resize", target=self.pane["id"], direction=direction, cells=_RESIZE_CELLS[direction]
        )

    def _sibling(self, step: int) -> str:
        pane, panes = self.pane, self._scene.tab["panes"] if self._scene.tab else []
        return panes[(panes.index(pane) + step) % len(panes)]["id"]

    async def next_pane(self) -> None:
        await self._call("focus", target=self._sibling(1))

    async def last_pane(self) -> None:
        await self.go_to(self._scene.state["previous"] or "")

    async def swap(self, step: int) -> None:
        await self._call("swap", target=self.pane["id"], other=self._sibling(step))

    async def rename(self) -> None:
        pane = self.pane
        if name := await self._jobs.ask(Prompt("Rename pane", pane["name"])):
            await self._call("rename", target=pane["id"], name=name)

    # Closing

    async def close_pane(self) -> None:
        await self._close(self.pane["name"], [self.pane])

    async def close_tab(self) -> None:
        await self._close("this tab", self._scene.tab["panes"] if self._scene.tab else [self.pane])

    async def close_workspace(self) -> None:
        if workspace := self._scene.workspace:
            panes = panes_in(workspace)
            job = partial(self._call, "workspace rm", workspace=workspace["name"])
            await self._close(f"workspace {workspace['name']}", panes, [job])

    async def _close(self, what: str, panes: list[PaneState], jobs: list[Job] | None = None) -> None:
        programs = await self._call("busy", targets=[pane["id"] for pane in panes])
        if programs:
            question = f"This will end {', '.join(programs)}."
        else:
            question = f"Its {count(len(panes), 'pane')} will be closed."
        if (programs or len(panes) > 1) and not await self._jobs.ask(Confirm(f"Close {what}?", question)):
            return
        # A stubborn program takes seconds to end. Typing waits only for its pane to go.
        for job in jobs or [partial(self._call, "close", target=pane["id"]) for pane in panes]:
            self._jobs.run(job, holds_input=False)
        await self._app.session.wait_for_state(
            lambda: not any(pane["id"] in self._scene.panes for pane in panes)
        )

    # History

    async def copy_mode(self, first_key: str | None = None) -> None:
        self._app.focus_pane()
        mode = await self._app.history.enter(self.pane["id"], keyboard=True)
        if mode and first_key:
            await mode.press(first_key)
            self._app.history.changed()

    async def paste(self) -> None:
        if not self._app.copied:
            raise ZerotuiError(
                f"Nothing is copied yet. Drag over text, or press {self._app.keymap.chord('copy-mode')}."
            )
        self._app.router.paste_next(self._app.copied.replace("\n", "\r"))  # as terminals paste line breaks

    # Workspaces

    def _workspace_choices(self, wording: str, *, with_agents: bool = False) -> list[Choice[Job]]:
        workspaces, places = self._scene.state["workspaces"], []
        for each in workspaces:
            agents = [pane["name"] for pane in panes_in(each) if pane["agent"]]
            name = f"{each['name']} · {', '.join(agents)}" if with_agents and agents else each["name"]
            places.append((name, short_path(each["folder"], host_of(each["id"])), each["id"]))
        places += [
            (f"{name}:", "nothing is open there" if host["link"] == "up" else host["link"], f"{name}:")
            for name, host in self._scene.hosts.items()
            if not any(host_of(w["id"]) == name for w in workspaces)
        ]
        return [Choice(wording.format(name), where, partial(self.go_to, id_)) for name, where, id_ in places]

    async def workspaces(self) -> None:
        add: Choice[Job] = Choice(
            "Open a folder…", self._app.keymap.chord("add-workspace"), self.add_workspace
        )
        workspace, everything = self._scene.workspace, self._scene.state["workspaces"]
        await self._jobs.pick(
            "Workspaces",
            [*self._workspace_choices("{}", with_agents=True), add],
            everything.index(workspace) if workspace else 0,
        )

    async def add_workspace(self) -> None:
        workspace = self._scene.workspace
        parent = short_path(os.path.dirname(workspace["folder"]) if workspace else "~", self._scene.host)
        hint = "HOST:FOLDER opens one on another machine." * bool(self._scene.hosts)
        prompt = partial(FolderPrompt, "Open a folder as a workspace")
        await self._jobs.ask_until_done(prompt, os.path.join(parent, ""), self.open_folder, hint)

    async def open_folder(self, folder: str) -> None:
        added = await self._call("workspace add", folder=folder)
        self._app.focus_pane()
        await self._call("workspace focus", workspace=added["name"])
        await self._app.session.wait_for_state(lambda: self._scene.host == added.get("host"))
        if not added["panes"]:
            await self.new_tab()

    async def sidebar(self) -> None:
        await self._app.show_sidebar(not self._app.sidebar.display)

    async def browse(self) -> None:
        if not self._app.sidebar.display:
            await self._app.show_sidebar(True)
        self._app.screen.set_focus(self._app.sidebar)

    # The dock

    async def dock(self) -> None:
        dock = self._app.dock
        if dock.display and dock.has_focus_within:
            dock.display = False
            self._app.focus_pane()
            self._app.update_chrome()
            await self._app.after_refresh()
        else:
            await self.dock_tab("bot" if dock.unread else dock.tab)

    async def dock_tab(self, tab: str) -> None:
        self._app.welcome.display = False
        self._app.dock.open(tab)
        self._app.update_chrome()
        await self._app.after_refresh()

    async def chat(self, text: str, targets: list[str]) -> None:
        dock = self._app.dock
        try:
            mentioned, message = mentions.split_mentions(text, self._scene)
            if not (mentioned or targets):
                raise ZerotuiError("There is no pane to send to. Press ctrl+t to choose one.")
            if not message.strip():
                raise ZerotuiError("Write a message after the name.")
            for failure in await self._call("chat", targets=mentioned or targets, text=message):
                self._app.complain(failure)
        except ZerotuiError:
            if not dock.composer.text:
                dock.composer.set_text(text)
            raise

    async def choose_targets(self) -> None:
        """Each choice toggles one pane, and the list comes back until Esc or Done."""
        dock, start = self._app.dock, 0
        while True:
            panes = [pane["id"] for pane in self._scene.panes.values() if pane["alive"]]
            choices = [
                Choice("Done", "", "done"),
                Choice(f"{'○' if dock.chosen else '●'} Whichever pane is active", "", ""),
            ]
            names = {p: placed_name(self._scene, p, self._scene.panes[p]["name"]) for p in panes}
            choices += [Choice(f"{'●' if p in dock.chosen else '○'} {names[p]}", p, p) for p in panes]
            picked = await self._jobs.ask(Picker("Send to", choices, start=start or 1))
            if picked in (None, "done"):
                return
            start = [choice.value for choice in choices].index(picked)
            dock.chosen = [p for p in panes if (p in dock.chosen) != (p == picked)] if picked else []
            dock.update()

    # General

    async def palette(self) -> None:
        app = self._app
        panes: list[Choice[Job]] = [
            Choice(
                f"{workspace['name']}/{pane['name']}",
                activity(pane) or "pane",
                partial(self.go_to, pane["id"]),
            )
            for workspace in self._scene.state["workspaces"]
            for pane in panes_in(workspace)
        ]
        actions = [
            Choice(action.title, app.keymap.chord(action.id), self._job(action))
            for action in ACTIONS
            if action.method not in ("go_to_tab", "palette")
        ]
        verbs: list[Choice[Job]] = [
            Choice(v["title"], "", partial(self._call, v["verb"])) for v in app.palette_verbs
        ]
        launches: list[Choice[Job]] = []
        with suppress(ZerotuiError):  # the palette is a way out of a host that does not answer
            launches = await self._definitions("New tab: {}")
        await self._jobs.pick(
            "Palette", [*panes, *self._workspace_choices("Workspace {}"), *actions, *launches, *verbs]
        )

    async def theme(self) -> None:
        appearance, before = self._app.appearance, self._app.settings["theme"].lower()
        for problem in appearance.load(before):
            self._app.complain(problem)
        names = [AUTO, *appearance.themes]
        choices = [Choice(name, "follows the terminal" * (name == AUTO), name) for name in names]
        start = names.index(before) if before in names else 0
        picked = await self._jobs.ask(Picker("Theme", choices, start=start, preview=appearance.preview))
        appearance.preview(picked or before)
        if picked:
            await self._call("config set", name="theme", value=f'"{picked}"')

    async def redraw(self) -> None:
        self._app.link.send("redraw")
        self._app.redraw()

    async def help(self) -> None:
        await self._jobs.ask(Help(self._app.keymap))

    async def detach(self) -> None:
        self._app.leave("detached")
