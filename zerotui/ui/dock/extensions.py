"""Features add tabs and modes to the dock with subclasses of these, made from the ``UiContext``."""

from textual.widget import Widget
from textual.widgets import Static


class DockPage(Widget, can_focus=True):
    """A dock page is the body of a feature's tab. It is mounted when the tab is first opened."""

    key_advice = ""  # for the dock's heading
    dock_size = "normal"  # or "tall" or "taller"
    handles_paging = False

    def follow(self, *, is_shown: bool) -> None:
        """Catch up with a change of the state, the settings or the dock."""


class DockMode(Static):
    """A dock mode takes the Bot tab's messages in place of the panes, and is a row above the message box."""

    invitation = ""  # what the empty chat says
    recipient = ""  # what the badge says
    is_busy = False

    def follow(self, *, is_shown: bool) -> None:
        """Catch up with a change of the state, the settings or the dock."""

    def prepare(self) -> None:
        """Look up what it needs, since it has been chosen, or the settings have changed while it is."""

    async def send(self, text: str) -> None:
        raise NotImplementedError

    async def cancel(self) -> None:
        """Give up what it is busy with, since Esc was pressed."""
