"""This dialog asks which CLI is to take over an agent's work."""

from zerotui.agents import schema
from zerotui.protocol.wire import host_of
from zerotui.text.strings import one_line
from zerotui.ui.context import UiContext
from zerotui.ui.widgets.dialogs import Choice, Picker


async def offer_hand_over(ui: UiContext, pane: str, name: str) -> bool:
    """Hand a pane's work to the CLI that the person picks, and go there. Return whether one was picked."""
    own = ui.scene.panes[pane]["agent"] if pane in ui.scene.panes else None
    clis = await ui.call_on(host_of(pane), schema.LIST_CLIS)
    names = sorted(
        (each["name"] for each in clis if each["agent"] and each["installed"]), key=lambda n: n == own
    )
    choices = [
        Choice(each, "the same CLI, and likely the same account" if each == own else "", each)
        for each in names
    ]
    if not (
        kind := await ui.jobs.ask(
            Picker(one_line(f"Hand {name}'s task, conversation, diff and queue to"), choices)
        )
    ):
        return False

    async def hand_over() -> None:
        ui.flash(f"handing over to {kind}…")
        successor = await ui.call(schema.HAND_OVER, target=pane, to=kind)
        await ui.go_to(successor["id"])

    ui.jobs.run(hand_over, holds_input=False)
    return True
