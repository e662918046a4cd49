"""Decides where each piece of input goes: a pane, a command, copy mode, or Textual's widgets.

Input is handled strictly in order. When a key starts something that takes time, what follows it
waits, so that typing ahead of a new tab or a dialog lands where the person meant it to.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable
from itertools import islice
from typing import TYPE_CHECKING

from zerotui.core.keymap import ACTIONS_BY_ID, Action, command_label
from zerotui.core.keys import RELEASE, Key, decode_key
from zerotui.core.text import to_bytes, without_controls
from zerotui.core.wire import MAX_INPUT, MOUSE_MOVED, MOUSE_WHEEL
from zerotui.ui import textual_internals
from zerotui.ui.splitter import ColorReport, Focus, Mouse, Pasted, Splitter, Token, Typed

if TYPE_CHECKING:
    from zerotui.ui.app import ZerotuiApp

Work = Awaitable[object] | None

_STUCK_SECONDS = 3.0


class InputRouter:
    def __init__(self, app: "ZerotuiApp") -> None:
        self.typed_at = 0.0
        self.has_had_prefix = False
        self._app = app
        self._splitter = Splitter()
        self._flush_timer: asyncio.TimerHandle | None = None
        self._queue: deque[Token] = deque()
        self._waiting: asyncio.Task[None] | None = None
        self._batch: list[str] = []
        self._kept: set[str] = set()  # keys whose press no pane got, so that none gets their release
        self._after_prefix = False
        self._repeat_until, self._repeated = 0.0, ""
        self._last_routed = time.monotonic()
        self._textual_has_button = False

    @property
    def idle(self) -> bool:
        return not (self._queue or self._waiting or self._flush_timer)

    def feed(self, data: bytes) -> None:
        self._take(self._splitter.feed(data))

    def _take(self, tokens: list[Token]) -> None:
        if self._flush_timer:
            self._flush_timer.cancel()
            self._flush_timer = None
        patience = self._splitter.patience(self._app.settings["escape_time_ms"] / 1000)
        if patience is not None:
            loop = asyncio.get_running_loop()
            self._flush_timer = loop.call_later(patience, lambda: self._take(self._splitter.flush()))
        for token in tokens:
            if isinstance(token, ColorReport):
                self._app.appearance.learn(token)
            else:
                self._queue.append(token)
        self.resume()
        if self._queue and self._ends_with_detach():
            asyncio.get_running_loop().call_later(_STUCK_SECONDS, self._leave_if_stuck)

    def paste_next(self, text: str) -> None:
        self._queue.appendleft(Pasted(text))
        self.resume()

    def _leave_if_stuck(self) -> None:
        if self._ends_with_detach() and time.monotonic() - self._last_routed > _STUCK_SECONDS / 2:
            self._app.leave("detached from a server that is not answering")

    def _ends_with_detach(self) -> bool:
        """Input waits for a stuck server like anything else, but a person must always be able to leave."""
        latest = islice(reversed(self._queue), 4)  # two presses and their releases
        keys = (decode_key(token.text) for token in latest if isinstance(token, Typed))
        second, first, *_ = *(command_label(key) for key in keys if key and key.event != RELEASE), "", ""
        keymap = self._app.keymap
        return first == keymap.prefix and keymap.after_prefix.get(second) is ACTIONS_BY_ID["detach"]

    def resume(self) -> None:
        while self._queue and not self._waiting and self._app.attached:
            self._last_routed = time.monotonic()
            if work := self._route(self._queue.popleft()):
                self._send_batch()
                self._waiting = asyncio.get_running_loop().create_task(self._finish(work))
        self._send_batch()

    async def _finish(self, work: Awaitable[object]) -> None:
        await asyncio.sleep(0)  # Textual's eager tasks would otherwise run this before ``_waiting`` is set
        try:
            with self._app.jobs.showing_errors():
                await work
                await self._app.jobs.ready_for_input()
        finally:
            self._waiting = None
            asyncio.get_running_loop().call_soon(self.resume)

    def _send_batch(self) -> None:
        keys, self._batch = self._batch, []
        for pane in self._app.key_targets() if keys else ():
            self._app.link.send("keys", pane=pane, keys=keys)

    def _route(self, token: Token) -> Work:
        if isinstance(token, Typed):
            return self._typed(token.text)
        self._send_batch()
        if isinstance(token, Mouse):
            return self._mouse(token)
        if isinstance(token, Focus):
            self._app.set_outer_focus(token.focused)
        elif isinstance(token, Pasted):
            return self._paste(token.text)
        return None

    def _typed(self, text: str) -> Work:
        app, keymap = self._app, self._app.keymap
        is_text = text[0] >= " " and text[0] != "\x7f"
        repeating = time.monotonic() < self._repeat_until
        mode = app.scene.copy_mode if app.pane_has_keyboard else None
        for_panes = app.dock.forwards_keys if not app.pane_has_keyboard else not (mode and mode.keyboard)
        if is_text and len(text) > 1 and (self._after_prefix or repeating or not for_panes):
            self._queue.extendleft(map(Typed, reversed(text)))
            return None
        if is_text and len(text) > 1 and len(keymap.prefix) == 1 and keymap.prefix in text:
            self._queue.extendleft(Typed(part) for part in reversed(text.partition(keymap.prefix)) if part)
            return None
        key = decode_key(text) if len(text) == 1 or not is_text else None
        if key and (key.event == RELEASE or key.is_modifier):
            if for_panes and key.name not in self._kept:
                self._batch.append(text)
            self._kept.discard(key.name)
            return None
        if key:
            self._kept.add(key.name)

        label = command_label(key) if key else ""
        self.typed_at, self._repeat_until = time.monotonic(), 0.0
        action = keymap.after_prefix.get(label)
        if self._after_prefix:
            self._set_prefix(False)
            if label != keymap.prefix:
                return self._run(action) if action else None
        elif repeating and action and action.repeats and action.method == self._repeated:
            return self._run(action)
        elif label == keymap.prefix and not (app.dialog_open and is_text):
            app.jobs.dismiss_dialogs()
            self._set_prefix(True)
            return app.jobs.ready_for_input()
        elif label in keymap.direct and not app.dialog_open:
            return self._run(keymap.direct[label], may_repeat=False)

        if for_panes and not (label == "shift+tab" and app.dock.forwards_keys):
            return self._to_panes(text, key, label)
        if key and mode and app.scene.state["pane"]:
            return app.history.press(app.scene.state["pane"], mode, key)
        if key:
            textual_internals.post_key(app, key)
            return textual_internals.settle(app)
        return None

    def _to_panes(self, text: str, key: Key | None, label: str) -> Work:
        app = self._app
        if app.pane_has_keyboard and (mode := app.scene.copy_mode):
            app.history.leave(app.scene.state["pane"] or "")
            if label == "escape" and not mode.at_bottom:
                return None  # it meant "stop scrolling", not "interrupt the agent"
        if key:
            self._kept.discard(key.name)
        self._batch.append(text)
        return None

    def _set_prefix(self, pending: bool) -> None:
        self._after_prefix = pending
        self._app.hint.expect(pending)
        if pending:
            self.has_had_prefix, self._app.welcome.display = True, False

    def _run(self, action: Action, *, may_repeat: bool = True) -> Work:
        self._send_batch()

        async def run() -> None:
            self._app.commands.start(action)
            await self._app.jobs.ready_for_input()
            if action.repeats and may_repeat:
                self._repeat_until, self._repeated = time.monotonic() + action.repeats, action.method

        return run()

    def _paste(self, text: str) -> Work:
        app = self._app
        self._set_prefix(False)
        mode = app.scene.copy_mode
        if len(text) > MAX_INPUT or len(to_bytes(text)) > MAX_INPUT:
            app.complain(f"A paste may have at most {MAX_INPUT >> 20} MB. Nothing was pasted; use a file.")
        elif app.pane_has_keyboard and mode and mode.draft:
            mode.type(text)
            app.history.changed()
        elif app.pane_has_keyboard or app.dock.forwards_keys:
            for pane in app.key_targets():
                app.history.leave(pane)
                app.link.send("paste", pane=pane, text=text)
        else:
            textual_internals.post_paste(app, without_controls(to_bytes(text).decode(errors="replace")))
            return textual_internals.settle(app)
        return None

    def _mouse(self, mouse: Mouse) -> Work:
        app = self._app
        drag = app.pointer.drag
        if drag and drag.kind != "program" and self._queue and _same_motion(self._queue[0], mouse):
            return None  # a later position is already waiting
        is_press = mouse.pressed and not mouse.code & (MOUSE_MOVED | MOUSE_WHEEL)
        under = textual_internals.widget_at(app, mouse.x, mouse.y)
        if is_press:
            self._set_prefix(False)
            self._textual_has_button, app.pointer.drag = under is not app.terminal_view, None
        if app.pointer.drag or (under is app.terminal_view and not self._textual_has_button):
            if is_press:
                app.focus_pane()
            area = app.terminal_view.region
            return app.pointer.handle(mouse._replace(x=mouse.x - area.x, y=mouse.y - area.y))
        self._textual_has_button &= mouse.pressed
        textual_internals.post_mouse(app, mouse)
        return None if mouse.code & MOUSE_MOVED else textual_internals.settle(app, under)


def _same_motion(token: Token, mouse: Mouse) -> bool:
    return isinstance(token, Mouse) and token.code == mouse.code and bool(mouse.code & MOUSE_MOVED)
