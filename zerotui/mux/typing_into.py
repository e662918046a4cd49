"""Typing a message into a pane on someone's behalf."""

import trio

from zerotui.core.errors import RefusedError
from zerotui.core.keys import Key
from zerotui.core.text import to_bytes, without_controls
from zerotui.mux.pane import Pane
from zerotui.terminal.keyboard import encode_key, encode_paste

_REACTION_SECONDS = 2.0
_AFTER_PASTE_SECONDS = 0.15  # agent CLIs take an Enter that comes sooner as part of the paste


async def type_message(pane: Pane, text: str, *, enter: bool) -> None:
    """Messages go in whole and in order. Control characters are dropped, so text stays text."""
    data = to_bytes(without_controls(text))
    async with pane.turn_to_type:
        await _check_line_lengths(pane, data)
        modes, is_agent = pane.emulator.input_modes, pane.record.agent is not None
        # One line is typed, since an editor would insert a pasted ":wq" and not run it.
        pane.write(encode_paste(data, modes) if data and (is_agent or b"\n" in data) else data)
        if not enter:
            return
        if is_agent and data:
            with trio.CancelScope(shield=True):  # a message must not be left half sent
                with trio.move_on_after(_REACTION_SECONDS):
                    await pane.changed.wait()
                await trio.sleep(_AFTER_PASTE_SECONDS)
        pane.write(encode_key(Key("enter"), pane.emulator.input_modes))


async def _check_line_lengths(pane: Pane, data: bytes) -> None:
    """The system cuts long lines for a program that reads line by line. A shell does so while it starts."""
    longest = max(map(len, data.split(b"\n")))
    deadline = trio.current_time() + _REACTION_SECONDS
    while pane.alive and (limit := pane.pty.line_limit()) and longest > limit:
        if trio.current_time() > deadline:
            raise RefusedError(
                f"The program in {pane.name!r} takes lines of at most {limit} bytes, and one has {longest}. "
                "Break it up, or pass it in a file."
            )
        await trio.sleep(0.02)
