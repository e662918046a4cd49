"""This module types speech into a program that is no agent.

A misheard command must not run, so it gets no Enter.
"""

import re

from zerotui.agents.delivery.message_router import MessageRouter, SendOptions
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.errors import RefusedError
from zerotui.runtime.callers import Caller


def for_a_shell(text: str) -> str:
    """Take away the capital and the full stop that a recogniser gives every sentence."""
    text = re.sub(r"(?<=\w)[.!?]$", "", text)
    return re.sub(r"^[A-Z](?=[a-z]*\b)", lambda first: first[0].lower(), text)


async def dictate(message_router: MessageRouter, caller: Caller, monitor: PaneMonitor, text: str) -> str:
    """Return what was typed, or waits to be. An editor gets a paste, which is text in any of its modes."""
    pane = monitor.pane
    takes_text = pane.emulator.input_modes.bracketed_paste or pane.pty.line_limit()
    if pane.alive and pane.emulator.is_full_screen and not takes_text:
        raise RefusedError(f"The program in {pane.name!r} would take letters as commands. Use the keyboard.")
    text = for_a_shell(text) if monitor.shell and not pane.record.last_agent else text
    space = " " if pane.typed.pending and not pane.typed.pending.endswith(" ") else ""
    await message_router.send(
        caller, monitor, space + text, SendOptions(submit=False, as_paste=not monitor.shell)
    )
    return text
