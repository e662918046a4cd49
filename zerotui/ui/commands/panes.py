"""These commands open, arrange and close panes, tabs and workspaces, and list them in the palette."""

import os
from contextlib import suppress
from functools import partial

from zerotui.agents.schema import INSTALL_CLI, LIST_CLIS, NEW_PANE, CliRow
from zerotui.config.keymap import ACTIONS
from zerotui.errors import ZerotuiError
from zerotui.mux import schema
from zerotui.protocol.calls import Call
from zerotui.protocol.wire import PaneState, host_of
from zerotui.text.strings import count, one_line, printable
from zerotui.ui.context import UiContext
from zerotui.ui.jobs import Job
from zerotui.ui.pane_labels import activity, short_path
from zerotui.ui.panes.scene import panes_in
from zerotui.ui.screens.path_prompts import FolderPrompt
from zerotui.ui.widgets.dialogs import Choice, Confirm, InputDialog

_RESIZE_CELLS = {"left": 2, "right": 2, "up": 1, "down": 1}


async def on_pane(ui: UiContext, verb: str) -> None:
    await ui.call(Call[object](verb), target=ui.pane["id"])


async def new_tab(ui: UiContext, kind: str | None = None) -> None:
    ui.focus_pane()
    await ui.call_there(NEW_PANE, agent=kind, focus=True)


async def _launch_choices(ui: UiContext, wording: str) -> list[Choice[Job]]:
    choices: list[Choice[Job]] = []
    for found in sorted(await ui.call_there(LIST_CLIS), key=lambda found: not found["installed"]):
        can_install = found["install"] and not found["installed"]
        job = partial(_offer_install, ui, found) if can_install else partial(new_tab, ui, found["name"])
        detail = one_line(" ".join(found["command"])) if found["installed"] else "not installed"
        choices.append(Choice(wording.format(found["name"]), detail, job))
    return choices


async def _offer_install(ui: UiContext, definition: CliRow) -> None:
    question = f"It is not installed. Run this in a new tab?\n\n{printable(definition['install'])}"
    if await ui.jobs.ask(Confirm(f"Install {definition['name']}?", question, "Install", "Cancel")):
        ui.focus_pane()
        await ui.call_there(INSTALL_CLI, kind=definition["name"])


async def choose_new_tab(ui: UiContext) -> None:
    await ui.jobs.pick("New tab", await _launch_choices(ui, "{}"))


async def step_tab(ui: UiContext, step: int) -> None:
    if tab := ui.scene.tab:
        await go_to_tab(ui, (ui.scene.tabs.index(tab) + step) % len(ui.scene.tabs))


async def go_to_tab(ui: UiContext, index: int) -> None:
    if index < len(ui.scene.tabs):
        await ui.call(schema.FOCUS_PANE, target=ui.scene.tabs[index]["active"])


async def split(ui: UiContext, direction: str) -> None:
    ui.focus_pane()
    await ui.call(NEW_PANE, split=direction, of=ui.pane["id"], focus=True)


async def focus(ui: UiContext, direction: str) -> None:
    await ui.call_there(schema.FOCUS_TOWARD, direction=direction)


async def resize(ui: UiContext, direction: str) -> None:
    cells = _RESIZE_CELLS[direction]
    await ui.call(schema.RESIZE_PANE, target=ui.pane["id"], direction=direction, cells=cells)


def _tab_panes(ui: UiContext) -> list[PaneState]:
    return ui.scene.tab["panes"] if ui.scene.tab else [ui.pane]


def _sibling(ui: UiContext, step: int) -> str:
    panes = _tab_panes(ui)
    return panes[(panes.index(ui.pane) + step) % len(panes)]["id"]


async def next_pane(ui: UiContext) -> None:
    await ui.call(schema.FOCUS_PANE, target=_sibling(ui, 1))


async def last_pane(ui: UiContext) -> None:
    await ui.go_to(ui.scene.state["previous"] or "")


async def swap(ui: UiContext, step: int) -> None:
    await ui.call(schema.SWAP_PANES, target=ui.pane["id"], other=_sibling(ui, step))


