"""This module asks whether to trust the folder of the workspace in sight."""

from zerotui.errors import ZerotuiError
from zerotui.protocol.server_schema import IS_TRUSTED, TRUST
from zerotui.text.strings import one_line
from zerotui.ui.context import UiContext
from zerotui.ui.widgets.dialogs import Confirm

_MEANING = (
    "zerotui will run its git filters, hooks and Python tools unasked, and obey its .env and config.yaml. "
    "That goes for all that is inside it, and for its worktrees."
)


async def change_trust(ui: UiContext) -> None:
    """Offer to trust the folder, or if it is trusted, to stop."""
    if (workspace := ui.scene.workspace) is None:
        raise ZerotuiError("No workspace is open. Open the folder first.")
    folder = workspace["folder"]
    host = ui.scene.host
    if is_trusted := await ui.call_on(host, IS_TRUSTED, folder=folder):
        question = Confirm("Stop trusting this folder?", one_line(folder), "Stop")
    else:
        question = Confirm("Trust this folder?", f"{one_line(folder)}\n\n{_MEANING}", "Trust", "Cancel")
    if await ui.jobs.ask(question):
        done = await ui.call_on(host, TRUST, folder=folder, revoke=is_trusted)
        ui.notify(one_line(done["text"], 1000))
