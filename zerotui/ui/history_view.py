"""Entering and leaving copy mode, and copying what is selected."""

from collections.abc import Callable

from zerotui.core.keys import SHIFT, Key
from zerotui.core.wire import Rows
from zerotui.ui.copy_mode import CopyMode, Outcome
from zerotui.ui.keymap import command_label
from zerotui.ui.link import Link
from zerotui.ui.scene import Scene
from zerotui.ui.scrollback import PAGE, Scrollback


class HistoryView:
    def __init__(
        self, scene: Scene, link: Link, changed: Callable[[], None], copy: Callable[[str], None]
    ) -> None:
        self.changed = changed
        self._scene = scene
        self._link = link
        self._copy = copy

    async def enter(self, pane: str, *, keyboard: bool) -> CopyMode | None:
        """Hold the pane's picture still. Its program runs on."""
        if pane not in self._scene.copy_modes:

            async def fetch(start: int | None, number: int) -> Rows:
                rows: Rows = await self._link.call("rows", target=pane, start=start, number=number)
                return rows

            text = Scrollback(fetch, await fetch(None, PAGE))
            if (view := self._scene.views.get(pane)) is None:
                return None
            size = view.frame["size"][0], text.end - text.top
            self._scene.copy_modes[pane] = CopyMode(text, size, view.frame["cursor"][:2], keyboard=keyboard)
        mode = self._scene.copy_modes[pane]
        if keyboard and not mode.keyboard:
            mode.keyboard = True
            await mode.scroll(0)  # brings the cursor into view
        self.changed()
        return mode

    def leave(self, pane: str) -> None:
        if self._scene.copy_modes.pop(pane, None):
            self.changed()

    async def copy(self, mode: CopyMode) -> None:
        if text := await mode.selected_text():
            self._copy(text)

    async def press(self, pane: str, mode: CopyMode, key: Key) -> None:
        if mode.draft and key.character and not key.without_kitty_extras().modifiers & ~SHIFT:
            mode.type(key.text or key.character)
        elif (outcome := await mode.press(command_label(key))) is not Outcome.STAY:
            if outcome is Outcome.COPY:
                await self.copy(mode)
            self.leave(pane)
        self.changed()
