"""This module holds the card that is shown at the first launch."""

from textual.content import Content
from textual.widgets import Static

from zerotui.config.keymap import ACTIONS, Keymap
from zerotui.text.strings import one_line
from zerotui.ui.chrome.key_help import key_columns
from zerotui.ui.panes.scene import Scene
from zerotui.ui.widgets.messages import ActionChosen

_FIRST_KEYS = {
    "new-tab-from": "launch an agent",
    "inbox": "who needs you",
    "new-tab": "new tab",
    "split-right split-down": "split",
    "palette": "find any command",
    "help": "all keys",
    "detach": "leave; all runs on",
}
_SMALLEST = 60, 16


class WelcomeCard(Static):
    """The welcome card lists the first keys and the agents that are installed.

    It takes no key from the shell, and leaves before it could hide anything.
    """

    def __init__(self, scene: Scene) -> None:
        super().__init__()
        self._scene = scene
        self._agents: list[str] = []
        self.border_title = "Welcome to zerotui"

    def show(self, keymap: Keymap, agents: list[str]) -> None:
        width, height = self.app.size
        if width < _SMALLEST[0] or height < _SMALLEST[1]:
            return
        self._agents = agents
        lead = Content.assemble("Press ", (keymap.prefix, "bold $primary"), ", let go, and then:")
        wordings = list(_FIRST_KEYS.items())
        for (place, words), name in sorted((each.welcome, each.id) for each in ACTIONS if each.welcome):
            wordings.insert(place, (name, words))
        keys = key_columns(keymap, dict(wordings), width - 2)
        self.update(Content("\n").join([self._offer(keymap), Content(), lead, keys]))
        self.display = True

    def on_resize(self) -> None:
        self.give_way()  # only now does it know which rows it covers

    def _offer(self, keymap: Keymap) -> Content:
        chord = (keymap.chord("new-tab-from"), "bold $primary")
        if not self._agents:
            return Content.assemble("No agent CLI was found. ", chord, " offers to install one.")
        buttons = (
            Content.styled(f" {one_line(name)} ", f"@click=launch({index})")
            for index, name in enumerate(self._agents)
        )
        return Content.assemble("Found ", Content(" ").join(buttons), "  Click one, or press ", chord)

    def action_launch(self, index: int) -> None:
        self.post_message(ActionChosen("new-tab", (self._agents[index],)))

    def on_click(self) -> None:
        self.display = False

    def give_way(self) -> None:
        """Hide once the person has found their way, or the pane needs these rows."""
        if not (self.display and self.region):
            return
        scene = self._scene
        top = self.region.y - 1  # less the tab bar
        cursor = scene.cursor()
        covered = (runs for view in scene.views.values() for y, runs in view.rows.items() if y >= top)
        has_text = any(text.strip() for runs in covered for text, *_ in runs)
        if len(scene.panes) != 1 or has_text or (cursor and cursor[1] >= top):
            self.display = False
