"""This module decides where each piece of input goes: a pane, an action, copy mode, or Textual's widgets.

Input is handled strictly in order. When a key starts something that takes time, what follows it
waits, so that typing ahead of a new tab or a dialog lands where the person meant it to.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable
from functools import partial
from itertools import islice

from zerotui.config.keymap import ACTIONS_BY_ID, command_label
from zerotui.protocol.keys import RELEASE, Key, decode_key
from zerotui.protocol.wire import MAX_INPUT, MOUSE_MOVED, MOUSE_WHEEL
from zerotui.runtime.features import Action
from zerotui.text.strings import to_bytes, without_controls
from zerotui.ui import textual_internals
from zerotui.ui.context import UiContext
from zerotui.ui.outer_terminal import input_tokenizer
from zerotui.ui.outer_terminal.input_tokenizer import ColorReport, Focus, Mouse, Pasted, Token, Typed
from zerotui.ui.panes.mouse import PaneMouse, Work

_STUCK_SECONDS = 3.0


class InputRouter:
    """The input router takes the outer terminal's bytes, and sends each key, paste and click on its way."""

    def __init__(self, ui: UiContext) -> None:
        self.has_had_prefix = False
        self._ui = ui
        self._main = ui.main
        self._pointer = PaneMouse(ui.scene, ui.server, ui.history)
        self._tokenizer = input_tokenizer.InputTokenizer()
        self._flush_timer: asyncio.TimerHandle | None = None
        self._queue: deque[Token] = deque()
        self._waiting: asyncio.Task[None] | None = None
        self._batch: list[str] = []
        self._kept: set[str] = set()  # keys whose press no pane got, so that none gets their release
        self._after_prefix = False
        self._repeat_until = 0.0
        self._repeated = ""  # the handler whose keys work without the prefix until then
        self._last_routed = time.monotonic()
        self._textual_has_button = False

    @property
    def idle(self) -> bool:
        return not (self._queue or self._waiting or self._flush_timer)

    def feed(self, data: bytes) -> None:
        self._take(self._tokenizer.feed(data))

    def _take(self, tokens: list[Token]) -> None:
        if self._flush_timer:
            self._flush_timer.cancel()
            self._flush_timer = None
        patience = self._tokenizer.patience(self._ui.settings["escape_time_ms"] / 1000)
        if patience is not None:
            loop = asyncio.get_running_loop()
            self._flush_timer = loop.call_later(patience, lambda: self._take(self._tokenizer.flush()))
        for token in tokens:
            if isinstance(token, ColorReport):
                self._ui.appearance.learn(token)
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
            self._ui.leave("detached from a server that is not answering")

    def _ends_with_detach(self) -> bool:
        """Return whether the queue ends with the keys that detach.

        Input waits for a stuck server like anything else, but a person must always be able to leave.
        """
        latest = islice(reversed(self._queue), 4)  # two presses and their releases
        keys = (decode_key(token.text) for token in latest if isinstance(token, Typed))
        second, first, *_ = *(command_label(key) for key in keys if key and key.event != RELEASE), "", ""
        keymap = self._ui.keymap
        return first == keymap.prefix and keymap.after_prefix.get(second) is ACTIONS_BY_ID["detach"]

    def resume(self) -> None:
        while self._queue and not self._waiting and self._ui.server.is_attached:
            self._last_routed = time.monotonic()
            if work := self._route(self._queue.popleft()):
                self._send_batch()
                self._waiting = asyncio.get_running_loop().create_task(self._finish(work))
        self._send_batch()

    async def _finish(self, work: Awaitable[object]) -> None:
        await asyncio.sleep(0)  # Textual's eager tasks would otherwise run this before ``_waiting`` is set
        try:
            with self._ui.jobs.showing_errors():
                await work
                await self._ui.jobs.ready_for_input()
        finally:
            self._waiting = None
            asyncio.get_running_loop().call_soon(self.resume)

    def _send_batch(self) -> None:
        keys, self._batch = self._batch, []
        for pane in self._main.key_targets() if keys else ():
            self._ui.server.send("keys", pane=pane, keys=keys)

    def _route(self, token: Token) -> Work:
        if isinstance(token, Typed):
            return self._typed(token.text)
        self._send_batch()
        if isinstance(token, Mouse):
            return self._mouse(token)
        if isinstance(token, Focus):
            self._ui.has_outer_focus = token.focused
            self._ui.server.send("outer-focus", focused=token.focused)
        elif isinstance(token, Pasted):
            return self._paste(token.text)
        return None

    def _typed(self, text: str) -> Work:
        ui, main = self._ui, self._main
        keymap = ui.keymap
        is_text = text[0] >= " " and text[0] != "\x7f"
        repeating = time.monotonic() < self._repeat_until
        mode = main.scene.copy_mode if main.pane_has_keyboard else None
        for_panes = main.dock.forwards_keys if not main.pane_has_keyboard else not (mode and mode.keyboard)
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
        ui.typed_at = time.monotonic()
        self._repeat_until = 0.0
        action = keymap.after_prefix.get(label)
        if self._after_prefix:
            self._set_prefix(False)
            if label != keymap.prefix:
                return self._run(action) if action else None
        elif repeating and action and action.repeats and action.handler == self._repeated:
            return self._run(action)
        elif label == keymap.prefix and not (main.dialog_open and is_text):
            ui.jobs.dismiss_dialogs()
            self._set_prefix(True)
            return ui.jobs.ready_for_input()
        elif label in keymap.direct and not main.dialog_open:
            return self._run(keymap.direct[label], may_repeat=False)

        if for_panes and not (label == "shift+tab" and main.dock.forwards_keys):
            return self._to_panes(text, key, label)
        if key and mode and main.scene.state["pane"]:
            return self._ui.history.press(main.scene.state["pane"], mode, key)
        if key:
            textual_internals.post_key(main.app, key)
            return textual_internals.settle(main.app)
        return None

    def _to_panes(self, text: str, key: Key | None, label: str) -> Work:
        main = self._main
        if main.pane_has_keyboard and (mode := main.scene.copy_mode):
            self._ui.history.leave(main.scene.state["pane"] or "")
            if label == "escape" and not mode.at_bottom:
                return None  # it meant "stop scrolling", not "interrupt the agent"
        if key:
            self._kept.discard(key.name)
        self._batch.append(text)
        return None

    def _set_prefix(self, pending: bool) -> None:
        self._after_prefix = pending
        self._main.hint.expect(pending, self._ui.keymap)
        if pending:
            self.has_had_prefix = True
            self._main.welcome.display = False

    async def _run(self, action: Action, *, may_repeat: bool = True) -> None:
        self._ui.jobs.run(partial(self._ui.run_action, action.id))
        await self._ui.jobs.ready_for_input()
        if action.repeats and may_repeat:
            self._repeat_until = time.monotonic() + action.repeats
            self._repeated = action.handler

    def _paste(self, text: str) -> Work:
        main = self._main
        self._set_prefix(False)
        mode = main.scene.copy_mode
        if len(text) > MAX_INPUT or len(to_bytes(text)) > MAX_INPUT:
            main.complain(f"A paste may have at most {MAX_INPUT >> 20} MB. Nothing was pasted; use a file.")
        elif main.pane_has_keyboard and mode and mode.draft:
            mode.type(text)
            self._ui.history.changed()
        elif main.pane_has_keyboard or main.dock.forwards_keys:
            for pane in main.key_targets():
                self._ui.history.leave(pane)
                self._ui.server.send("paste", pane=pane, text=text)
        else:
            textual_internals.post_paste(main.app, without_controls(to_bytes(text).decode(errors="replace")))
            return textual_internals.settle(main.app)
        return None

    def _mouse(self, mouse: Mouse) -> Work:
        main = self._main
        drag = self._pointer.drag
        if drag and not drag.is_for_program and self._queue and _same_motion(self._queue[0], mouse):
            return None  # a later position is already waiting
        is_press = mouse.pressed and not mouse.code & (MOUSE_MOVED | MOUSE_WHEEL)
        under = textual_internals.widget_at(main.app, mouse.x, mouse.y)
        if is_press:
            self._set_prefix(False)
            self._textual_has_button = under is not main.terminal_view
            self._pointer.drag = None
        if self._pointer.drag or (under is main.terminal_view and not self._textual_has_button):
            if is_press:
                main.focus_pane()
            area = main.terminal_view.region
            return self._pointer.handle(mouse._replace(x=mouse.x - area.x, y=mouse.y - area.y))
        self._textual_has_button &= mouse.pressed
        textual_internals.post_mouse(main.app, mouse)
        return None if mouse.code & MOUSE_MOVED else textual_internals.settle(main.app, under)


def _same_motion(token: Token, mouse: Mouse) -> bool:
    return isinstance(token, Mouse) and token.code == mouse.code and bool(mouse.code & MOUSE_MOVED)
