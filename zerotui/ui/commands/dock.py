"""These commands send the dock's messages, and fill its message box and its menu."""

from functools import partial

from zerotui.agents import schema
from zerotui.errors import ZerotuiError
from zerotui.text.strings import count
from zerotui.ui.context import UiContext
from zerotui.ui.dock import mentions
from zerotui.ui.dock.panel import Dock
from zerotui.ui.jobs import Job
from zerotui.ui.pane_labels import placed_name
from zerotui.ui.widgets.dialogs import Choice, Picker


async def send(ui: UiContext, message: Dock.Submitted) -> None:
    """Send a message, or if that fails, put it back in the box."""
    try:
        if message.mode:
            await message.mode.send(message.text)
        else:
            await _send_to_panes(ui, message.text, message.targets)
    except ZerotuiError:
        if not ui.dock.composer.text:
            ui.dock.composer.set_text(message.text)
        raise


async def _send_to_panes(ui: UiContext, text: str, targets: list[str]) -> None:
    mentioned, message = mentions.split_mentions(text, ui.scene)
    if not (mentioned or targets):
        raise ZerotuiError("There is no pane to send to. Press ctrl+t to choose one.")
    if not message.strip():
        raise ZerotuiError("Write a message after the name.")
    for failure in await ui.call(schema.CHAT, targets=mentioned or targets, text=message):
        ui.complain(failure)


async def choose_targets(ui: UiContext) -> None:
    """Let each choice toggle one pane, and show the list again until Esc or Done."""
    start = 1
    while True:
        panes = [pane["id"] for pane in ui.scene.panes.values() if pane["alive"]]
        choices = [
            Choice("Done", "", "done"),
            Choice(f"{'○' if ui.dock.chosen else '●'} Whichever pane is active", "", ""),
        ]
        names = {p: placed_name(ui.scene, p, ui.scene.panes[p]["name"]) for p in panes}
        choices += [Choice(f"{'●' if p in ui.dock.chosen else '○'} {names[p]}", p, p) for p in panes]
        picked = await ui.jobs.ask(Picker("Send to", choices, start=start))
        if picked in (None, "done"):
            return
        start = [choice.value for choice in choices].index(picked)
        ui.dock.chosen = [p for p in panes if (p in ui.dock.chosen) != (p == picked)] if picked else []
        ui.dock.update()


async def arm(ui: UiContext) -> None:
    choices: list[Choice[Job]] = [
        Choice("Insert the briefing", "teaches any CLI the commands", partial(_insert_briefing, ui)),
        Choice("Import starter skills", "into this workspace", partial(_import_skills, ui)),
        Choice("Skill sync", "skills and macros as a / menu", partial(_sync_skills, ui)),
    ]
    await ui.jobs.pick("Arm an agent", choices)


async def _insert_briefing(ui: UiContext) -> None:
    briefing = await ui.call(schema.BRIEFING)
    await ui.open_dock("bot", "CHT")
    ui.dock.composer.set_text("\n\n".join(filter(None, (ui.dock.composer.text, briefing))))


async def _import_skills(ui: UiContext) -> None:
    if (workspace := ui.scene.workspace) is None:
        raise ZerotuiError("There is no workspace to import into. Open a folder first.")
    result = await ui.call_there(schema.IMPORT_SKILLS, folder=workspace["folder"])
    written = sum(file["status"] == "written" for file in result["files"])
    said = f"Wrote {count(written, 'file')} in .claude/skills and .agents/skills."
    ui.notify(" ".join([said, *result.get("notes", ())]), title="Starter skills")


async def _sync_skills(ui: UiContext) -> None:
    await ui.open_dock("bot", "CHT")
    await load_menu(ui)
    if not ui.dock.menu.entries:
        raise ZerotuiError(
            "This pane has no skills, and you have no macros. Import the starter skills first."
        )
    if ui.dock.composer.text:
        ui.flash(f"{count(len(ui.dock.menu.entries), 'item')} in the / menu")
    else:
        ui.dock.composer.set_text("/")


async def load_menu(ui: UiContext) -> None:
    ui.dock.menu.entries = await ui.call(schema.LIST_SKILLS, target=next(iter(ui.dock.targets), None))
    ui.dock.show_menu()


async def open_tab(ui: UiContext, tab: str) -> None:
    await ui.open_dock(tab)