async def rename(ui: UiContext) -> None:
    pane = ui.pane
    if name := await ui.jobs.ask(InputDialog("Rename pane", pane["name"])):
        await ui.call(schema.RENAME_PANE, target=pane["id"], name=name)


async def close_pane(ui: UiContext) -> None:
    await _close(ui, ui.pane["name"], [ui.pane])


async def close_tab(ui: UiContext) -> None:
    await _close(ui, "this tab", _tab_panes(ui))


async def close_workspace(ui: UiContext) -> None:
    if workspace := ui.scene.workspace:
        panes = panes_in(workspace)
        job = partial(ui.call, schema.REMOVE_WORKSPACE, workspace=workspace["name"])
        await _close(ui, f"workspace {workspace['name']}", panes, [job])


async def _close(ui: UiContext, what: str, panes: list[PaneState], jobs: list[Job] | None = None) -> None:
    programs = await ui.call(schema.BUSY_PROGRAMS, targets=[pane["id"] for pane in panes])
    if programs:
        question = f"This will end {', '.join(programs)}."
    else:
        question = f"Its {count(len(panes), 'pane')} will be closed."
    if (programs or len(panes) > 1) and not await ui.jobs.ask(Confirm(f"Close {what}?", question)):
        return
    # A stubborn program takes seconds to end. Typing waits only for its pane to go.
    for job in jobs or [partial(ui.call, schema.CLOSE_PANE, target=pane["id"]) for pane in panes]:
        ui.jobs.run(job, holds_input=False)
    await ui.scene.wait_until(lambda: not any(pane["id"] in ui.scene.panes for pane in panes))


def _workspace_choices(ui: UiContext, wording: str, *, with_agents: bool = False) -> list[Choice[Job]]:
    workspaces = ui.scene.state["workspaces"]
    places = []
    for each in workspaces:
        agents = [pane["name"] for pane in panes_in(each) if pane["agent"]]
        name = f"{each['name']} · {', '.join(agents)}" if with_agents and agents else each["name"]
        places.append((name, short_path(each["folder"], host_of(each["id"])), each["id"]))
    places += [
        (f"{name}:", "nothing is open there" if host["link"] == "up" else host["link"], f"{name}:")
        for name, host in ui.scene.hosts.items()
        if not any(host_of(w["id"]) == name for w in workspaces)
    ]
    return [Choice(wording.format(name), where, partial(ui.go_to, id_)) for name, where, id_ in places]


async def choose_workspace(ui: UiContext) -> None:
    add: Choice[Job] = Choice("Open a folder…", ui.keymap.chord("add-workspace"), partial(add_workspace, ui))
    workspace = ui.scene.workspace
    start = ui.scene.state["workspaces"].index(workspace) if workspace else 0
    choices = [*_workspace_choices(ui, "{}", with_agents=True), add]
    await ui.jobs.pick("Workspaces", choices, start)


async def add_workspace(ui: UiContext) -> None:
    workspace = ui.scene.workspace
    parent = short_path(os.path.dirname(workspace["folder"]) if workspace else "~", ui.scene.host)
    hint = "HOST:FOLDER opens one on another machine." if ui.scene.hosts else ""
    prompt = partial(FolderPrompt, ui, "Open a folder as a workspace")
    await ui.jobs.ask_until_done(prompt, os.path.join(parent, ""), ui.open_folder, hint)


async def palette(ui: UiContext) -> None:
    choices: list[Choice[Job]] = [
        Choice(f"{each['name']}/{pane['name']}", activity(pane) or "pane", partial(ui.go_to, pane["id"]))
        for each in ui.scene.state["workspaces"]
        for pane in panes_in(each)
    ]
    choices += _workspace_choices(ui, "Workspace {}")
    choices += [
        Choice(action.title, ui.keymap.chord(action.id), partial(ui.run_action, action.id))
        for action in ACTIONS
        if not action.handler.endswith((":go_to_tab", ":palette"))
    ]
    with suppress(ZerotuiError):  # the palette is a way out of a host that does not answer
        choices += await _launch_choices(ui, "New tab: {}")
    for verb in ui.main.preferences.palette_verbs:
        choices.append(Choice(verb["title"], "", partial(ui.call, Call[object](verb["verb"]))))
    await ui.jobs.pick("Palette", choices)
