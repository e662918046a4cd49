"""This module holds every use of Textual's and Rich's private API, but for a driver's attributes.

pyproject.toml pins Textual's minor version for the sake of this module. The tests that drive the
UI through a real PTY cover it.
"""

import asyncio
from typing import Any

from rich.color import ColorSystem
from textual import events
from textual.app import App
from textual.errors import NoWidget
from textual.geometry import Region
from textual.widget import Widget
from textual.widgets import Input

from zerotui.protocol import wire
from zerotui.protocol.keys import SHIFT, Key
from zerotui.ui.outer_terminal.input_tokenizer import Mouse

_SETTLE_SECONDS = 1.0
_WHEEL = (events.MouseScrollUp, events.MouseScrollDown, events.MouseScrollLeft, events.MouseScrollRight)


def set_color_depth(app: App[Any], *, true_color: bool) -> None:
    app.console._color_system = ColorSystem.TRUECOLOR if true_color else ColorSystem.EIGHT_BIT


def crash(app: App[Any], loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Treat an error in a callback as Textual treats one in a handler: restore the terminal and show it."""
    try:
        if "exception" in context:
            raise context["exception"]
    except Exception as error:
        app._handle_exception(error)


def widget_at(app: App[Any], x: int, y: int) -> Widget | None:
    try:
        return app.get_widget_at(x, y)[0]
    except NoWidget:
        return None


def regions_over(widget: Widget) -> list[Region]:
    """Return where toasts and other floating widgets cover this one."""
    visible = widget.screen._compositor.visible_widgets
    if widget not in visible:
        return [widget.screen.region]
    area, behind = visible[widget][0], widget.ancestors_with_self
    return [region for other, (region, _) in visible.items() if region.overlaps(area) and other not in behind]


def post_key(app: App[Any], key: Key) -> None:
    key = key.without_kitty_extras()
    character = (key.text or key.character) if not key.modifiers & ~SHIFT else ""
    _post(app, events.Key(key.label, character or None))


def post_paste(app: App[Any], text: str) -> None:
    is_one_line = isinstance(app.focused, Input)  # which would keep only the first
    _post(app, events.Paste(" ".join(text.splitlines()) if is_one_line else text))


def post_mouse(app: App[Any], mouse: Mouse) -> None:
    code, x, y, pressed = mouse
    button = 0 if code & wire.MOUSE_WHEEL or code & 3 == wire.MOUSE_NO_BUTTON else (code & 3) + 1
    kind: type[events.MouseEvent] = events.MouseDown if pressed else events.MouseUp
    if code & wire.MOUSE_WHEEL:
        kind = _WHEEL[code & 3]
    elif code & wire.MOUSE_MOVED:
        kind = events.MouseMove
    shift, alt, ctrl = (bool(code & bit) for bit in (wire.MOUSE_SHIFT, wire.MOUSE_ALT, wire.MOUSE_CTRL))
    _post(app, kind(None, x, y, 0, 0, button, shift, alt, ctrl, screen_x=x, screen_y=y))


def _post(app: App[Any], event: events.Event) -> None:
    app.post_message(event.set_sender(app))


async def settle(app: App[Any], target: Widget | None = None) -> None:
    """Wait until what was posted has been handled and has bubbled up, along with the messages it caused."""
    path = [app, *(target or app.focused or app.screen).ancestors_with_self]
    for node in path * 2:
        reached = asyncio.Event()
        # The app has no task of its own, except under test.
        if (node._task or node is app) and node.call_later(reached.set):
            passing = asyncio.ensure_future(reached.wait())
            # A widget that is being removed never gets to it.
            ends = filter(None, (passing, node._task))
            await asyncio.wait(list(ends), timeout=_SETTLE_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            passing.cancel()
