"""What the actions about agents do."""

import time
from functools import partial
from typing import TYPE_CHECKING, Any

from zerotui.core.errors import ZerotuiError
from zerotui.core.text import count, duration, one_line, printable
from zerotui.ui.pane_labels import placed_name
from zerotui.ui.screens.inbox import InboxDialog
from zerotui.ui.widgets.dialogs import Choice, Confirm, Picker

if TYPE_CHECKING:
    from zerotui.ui.app import ZerotuiApp
    from zerotui.ui.commands.general import Commands


class AgentCommands:
    def __init__(self, app: "ZerotuiApp", commands: "Commands") -> None:
        self._app = app
        self._commands = commands
        self._jobs = app.jobs
        self._call = app.link.call
        self._inbox: InboxDialog | None = None

    # The inbox

    @property
    def inbox_is_open(self) -> bool:
        return self._inbox is not None

    def follow_state(self) -> None:
        if self._inbox and self._inbox.is_mounted:
            self._inbox.show(self._app.scene.state["inbox"])

    async def inbox(self) -> None:
        def answer(verb: str, arguments: dict[str, object]) -> None:
            self._jobs.run(partial(self._call, verb, **arguments), holds_input=False)

        def edit(review: str) -> None:
            self._jobs.run(partial(self._commands.workbench.edit_proposal, review))

        def clear(messages: list[str]) -> None:
            self._jobs.run(partial(self._dismiss_messages, messages))

        self._app.clear_notifications()
        self._inbox = InboxDialog(self._app.scene.state["inbox"], answer, edit, clear)
        try:
            pane = await self._jobs.ask(self._inbox)
        finally:
            self._inbox = None
        if pane:
            await self._commands.go_to(pane)

    async def _dismiss_messages(self, messages: list[str]) -> None:
        question = f"Dismiss {count(len(messages), 'undelivered message')}? Their texts are deleted."
        if await self._jobs.ask(Confirm("Dismiss them all?", question, "Dismiss")):
            for message in messages:
                await self._call("dismiss", item=message)

    async def next_waiting(self) -> None:
        """Pressed again, it moves on, since a blocked pane stays in the inbox when it is looked at."""
        state = self._app.scene.state
        panes = [item["id"] for item in state["inbox"] if item["id"] == item["pane"]]
        if panes:
            await self._commands.go_to(
                panes[(panes.index(state["pane"]) + 1) % len(panes) if state["pane"] in panes else 0]
            )
        elif state["inbox"]:
            await self.inbox()
        else:
            self._app.flash("nobody needs you")

    # The queue

    async def queue(self) -> None:
        messages = await self._call("queue ls")
        if not messages:
            self._app.flash("no message is queued")
            return
        names = {m["id"]: placed_name(self._app.scene, m["pane"], m["name"]) for m in messages}
        choices = [Choice(one_line(f"{names[m['id']]} ← {m['text']}", 44), m["reason"], m) for m in messages]
        if message := await self._jobs.ask(Picker("Queued messages", choices)):
            left = f"expires in {duration(message['expires'] - time.time())}"
            await self._jobs.pick(
                one_line(f"{message['id']} for {names[message['id']]}, {left}"),
                [
                    Choice(
                        "Go to its pane", message["reason"], partial(self._commands.go_to, message["pane"])
                    ),
                    Choice("Take it out", "", partial(self._call, "queue rm", ids=[message["id"]])),
                    Choice("Let it in though the state is unknown", "", partial(self._push, message["id"])),
                ],
            )

    async def _push(self, name: str) -> None:
        async def push() -> None:
            outcome = await self._call("queue push", name=name)
            self._app.flash(": ".join(filter(None, (outcome["status"], outcome["reason"]))))

        self._jobs.run(push, holds_input=False)

    async def auto_approve(self) -> None:
        pane = self._commands.pane
        result = await self._call(
            "auto-approve", target=pane["id"], switch="off" if pane["auto_approve"] else "on"
        )
        patterns = count(len(result["allowed"]), "pattern")
        self._app.flash(f"auto-approval on: {patterns}" if result["on"] else "auto-approval off")

    # Installing and arming

    async def offer_install(self, definition: dict[str, Any]) -> None:
        question = f"It is not installed. Run this in a new tab?\n\n{printable(definition['install'])}"
        if await self._jobs.ask(Confirm(f"Install {definition['name']}?", question, "Install", "Cancel")):
            self._app.focus_pane()
            await self._commands.call_there("install", kind=definition["name"])

    async def arm(self) -> None:
        await self._jobs.pick(
            "Arm an agent",
            [
                Choice("Insert the briefing", "teaches any CLI the commands", self.insert_briefing),
                Choice("Import starter skills", "into this workspace", self.import_skills),
                Choice("Skill sync", "skills and macros as a / menu", self.sync_skills),
            ],
        )

    async def insert_briefing(self) -> None:
        briefing, dock = await self._call("briefing"), self._app.dock
        dock.mode = "CHT"
        await self._commands.dock_tab("bot")
        dock.composer.set_text("\n\n".join(filter(None, (dock.composer.text, briefing))))

    async def import_skills(self) -> None:
        if (workspace := self._app.scene.workspace) is None:
            raise ZerotuiError("There is no workspace to import into. Open a folder first.")
        result = await self._commands.call_there("skills import", folder=workspace["folder"])
        written = sum(file["status"] == "written" for file in result["files"])
        said = f"Wrote {count(written, 'file')} in .claude/skills and .agents/skills."
        self._app.notify(" ".join([said, *result["notes"]]), title="Starter skills", markup=False)

    async def sync_skills(self) -> None:
        dock = self._app.dock
        dock.mode = "CHT"
        await self._commands.dock_tab("bot")
        await self.load_menu()
        if not dock.menu.entries:
            raise ZerotuiError(
                "This pane has no skills, and you have no macros. Import the starter skills first."
            )
        if dock.composer.text:
            self._app.flash(f"{count(len(dock.menu.entries), 'item')} in the / menu")
        else:
            dock.composer.set_text("/")

    async def load_menu(self) -> None:
        dock = self._app.dock
        dock.menu.entries = await self._call("skills ls", target=next(iter(dock.targets), None))
        dock.show_menu()
