"""These functions answer an agent's dialog for a person who is not in its pane."""

import regex
import trio

from zerotui.agents.detection.dialogs import AgentDialog
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.profile import is_found
from zerotui.errors import RefusedError, UnconfirmedError, UsageError
from zerotui.terminal.keyboard import encode_named
from zerotui.text.strings import one_line

_REACTION_SECONDS = 3.0


def open_dialog(monitor: PaneMonitor) -> AgentDialog | None:
    """Return the dialog as it is this instant, or None if no rule can read what blocks the agent."""
    monitor.look()
    if monitor.agent is None or not monitor.pane.alive or monitor.agent.latest.state != "blocked":
        raise RefusedError(f"{monitor.pane.name!r} is not waiting for an answer. It is {monitor.pane.state}.")
    return monitor.agent.dialog


async def approve(monitor: PaneMonitor) -> None:
    dialog = open_dialog(monitor)
    if dialog is None or not dialog.options:
        raise _unreadable(monitor, "has no plain yes")
    if dialog.approval is None:
        listed = "".join(f"\n  {n}. {one_line(label)}" for n, label in enumerate(dialog.options, 1))
        raise RefusedError(
            f"The dialog in {monitor.pane.name!r} has no plain yes: none of its options clearly allows just "
            f"this. Pick one with `zerotui answer {monitor.pane.id} NUMBER`, or in the inbox:{listed}"
        )
    await choose(monitor, dialog.approval)


def option_matching(monitor: PaneMonitor, pattern: regex.Pattern[str] | None) -> int | None:
    dialog = monitor.agent.dialog if monitor.agent else None
    return next(
        (n for n, label in enumerate(dialog.options if dialog else ()) if is_found(pattern, label)), None
    )


async def deny(monitor: PaneMonitor) -> None:
    dialog = open_dialog(monitor)
    # Esc does not close Gemini CLI's dialogs about its provider.
    stop = option_matching(monitor, monitor.agent.profile.limit.stop_option if monitor.agent else None)
    if stop is not None and dialog and not dialog.command:
        await choose(monitor, stop)
        return
    await _let_it_settle(monitor)
    if open_dialog(monitor) != dialog:
        raise _unreadable(monitor, "has just changed")
    keys = ("n", "enter") if dialog and dialog.typed else ("escape",)
    await _press_and_confirm(monitor, *keys)


async def choose(monitor: PaneMonitor, option: int) -> None:
    """Move the selection a step at a time, and press Enter only on seeing it there in the same dialog."""
    first = open_dialog(monitor)
    if first is None or not first.options:
        raise _unreadable(monitor, "shows no options")
    if not 0 <= option < len(first.options):
        raise UsageError(f"Choose an option from 1 to {len(first.options)}. `zerotui inbox` lists them.")
    if first.typed or first.by_digit:
        keys = ("yn"[option], "enter") if first.typed else (str(option + 1),)
        await _press_and_confirm(monitor, *keys)
        return
    await _let_it_settle(monitor)
    for _ in first.options:
        dialog = open_dialog(monitor)
        if dialog is None or dialog.selected is None or dialog.question != first.question:
            break
        # The options can change under the same question. Labels are no test, since some gain a hint.
        if (len(dialog.options), dialog.approval) != (len(first.options), first.approval):
            break
        if dialog.selected == option:
            await _press_and_confirm(monitor, "enter")
            return
        await _press(monitor, dialog.key_toward(option))
    raise _unreadable(monitor, "did not move as expected")


async def _let_it_settle(monitor: PaneMonitor) -> None:
    if monitor.agent and monitor.agent.profile.dialog_seconds:
        await trio.sleep_until(monitor.agent.dialog_since + monitor.agent.profile.dialog_seconds)


async def _press_and_confirm(monitor: PaneMonitor, *keys: str) -> None:
    if not await _press(monitor, *keys):
        raise UnconfirmedError(f"{monitor.pane.name!r} has not reacted to the answer. Look at its pane.")


async def _press(monitor: PaneMonitor, *keys: str) -> bool:
    """Press keys, and return whether the dialog changed."""
    pane = monitor.pane
    before = _snapshot(monitor)
    pane.press(b"".join(encode_named(key, pane.emulator.input_modes) for key in keys))
    await monitor.until(lambda: _snapshot(monitor) != before, _REACTION_SECONDS)
    return _snapshot(monitor) != before


def _snapshot(monitor: PaneMonitor) -> object:
    agent = monitor.agent
    return monitor.pane.alive, agent and (agent.latest.state, agent.dialog), monitor.question


def _unreadable(monitor: PaneMonitor, what: str) -> RefusedError:
    return RefusedError(f"The dialog in {monitor.pane.name!r} {what}. Answer it in its pane.")
