"""These commands show who needs the person, and what waits for an agent."""

import time
from functools import partial

from zerotui.agents import schema
from zerotui.text.strings import count, duration, one_line
from zerotui.ui.context import UiContext
from zerotui.ui.jobs import Job
from zerotui.ui.pane_labels import placed_name
from zerotui.ui.screens.hand_over import offer_hand_over
from zerotui.ui.screens.inbox import InboxDialog
from zerotui.ui.widgets.dialogs import Choice, Picker


async def open_inbox(ui: UiContext) -> None:
    if pane := await ui.jobs.ask(InboxDialog(ui)):
        await ui.go_to(pane)


async def next_waiting(ui: UiContext) -> None:
    """Go to the next pane in the inbox, since a blocked one stays there when it is looked at."""
    state = ui.scene.state
    panes = [item["id"] for item in state["inbox"] if item["id"] == item["pane"]]
    if panes:
        after = panes.index(state["pane"]) + 1 if state["pane"] in panes else 0
        await ui.go_to(panes[after % len(panes)])
    elif state["inbox"]:
        await open_inbox(ui)
    else:
        ui.flash("nobody needs you")


async def open_queue(ui: UiContext) -> None:
    messages = await ui.call(schema.LIST_QUEUE)
    if not messages:
        ui.flash("no message is queued")
        return
    names = {m["id"]: placed_name(ui.scene, m["pane"], m["name"]) for m in messages}
    choices = [Choice(one_line(f"{names[m['id']]} ← {m['text']}", 44), m["reason"], m) for m in messages]
    if message := await ui.jobs.ask(Picker("Queued messages", choices)):
        left = f"expires in {duration(message['expires'] - time.time())}"
        offers: list[Choice[Job]] = [
            Choice("Go to its pane", message["reason"], partial(ui.go_to, message["pane"])),
            Choice("Take it out", "", partial(ui.call, schema.REMOVE_QUEUED, ids=[message["id"]])),
            Choice("Let it in despite doubt or a limit", "", partial(_push, ui, message["id"])),
        ]
        await ui.jobs.pick(one_line(f"{message['id']} for {names[message['id']]}, {left}"), offers)


async def _push(ui: UiContext, name: str) -> None:
    async def push() -> None:
        outcome = await ui.call(schema.PUSH_QUEUED, name=name)
        ui.flash(": ".join(filter(None, (outcome["status"], outcome.get("reason")))))

    ui.jobs.run(push, holds_input=False)


async def hand_over(ui: UiContext) -> None:
    if ui.pane["agent"]:
        await offer_hand_over(ui, ui.pane["id"], ui.pane["name"])
    else:
        ui.flash("this pane holds no agent")


async def toggle_auto_approval(ui: UiContext) -> None:
    switch = "off" if ui.pane["auto_approve"] else "on"
    result = await ui.call(schema.AUTO_APPROVE, target=ui.pane["id"], switch=switch)
    patterns = count(len(result["allowed"]), "pattern")
    ui.flash(f"auto-approval on: {patterns}" if result["on"] else "auto-approval off")
