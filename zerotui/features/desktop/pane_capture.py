"""This module captures a pane's history, or what a full-screen program shows as the wheel turns."""

from collections.abc import Callable
from contextlib import suppress

import trio

from zerotui.errors import RefusedError
from zerotui.features.desktop.operations import Capture
from zerotui.features.desktop.scroll_stitcher import Stitcher, View
from zerotui.mux import output_waits
from zerotui.mux.pane import Pane
from zerotui.mux.verbs.read_and_key import all_lines
from zerotui.protocol.wire import MOUSE_WHEEL
from zerotui.terminal.mouse import encode_mouse

_ANSWER_SECONDS, _QUIET_SECONDS, _SETTLE_SECONDS = 0.3, 0.03, 1.0


def _notch(pane: Pane, *, is_down: bool) -> bytes:
    columns, rows = pane.emulator.size
    return encode_mouse(MOUSE_WHEEL + is_down, columns // 3, rows // 2, True, pane.emulator.input_modes)


def can_scroll(pane: Pane) -> bool:
    return pane.alive and pane.emulator.is_full_screen and bool(_notch(pane, is_down=True))


def read_history(pane: Pane) -> Capture:
    if pane.emulator.is_full_screen:
        return Capture(name=pane.name, method="screen", lines=pane.emulator.screen_lines(), notes=[])
    return Capture(name=pane.name, method="history", lines=all_lines(pane), notes=[])


async def _turn(pane: Pane, notches: int) -> View:
    shown = pane.emulator.screen_lines()
    pane.write(_notch(pane, is_down=notches > 0) * abs(notches))
    with trio.move_on_after(_ANSWER_SECONDS):
        await pane.changed.until(lambda: pane.emulator.screen_lines() != shown)
    with trio.move_on_after(_SETTLE_SECONDS):
        await output_waits.for_quiet(pane, _QUIET_SECONDS)
    return pane.emulator.screen_lines()


def _is_safe(pane: Pane) -> bool:
    return can_scroll(pane) and pane.state not in ("blocked", "limited")


async def scroll(pane: Pane, capture: Capture, take: Callable[[Capture], None]) -> None:
    """Fill ``capture`` by scrolling, even if this is cancelled. ``take`` adds each new part to it."""
    if not _is_safe(pane):
        raise RefusedError(
            f"{pane.name!r} is asking something, and the wheel could change the answer. Answer first."
        )
    typed_at = pane.typed.at
    size = pane.emulator.size
    capture["method"] = "scroll"
    stitcher = Stitcher(pane.emulator.screen_lines())
    scrolling = stitcher.run()
    try:
        with suppress(StopIteration):
            notches = next(scrolling)
            while True:
                view = await _turn(pane, notches)
                if pane.typed.at != typed_at or pane.emulator.size != size or not _is_safe(pane):
                    capture["notes"].append("It stopped early, because the pane was used or has changed.")
                    break
                notches = scrolling.send(view)
                take({**capture, "lines": stitcher.lines[len(capture["lines"]) :]})
    finally:
        capture["lines"] = stitcher.text()
        capture["notes"] += stitcher.notes
