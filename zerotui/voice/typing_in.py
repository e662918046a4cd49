"""Dictating to a program that is no agent. A misheard command must not run, so it gets no Enter."""

import re

from zerotui.agents.switchboard import Options, Switchboard
from zerotui.agents.watch import Watch
from zerotui.core.callers import Caller
from zerotui.core.errors import RefusedError


def for_a_shell(text: str) -> str:
    """A recogniser writes sentences, with a capital and a full stop."""
    text = re.sub(r"(?<=\w)[.!?]$", "", text)
    return re.sub(r"^[A-Z](?=[a-z]*\b)", lambda first: first[0].lower(), text)


async def dictate(switchboard: Switchboard, caller: Caller, watch: Watch, text: str) -> str:
    """Return what was typed, or waits to be. An editor gets a paste, which is text in any of its modes."""
    pane = watch.pane
    takes_text = pane.emulator.input_modes.bracketed_paste or pane.pty.line_limit()
    if pane.alive and pane.emulator.is_full_screen and not takes_text:
        raise RefusedError(f"The program in {pane.name!r} would take letters as commands. Use the keyboard.")
    text = for_a_shell(text) if watch.shell and not pane.record.last_agent else text
    space = " " * bool(pane.typed.pending and not pane.typed.pending.endswith(" "))
    await switchboard.send(caller, watch, space + text, Options(submit=False, as_paste=not watch.shell))
    return text
