"""These commands send the dock's messages, and fill its message box and its menu."""

from dataclasses import dataclass

from zerotui.errors import ZerotuiError
from zerotui.text.strings import count
from zerotui.ui.context import UiContext
from zerotui.ui.dock import mentions
from zerotui.ui.dock.panel import Dock
from zerotui.ui.jobs import Job
from zerotui.ui.pane_labels import placed_name
from zerotui.ui.widgets.dialogs import Choice, Picker


@dataclass(eq=False)
class DockCommands:
    """The dock's commands are the jobs that its messages and its actions start."""

    _ui: UiContext
    _dock: Dock

    async def open_tab(self, tab: str) -> None:
        await self._ui.open_dock(tab)

    async def send(self, message: Dock.Submitted) -> None:
        """Send a message, or if that fails, put it back in the box."""
        try:
            if message.mode:
                await message.mode.send(message.text)
            else:
                await self._send_to_panes(message.text, message.targets)
        except ZerotuiError:
            if not self._dock.composer.text:
                self._dock.composer.set_text(message.text)
            raise

    async def _send_to_panes(self, text: str, targets: list[str]) -> None:
        mentioned, message = mentions.split_mentions(text, self._ui.scene)
        if not (mentioned or targets):
            raise ZerotuiError("There is no pane to send to. Press ctrl+t to choose one.")
        if not message.strip():
            raise ZerotuiError("Write a message after the name.")
        for failure in await self._ui.call("chat", targets=mentioned or targets, text=message):
            self._ui.complain(failure)

    async def choose_targets(self) -> None:
        """Let each choice toggle one pane, and show the list again until Esc or Done."""
        dock, start = self._dock, 0
        while True:
            panes = [pane["id"] for pane in self._ui.scene.panes.values() if pane["alive"]]
            choices = [
                Choice("Done", "", "done"),
                Choice(f"{'○' if dock.chosen else '●'} Whichever pane is active", "", ""),
            ]
            names = {p: placed_name(self._ui.scene, p, self._ui.scene.panes[p]["name"]) for p in panes}
            choices += [Choice(f"{'●' if p in dock.chosen else '○'} {names[p]}", p, p) for p in panes]
            picked = await self._ui.jobs.ask(Picker("Send to", choices, start=start or 1))
            if picked in (None, "done"):
                return
            start = [choice.value for choice in choices].index(picked)
            dock.chosen = [p for p in panes if (p in dock.chosen) != (p == picked)] if picked else []
            dock.update()

    async def arm(self) -> None:
        choices: list[Choice[Job]] = [
            Choice("Insert the briefing", "teaches any CLI the commands", self.insert_briefing),
            Choice("Import starter skills", "into this workspace", self.import_skills),
            Choice("Skill sync", "skills and macros as a / menu", self.sync_skills),
        ]
        await self._ui.jobs.pick("Arm an agent", choices)

    async def insert_briefing(self) -> None:
        briefing = await self._ui.call("briefing")
        await self._ui.open_dock("bot", "CHT")
        self._dock.composer.set_text("\n\n".join(filter(None, (self._dock.composer.text, briefing))))

    async def import_skills(self) -> None:
        if (workspace := self._ui.scene.workspace) is None:
            raise ZerotuiError("There is no workspace to import into. Open a folder first.")
        result = await self._ui.call_there("skills import", folder=workspace["folder"])
        written = sum(file["status"] == "written" for file in result["files"])
        said = f"Wrote {count(written, 'file')} in .claude/skills and .agents/skills."
        self._ui.notify(" ".join([said, *result["notes"]]), title="Starter skills")

    async def sync_skills(self) -> None:
        dock = self._dock
        await self._ui.open_dock("bot", "CHT")
        await self.load_menu()
        if not dock.menu.entries:
            raise ZerotuiError(
                "This pane has no skills, and you have no macros. Import the starter skills first."
            )
        if dock.composer.text:
            self._ui.flash(f"{count(len(dock.menu.entries), 'item')} in the / menu")
        else:
            dock.composer.set_text("/")

    async def load_menu(self) -> None:
        dock = self._dock
        dock.menu.entries = await self._ui.call("skills ls", target=next(iter(dock.targets), None))
        dock.show_menu()
