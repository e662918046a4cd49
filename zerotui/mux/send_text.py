"""These functions type text into a pane on someone's behalf."""

import trio

from zerotui.errors import RefusedError
from zerotui.mux.pane import Pane
from zerotui.protocol.keys import Key
from zerotui.terminal.keyboard import encode_key, encode_paste
from zerotui.terminal.modes import InputModes
from zerotui.text.strings import to_bytes, without_controls

_START_SECONDS = 2.0


async def type_line(pane: Pane, text: str) -> None:
    """Type a text and press Enter. Control characters are dropped, so text stays text."""
    text = without_controls(text)
    async with pane.turn_to_type:
        await check_line_lengths(pane, to_bytes(text))
        modes = pane.emulator.input_modes
        pane.press(encode_text(text, modes) + encode_key(Key("enter"), modes))


def encode_text(text: str, modes: InputModes, *, as_paste: bool = False) -> bytes:
    """Encode several lines as a paste, and one as keys: an editor would only insert a pasted ":wq"."""
    return encode_paste(to_bytes(text), modes) if as_paste or "\n" in text else to_bytes(text)


async def check_line_lengths(pane: Pane, data: bytes) -> None:
    """Refuse a line that the system would cut, as it does for a program that reads line by line.

    A shell reads so while it starts, so this waits a little first.
    """
    longest = max(map(len, data.split(b"\n")))
    deadline = trio.current_time() + _START_SECONDS
    while pane.alive and (limit := pane.pty.line_limit()) and longest > limit:
        if trio.current_time() > deadline:
            raise RefusedError(
                f"The program in {pane.name!r} takes lines of at most {limit} bytes, and one has {longest}. "
                "Break it up, or pass it in a file."
            )
        await trio.sleep(0.02)
