"""Answering an agent's dialog for a person who is not in its pane."""

import trio

from zerotui.agents.dialogs import Dialog
from zerotui.agents.watch import Watch
from zerotui.core.errors import RefusedError, UnconfirmedError, UsageError
from zerotui.core.text import one_line
from zerotui.terminal.keyboard import encode_named

_REACTION_SECONDS = 3.0


def open_dialog(watch: Watch) -> Dialog | None:
    """The dialog as it is this instant. An agent can be blocked by one that no rule can read."""
    watch.look()
    if watch.agent is None or not watch.pane.alive or watch.agent.latest.state != "blocked":
        raise RefusedError(f"{watch.pane.name!r} is not waiting for an answer. It is {watch.pane.state}.")
    return watch.agent.dialog


async def approve(watch: Watch) -> None:
    dialog = open_dialog(watch)
    if dialog is None or not dialog.options:
        raise _unreadable(watch, "has no plain yes")
    if dialog.approval is None:
        listed = "".join(f"\n  {n}. {one_line(label)}" for n, label in enumerate(dialog.options, 1))
        raise RefusedError(
            f"The dialog in {watch.pane.name!r} has no plain yes: none of its options clearly allows just "
            f"this. Pick one with `zerotui answer {watch.pane.id} NUMBER`, or in the inbox:{listed}"
        )
    await choose(watch, dialog.approval)


async def deny(watch: Watch) -> None:
    dialog = open_dialog(watch)
    await _let_it_settle(watch)
    if open_dialog(watch) != dialog:
        raise _unreadable(watch, "has just changed")
    await _finish(watch, *(("n", "enter") if dialog and dialog.typed else ("escape",)))


async def choose(watch: Watch, option: int) -> None:
    """Move the selection a step at a time, and press Enter only on seeing it there in the same dialog."""
    first = open_dialog(watch)
    if first is None or not first.options:
        raise _unreadable(watch, "shows no options")
    if not 0 <= option < len(first.options):
        raise UsageError(f"Choose an option from 1 to {len(first.options)}. `zerotui inbox` lists them.")
    if first.typed:
        await _finish(watch, "yn"[option], "enter")
        return
    if first.by_digit:
        await _finish(watch, str(option + 1))
        return
    await _let_it_settle(watch)
    for _ in first.options:
        dialog = open_dialog(watch)
        if dialog is None or dialog.selected is None or dialog.question != first.question:
            break
        # The options can change under the same question. Labels are no test, since some gain a hint.
        if (len(dialog.options), dialog.approval) != (len(first.options), first.approval):
            break
        if dialog.selected == option:
            await _finish(watch, "enter")
            return
        await _press(watch, dialog.key_toward(option))
    raise _unreadable(watch, "did not move as expected")


async def _let_it_settle(watch: Watch) -> None:
    if watch.agent and watch.agent.profile.dialog_seconds:
        await trio.sleep_until(watch.agent.dialog_since + watch.agent.profile.dialog_seconds)


async def _finish(watch: Watch, *keys: str) -> None:
    if not await _press(watch, *keys):
        raise UnconfirmedError(f"{watch.pane.name!r} has not reacted to the answer. Look at its pane.")


async def _press(watch: Watch, *keys: str) -> bool:
    """Return whether the dialog changed."""
    pane, before = watch.pane, _face(watch)
    pane.press(b"".join(encode_named(key, pane.emulator.input_modes) for key in keys))
    with trio.move_on_after(_REACTION_SECONDS):
        while _face(watch) == before:
            await watch.changed.wait()
    return _face(watch) != before


def _face(watch: Watch) -> object:
    agent = watch.agent
    return watch.pane.alive, agent and (agent.latest.state, agent.dialog), watch.question


def _unreadable(watch: Watch, what: str) -> RefusedError:
    return RefusedError(f"The dialog in {watch.pane.name!r} {what}. Answer it in its pane.")
