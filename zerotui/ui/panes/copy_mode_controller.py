"""This module enters and leaves copy mode, and copies what is selected."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from zerotui.config.keymap import command_label
from zerotui.mux.schema import FETCH_ROWS
from zerotui.protocol.keys import SHIFT, Key
from zerotui.ui.panes.copy_mode import CopyMode
from zerotui.ui.panes.scene import Scene
from zerotui.ui.panes.scrollback import PAGE, Scrollback
from zerotui.ui.server_connection import ServerConnection


@dataclass(eq=False)
class CopyModeController:
    """The copy mode controller enters and leaves each pane's copy mode, and passes it keys."""

    _scene: Scene
    _server: ServerConnection
    changed: Callable[[], None]
    _copy: Callable[[str], None]
    _rewrapping: set[str] = field(default_factory=set)

    async def enter(self, pane: str, *, keyboard: bool) -> CopyMode | None:
        """Hold the pane's picture still. Its program runs on."""
        if pane not in self._scene.copy_modes:
            if (fresh := await self._snapshot(pane, keyboard=keyboard)) is None:
                return None
            self._scene.copy_modes[pane] = fresh
        mode = self._scene.copy_modes[pane]
        if keyboard and not mode.keyboard:
            mode.keyboard = True
            await mode.scroll(0)  # brings the cursor into view
        self.changed()
        return mode

    async def _snapshot(self, pane: str, *, keyboard: bool) -> CopyMode | None:
        screen = await self._server.call(FETCH_ROWS, target=pane, start=None, number=PAGE)
        text = Scrollback(self._server, pane, screen)
        if (view := self._scene.views.get(pane)) is None:
            return None
        size = view.frame["size"][0], text.end - text.top
        return CopyMode(text, size, view.frame["cursor"][:2], keyboard=keyboard)

    def follow_resizes(self) -> Iterator[Callable[[], Awaitable[None]]]:
        """Yield a job for each mode whose history a resize has rewrapped.

        The mode must stay on, or the next keys would go to the program.
        """
        for pane, mode in self._scene.copy_modes.items():
            size = tuple(self._scene.views[pane].frame["size"])
            if size != (mode.columns, mode.lines) and pane not in self._rewrapping:
                self._rewrapping.add(pane)
                yield partial(self._rewrap, pane, mode)

    async def _rewrap(self, pane: str, old: CopyMode) -> None:
        try:
            if mode := await self._snapshot(pane, keyboard=old.keyboard):
                await mode.scroll(old.top - old.text.top)
                if self._scene.copy_modes.get(pane) is old:
                    mode.search, mode.draft = old.search, old.draft
                    self._scene.copy_modes[pane] = mode
                    self.changed()
        finally:
            self._rewrapping.discard(pane)

    def leave(self, pane: str) -> None:
        if self._scene.copy_modes.pop(pane, None):
            self.changed()

    async def copy(self, mode: CopyMode) -> None:
        if text := await mode.selected_text():
            self._copy(text)

    async def press(self, pane: str, mode: CopyMode, key: Key) -> None:
        if mode.draft and key.character and not key.without_kitty_extras().modifiers & ~SHIFT:
            mode.type(key.text or key.character)
        elif (outcome := await mode.press(command_label(key))) != "stay":
            if outcome == "copy":
                await self.copy(mode)
            self.leave(pane)
        self.changed()
