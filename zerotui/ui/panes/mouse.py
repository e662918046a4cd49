"""This module handles the mouse over the panes."""

import asyncio
import time
from collections.abc import Awaitable
from dataclasses import dataclass

from zerotui.mux.schema import FOCUS_PANE, MOVE_DIVIDER
from zerotui.protocol import wire
from zerotui.protocol.wire import DividerState, Placement
from zerotui.ui.outer_terminal.input_tokenizer import Mouse
from zerotui.ui.panes.copy_mode import CopyMode
from zerotui.ui.panes.copy_mode_controller import CopyModeController
from zerotui.ui.panes.scene import Scene, contains
from zerotui.ui.panes.scrollback import Point
from zerotui.ui.server_connection import ServerConnection

Work = Awaitable[object] | None  # what must finish before the next input

_WHEEL_ROWS = 3
_MULTI_CLICK_SECONDS = 0.4
_LINGER_SECONDS = 0.6  # a copied selection stays visible this long before the pane goes live again


@dataclass
class Drag:
    """A drag is what the held button is doing: moving a divider, selecting, or working a program."""

    start: Mouse
    placement: Placement | None = None
    divider: DividerState | None = None
    mode: CopyMode | None = None
    is_for_program: bool = False


@dataclass(eq=False)
class PaneMouse:
    """The pane mouse gives each event to a program, to history, to a selection or to a divider."""

    _scene: Scene
    _server: ServerConnection
    _history: CopyModeController
    drag: Drag | None = None
    _last_click = (0.0, -1, -1)  # when and where
    _clicks = 0

    def handle(self, mouse: Mouse) -> Work:
        """Take an event in the scene's cells. Return what must finish before the next input, if anything."""
        if mouse.code & wire.MOUSE_WHEEL:
            placement = self._pane_at(mouse)
            return self._wheel(placement, mouse) if placement else None
        if not mouse.code & wire.MOUSE_MOVED and mouse.pressed:
            return self._press(mouse)
        drag = self.drag
        if not mouse.pressed or mouse.code & 3 == wire.MOUSE_NO_BUTTON:
            self.drag = None
        if drag is None:
            if (placement := self._pane_at(mouse)) and mouse.pressed and self._wants_mouse(placement, mouse):
                self._forward(placement, mouse)
        elif drag.divider:
            if mouse[1:3] != drag.start[1:3] or mouse.pressed:
                return self._move_divider(drag.divider, mouse)
        elif drag.placement and drag.is_for_program:
            self._forward(drag.placement, mouse)
        elif drag.placement:
            return self._select(drag, drag.placement, mouse)
        return None

    def _pane_at(self, mouse: Mouse) -> Placement | None:
        placements = self._scene.state["placements"]
        return next((each for each in placements if contains(each["box"], mouse.x, mouse.y)), None)

    def _wants_mouse(self, placement: Placement, mouse: Mouse) -> bool:
        view = self._scene.views.get(placement["pane"])
        if view is None or mouse.code & wire.MOUSE_SHIFT or placement["pane"] in self._scene.copy_modes:
            return False
        return bool(view.frame["mouse"] or (mouse.code & wire.MOUSE_WHEEL and view.frame["wheel_as_arrows"]))

    def _forward(self, placement: Placement, mouse: Mouse) -> None:
        left, top = placement["box"][:2]
        event = [mouse.code, mouse.x - left, mouse.y - top, mouse.pressed]
        self._server.send("mouse", pane=placement["pane"], event=event)

    async def _wheel(self, placement: Placement, mouse: Mouse) -> None:
        pane = placement["pane"]
        direction = mouse.code & ~wire.MOUSE_MODIFIERS & ~wire.MOUSE_WHEEL
        if self._wants_mouse(placement, mouse):
            self._forward(placement, mouse)
            return
        scrolls = direction == 0 or (direction == 1 and pane in self._scene.copy_modes)
        if scrolls and (mode := await self._history.enter(pane, keyboard=False)):
            await mode.scroll(_WHEEL_ROWS if direction else -_WHEEL_ROWS)
            if mode.at_bottom and not mode.keyboard and not self.drag:
                self._history.leave(pane)
            self._history.changed()

    async def _press(self, mouse: Mouse) -> None:
        state = self._scene.state
        divider = next((d for d in state["dividers"] if contains(d["box"], mouse.x, mouse.y)), None)
        placement = self._pane_at(mouse)
        clicked = placement or self._pane_at(mouse._replace(y=mouse.y + 1))  # its title row counts
        if clicked and clicked["pane"] != state["pane"]:
            await self._server.call(FOCUS_PANE, target=clicked["pane"])
        self.drag = divider and Drag(mouse, divider=divider)
        if placement is None:
            return
        if (mode := self._scene.copy_modes.get(placement["pane"])) and not mode.keyboard and mode.at_bottom:
            self._history.leave(placement["pane"])
        if self._wants_mouse(placement, mouse):
            self.drag = Drag(mouse, placement, is_for_program=True)
            self._forward(placement, mouse)
        elif mouse.code & ~wire.MOUSE_MODIFIERS == 0:
            self.drag = Drag(mouse, placement)
            await self._click(self.drag, placement, mouse)

    async def _click(self, drag: Drag, placement: Placement, mouse: Mouse) -> None:
        when, *place = self._last_click
        again = place == [mouse.x, mouse.y] and time.monotonic() - when < _MULTI_CLICK_SECONDS
        self._clicks = self._clicks % 3 + 1 if again else 1
        self._last_click = (time.monotonic(), mouse.x, mouse.y)
        if self._clicks > 1:
            drag.mode = await self._history.enter(placement["pane"], keyboard=False)
            if drag.mode:
                point = _point(drag.mode, placement, mouse)
                await drag.mode.select_around(point, whole_line=self._clicks == 3)
        elif mode := self._scene.copy_modes.get(placement["pane"]):
            mode.anchor = None
            await mode.move_to(_point(mode, placement, mouse))
        self._history.changed()

    async def _select(self, drag: Drag, placement: Placement, mouse: Mouse) -> None:
        pane = placement["pane"]
        moved = mouse[1:3] != drag.start[1:3]
        if drag.mode is None and moved:
            drag.mode = await self._history.enter(pane, keyboard=False)
            if drag.mode:
                drag.mode.anchor = _point(drag.mode, placement, drag.start)
                drag.mode.shape = "characters"
        mode = drag.mode
        if mode is None:
            return
        if mouse.pressed or (moved and contains(placement["box"], mouse.x, mouse.y)):
            await mode.move_to(_point(mode, placement, mouse))  # past an edge, this scrolls
        if not mouse.pressed:
            await self._history.copy(mode)
            asyncio.get_running_loop().call_later(_LINGER_SECONDS, self._go_live, pane, mode)
        self._history.changed()

    def _go_live(self, pane: str, mode: CopyMode) -> None:
        if self._scene.copy_modes.get(pane) is mode and mode.at_bottom and not (mode.keyboard or self.drag):
            self._history.leave(pane)

    async def _move_divider(self, divider: DividerState, mouse: Mouse) -> None:
        position = mouse.x if divider["vertical"] else mouse.y
        await self._server.call_on(self._scene.host, MOVE_DIVIDER, path=divider["path"], position=position)


def _point(mode: CopyMode, placement: Placement, mouse: Mouse) -> Point:
    left, top = placement["box"][:2]
    return Point(mode.top + mouse.y - top, mouse.x - left)
